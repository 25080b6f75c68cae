"""Figures 1 and 2: example towers, and one recording with its masks."""

from pathlib import Path

from intuphys.report.style import new_figure, save_figure
from intuphys.report.towers.pictures import CLASS_COLORS, show
from intuphys.sources.photo_table import Photos
from intuphys.storage import read_table
from intuphys.towers.world.render import render_image, render_masks
from intuphys.towers.world.scene import MASK_TIMES, Scene
from intuphys.towers.world.scene_table import SceneTable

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
