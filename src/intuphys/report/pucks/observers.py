"""The paper's Figure 3: the ideal observer, the approximation and their combination on one question."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from intuphys.charts import BLACK, new_figure, save_figure
from intuphys.people.pucks.questions import IN_SAMPLE, PUBLISHED, read_predictions
from intuphys.pucks.dynamics import rollouts
from intuphys.pucks.laws import laws_of
from intuphys.pucks.observers.statistics import observed_statistics, statistic_ranges
from intuphys.pucks.scene import Scene
from intuphys.pucks.theory import ANSWERS, PAIR_INDEX, PAIRWISE, QUESTIONS, true_theory
from intuphys.report.pucks.domain import draw_scene, read_example
from intuphys.report.pucks.parts import ANSWER_COLORS, COLORS, LABELS
from intuphys.storage import read_table

FORCES = ANSWERS["pairwise"]
STEPS_SHOWN = 80


def _draw_paths(axis: Axes, scene: Scene, truth: pd.DataFrame, question: int, pair: list[int]) -> None:
    theories = np.tile(true_theory(truth, scene.id), (3, 1))
    theories[:, question] = range(3)
    draw_scene(axis, scene, 0, alpha=0.35)
    paths = rollouts(scene, scene.states[0], laws_of(theories), STEPS_SHOWN)
    for force, path, color in zip(FORCES, paths, ANSWER_COLORS, strict=True):
        axis.plot(*np.moveaxis(path[:, pair, :2], -1, 0), color=color, linewidth=2.5)[0].set_label(force)
    seen = np.moveaxis(scene.states[: STEPS_SHOWN + 1, pair, :2], -1, 0)
    axis.plot(*seen, color=BLACK, linestyle=":")[0].set_label("observed")
    axis.legend(loc="upper center", bbox_to_anchor=(0.5, 0), ncols=4)
    axis.set_title(f"(a) Paths under each {QUESTIONS[question].item} force")


def draw(
    stimuli: Path, truth: Path, shares: Path, ideal: Path, curves: Path, fitted: list[Path], out: Path
) -> None:
    scene = read_example(stimuli)
    first, second = np.triu_indices(len(scene.colors), 1)
    nearest = np.linalg.norm(scene.states[0, first, :2] - scene.states[0, second, :2], axis=-1).argmin()
    pair = [first[nearest], second[nearest]]
    question = PAIRWISE.start + PAIR_INDEX[tuple(scene.colors[pair])]

    def rows_of(table: pd.DataFrame) -> pd.DataFrame:
        return table[(table["scene"] == scene.id) & (table["item"] == QUESTIONS[question].item)]

    figure, ((paths, errors), (densities, answers)) = new_figure(2, 2, height=6.4)
    _draw_paths(paths, scene, read_table(truth, "puck_truth"), question, pair)

    evidence = rows_of(read_table(ideal, "puck_marginals"))["log_probability"]
    errors.bar_label(errors.bar(FORCES, evidence, color=ANSWER_COLORS), fmt="{:.2g}")
    errors.use_sticky_edges = False
    errors.margins(y=0.1)
    errors.set(title="(b) Ideal observer", ylabel="Log posterior, summed over the other laws")

    statistic = next(iter(statistic_ranges(scene.arena)["pairwise"]))
    table = read_table(curves, "puck_statistic_densities")
    for force, color in zip(FORCES, ANSWER_COLORS, strict=True):
        curve = table[(table["statistic"] == statistic) & (table["answer"] == force)]
        densities.plot(curve["value"], curve["density"], color=color, label=force)
    densities.axvline(observed_statistics(scene)[question, 0], color=BLACK, linestyle=":", label="observed")
    densities.set(title="(c) Simulation-based approximation", xlabel="Mean distance (px)", ylabel="Density")
    densities.legend()

    people = read_table(shares, "puck_shares").rename(columns={"share": "probability"})
    table = rows_of(pd.concat([people.assign(model="people", fit=IN_SAMPLE), read_predictions(fitted)]))
    table = table[(table["study"] == PUBLISHED) & (table["fit"] == IN_SAMPLE)]
    for index, (model, label) in enumerate(LABELS.items()):
        heights = table.loc[table["model"] == model, "probability"]
        answers.bar(np.arange(3) + (index - 2) * 0.16, heights, 0.16, color=COLORS[model], label=label)
    answers.set_xticks(range(3), FORCES)
    answers.set(title="(d) Fitted to people", ylabel="Share of answers", ylim=(0, 1.15))
    answers.legend(ncols=5, loc="upper center", columnspacing=0.8, handlelength=1)
    save_figure(figure, out)
