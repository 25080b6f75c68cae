"""Figures of the puck worlds: those of Ullman et al. (2014), and each observer's fit to people."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from intuphys.charts import (
    BLACK,
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    PEOPLE,
    PURPLE,
    SKY,
    VERMILION,
    new_figure,
    save_figure,
)
from intuphys.people.pucks.ordinal import LEVELS, answer_probabilities, with_band
from intuphys.people.pucks.studies import IN_SAMPLE, PUBLISHED, read_predictions
from intuphys.pucks.drawing import draw_frames
from intuphys.pucks.dynamics import rollouts
from intuphys.pucks.observers.approximation import observed_statistics, statistic_ranges
from intuphys.pucks.scene import Scene, read_scenes
from intuphys.pucks.theory import ANSWERS, PAIR_INDEX, PAIRWISE, PROPERTIES, QUESTIONS, laws_of, true_theory
from intuphys.storage import read_table

LABELS = {
    "people": "People",
    "ideal": "IO",
    "sba": "SBA",
    "combined": "IO&SBA",
    "combined_biased": "IO&SBA\n+ biases",
    "bounded": "Bounded",
}
COLORS = dict(zip(LABELS, (PEOPLE, BLUE, ORANGE, GREEN, PURPLE, VERMILION), strict=True))
TITLES = {"mass": "Mass", "friction": "Friction", "pairwise": "Pairwise forces", "global": "Global force"}
ANSWER_COLORS = (SKY, GREY, PURPLE)


def read_study(path: Path, study: str) -> pd.DataFrame:
    table = pd.read_csv(path, converters={"study": str})
    return table[table["study"] == study]


def draw_confusion(axis: Axes, confusions: pd.DataFrame, model: str, name: str) -> None:
    """Percentages of answers, with a column for each true answer."""
    answers = ANSWERS[name]
    rows = confusions[(confusions["model"] == model) & (confusions["property"] == name)]
    shares = rows.pivot(index="answer", columns="truth", values="share").reindex(
        index=answers, columns=answers
    )
    axis.imshow(shares.to_numpy(float), vmin=0, vmax=1, aspect="auto")
    for (row, column), share in np.ndenumerate(shares.to_numpy(float)):
        if np.isfinite(share):
            color = "white" if share < 0.55 else BLACK
            axis.text(column, row, f"{100 * share:.0f}", ha="center", va="center", color=color, size=8)
    axis.set_xticks(range(len(answers)), answers, size=7, rotation=45 * (len(answers) > 3))
    axis.set_yticks(range(len(answers)), answers, size=7)
    axis.tick_params(length=0)
    axis.spines[:].set_visible(False)


EXAMPLE = "world3_1"
FRAMES = (30, 70, 110)
TRAIL = 40


def read_example(stimuli: Path) -> Scene:
    return next(scene for scene in read_scenes(stimuli) if scene.id == EXAMPLE)


def draw_scene(axis: Axes, scene: Scene, frame: int, alpha: float = 1.0) -> None:
    positions = scene.states[frame : frame + 1, :, :2]
    axis.imshow(
        next(iter(draw_frames(positions, scene.colors, scene.patches, scene.patch_colors, scene.arena))),
        alpha=alpha,
    )
    axis.set_axis_off()


def draw_domain(stimuli: Path, out: Path) -> None:
    scene = read_example(stimuli)
    figure, axes = new_figure(1, len(FRAMES), height=2.5)
    for axis, frame in zip(axes[0], FRAMES, strict=True):
        draw_scene(axis, scene, frame)
        trail = scene.states[max(frame - TRAIL, 0) : frame + 1, :, :2]
        axis.plot(*np.moveaxis(trail, -1, 0), color=BLACK, linewidth=1, linestyle=":")
        axis.set_title(f"{frame / scene.arena.frame_rate:.1f} s")
    save_figure(figure, out)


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


def draw_observers(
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
    errors.bar_label(errors.bar(FORCES, evidence, color=ANSWER_COLORS), fmt="{:.2g}", padding=2)
    errors.use_sticky_edges = False
    errors.margins(y=0.15)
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
        answers.bar(np.arange(3) + (index - 2.5) * 0.14, heights, 0.14, color=COLORS[model], label=label)
    answers.set_xticks(range(3), FORCES)
    answers.set(title="(d) Fitted to people", ylabel="Share of answers", ylim=(0, 1.3))
    answers.legend(ncols=3, loc="upper center", columnspacing=0.8, handlelength=1)
    save_figure(figure, out)


def _draw_regression(axis: Axes, draws: pd.DataFrame, confusions: pd.DataFrame, name: str) -> None:
    values = np.linspace(LEVELS[name][0], LEVELS[name][-1], 40)
    curves = answer_probabilities(draws["slope"].to_numpy(), draws[["lower", "upper"]].to_numpy(), values)
    axis.stackplot(values, curves[0].T, colors=ANSWER_COLORS, labels=ANSWERS[name], alpha=0.6)
    _, low, high = with_band(curves.cumsum(axis=-1))
    for boundary in range(2):
        axis.fill_between(values, low[:, boundary], high[:, boundary], color=BLACK, alpha=0.25, linewidth=0)
    for truth, rows in confusions[
        (confusions["property"] == name) & (confusions["model"] == "people")
    ].groupby("truth"):
        value = LEVELS[name][ANSWERS[name].index(str(truth))]
        axis.plot(
            [value] * 2, rows["share"].cumsum()[:2], "o", color="white", mec=BLACK, clip_on=False, zorder=5
        )
    axis.set(xlim=values[[0, -1]], ylim=(0, 1), ylabel="Cumulative probability")
    axis.legend(loc="lower left", reverse=True, frameon=True)


def _draw_ratings(axis: Axes, ratings: pd.DataFrame) -> None:
    for _, scene in ratings.sort_values(["value", "item"]).groupby("scene"):
        axis.plot(scene["value"], scene["rating"], ":", color=GREY, linewidth=0.6)
    axis.plot(ratings["value"], ratings["rating"], ".", color=BLACK)
    axis.plot(ratings.groupby("value")["rating"].mean(), color=VERMILION, linewidth=2.5)
    axis.set_ylabel("Expected rating")


def draw_people(draws: Path, ratings: Path, confusions: Path, out: Path, study: str) -> None:
    fits = read_table(draws, "puck_ordinal_draws")
    rated, matrices = read_study(ratings, study), read_study(confusions, study)
    figure, axes = new_figure(2, 3, height=5.6)
    for row, name in zip(axes, LEVELS, strict=True):
        fit = fits[(fits["study"] == study) & (fits["property"] == name)]
        if len(fit):
            _draw_regression(row[0], fit, matrices, name)
            _draw_ratings(row[1], rated[rated["property"] == name])
        for axis, title in zip(row, ("(a) {}: ordinal regression", "(b) {}: by scene"), strict=False):
            axis.set(title=title.format(TITLES[name]), xlabel=f"True {name}", xticks=LEVELS[name])
    for axis, name in zip(axes[:, 2], ("pairwise", "global"), strict=True):
        draw_confusion(axis, matrices, "people", name)
        axis.set(title=f"(c) {TITLES[name]} (%)", xlabel="Truth", ylabel="Answer")
    save_figure(figure, out)


def draw_models(confusions: Path, fit: Path, out: Path) -> None:
    matrices = read_study(confusions, PUBLISHED)
    correlations = read_study(fit, PUBLISHED).set_index(["model", "property"])["r_in_sample"]
    figure, axes = new_figure(len(PROPERTIES), len(LABELS), height=7.4, sharey="row")
    for row, name in zip(axes, PROPERTIES, strict=True):
        for axis, (model, label) in zip(row, LABELS.items(), strict=True):
            draw_confusion(axis, matrices, model, name)
            fit_line = "" if model == "people" else f"r = {correlations[model, name]:.2f}"
            axis.set_title(f"{label}\n{fit_line}" if name == PROPERTIES[0] else fit_line, size=9)
        row[0].set_ylabel(f"{TITLES[name]}: answer")
    figure.supxlabel("Truth", size=9)
    save_figure(figure, out)


REFERENCES = {
    "truth_only": ("Guess from the true answer", GREY, "--"),
    "ceiling": ("Noise ceiling", BLACK, ":"),
}


def draw_human_fit(fit: Path, out: Path) -> None:
    table = pd.read_csv(fit).set_index(["property", "model"])
    models = [model for model in LABELS if model != "people"]
    figure, axes = new_figure(1, len(PROPERTIES), height=3.0, sharey=True)
    for axis, name in zip(axes[0], PROPERTIES, strict=True):
        rows = table.loc[name]
        for position, model in enumerate(models):
            axis.vlines(position, rows["r_low"][model], rows["r_high"][model], color=COLORS[model])
            axis.plot(position, rows["r"][model], "o", color=COLORS[model], markersize=6)
        for model, (label, color, dashes) in REFERENCES.items():
            axis.axhline(rows["r"][model], color=color, linestyle=dashes, linewidth=1, label=label)
        axis.set_xticks(range(len(models)), [LABELS[model] for model in models], size=7, rotation=90)
        title = TITLES[name] + " (needs red recoded)" * (name == "mass")
        axis.set(title=title, xlim=(-0.5, len(models) - 0.5))
    axes[0, 0].set_ylabel("r with people's answers")
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    save_figure(figure, out)
