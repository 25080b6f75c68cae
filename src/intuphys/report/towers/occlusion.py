"""Figure 5: where covering the picture changes the predicted probability of a fall."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from intuphys.report.style import DIVERGING, new_figure, save_figure
from intuphys.report.towers.pictures import scenes_by_id, show
from intuphys.sources.photo_table import Photos
from intuphys.storage import read_table
from intuphys.towers.scoring.occlusion import occlude
from intuphys.towers.world.render import render_image

SHOWN = 5
PATCH_AT = (4, 9)


def draw_occlusion(
    maps: list[Path], test_scenes: Path, dev_photos: Path, synthetic: Path, real: Path
) -> None:
    changes = read_table(maps[0], "occlusion_maps")
    towers, photos = (changes[changes["dataset"] == dataset] for dataset in ("synthetic", "real"))
    scenes = scenes_by_id(test_scenes, set(towers["id"]))
    _draw(towers, {name: render_image(scene) for name, scene in scenes.items()}, synthetic)
    _draw(photos, Photos.read(dev_photos), real)


def _draw(changes: pd.DataFrame, pictures: Mapping[str, np.ndarray], out: Path) -> None:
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
