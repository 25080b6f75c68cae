"""Commands around the workflow: `init`, `share`, `redraw` and `publish`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def init(folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or existing folder.")]) -> None:
    """Write the workflow and its presets into a folder."""
    from intuphys.workflow.project import write_project

    write_project(folder)
    typer.echo(
        f"Wrote the workflow. Run it with: cd {shlex.quote(str(folder))} && snakemake --cores all", err=True
    )


@app.command()
def share(
    remote: Annotated[
        str, typer.Argument(help="A folder, a URL such as s3://BUCKET/PATH, or a DVC remote's name.")
    ],
) -> None:
    """Record all results with DVC and push them to your remote.

    They include the outside data, so keep the remote private.
    """
    from intuphys.workflow import sharing

    sharing.share(remote)
    typer.echo("Pushed. Now commit dvc.yaml and dvc.lock, with the code and config that you ran.", err=True)


@app.command()
def redraw(
    configfile: Annotated[
        list[Path] | None,
        typer.Option(exists=True, dir_okay=False, help="The config of a run other than the published one."),
    ] = None,
    cores: Annotated[str, typer.Option(help="How many cores to use.")] = "all",
) -> None:
    """Remake tables and charts, with no training or sampling."""
    from intuphys.workflow import redrawing

    redrawing.redraw(configfile or [], cores)


@app.command()
def publish(
    vouch: Annotated[
        bool,
        typer.Option("--vouch", help="Keep the results after a change of code that alters none."),
    ] = False,
) -> None:
    """Fill the repository's store from the `standard` run."""
    from intuphys.workflow import store

    size = store.publish(vouch)
    typer.echo(f"The store holds {size / 1e6:.1f} MB. Commit it with the run's tables and charts.", err=True)
