"""`intuphys towers predict`."""

import sys
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from intuphys.cli.options import Output
from intuphys.errors import InputError

if TYPE_CHECKING:
    from intuphys.towers.photo_answers import Answer

app = typer.Typer()

COLUMNS = ("image", "n_blocks", "p_fall", "weakest_joint", "margin", "status")


@app.command()
def predict(
    images: Annotated[
        list[Path],
        typer.Argument(metavar="IMAGE...", help="JPEG, PNG, WebP or HEIC files, or folders of them."),
    ],
    output: Output = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", file_okay=False, help="Save what was seen and the predicted fall."),
    ] = None,
    model: Annotated[
        str,
        typer.Option(
            "--model", "--checkpoint", help="A model's name, a file of weights, or your own module:factory."
        ),
    ] = "derender",
) -> None:
    """Say how likely the block tower in each picture is to fall."""
    from tabulate import tabulate

    from intuphys.cli.printing import print_data, warn
    from intuphys.images import find_images
    from intuphys.progress import progress
    from intuphys.towers.photo_answers import Answer

    files, complete = [], True
    for path in images:
        try:
            files += find_images([path])
        except InputError as error:
            warn(f"Error: {error}")
            complete = False
    judge, records = _judge(model, out, files), []
    for file in progress(files, "Pictures"):
        try:
            answer = judge(file)
        except InputError as error:
            warn(f"Error: {error}")
            answer, complete = Answer(status="unreadable"), False
        records.append({"image": str(file), **asdict(answer)})
    if output:
        print_data(records, COLUMNS, output)
    elif records:
        headers = ("Image", "Blocks", "Chance of falling", "Weakest joint")
        print(tabulate(map(_for_people, records), headers, disable_numparse=True))
    if not complete:
        raise typer.Exit(1)


def _judge(name: str, out: Path | None, files: list[Path]) -> Callable[[Path], "Answer"]:
    import math

    import numpy as np
    import torch

    from intuphys.outputs import OutputFolder
    from intuphys.towers.models import load_model
    from intuphys.towers.photo_answers import DRAWINGS, Answer, Derenderer
    from intuphys.towers.stimuli import read_stimuli

    sys.path.append(str(Path.cwd()))  # where a user's own model may be
    model, folder = load_model(name), out and OutputFolder(out, files)

    def by_any_model(file: Path) -> Answer:
        (([stimulus], prediction),) = model.answers(read_stimuli([file]))
        p_fall = float(prediction.p_fall[0])
        if folder:
            from intuphys.report.towers.pictures import draw_one
            from intuphys.towers.predictions.gallery import Exhibit

            if (log_masks := model.masks(prediction)) is None:
                raise typer.BadParameter(f"{model.name} predicts no masks to draw", param_hint="--out")
            exhibit = Exhibit("", stimulus.id, p_fall, np.exp(log_masks[0]))
            with folder.writing(file.stem, [".masks.png"]) as (path,):
                draw_one(stimulus.image, exhibit, path)
        return Answer(status="no answer") if math.isnan(p_fall) else Answer(p_fall=round(p_fall, 4))

    def by_derenderer(file: Path) -> Answer:
        picture = read_stimuli([file])[0].picture
        if not folder:
            return model.predictor(picture)
        with folder.writing(file.stem, DRAWINGS) as (overlay, fall):
            fall.unlink(missing_ok=True)  # an earlier run's, which a refusal would not replace
            return model.predictor(picture, overlay.with_name(overlay.name.removesuffix(DRAWINGS[0])))

    if not isinstance(model.predictor, Derenderer):
        return by_any_model
    torch.set_num_threads(1)  # one small picture at a time gains nothing from more
    return by_derenderer


def _for_people(record: dict[str, Any]) -> tuple[str, object, str, str]:
    from intuphys.cli.printing import printable

    p_fall, joint = record["p_fall"], record["weakest_joint"]
    return (
        printable(record["image"]),
        record["n_blocks"] or "",
        record["status"] if p_fall is None else f"{p_fall:.0%}",
        f"between blocks {joint} and {joint + 1} from the bottom" if joint else "",
    )
