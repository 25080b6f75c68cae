"""`intuphys study`: the papers' experiments in a browser."""

import sys
from io import TextIOWrapper
from pathlib import Path
from typing import Annotated, Literal, cast

import typer

app = typer.Typer(no_args_is_help=True)

DOWNLOADS = Path("results/external/study_stimuli")
HOST, PORT = "127.0.0.1", 8000

Responses = Annotated[
    Path, typer.Option(dir_okay=False, help="Where answers are saved. An old file is continued.")
]
Consent = Annotated[
    Path | None,
    typer.Option(exists=True, dir_okay=False, help="A Markdown page that participants must agree to first."),
]
Seed = Annotated[int, typer.Option(min=0, help="Sets each participant's trials and their order.")]
Host = Annotated[str, typer.Option(help="The address to listen on; 0.0.0.0 lets other computers in.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free port.")]


@app.command()
def towers(
    stimuli: Annotated[
        str,
        typer.Option(
            help="synthetic (the first towers of the test set), real (the paper's 493 photos), "
            "real-dev (the 153 dev photos), or the path of a scene table."
        ),
    ] = "synthetic",
    practice: Annotated[int, typer.Option(min=0, max=1000, help="Trials with feedback.")] = 50,
    trials: Annotated[int, typer.Option(min=1, max=1000, help="Test trials, without feedback.")] = 100,
    responses: Responses = Path("responses/towers.sqlite"),
    consent: Consent = None,
    seed: Seed = 0,
    host: Host = HOST,
    port: Port = PORT,
) -> None:
    """Ask people whether towers will fall (Lerer et al. 2016)."""
    from intuphys.study.server import serve
    from intuphys.study.tower_design import TowerDesign, load_towers

    design = TowerDesign(load_towers(stimuli, practice + trials, DOWNLOADS), practice, trials)
    serve(design, responses, consent, seed, host, port)


@app.command()
def pucks(
    videos: Annotated[int, typer.Option(min=1, max=60, help="Videos for each participant.")] = 5,
    responses: Responses = Path("responses/pucks.sqlite"),
    consent: Consent = None,
    seed: Seed = 0,
    host: Host = HOST,
    port: Port = PORT,
) -> None:
    """Ask people for the laws behind puck videos (Ullman et al. 2014)."""
    from intuphys.study.puck_design import PuckDesign, fetch_stimuli
    from intuphys.study.server import serve

    scenes, _ = fetch_stimuli(DOWNLOADS)
    serve(PuckDesign(scenes, videos), responses, consent, seed, host, port)


@app.command()
def export(
    responses: Annotated[
        Path, typer.Argument(help="A study's response file. The study may still be running.")
    ],
    table: Annotated[
        Literal["trials", "participants"], typer.Option(help="A row per answer, or a row per person.")
    ] = "trials",
) -> None:
    """Print a study's responses as CSV."""
    from intuphys.study.export import export_participants, export_trials

    # Participants type in any script, whatever the terminal's locale.
    cast(TextIOWrapper, sys.stdout).reconfigure(encoding="utf-8", newline="")
    if table == "trials":
        export_trials(responses, sys.stdout, DOWNLOADS)
    else:
        export_participants(responses, sys.stdout)
