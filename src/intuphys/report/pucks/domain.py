"""The paper's Figure 1: pucks moving over surfaces."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from intuphys.charts import BLACK, new_figure, save_figure
from intuphys.pucks.drawing import draw_frames
from intuphys.pucks.scene import Scene, read_scenes

EXAMPLE = "world3_1"
FRAMES = (30, 70, 110)
TRAIL = 40


def read_example(stimuli: Path) -> Scene:
    return next(scene for scene in read_scenes(stimuli) if scene.id == EXAMPLE)


def draw_scene(axis: Axes, scene: Scene, frame: int, alpha: float = 1.0) -> None:
    positions = scene.states[frame : frame + 1, :, :2]
    axis.imshow(
        next(iter(draw_frames(positions, scene.colors, scene.patches, scene.patch_colors))), alpha=alpha
    )
    axis.set_axis_off()


def draw(stimuli: Path, out: Path) -> None:
    scene = read_example(stimuli)
    figure, axes = new_figure(1, len(FRAMES), height=2.5)
    for axis, frame in zip(axes[0], FRAMES, strict=True):
        draw_scene(axis, scene, frame)
        trail = scene.states[max(frame - TRAIL, 0) : frame + 1, :, :2]
        axis.plot(*np.moveaxis(trail, -1, 0), color=BLACK, linewidth=1, linestyle=":")
        axis.set_title(f"{frame / scene.arena.frame_rate:.1f} s")
    save_figure(figure, out)
