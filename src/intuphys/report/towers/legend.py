"""The names and colours that models and data sets keep from one figure to the next."""

from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from intuphys.report import style

DATASETS = {
    "synthetic": "Synthetic towers",
    "tall": "Towers of 5 and 6",
    "real": "All photos, with dev",
    "real_test": "Test photos",
    "real_dev": "Dev photos",
}


def read_result(path: Path) -> pd.DataFrame:
    """Read a result table in which any name, even `NA` or `2024`, stays a name."""
    names = dict.fromkeys(("model", "label", "study", "dataset", "towers"), str)
    return pd.read_csv(path, dtype=names, keep_default_na=False, na_values=[""])


def featured_lines(roster: Path) -> dict[str, dict[str, Any]]:
    """Plot options for each featured model, strongest kind first."""
    models = read_result(roster).query("featured").iloc[::-1]
    return {
        row.model: {"label": row.label, "color": color, "marker": marker}
        for row, color, marker in zip(models.itertuples(), style.PALETTE, style.MARKERS, strict=False)
    }


def shared_legend(figure: Figure) -> None:
    """One legend under the figure, with each label of any panel once."""
    handles: dict[str, Any] = {}
    for axes in figure.axes:
        found, labels = axes.get_legend_handles_labels()
        handles |= dict(zip(labels, found, strict=True))
    if handles:
        figure.legend(handles.values(), handles.keys(), loc="outside lower center", ncols=3)
