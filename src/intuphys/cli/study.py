"""`intuphys study`: experiments on towers and pucks in a browser."""

import sys
from io import TextIOWrapper
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, cast

import typer

if TYPE_CHECKING:
    from intuphys.study.reception import Reception

app = typer.Typer(no_args_is_help=True)

HOST, PORT = "127.0.0.1", 8000

Responses = Annotated[
    Path, typer.Option(dir_okay=False, help="Where answers are saved. An old file is continued.")
]
Consent = Annotated[
    Path | None,
    typer.Option(exists=True, dir_okay=False, help="A Markdown page that participants must agree to first."),
]
Instructions = Annotated[
    Path | None, typer.Option(exists=True, dir_okay=False, help="A Markdown page in place of ours.")
]
Completion = Annotated[
    str | None,
    typer.Option(
        metavar="CODE|URL",
        help="A code to show to those who finish, or an address to send them to, "
        "in which {participant} stands for their ID.",
    ),
]
Declined = Annotated[
    str | None, typer.Option(metavar="CODE|URL", help="The same for those who do not consent.")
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
            "real-dev (the 153 dev photos), a scene table, or a folder of pictures."
        ),
    ] = "synthetic",
    practice: Annotated[
        int | None,
        typer.Option(
            min=0, max=1000, help="Trials with feedback: 50, or none if towers or labels are lacking."
        ),
    ] = None,
    trials: Annotated[
        int | None,
        typer.Option(min=1, max=1000, help="Test trials, without feedback: 100, or all the other towers."),
    ] = None,
    scale: Annotated[
        int | None, typer.Option(min=3, max=9, help="Ask for a rating from 1 to this, instead of yes or no.")
    ] = None,
    responses: Responses = Path("responses/towers.sqlite"),
    consent: Consent = None,
    instructions: Instructions = None,
    completion: Completion = None,
    declined: Declined = None,
    seed: Seed = 0,
    host: Host = HOST,
    port: Port = PORT,
) -> None:
    """Ask people whether towers will fall (Lerer et al. 2016)."""
    from intuphys.study.responses import DOWNLOADS
    from intuphys.study.server import serve
    from intuphys.study.tower_study import TowerStudy, load_towers

    reception = _reception(consent, instructions, completion=completion, declined=declined)
    study = TowerStudy(load_towers(stimuli, practice, trials, DOWNLOADS), practice, trials, scale)
    serve(study, reception, responses, seed, host, port)


@app.command()
def pucks(
    stimuli: Annotated[
        list[Path] | None,
        typer.Option(
            exists=True,
            file_okay=False,
            help="Your own scenes: a folder from `pucks generate`, or a folder of such folders. "
            "It may be given several times.",
        ),
    ] = None,
    videos: Annotated[
        int | None, typer.Option(min=1, help="Videos for each participant: 5, or all if there are fewer.")
    ] = None,
    responses: Responses = Path("responses/pucks.sqlite"),
    consent: Consent = None,
    instructions: Instructions = None,
    completion: Completion = None,
    screened_out: Annotated[
        str | None,
        typer.Option(metavar="CODE|URL", help="The same for those who fail the comprehension questions."),
    ] = None,
    declined: Declined = None,
    seed: Seed = 0,
    host: Host = HOST,
    port: Port = PORT,
) -> None:
    """Ask people for the laws behind puck videos (Ullman et al. 2014)."""
    from intuphys.pucks.generation import read_worlds
    from intuphys.study.puck_study import PuckStudy, fetch_stimuli
    from intuphys.study.responses import DOWNLOADS
    from intuphys.study.server import serve

    reception = _reception(
        consent, instructions, completion=completion, screened_out=screened_out, declined=declined
    )
    scenes, theories = read_worlds(stimuli) if stimuli else (fetch_stimuli(DOWNLOADS)[0], None)
    serve(PuckStudy(scenes, theories, videos), reception, responses, seed, host, port)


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
    from intuphys.study.responses import read_participants, scored_trials, write_responses

    # Participants type in any script, whatever the terminal's locale.
    cast(TextIOWrapper, sys.stdout).reconfigure(encoding="utf-8", newline="")
    write_responses((scored_trials if table == "trials" else read_participants)(responses), sys.stdout)


def _reception(consent: Path | None, instructions: Path | None, **endings: str | None) -> "Reception":
    from intuphys.study.reception import Page, Reception

    consent_page, own_page = (Page.read(path) if path else None for path in (consent, instructions))
    return Reception(consent_page, own_page, **endings)
