"""PyTorch data sets that draw their images from a scene table, when asked."""

from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
import torch
from torch.utils.data import Dataset

from intuphys.errors import InputError
from intuphys.towers.nets.network import as_tensor
from intuphys.towers.predictions.predictor import MASK_SIZE
from intuphys.towers.stimuli import IMAGE_SIZE
from intuphys.towers.world.render import render_image, render_masks
from intuphys.towers.world.scene import Scene, SceneTable
from intuphys.towers.world.shapes import masses_of
from intuphys.towers.world.statics import TOUCHING, joint_margins
from intuphys.towers.world.variation import photograph, vary

TOP_JOINTS = 3


def joint_targets(scene: Scene) -> np.ndarray:
    """Describe the top three joints, from the top down, in block widths; NaN where there is no joint.

    A row holds how far the load's centre of mass lies right of and beyond the centre of the block under it,
    as the camera sees it, and the joint's distance from tipping. All is NaN unless the tower is one column.
    """
    targets = np.full((TOP_JOINTS, 3), np.nan, dtype=np.float32)
    centres, quaternions, sizes = scene.poses[0, :, :3], scene.poses[0, :, 3:], scene.half_sizes
    if (np.diff(centres[:, 2]) < sizes[1:, 2] + sizes[:-1, 2] - TOUCHING).any():
        return targets
    yaws = 2 * np.arctan2(quaternions[:, 2], quaternions[:, 3])
    margins = joint_margins(centres, yaws, sizes, scene.shapes, scene.densities)
    from_top, masses = centres[::-1, :2], masses_of(sizes, scene.shapes, scene.densities)[::-1, None]
    offsets = ((masses * from_top).cumsum(axis=0) / masses.cumsum(axis=0))[:-1] - from_top[1:]
    cos, sin = np.cos(scene.camera.heading), np.sin(scene.camera.heading)
    rows = np.column_stack([offsets @ [[cos, -sin], [sin, cos]], margins[::-1]])[:TOP_JOINTS]
    targets[: len(rows)] = rows
    return targets


class TowerDataset(Dataset):
    """The towers of a scene table, each always with its stored camera and look.

    An item is a dict of tensors:

    - `image`: uint8 (3, size, size), the first frame;
    - `fell`: bool; `n_blocks`: int64; `margin`: float32, the distance from tipping, positive if it stands;
    - `joints`: float32 (3, 3), see `joint_targets`;
    - `masks`, unless `mask_size` is None: uint8 (4, mask_size, mask_size), classes at 0, 1, 2 and 4 s.

    `heights` keeps only the towers with those numbers of blocks. `ids` gives each item's scene id.
    """

    def __init__(
        self,
        path: Path | str,
        size: int = IMAGE_SIZE,
        mask_size: int | None = MASK_SIZE,
        heights: Collection[int] | None = None,
    ) -> None:
        self.size, self.mask_size = size, mask_size
        self._table = SceneTable.read(path)
        summary = self._table.summary
        if heights is not None:
            if absent := set(heights) - set(summary["n_blocks"]):
                raise InputError(f"{path} holds no towers of {min(absent)} blocks.")
            summary = summary[summary["n_blocks"].isin(heights)]
        self._rows = summary.index.to_numpy()
        self.ids: list[str] = summary["id"].tolist()

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: int) -> dict[str, torch.Tensor]:
        scene = self.scene(index)
        # Small images are shrunk from full size, as they are at test time.
        return self.item(scene, render_image(scene, max(self.size, IMAGE_SIZE)))

    def scene(self, index: int) -> Scene:
        return self._table[self._rows[index]]

    def item(self, scene: Scene, image: np.ndarray) -> dict[str, torch.Tensor]:
        item = {
            "image": as_tensor(image, self.size),
            "fell": torch.tensor(scene.fell),
            "n_blocks": torch.tensor(scene.n_blocks),
            "margin": torch.tensor(scene.margin),
            "joints": torch.from_numpy(joint_targets(scene)),
        }
        if self.mask_size is not None:
            item["masks"] = torch.from_numpy(render_masks(scene, self.mask_size))
        return item


class VariedTowers(Dataset):
    """Shuffled passes over `towers` for training, with a new camera, colours and look every time.

    Item i depends on `seed` and i alone, and any i from 0 up is valid. The length is that of `passes` passes.
    """

    def __init__(self, towers: TowerDataset, seed: int, passes: int = 1) -> None:
        self.towers, self.seed, self.passes = towers, seed, passes

    def __len__(self) -> int:
        return self.passes * len(self.towers)

    def __getitem__(self, index: int) -> dict[str, torch.Tensor]:
        return self.__getitems__([index])[0]

    def __getitems__(self, indices: Sequence[int]) -> list[dict[str, torch.Tensor]]:
        """A `DataLoader` asks for a whole batch. Each stage does all of it while its code is in the cache."""
        count, size = len(self.towers), self.towers.size
        rngs = [np.random.default_rng([self.seed, 1, index]) for index in indices]
        stored = [self.towers.scene(_order(self.seed, at // count, count)[at % count]) for at in indices]
        scenes = list(map(vary, stored, rngs))
        images = [render_image(scene, size) for scene in scenes]
        for at, rng in enumerate(rngs):
            # Shrinking a photo hides most of a camera's defects, so small images get them less often.
            if rng.random() < (size / IMAGE_SIZE) ** 2:
                images[at] = photograph(images[at], rng)
        return list(map(self.towers.item, scenes, images))

    def __iter__(self) -> Iterator[dict[str, torch.Tensor]]:
        return (self[index] for index in range(len(self)))


@lru_cache(maxsize=2)
def _order(seed: int, lap: int, count: int) -> np.ndarray:
    return np.random.default_rng([seed, 0, lap]).permutation(count)
