"""Remake tables, charts and the report from stored predictions, with no training or sampling."""

import json
from pathlib import Path

from intuphys.errors import InputError
from intuphys.workflow.programs import require_project, run

FETCHING = ("fetch_", "ingest_")
DRAWING = ("score_", "tabulate_", "draw_")
TARGET = "draw_report"


def redraw(configfiles: list[Path], cores: str) -> None:
    """Redraw the run made with `configfiles`, or without any the published one."""
    require_project()
    if not configfiles and not Path("results/standard/predictions").is_dir():
        raise InputError(
            "results/standard has no predictions. `dvc pull` brings them, if the store holds a run. "
            "To redraw a run of your own, name its config with --configfile."
        )
    config = ["--configfile", *map(str, configfiles or [Path("config/standard.yaml")])]
    graph = json.loads(run("snakemake", TARGET, "--d3dag", *config, capture=True))
    rules = sorted({job["value"]["rule"] for job in graph["nodes"]})
    drawing = [rule for rule in rules if rule.startswith(DRAWING)]
    fetching = [rule for rule in rules if rule.startswith(FETCHING)]
    # With the other rules out of the graph, their outputs count as sources.
    only = ["--allowed-rules", *fetching, *drawing, "--forcerun", *drawing]
    run("snakemake", TARGET, "--cores", cores, *config, *only)
