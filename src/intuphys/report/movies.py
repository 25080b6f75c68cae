"""The report's two movies. Each comes with its last frame, which stands for it in print."""

from collections.abc import Iterable
from io import BytesIO
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw

from intuphys import charts
from intuphys.pucks.drawing import draw_frames
from intuphys.pucks.scene import Scene, read_scenes
from intuphys.pucks.theory import N_ANSWERS, QUESTIONS
from intuphys.storage import read_table, replacing
from intuphys.towers.derender.drawing import draw_outcome
from intuphys.towers.derender.forecast import read_sketches
from intuphys.towers.stimuli import showcase
from intuphys.towers.world.render import Stage
from intuphys.towers.world.simulation import FRAMES_PER_SECOND, Simulator
from intuphys.video import write_video

PANEL, TITLE, GAP = 320, 28, 6  # pixels
PUCK_FPS = 20
SLOWER = 4
HELD_SECONDS = 3
PHRASES = {
    "mass": "{item} pucks are {truth}",
    "friction": "{item} patches: {truth}",
    "pairwise": "{item} force: {truth}",
    "global": "global force: {truth}",
}


def _save(frames: Iterable[np.ndarray], fps: int, movie: Path, still: Path) -> None:
    shown = np.empty(0)
    write_video((shown := frame for frame in frames), movie, fps, quality=26)
    with replacing(still) as partial:
        Image.fromarray(shown).quantize(method=Image.Quantize.MAXCOVERAGE).save(partial)


def draw_falls(sketches: Path, test_scenes: Path, dev_photos: Path, movie: Path, still: Path) -> None:
    """The first falling test tower of each height, above what the de-renderer expects of it."""
    fitted = read_sketches(sketches)
    columns = []
    for example in showcase(test_scenes, dev_photos, falling=1, standing=0, photos=1):
        if (scene := example.scene) is None:
            continue
        stage = Stage.of(scene, PANEL)
        with Simulator() as simulator:
            true = [Image.fromarray(stage.image(scene.boxes(poses))) for poses in simulator.replay(scene)]
        title, predicted = "Refused", true[:1]
        if sketch := fitted.get(example.id):
            title, predicted = f"Predicted: {sketch.p_fall:.0%} to fall", draw_outcome(example.image, sketch)
        columns.append([(f"True: {scene.n_blocks} blocks", true), (title, predicted)])

    def frame(time: int) -> np.ndarray:
        sheet = Image.new("RGB", (len(columns) * (PANEL + GAP) - GAP, 2 * (TITLE + PANEL)), "white")
        for column, clips in enumerate(columns):
            for row, (title, clip) in enumerate(clips):
                x, y = column * (PANEL + GAP), row * (TITLE + PANEL)
                ImageDraw.Draw(sheet).text((x, y + 5), title, charts.BLACK, font_size=17)
                sheet.paste(clip[min(time, len(clip) - 1)].resize((PANEL, PANEL)), (x, y + TITLE))
        return np.asarray(sheet)

    a_second_at_rest = [0] * FRAMES_PER_SECOND
    _save(map(frame, [*a_second_at_rest, *range(len(true))]), FRAMES_PER_SECOND, movie, still)


def draw_belief(stimuli: Path, truth: Path, trials: Path, movie: Path, still: Path) -> None:
    """The observed scene that raises most questions, beside the filter's stored beliefs about it."""
    beliefs = read_table(trials, "puck_trials").query("condition in ('seconds', 'noisy')")
    observed = set(beliefs["scene"])
    scene = max((each for each in read_scenes(stimuli) if each.id in observed), key=lambda s: s.present.sum())
    rows = beliefs[beliefs["scene"] == scene.id].merge(read_table(truth, "puck_truth"))
    rows = rows[rows["answer"] == rows["truth"]]
    rate, last = scene.arena.frame_rate, len(scene.states) - 1
    steps = np.where(rows["condition"] == "noisy", last, (rows["level"] * rate).round()).astype(int)
    rows = rows.assign(step=steps).drop_duplicates(["step", "property", "item"])
    by_step = {step: rows[rows["step"] == step] for step in rows["step"].unique()}
    by_step[0] = by_step[last].assign(probability=1 / N_ANSWERS)
    panels = {step: _belief_panel(scene, belief, step / rate) for step, belief in by_step.items()}

    slow = max(step for step in panels if step < last)
    pace = rate / PUCK_FPS
    shown = np.r_[0 : slow : pace / SLOWER, slow:last:pace, [last] * HELD_SECONDS * PUCK_FPS].astype(int)
    arenas = draw_frames(
        scene.states[shown, :, :2], scene.colors, scene.patches, scene.patch_colors, scene.arena
    )
    frames = (
        np.hstack([arena, panels[max(step for step in panels if step <= now)]])
        for now, arena in zip(shown, arenas, strict=True)
    )
    _save(frames, PUCK_FPS, movie, still)


def _belief_panel(scene: Scene, belief: pd.DataFrame, seconds: float) -> np.ndarray:
    """The probability of each true answer, as a square as high as the arena."""
    asked = belief.set_index(["property", "item"]).loc[list(QUESTIONS)].reset_index()[scene.present]
    labels = [PHRASES[row["property"]].format(**row).capitalize() for _, row in asked.iterrows()]
    figure, ((axes,),) = charts.new_figure(height=4, width=4)
    axes.barh(labels, asked["probability"], color=charts.BLUE)
    axes.plot(1 / N_ANSWERS[scene.present], labels, "|", color=charts.BLACK, markersize=12)
    axes.invert_yaxis()
    axes.set(xlim=(0, 1), xlabel="Probability of the truth", title=f"Belief after {seconds:g} s")
    picture = BytesIO()
    figure.savefig(picture, format="png", dpi=scene.arena.height / 4)
    return np.asarray(Image.open(picture).convert("RGB"))
