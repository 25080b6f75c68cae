import pandas as pd
import pytest


@pytest.mark.slow
def test_the_example_finds_the_world_that_it_generated(run_page, tmp_path):
    printed, from_python = run_page("puck-inference.md", cwd=tmp_path)
    pooled = printed[printed.index("pooled") : printed.index("Estimate")]
    assert ["global", "all", "up"] in [line.split()[:3] for line in pooled.splitlines()]
    assert ["global", "all", "up"] in [line.split()[1:4] for line in from_python.splitlines()]
    assert "contact stiffness" in printed
    assert (tmp_path / "seen" / "scene1" / "overlay.mp4").exists()


@pytest.mark.slow
def test_the_designed_collision_is_what_gets_generated(run_page, tmp_path):
    run_page("puck-scenes.md", cwd=tmp_path)
    tracks = pd.read_csv(tmp_path / "collisions" / "scene1.tracks.csv").query("frame == 9")
    assert tracks[["color", "x", "y"]].to_numpy().tolist() == [["red", 130, 240], ["blue", 320, 240]]
    assert (tmp_path / "more" / "scene4.tracks.csv").exists()


@pytest.mark.slow
def test_the_observers_examples_print_their_tables(run_page, tmp_path):
    sampled, predicted = run_page("pucks.md", cwd=tmp_path)
    assert "pooled" in sampled
    assert "generated_3" in predicted
