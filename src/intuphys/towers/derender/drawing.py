"""Pictures of a forecast: the fitted blocks over the photo, and the predicted fall."""

import textwrap
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter
from scipy.ndimage import binary_dilation, distance_transform_edt, maximum_filter, minimum_filter

from intuphys.storage import replacing
from intuphys.towers.derender.forecast import Sketch
from intuphys.towers.derender.layout import PlacedTower
from intuphys.towers.derender.rollouts import falling_frames
from intuphys.towers.world.boxes import Boxes, posed_boxes
from intuphys.towers.world.camera import View
from intuphys.towers.world.look import draw_look
from intuphys.towers.world.render import Stage
from intuphys.towers.world.simulation import FRAMES_PER_SECOND, Simulator
from intuphys.towers.world.visibility import visible_boxes, visible_faces

SIDE = 672  # the longer side of every drawing
_SQUARE = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
_CIRCLE = np.exp(2j * np.pi * np.arange(24)[:, None] / 24).view(float)
UNDERSIDES = (_SQUARE, _CIRCLE, _SQUARE * (1, 0.1), 0.2 * _CIRCLE)  # by shape, in half sizes
WHITE, INK, ORANGE = (255, 255, 255), (20, 20, 20), (230, 159, 0)


def save_drawings(image: np.ndarray, sketch: Sketch, stem: Path) -> None:
    """Write STEM.overlay.png and STEM.fall.gif."""
    _save_overlay(draw_overlay(image, sketch), f"chance of falling: {sketch.p_fall:.0%}", stem)
    first, *rest = draw_outcome(image, sketch)
    first = first.quantize(method=Image.Quantize.MAXCOVERAGE)
    rest = [frame.quantize(palette=first, dither=Image.Dither.NONE) for frame in rest]
    with replacing(Path(f"{stem}.fall.gif")) as partial:
        first.save(
            partial,
            save_all=True,
            append_images=rest,
            duration=1000 / FRAMES_PER_SECOND,
            loop=0,
            optimize=False,
        )


def save_refusal(image: np.ndarray, tower: PlacedTower | None, status: str, stem: Path) -> None:
    """Write STEM.overlay.png, with what was seen and why that is not enough. There is no fall to draw."""
    picture, scale = _resized(image)
    if tower is not None:
        _draw_blocks(picture, tower.view(scale), tower.boxes)
    _save_overlay(picture, status, stem)


def draw_overlay(image: np.ndarray, sketch: Sketch) -> Image.Image:
    """Outline the fitted blocks in white, and in orange the underside of the one on the weakest joint."""
    picture, scale = _resized(image)
    view, boxes, block = sketch.tower.view(scale), sketch.tower.boxes, sketch.weakest_joint + 1
    _draw_blocks(picture, view, boxes)
    rim = np.insert(UNDERSIDES[boxes.shapes[block]], 2, -1, axis=1) * boxes.half_sizes[block]
    rim = view.project(boxes.centres[block] + rim @ boxes.rotations[block].T)
    underside, pen = np.vstack([rim, rim[:2]]).ravel().tolist(), ImageDraw.Draw(picture)
    for color, width in ((INK, 7), (ORANGE, 4)):
        pen.line(underside, color, width, joint="curve")
    return picture


def draw_outcome(image: np.ndarray, sketch: Sketch) -> list[Image.Image]:
    """Draw the likelier outcome frame by frame, over the photo with its tower painted out."""
    picture, scale = _resized(image)
    tower, moments = sketch.tower, [sketch.tower.boxes]
    if sketch.p_fall > 0.5:
        tower = replace(tower, layout=np.array(sketch.falling_layout))
        with Simulator() as simulator:
            half_sizes, frames = falling_frames(simulator, tower.layout, tower.shapes)
        moments = [posed_boxes(half_sizes, poses, tower.shapes) for poses in frames]

    colors = sketch.tower.block_colors(image)
    look = draw_look(0, np.ones(len(colors), int), heading=0)
    light = look.light._replace(
        direction=(0.3, -0.4, 0.87), ambient=0.85, direct=0.3, shadow=0.15, softness=0.3
    )
    paint = look.paint._replace(colors=colors, grain=look.paint.grain * (0.3, 1, 1, 1))
    stage = Stage(tower.view(scale), look._replace(light=light, paint=paint))
    stage.backdrop = _painted_out(picture, visible_boxes(sketch.tower.view(scale), sketch.tower.boxes) >= 0)
    return [Image.fromarray(stage.image(boxes)) for boxes in moments]


def _resized(image: np.ndarray) -> tuple[Image.Image, float]:
    scale = SIDE / max(image.shape[:2])
    size = round(image.shape[1] * scale), round(image.shape[0] * scale)
    return Image.fromarray(image).resize(size, Image.Resampling.LANCZOS), scale


def _draw_blocks(picture: Image.Image, view: View, boxes: Boxes) -> None:
    faces = visible_faces(view, boxes)[0]
    lines = Image.fromarray(255 * (maximum_filter(faces, 2) != minimum_filter(faces, 2)).astype(np.uint8))
    for color, width in ((INK, 5), (WHITE, 3)):
        picture.paste(color, mask=lines.filter(ImageFilter.MaxFilter(width)).filter(ImageFilter.BoxBlur(0.6)))


def _save_overlay(overlay: Image.Image, caption: str, stem: Path) -> None:
    text = "\n".join(textwrap.wrap(caption, max(12, overlay.width // 13)))
    ImageDraw.Draw(overlay).text((12, 8), text, WHITE, font_size=24, stroke_width=2, stroke_fill=INK)
    with replacing(Path(f"{stem}.overlay.png")) as partial:
        overlay.save(partial, compress_level=1)


def _painted_out(picture: Image.Image, covered: np.ndarray) -> np.ndarray:
    hole = binary_dilation(covered, iterations=9)
    nearest = distance_transform_edt(hole, return_distances=False, return_indices=True)
    filled = Image.fromarray(np.asarray(picture)[tuple(nearest)]).filter(ImageFilter.GaussianBlur(8))
    return np.where(hole[..., None], np.asarray(filled), np.asarray(picture))
