"""The `intuphys` command."""

import sys

import typer

from intuphys.cli import project, pucks, study, towers_data, towers_predict, towers_score
from intuphys.errors import IntuphysError
from intuphys.process import spare_full_collections, unwind_on_kill

towers = typer.Typer(no_args_is_help=True)
for commands in (towers_predict, towers_data, towers_score):
    towers.add_typer(commands.app)

app = typer.Typer(
    help="Intuitive physics: block towers, puck worlds, and the people who judge them.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,  # importing Rich would double the time that --help takes
    pretty_exceptions_enable=False,
)
app.add_typer(towers, name="towers", help="Predict, generate, export and score block towers.")
app.add_typer(pucks.app, name="pucks", help="Infer the laws of puck worlds, or generate scenes.")
app.add_typer(study.app, name="study", help="Serve the papers' experiments in a browser.")
app.add_typer(project.app)


def main() -> None:
    spare_full_collections()
    unwind_on_kill()
    try:
        app()
    except (IntuphysError, OSError) as error:
        sys.exit(f"Error: {error}")
