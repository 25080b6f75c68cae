"""`intuphys towers predict`."""

from pathlib import Path
from typing import Annotated

import typer

from intuphys.cli.options import Output

app = typer.Typer()


@app.command()
def predict(
    images: Annotated[
        list[Path], typer.Argument(metavar="IMAGE...", help="JPEG, PNG or WebP files, or folders of them.")
    ],
    output: Output = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", file_okay=False, help="Save the fitted cubes and the predicted fall."),
    ] = None,
    checkpoint: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Run one of the paper's networks instead.")
    ] = None,
) -> None:
    """Say how likely the block tower in each picture is to fall."""
    if out and checkpoint:
        raise typer.BadParameter(
            "the paper's networks fit no cubes, so there is nothing to draw", param_hint="--out"
        )
    from intuphys.cli.tower_prediction import run

    if not run(images, output, out, checkpoint):
        raise typer.Exit(1)
