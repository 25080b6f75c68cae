"""`intuphys pucks measure`."""

import re
from pathlib import Path
from typing import Annotated, Any

import typer

from intuphys.cli.options import Output


def _numbers(text: str | None, option: str) -> list[float] | None:
    try:
        return None if text is None else [float(part) for part in re.split(r"[,x\s]+", text.strip())]
    except ValueError:
        raise typer.BadParameter("must be numbers with commas between", param_hint=option) from None


def _known_mass(text: str | None) -> tuple[str, float] | None:
    name, _, kilograms = (text or "").rpartition("=")
    try:
        return None if text is None else (name.strip(), float(kilograms))
    except ValueError:
        raise typer.BadParameter(
            "must be a name and kilograms, such as red=0.048", param_hint="--mass"
        ) from None


def _print(records: list[dict[Any, Any]], output: str | None) -> None:
    from tabulate import tabulate

    from intuphys.cli.printing import print_data, printable

    for record in records:
        for key in ("estimate", "low", "high"):
            record[key] = None if record["answer"] == "cant_tell" else float(f"{record[key]:.6g}")
    if output:
        return print_data(records, list(records[0]), output)
    for file in dict.fromkeys(record["file"] for record in records):
        rows = [
            [row["property"], row["item"], row["answer"].replace("cant_tell", "can't tell").replace("_", " ")]
            + (
                [f"{row['estimate']:.4g}", f"{row['low']:.4g} to {row['high']:.4g}"]
                if row["low"] is not None
                else ["", ""]
            )
            + [row["unit"], row["note"]]
            for row in records
            if row["file"] == file
        ]
        header = ("Property", "Item", "Answer", "Estimate", "90% interval", "Unit", "Note")
        print(
            printable(file),
            tabulate([[*map(printable, row)] for row in rows], header, disable_numparse=True),
            "",
            sep="\n",
        )


def measure(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="Videos from a fixed camera, or tables of tracks.")
    ],
    output: Output = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", file_okay=False, help="Save tracks, collisions, an overlay and a plot."),
    ] = None,
    scale: Annotated[float | None, typer.Option(help="Pixels, or units of a table, in one metre.")] = None,
    fps: Annotated[
        float | None, typer.Option(help="Frames in a real second. [default: as the file says]")
    ] = None,
    region: Annotated[
        str | None, typer.Option(metavar="X0,Y0,X1,Y1", help="Look only inside this box.")
    ] = None,
    corners: Annotated[
        str | None,
        typer.Option(metavar="X,Y,...", help="For a tilted camera: four corners of a rectangle, in order."),
    ] = None,
    size: Annotated[
        str | None, typer.Option(metavar="W,H", help="The first two sides of that rectangle, in metres.")
    ] = None,
    mass: Annotated[str | None, typer.Option(metavar="NAME=KG", help="One object's known mass.")] = None,
) -> None:
    """Measure masses, friction and forces from any video or tracks of discs, balls or carts."""
    lists: dict[str, Any] = {
        name: _numbers(text, f"--{name}")
        for name, text in (("region", region), ("corners", corners), ("size", size))
    }
    known = _known_mass(mass)

    from intuphys.cli.printing import warn
    from intuphys.pucks.measurement import recordings

    errors: list[Exception] = []
    table = recordings.measure(
        files, scale=scale, fps=fps, mass=known, out=out, on_error=errors.append, **lists
    )
    if len(table):
        _print(table.to_dict("records"), output)
    for error in errors:
        warn(f"Error: {error}")
    if errors:
        raise typer.Exit(1)
