"""Figures 7 and 8: predicted masks for synthetic, real and held-out towers."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from intuphys.report.style import blank_figure, save_figure
from intuphys.report.towers.pictures import CLASS_COLORS, paint_probabilities, scenes_by_id, show
from intuphys.sources.photo_table import Photos
from intuphys.storage import read_table
from intuphys.towers.predictions.gallery import Exhibit, read_gallery
from intuphys.towers.world.render import render_image, render_masks
from intuphys.towers.world.scene import MASK_TIMES, Scene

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
