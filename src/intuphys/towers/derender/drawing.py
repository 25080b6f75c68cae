"""Pictures of a forecast: the fitted cubes over the photo, and the predicted fall."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter
from scipy.ndimage import binary_dilation, distance_transform_edt

from intuphys.storage import replacing
from intuphys.towers.derender.edges import EDGES, HIDDEN, edge_kind, edge_point, is_covered
from intuphys.towers.derender.forecast import Sketch
from intuphys.towers.derender.rollouts import falling_frames
from intuphys.towers.world.boxes import Boxes, corners, posed_boxes
from intuphys.towers.world.camera import View
from intuphys.towers.world.look import draw_look
from intuphys.towers.world.render import Stage
from intuphys.towers.world.simulation import FRAMES_PER_SECOND, Simulator
from intuphys.towers.world.visibility import visible_boxes

SIDE = 672  # the longer side of every drawing
PIECES_PER_EDGE = 24
UNDERSIDE = [0, 2, 6, 4, 0, 2]  # corners; the last rounds off the first joint of the line
WHITE, INK, ORANGE = (255, 255, 255), (20, 20, 20), (230, 159, 0)


def save_drawings(image: np.ndarray, sketch: Sketch, stem: Path) -> None:
    """Write STEM.overlay.png and STEM.fall.gif."""
    overlay = draw_overlay(image, sketch)
    caption = f"chance of falling: {sketch.p_fall:.0%}"
    ImageDraw.Draw(overlay).text((12, 8), caption, WHITE, font_size=24, stroke_width=2, stroke_fill=INK)
    with replacing(Path(f"{stem}.overlay.png")) as partial:
        overlay.save(partial, compress_level=1)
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


def draw_overlay(image: np.ndarray, sketch: Sketch) -> Image.Image:
    """Outline the fitted cubes in white, and in orange the underside of the block on the weakest joint."""
    picture, scale = _resized(image)
    view, boxes = sketch.tower.view(scale), sketch.tower.boxes
    pen, pieces = ImageDraw.Draw(picture), _visible_pieces(view, boxes)
    for color, width in ((INK, 4), (WHITE, 2)):
        for piece in pieces:
            pen.line(piece, color, width)
    underside = view.project(corners(boxes)[sketch.weakest_joint + 1, UNDERSIDE]).ravel().tolist()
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
            half_sizes, frames = falling_frames(simulator, tower.layout)
        moments = [posed_boxes(half_sizes, poses) for poses in frames]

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


def _visible_pieces(view: View, boxes: Boxes) -> list[list[float]]:
    points, pieces = corners(boxes), []
    for block, edge in np.ndindex(len(points), len(EDGES)):
        if edge_kind(view, boxes, block, edge) != HIDDEN:
            shares = np.linspace(0, 1, PIECES_PER_EDGE + 1)
            along = np.array([edge_point(points, block, edge, share) for share in shares])
            ends = view.project(along)
            pieces += [
                ends[piece : piece + 2].ravel().tolist()
                for piece, middle in enumerate((along[1:] + along[:-1]) / 2)
                if not is_covered(view, boxes, block, tuple(middle))
            ]
    return pieces


def _painted_out(picture: Image.Image, covered: np.ndarray) -> np.ndarray:
    hole = binary_dilation(covered, iterations=9)
    nearest = distance_transform_edt(hole, return_distances=False, return_indices=True)
    filled = Image.fromarray(np.asarray(picture)[tuple(nearest)]).filter(ImageFilter.GaussianBlur(8))
    return np.where(hole[..., None], np.asarray(filled), np.asarray(picture))
