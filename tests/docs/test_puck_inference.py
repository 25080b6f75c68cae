import pytest


@pytest.mark.slow
def test_the_example_finds_the_world_that_it_generated(run_page, tmp_path):
    (printed,) = run_page("puck-inference.md", cwd=tmp_path)
    pooled = printed[printed.index("pooled") : printed.index("Estimate")]
    assert ["global", "all", "up"] in [line.split()[:3] for line in pooled.splitlines()]
    assert "contact stiffness" in printed
    assert (tmp_path / "seen" / "scene1" / "overlay.mp4").exists()
