"""Figures made of pictures: example towers, predicted masks and occlusion maps."""

from collections.abc import Mapping
from pathlib import Path
from textwrap import fill

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from numpy.typing import NDArray

from intuphys import charts
from intuphys.charts import DIVERGING, blank_figure, new_figure, save_figure
from intuphys.storage import read_table
from intuphys.towers.photos import Photos
from intuphys.towers.predictions.gallery import Exhibit, read_gallery
from intuphys.towers.scoring.occlusion import occlude
from intuphys.towers.scoring.roster import read_roster
from intuphys.towers.world.render import render_image, render_masks
from intuphys.towers.world.scene import COLORS, MASK_TIMES, Scene, SceneTable

BLOCK_COLORS = {"red": charts.VERMILION, "green": charts.GREEN, "blue": charts.BLUE, "yellow": charts.YELLOW}
CLASS_COLORS = np.array([to_rgb("#EEEEEE"), *(to_rgb(BLOCK_COLORS[name]) for name in COLORS)])


def scenes_by_id(path: Path, ids: set[str]) -> dict[str, Scene]:
    scenes = SceneTable.read(path)
    return {name: scenes[row] for row, name in enumerate(scenes.summary["id"]) if name in ids}


def paint_probabilities(masks: NDArray[np.floating]) -> NDArray[np.float64]:
    """Mix the class colours by probability: (..., classes, height, width) to (..., height, width, 3)."""
    return np.clip(np.moveaxis(masks, -3, -1) @ CLASS_COLORS, 0, 1)


def show(axes: Axes, picture: np.ndarray, title: str = "", side: str = "") -> None:
    axes.imshow(picture)
    axes.set(xticks=[], yticks=[], frame_on=False)
    axes.set_title(title, fontsize=8, pad=2)
    axes.set_ylabel(side, fontsize=8, labelpad=2)


KINDS = ["n_blocks", "fell"]


def draw_examples(
    test_scenes: Path, dev_photos: Path, dev_labels: Path, synthetic: Path, real: Path, recording: Path
) -> None:
    """Show the first tower of each height and outcome, so that nothing is picked for its looks."""
    table = SceneTable.read(test_scenes)
    scenes = [table[row] for row in table.summary.drop_duplicates(KINDS).sort_values(KINDS).index]
    _draw_synthetic(scenes, synthetic)
    _draw_recording(scenes[-1], recording)
    _draw_real(dev_photos, dev_labels, real)


def _title(n_blocks: int, fell: bool) -> str:
    return f"{n_blocks} blocks, {'falls' if fell else 'stands'}"


def _draw_synthetic(scenes: list[Scene], out: Path) -> None:
    figure, axes = new_figure(2, len(scenes), height=3.15)
    for column, scene in enumerate(scenes):
        first, last = ("", "") if column else ("First frame", f"At {MASK_TIMES[-1]} s")
        show(axes[0, column], render_image(scene), _title(scene.n_blocks, scene.fell), first)
        show(axes[1, column], render_image(scene, poses=scene.poses[-1]), side=last)
    save_figure(figure, out)


def _draw_real(photos: Path, labels: Path, out: Path) -> None:
    pictures = Photos.read(photos)
    chosen = read_table(labels, "photo_labels").drop_duplicates(KINDS).sort_values(KINDS)
    figure, axes = new_figure(1, len(chosen), height=1.7)
    for panel, photo in zip(axes[0], chosen.itertuples(), strict=True):
        show(panel, pictures[photo.id], _title(photo.n_blocks, photo.fell))
    save_figure(figure, out)


def _draw_recording(scene: Scene, out: Path) -> None:
    figure, axes = new_figure(2, len(MASK_TIMES), height=4.55)
    masks = render_masks(scene, 224)
    for column, seconds in enumerate(MASK_TIMES):
        show(axes[0, column], render_image(scene, poses=scene.poses[column]), f"{seconds} s")
        show(axes[1, column], CLASS_COLORS[masks[column]])
    save_figure(figure, out)


MISTAKES = 6


