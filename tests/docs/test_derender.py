import io

import pandas as pd


def test_the_page_counts_the_blocks_of_exported_towers(run_page, tmp_path):
    commands, python = run_page("derender.md", cwd=tmp_path)
    heights = pd.read_csv(tmp_path / "towers/labels.csv").sort_values("image")["n_blocks"].tolist()
    table = pd.read_csv(io.StringIO(commands[commands.index("image,n_blocks,p_fall") :]))
    assert table["n_blocks"].tolist() == list(map(int, python.split())) == heights
    assert len(list(tmp_path.glob("drawn/*.overlay.png"))) == 6
