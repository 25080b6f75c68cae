"""`intuphys pucks infer`, `measure` and `generate`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from intuphys.cli.options import Output
from intuphys.cli.puck_measuring import measure

app = typer.Typer(no_args_is_help=True)
app.command()(measure)


@app.command()
def infer(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="Videos, or CSV files with the columns frame,puck,color,x,y."),
    ],
    surfaces: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="CSV", help="The patches (color,x0,y0,x1,y1): once for all track files, or once for each."
        ),
    ] = None,
    pool: Annotated[bool, typer.Option("--pool", help="Treat the files as scenes of one world.")] = False,
    continuous: Annotated[
        bool, typer.Option("--continuous", help="Estimate the laws as real numbers, with 90% intervals.")
    ] = False,
    output: Output = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", file_okay=False, help="Save tracks, a picture of the posterior and an overlay."
        ),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="For the sampler of --continuous.")] = 0,
) -> None:
    """Infer masses, frictions and forces from videos or tracks of pucks."""
    from intuphys.cli.puck_inference import run

    if not run(files, output, continuous, surfaces=surfaces, pool=pool, out=out, seed=seed):
        raise typer.Exit(1)


@app.command()
def generate(
    world: Annotated[
        Path | None,
        typer.Argument(
            metavar="[WORLD]", help="A YAML file of laws, and of how scenes begin. [default: a random world]"
        ),
    ] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", file_okay=False, help="Where to write.")] = Path(
        "pucks"
    ),
    count: Annotated[
        int | None,
        typer.Option(min=1, max=100_000, help="Scenes of the world. [default: those that it lists, or 1]"),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same files.")] = 0,
    pucks: Annotated[int, typer.Option(min=1, max=8, help="Pucks in each scene.")] = 4,
    patches: Annotated[int, typer.Option(min=0, max=16, help="Patches in each scene.")] = 2,
    steps: Annotated[int, typer.Option(min=3, max=4800, help="Frames in each scene, at 80 a second.")] = 400,
    noise: Annotated[
        float, typer.Option(min=0, max=100, help="Pixels of Gaussian noise in the tracks.")
    ] = 0.0,
    starts: Annotated[
        Literal["uniform", "gaussian_gamma"],
        typer.Option(help="As in the stimuli, or as the paper describes."),
    ] = "uniform",
    video: Annotated[bool, typer.Option(help="Also write an MP4 of each scene.")] = True,
) -> None:
    """Write new scenes of a world: tracks, surfaces, videos and the truth."""
    from intuphys.pucks import generation

    scenes = generation.generate(
        world, count=count, seed=seed, pucks=pucks, patches=patches, steps=steps, starts=starts
    )
    print(*scenes.save(out, noise, video), sep="\n")
