"""One fitted tower, placed in the picture that it came from."""

from dataclasses import dataclass

import numpy as np

from intuphys.towers.derender.layout import boxes_of, frame_of, view_of
from intuphys.towers.world.boxes import Boxes
from intuphys.towers.world.camera import View
from intuphys.towers.world.visibility import visible_boxes


@dataclass(frozen=True)
class PlacedTower:
    layout: np.ndarray
    zoom: float  # the layout's pixels per pixel of the picture
    width: int
    height: int

    @property
    def boxes(self) -> Boxes:
        return boxes_of(self.layout)

    def view(self, scale: float = 1) -> View:
        """Return the camera for the whole picture, resized by `scale`."""
        width, height = self.width * scale, self.height * scale
        view = view_of(self.layout, frame_of(width / 2, height / 2, round(width), round(height)))
        return view._replace(focal=view.focal * scale / self.zoom)

    def block_colors(self, image: np.ndarray) -> np.ndarray:
        """Return each block's median RGB in the picture, or grey for a block that is wholly hidden."""
        step = max(1, int(1 / self.zoom))
        pixels = image[step // 2 :: step, step // 2 :: step]
        boxes = self.boxes
        seen = visible_boxes(self.view(1 / step).window(0, 0, pixels.shape[1], pixels.shape[0]), boxes)
        blocks = (pixels[seen == block] for block in range(len(boxes.centres)))
        return np.array([np.median(block, axis=0) if len(block) else np.full(3, 128.0) for block in blocks])