def surest_mistakes(answers: pd.DataFrame, labels: pd.DataFrame) -> pd.DataFrame:
    """Of the photos in `labels`, those on which one model was most surely wrong. A refusal is no mistake."""
    rows = labels[["id", "fell"]].merge(answers.loc[answers["dataset"] == "real", ["id", "p_fall"]])
    rows["error"] = (rows["p_fall"] - rows["fell"]).abs()
    return rows[rows["error"] > 0.5].sort_values(["error", "id"], ascending=[False, True]).head(MISTAKES)


def draw_mistakes(
    predictions: list[Path], roster: Path, dev_photos: Path, dev_labels: Path, out: Path
) -> None:
    files = {path.stem: path for path in predictions}
    models = read_roster(roster).query("featured and group != 'baseline'").iloc[::-1]
    photos, labels = Photos.read(dev_photos), read_table(dev_labels, "photo_labels")
    lines = max(1, len(models))
    figure, axes = new_figure(lines, MISTAKES, height=1.6 * lines)
    for panel in axes.flat:
        panel.set(xticks=[], yticks=[], frame_on=False)
    for row, model, label in zip(axes, models["model"], models["label"], strict=False):
        wrong = surest_mistakes(read_table(files[model], "tower_predictions"), labels)
        for panel, photo in zip(row, wrong.itertuples(), strict=False):
            show(panel, photos[photo.id], f"{photo.p_fall:.0%} to fall; {'fell' if photo.fell else 'stood'}")
        row[0].set_ylabel(fill(label, 22), fontsize=8)
    save_figure(figure, out)


HEIGHTS = (2, 3, 4)
SIDE_BY_SIDE = 2
COLUMNS = 1 + len(MASK_TIMES)
PANEL_INCHES = 0.87
TITLE_INCHES = 0.26


def draw_synthetic(gallery: Path, test_scenes: Path, heights: list[int], out: Path) -> None:
    """Falling towers of each height, or only of those that are not among the training `heights`."""
    exhibits = [exhibit for exhibit in read_gallery(gallery) if exhibit.dataset == "synthetic"]
    scenes = scenes_by_id(test_scenes, {exhibit.id for exhibit in exhibits})
    falling = [exhibit for exhibit in exhibits if scenes[exhibit.id].fell]
    shown = [
        exhibit
        for height in [height for height in HEIGHTS if height not in heights] or HEIGHTS
        for exhibit in [each for each in falling if scenes[each.id].n_blocks == height][:SIDE_BY_SIDE]
    ]
    figure, strips = _strips(len(shown), rows_each=2)
    for exhibit, (above, below) in zip(shown, strips, strict=True):
        _show_truth(above, scenes[exhibit.id])
        _show_prediction(below, exhibit, titles=False)
        below[0].set_axis_off()
        below[0].text(0.5, 0.5, f"Predicted,\n{_verdict(exhibit)}", ha="center", va="center", fontsize=8)
    save_figure(figure, out)


def draw_real(gallery: Path, dev_photos: Path, dev_labels: Path, out: Path) -> None:
    """Dev photos of each height, the ones that fell first."""
    exhibits = {exhibit.id: exhibit for exhibit in read_gallery(gallery) if exhibit.dataset == "real"}
    labels = read_table(dev_labels, "photo_labels")
    labels = labels[labels["id"].isin(exhibits)].sort_values(["n_blocks", "fell"], ascending=[True, False])
    shown = labels.groupby("n_blocks").head(SIDE_BY_SIDE)
    photos = Photos.read(dev_photos)
    figure, strips = _strips(len(shown), rows_each=1)
    for photo, (row,) in zip(shown.itertuples(), strips, strict=True):
        exhibit = exhibits[photo.id]
        show(row[0], photos[photo.id], f"{'Falls' if photo.fell else 'Stands'}, {_verdict(exhibit)}")
        _show_prediction(row, exhibit, titles=True)
    save_figure(figure, out)


