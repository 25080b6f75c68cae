import pytest


@pytest.mark.slow
def test_the_example_measures_and_saves(run_page, tmp_path):
    printed = "".join(run_page("puck-measure.md", cwd=tmp_path))
    assert "sets the scale" in printed
    assert (tmp_path / "measured" / "scene1" / "momentum.png").exists()
