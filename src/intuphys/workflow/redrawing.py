"""Remake tables, charts and the report from stored predictions, with no training or sampling."""

from pathlib import Path

from intuphys.errors import InputError
from intuphys.workflow.config.schema import require_utf8
from intuphys.workflow.graph import REPORT_RULE, Graph, is_drawn
from intuphys.workflow.programs import require_project, run
from intuphys.workflow.pulled import PUBLISHED_PRESET, pulled_recipes


def redraw(configfiles: list[Path], cores: str) -> None:
    """Redraw the run made with `configfiles`, or without any the published one."""
    require_project()
    for file in configfiles:
        require_utf8(file)
    config = ["--configfile", *map(str, configfiles or [Path(f"config/{PUBLISHED_PRESET}.yaml")])]
    graph = Graph(*config)
    jobs, starts = graph.redrawing()
    pulled = pulled_recipes()
    for path in starts:
        if not Path(path).is_file():
            raise InputError(
                f"{path} is missing. `dvc pull` brings the published run. To redraw a run of your own, "
                "name its config with --configfile."
            )
        if path in pulled and pulled[path]["settings"] != graph.recipe(path)["settings"]:
            raise InputError(f"{path} was published with other settings. Run snakemake to make it anew.")
    drawing = sorted({job.rule for job in jobs if any(map(is_drawn, job.outputs))} - {REPORT_RULE})
    # With the other rules out of the graph, their outputs count as sources.
    allowed = sorted({job.rule for job in jobs})
    run(
        "snakemake",
        REPORT_RULE,
        "--cores",
        cores,
        *config,
        "--allowed-rules",
        *allowed,
        "--forcerun",
        REPORT_RULE,
        *drawing,
    )
