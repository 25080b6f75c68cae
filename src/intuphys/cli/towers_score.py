"""`intuphys towers score`."""

import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from intuphys.cli.options import Output

if TYPE_CHECKING:
    import pandas as pd

app = typer.Typer()

TITLES = {
    "real": "real: all photos, including the dev photos",
    "real_test": "real_test: the test photos",
    "real_dev": "real_dev: the dev photos",
}


@app.command()
def score(
    predictions: Annotated[
        Path, typer.Argument(help="A CSV file with the columns image (or id) and p_fall.")
    ],
    labels: Annotated[
        Path | None,
        typer.Option(help="The labels.csv of your own pictures. [default: the built-in test sets]"),
    ] = None,
    results: Annotated[
        Path | None,
        typer.Option(help="The run to compare with. [default: results/paper, standard or quick, if there]"),
    ] = None,
    output: Output = None,
) -> None:
    """Put your predictions beside ours, the paper's and people's, with 95% intervals."""
    from intuphys.report.scoreboard import scoreboard
    from intuphys.spreadsheets import write_sheet

    board = scoreboard(predictions, labels, results).round(6)
    if output == "json":
        print(board.to_json(orient="records", indent=2))
    elif output == "csv":
        write_sheet(sys.stdout, list(board), board.to_numpy(object, na_value=None))
    else:
        _print_tables(board)


def _print_tables(board: "pd.DataFrame") -> None:
    from tabulate import tabulate

    from intuphys.cli.printing import printable

    def interval(low: float, high: float) -> str:
        return "" if math.isnan(low) else f"{100 * low:.1f}-{100 * high:.1f}"

    headers = ["", "model", "from", "n", "right", "95%", "by video"]
    for dataset, rows in board.groupby("dataset", sort=False):
        cells = [
            [
                ">" if row.source == "yours" else "",
                printable(row.label),
                row.source,
                f"{row.n:,}",
                f"{row.accuracy:.1%}",
                interval(row.low, row.high),
                interval(row.video_low, row.video_high),
            ]
            for row in rows.itertuples()
        ]
        table = tabulate(cells, headers, colalign=["left"] * 3 + ["right"] * 4, disable_numparse=True)
        print(f"{TITLES.get(dataset, dataset)}\n\n{table}\n")
