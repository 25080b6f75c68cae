"""Pictures, masks and depth of a scene, at any size."""

from typing import Literal

import numpy as np

from intuphys.compiled import kernel
from intuphys.errors import InputError
from intuphys.towers.world.boxes import Boxes, Vector, posed_boxes
from intuphys.towers.world.camera import View, pixel_ray
from intuphys.towers.world.look import Look, draw_look, enlarged, plain_look, texture_bank, tinted
from intuphys.towers.world.scene import MASK_TIMES, Scene, Scenes, SceneTable
from intuphys.towers.world.shading import cast_shadows, meet_backdrop, paint_backdrop, paint_boxes
from intuphys.towers.world.shapes import CUBOID
from intuphys.towers.world.visibility import visible_boxes, visible_faces


def look_of(scene: Scene) -> Look:
    heading = scene.camera.heading
    look = (
        plain_look(scene.colors, heading)
        if scene.plain
        else draw_look(scene.look_seed, scene.colors, heading)
    )
    return Look(look.light, enlarged(look.backdrop, scene.room), tinted(look.paint, scene.tints))


class Stage:
    """A view and a look with the backdrop painted once, for drawing any number of frames."""

    def __init__(self, view: View, look: Look) -> None:
        self.view, self.look, self.bank = view, look, texture_bank()
        self.backdrop = paint_backdrop(view, look.backdrop, self.bank)

    @classmethod
    def of(cls, scene: Scene, size: int) -> "Stage":
        return cls(scene.camera.view(size), look_of(scene))

    def image(self, boxes: Boxes) -> np.ndarray:
        """Return RGB bytes (height, width, 3)."""
        if len(boxes.centres) > len(self.look.paint.colors):
            raise ValueError("There are more boxes than this look has paint for.")
        image = self.backdrop.copy()
        cast_shadows(image, self.view, boxes, self.look.light, self.look.backdrop.wall)
        paint_boxes(image, self.view, boxes, self.look.light, self.look.paint, self.bank)
        return image

    def geometry(self, boxes: Boxes) -> tuple[np.ndarray, np.ndarray]:
        """Return each pixel's box (-1 for none) and its depth along the optical axis."""
        faces, depths, _ = visible_faces(self.view, boxes)
        _add_backdrop_depth(depths, faces, self.view, self.look.backdrop.wall)
        return faces // 3, depths


@kernel(fastmath=True)
def _add_backdrop_depth(depths: np.ndarray, faces: np.ndarray, view: View, wall: Vector) -> None:
    eye = (view.eye[0], view.eye[1], view.eye[2])
    for row in range(view.height):
        for column in range(view.width):
            if faces[row, column] < 0:
                depths[row, column] = meet_backdrop(wall, eye, pixel_ray(view, column + 0.5, row + 0.5))[1]


def render_image(scene: Scene, size: int = 224, poses: np.ndarray | None = None) -> np.ndarray:
    """Return the RGB picture of the first frame, or of the blocks at `poses`."""
    return Stage.of(scene, size).image(scene.boxes(poses))


def render_geometry(scene: Scene, poses: np.ndarray, size: int = 224) -> tuple[np.ndarray, np.ndarray]:
    """Return each pixel's block (-1 for none) and depth."""
    return Stage.of(scene, size).geometry(scene.boxes(poses))


def class_masks(
    view: View,
    colors: np.ndarray,
    half_sizes: np.ndarray,
    poses: np.ndarray,
    shapes: np.ndarray | int = CUBOID,
) -> np.ndarray:
    """Return the class at each pixel centre, for each of a sequence of poses."""
    classes = np.append(colors, 0).astype(np.uint8)  # index -1 is the background
    return classes[
        np.array([visible_boxes(view, posed_boxes(half_sizes, moment, shapes)) for moment in poses])
    ]


def render_masks(scene: Scene, size: int = 56) -> np.ndarray:
    """Return the exact masks (times, size, size) at MASK_TIMES."""
    return class_masks(scene.camera.view(size), scene.colors, scene.half_sizes, scene.poses, scene.shapes)


def render(
    scenes: "Scene | Scenes",
    size: int = 224,
    *,
    channel: Literal["rgb", "mask", "depth"] = "rgb",
    time: int = 0,
) -> np.ndarray:
    """Draw one scene, or every scene of a table along a first axis.

    Args:
        scenes: A scene, a scene table, or a path or data frame that holds one.
        size: The width and height in pixels.
        channel: `rgb` gives bytes (size, size, 3). `mask` gives each pixel's block, numbered from 1, or 0
            for the background. `depth` gives the distance along the optical axis.
        time: The second to show, which is 0, 1, 2 or 4.

    >>> from intuphys import towers
    >>> scenes = towers.generate(2, blocks=3)
    >>> towers.render(scenes).shape
    (2, 224, 224, 3)
    >>> int(towers.render(scenes[0], 56, channel="mask").max())
    3
    """
    if size not in range(16, 4097):
        raise InputError(f"size must be 16 to 4096 pixels, not {size}.")
    if channel not in ("rgb", "mask", "depth"):
        raise InputError(f"channel must be 'rgb', 'mask' or 'depth', not {channel!r}.")
    if time not in MASK_TIMES:
        raise InputError(f"A scene holds the times {MASK_TIMES}, not {time}. Export a recording for others.")

    def draw(scene: Scene) -> np.ndarray:
        poses = scene.poses[MASK_TIMES.index(time)]
        if channel == "rgb":
            return render_image(scene, size, poses)
        blocks, depths = render_geometry(scene, poses, size)
        return depths if channel == "depth" else (blocks + 1).astype(np.uint8)

    return draw(scenes) if isinstance(scenes, Scene) else np.array(list(map(draw, SceneTable.of(scenes))))
