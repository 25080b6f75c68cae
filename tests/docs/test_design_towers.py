import pandas as pd

from intuphys import towers


def test_the_page_builds_a_bridge_a_graded_set_and_pairs(run_page, tmp_path):
    *_, pairs = run_page("how-to/design-towers.md", tmp_path)
    (bridge,) = pd.read_csv(tmp_path / "bridge" / "labels.csv").itertuples()
    assert (bridge.fell, bridge.failing_support, bridge.failing_block) == (1, 2, 3)
    mixed = towers.SceneTable.read(tmp_path / "mixed.parquet").summary
    assert mixed["fell"].sum() == 4 and mixed["margin"].abs().between(0.05, 0.2).all()
    assert pairs.count("True") == pairs.count("False") == 2
