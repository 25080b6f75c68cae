import pandas as pd


def test_the_page_makes_graded_towers_in_every_format(run_page, tmp_path):
    *_, printed = run_page("how-to/tower-data.md", tmp_path)
    labels = pd.read_csv(tmp_path / "images" / "labels.csv")
    assert labels["fell"].sum() == 6 and labels["margin"].abs().between(0.1, 0.2).all()
    assert [len(list(tmp_path.glob(f"*/*.{kind}"))) for kind in ("png", "h5", "mp4")] == [12, 2, 2]
    assert printed.startswith("(33, 224, 224, 3)")
