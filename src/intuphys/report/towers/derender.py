"""The de-renderer at work: fitted cubes, and the falls simulated from them."""

from pathlib import Path
from typing import Any

from intuphys.charts import new_figure, save_figure
from intuphys.towers.derender.drawing import draw_outcome, draw_overlay
from intuphys.towers.derender.forecast import read_sketches
from intuphys.towers.stimuli import showcase
from intuphys.towers.world.render import render_image
from intuphys.towers.world.scene import MASK_TIMES
from intuphys.towers.world.simulation import FRAMES_PER_SECOND

REFUSAL = "Refused"


def draw_derenderings(
    sketches: Path, test_scenes: Path, dev_photos: Path, synthetic: Path, photos: Path
) -> None:
    fitted = read_sketches(sketches)
    examples = showcase(test_scenes, dev_photos, falling=1, standing=0, photos=10)
    towers = [example for example in examples if example.scene]

    figure, axes = new_figure(len(towers), 5, height=2 * len(towers))
    for row, example in zip(axes, towers, strict=True):
        assert example.scene is not None
        panels: list[tuple[str, Any]] = [("Picture", example.image), *[(REFUSAL, example.image)] * 3]
        if sketch := fitted.get(example.id):
            frames = draw_outcome(example.image, sketch)
            panels[1:] = [(f"Fitted: {sketch.p_fall:.0%} to fall", draw_overlay(example.image, sketch))] + [
                (f"Predicted at {seconds} s", frames[min(seconds * FRAMES_PER_SECOND, len(frames) - 1)])
                for seconds in MASK_TIMES[1::2]
            ]
        panels.append(
            (f"True at {MASK_TIMES[-1]} s", render_image(example.scene, 448, example.scene.poses[-1]))
        )
        for axis, (title, picture) in zip(row, panels, strict=True):
            axis.imshow(picture)
            axis.set_title(title)
            axis.set_axis_off()
    save_figure(figure, synthetic)

    figure, axes = new_figure(2, 5, height=4)
    for axis, example in zip(axes.flat, examples[len(towers) :], strict=True):
        sketch = fitted.get(example.id)
        axis.imshow(draw_overlay(example.image, sketch) if sketch else example.image)
        axis.set_title(f"{sketch.p_fall:.0%} to fall" if sketch else REFUSAL)
        axis.set_axis_off()
    save_figure(figure, photos)