def draw_one(picture: np.ndarray, exhibit: Exhibit, out: Path) -> None:
    """One picture beside the masks that a model expects."""
    figure = blank_figure(1.6)
    row = list(figure.subplots(1, COLUMNS))
    show(row[0], picture, _verdict(exhibit))
    _show_prediction(row, exhibit, titles=True)
    save_figure(figure, out)


def _strips(count: int, rows_each: int) -> tuple[Figure, list[np.ndarray]]:
    """A figure of `count` examples, two abreast, each with `rows_each` rows of a picture and its masks."""
    lines = max(1, -(-count // SIDE_BY_SIDE))
    # Automatic layout of so many panels takes seconds.
    figure = blank_figure(lines * (rows_each * PANEL_INCHES + TITLE_INCHES), layout=None)
    title_share = TITLE_INCHES / figure.get_figheight()
    gap = TITLE_INCHES / (rows_each * PANEL_INCHES)
    grid = figure.add_gridspec(
        lines, SIDE_BY_SIDE, left=0.005, right=0.995, bottom=0, top=1 - title_share, wspace=0.05, hspace=gap
    )
    cells = (grid[index].subgridspec(rows_each, COLUMNS, wspace=0.04, hspace=0) for index in range(count))
    return figure, [np.asarray(cell.subplots(squeeze=False)) for cell in cells]


def _verdict(exhibit: Exhibit) -> str:
    return "refused" if np.isnan(exhibit.p_fall) else f"p = {exhibit.p_fall:.2f}"


def _show_truth(row: list[Axes], scene: Scene) -> None:
    show(row[0], render_image(scene), f"{scene.n_blocks} blocks")
    for panel, seconds, mask in zip(row[1:], MASK_TIMES, render_masks(scene), strict=True):
        show(panel, CLASS_COLORS[mask], f"True, {seconds} s")


def _show_prediction(row: list[Axes], exhibit: Exhibit, titles: bool) -> None:
    for panel, seconds, picture in zip(row[1:], MASK_TIMES, paint_probabilities(exhibit.masks), strict=True):
        show(panel, picture, f"{seconds} s" if titles else "")


SHOWN = 5
PATCH_AT = (4, 9)


def draw_occlusion(
    maps: list[Path], test_scenes: Path, dev_photos: Path, synthetic: Path, real: Path
) -> None:
    changes = read_table(maps[0], "occlusion_maps")
    towers, photos = (changes[changes["dataset"] == dataset] for dataset in ("synthetic", "real"))
    scenes = scenes_by_id(test_scenes, set(towers["id"]))
    _draw_maps(towers, {name: render_image(scene) for name, scene in scenes.items()}, synthetic)
    _draw_maps(photos, Photos.read(dev_photos), real)


def _draw_maps(changes: pd.DataFrame, pictures: Mapping[str, np.ndarray], out: Path) -> None:
    ids = changes["id"].unique()
    ids = ids[np.unique(np.linspace(0, len(ids) - 1, SHOWN).round().astype(int))]
    limit = max(changes.loc[changes["id"].isin(ids), "change"].abs().max(), 1e-3)
    figure, axes = new_figure(2, 1 + SHOWN, height=2.9)
    show(axes[0, 0], occlude(pictures[ids[0]], *PATCH_AT), "The grey patch")
    for unused in (axes[1, 0], *axes[:, 1 + len(ids) :].flat):
        unused.set_axis_off()
    for (above, below), name in zip(axes.T[1:], ids, strict=False):
        rows, picture = changes[changes["id"] == name], pictures[name]
        show(above, picture, f"p = {rows['p_fall'].iloc[0]:.2f}")
        show(below, picture.mean(axis=2, keepdims=True).repeat(3, axis=2) / 255)
        heat = below.imshow(
            rows.pivot_table("change", "row", "column"),
            cmap=DIVERGING,
            vmin=-limit,
            vmax=limit,
            alpha=0.65,
            interpolation="bilinear",
            extent=below.images[0].get_extent(),
        )
    figure.colorbar(heat, ax=axes, label="Change in p(fall) when covered", shrink=0.8, pad=0.01)
    save_figure(figure, out)
