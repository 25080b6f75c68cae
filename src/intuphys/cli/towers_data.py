"""`intuphys towers generate` and `intuphys towers export`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

app = typer.Typer()

Jobs = Annotated[
    int | None, typer.Option(min=1, help="Processes to use; the result is the same. [default: all cores]")
]


@app.command()
def generate(
    out: Annotated[Path, typer.Option(dir_okay=False, help="The scene table to write.")] = Path(
        "towers.parquet"
    ),
    design: Annotated[
        Path | None,
        typer.Option(help="A design file, for any shapes, sizes and layout. [default: random cubes]"),
    ] = None,
    count: Annotated[
        int | None,
        typer.Option(min=1, max=10_000_000, help="Number of towers. [default: 100, or the design's]"),
    ] = None,
    blocks: Annotated[
        str | None,
        typer.Option(help="Numbers of cubes from 2 to 8, in equal shares: 4, 2,3,5 or 2-8. [default: 2-4]"),
    ] = None,
    fall_share: Annotated[
        float | None, typer.Option(min=0, max=1, help="Share that falls. [default: 0.5, or the design's]")
    ] = None,
    distance: Annotated[
        tuple[float, float] | None,
        typer.Option(metavar="MIN MAX", help="Distance from tipping, to either side, in block widths."),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="The same seed and options give the same towers.")] = 0,
    name: Annotated[str, typer.Option(help="Starts each id. Another name gives other towers.")] = "custom",
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace an existing file.")] = False,
    jobs: Jobs = None,
) -> None:
    """Simulate new towers and store them as a scene table."""
    from joblib import cpu_count

    from intuphys.towers.world import generation

    scenes = generation.generate(
        count,
        design=design,
        blocks=blocks,
        fall_share=fall_share,
        distance=distance,
        seed=seed,
        name=name,
        out=out,
        overwrite=overwrite,
        jobs=jobs or cpu_count(),
    )
    typer.echo(
        f"Wrote {len(scenes):,} towers to {out}, of which {scenes.summary['fell'].sum():,} fall.", err=True
    )


@app.command()
def export(
    scenes: Annotated[Path, typer.Argument(help="A scene table, from `towers generate` or the workflow.")],
    out: Annotated[Path, typer.Option(help="A new or empty folder.")],
    kind: Annotated[
        Literal["images", "recordings", "videos"],
        typer.Option(
            "--format",
            help="First frames as PNG; HDF5 with RGB, masks, depth, flow, poses and contact events; or MP4.",
        ),
    ] = "images",
    size: Annotated[int, typer.Option(min=16, max=1024, help="Width and height in pixels.")] = 224,
    fps: Annotated[
        int | None,
        typer.Option(help="Frames a second, such as 60. [default: 30 for videos, 8 for recordings]"),
    ] = None,
    limit: Annotated[int | None, typer.Option(min=1, help="Export only the first so many towers.")] = None,
    jobs: Jobs = None,
) -> None:
    """Write towers as pictures, recordings or videos, with a labels.csv."""
    from joblib import cpu_count

    from intuphys.towers.export import export_towers

    count = export_towers(scenes, out, kind, size, limit, jobs or cpu_count(), fps)
    typer.echo(f"Wrote {count:,} {kind} and labels.csv to {out}.", err=True)
