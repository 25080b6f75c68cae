"""How well models' predictions follow people's mean answers, stimulus by stimulus."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from pathlib import Path
from textwrap import fill
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd

from intuphys.errors import InputError
from intuphys.people.trials import CANT_TELL, Trials, find_stimuli, listed, read_trials
from intuphys.pucks.theory import OPTIONS
from intuphys.spreadsheets import read_sheet
from intuphys.stats.intervals import Bootstrap, central, correlation

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Table: TypeAlias = "pd.DataFrame | Path | str"
Predictions: TypeAlias = "Table | Iterable[Table] | Mapping[str, Table]"

ID_HEADINGS = ("id", "stimulus", "scene", "image", "file")
OPTION = ["property", "item", "answer"]
FEWEST_STIMULI = 3
PANELS_IN_A_ROW = 4


@dataclass(frozen=True, repr=False)
class Comparison:
    """Models against people. For pucks, every table has rows for each `property`. Intervals are 95%."""

    models: pd.DataFrame
    """Each model's `r`, from `low` to `high`, on so many `stimuli`, and the noise `ceiling` on those."""
    differences: pd.DataFrame
    """For each pair, the r of `model` minus that of `other`, on the stimuli that both predicted."""
    points: pd.DataFrame
    """For each model and stimulus: its `prediction`, and the mean answer of `n` `people`."""
    missing: pd.DataFrame
    """Each `stimulus` that a `model` did not predict."""

    def __repr__(self) -> str:
        return self.models.to_string(index=False, float_format="{:.2f}".format)

    def plot(self, path: Path | str | None = None, title: str = "") -> "Figure":
        """Draw people's mean answers against each model's predictions, and save that at `path` if given."""
        from intuphys import charts

        keys = [key for key in ("model", "property") if key in self.models]
        columns = min(len(self.models), PANELS_IN_A_ROW)
        rows = -(-len(self.models) // columns)
        figure, axes = charts.new_figure(rows, columns, 0.3 + 2.7 * rows, 0.6 + 2.5 * columns, sharey=True)
        points = self.points.groupby(keys)
        for panel, scores in zip(axes.flat, self.models.to_dict("records"), strict=False):
            key = tuple(scores[name] for name in keys)
            draw_agreement(panel, points.get_group(key), ", ".join(key), scores)
        for panel in axes.flat[len(self.models) :]:
            panel.remove()
        figure.supylabel("People's mean answer", fontsize="medium")
        figure.suptitle(title)
        if path is not None:
            figure.savefig(path)
        return figure


def draw_agreement(panel: Any, points: pd.DataFrame, name: str, scores: Mapping[Any, Any]) -> None:
    """One model's scatter plot. Bars are standard errors."""
    from intuphys import charts

    x, y = points["prediction"], points["people"]
    panel.errorbar(x, y, np.sqrt(points["noise"]), fmt="none", color=charts.GREY, linewidth=0.5, alpha=0.4)
    panel.scatter(x, y, s=12, color=charts.BLUE, alpha=0.7, linewidths=0, zorder=3)
    panel.plot([0, 1], [0, 1], **charts.REFERENCE)
    fit = "r = {r:.2f} ({low:.2f} to {high:.2f})".format_map(scores) if pd.notna(scores["r"]) else "no r"
    ceiling = f", ceiling {scores['ceiling']:.2f}" if pd.notna(scores["ceiling"]) else ""
    panel.set_title(f"{fill(name, 36)}\n{fit}{ceiling}", fontsize="small")
    panel.set(xlabel="Prediction", xlim=(-0.04, 1.04), ylim=(-0.04, 1.04))


def compare(
    trials: Trials, predictions: Predictions, *, partial: bool = False, resamples: int = 2000, seed: int = 0
) -> Comparison:
    """Correlate each model's predictions with people's mean answer to each stimulus.

    Args:
        trials: What `read_trials` returns, or anything that it reads without a scale.
        predictions: A table or CSV file with `id` and `p_fall`, as a model's `predict` gives it; a list of
            such; or a mapping from models' names to such. A table may hold several models, named in a column
            `model`. For pucks, it has `scene`, `property`, `item`, `answer` and `probability`.
        partial: Score a model that lacks some stimuli on the rest, and list those in `missing`. Otherwise
            they are an error.
        resamples: How often the stimuli are resampled for the intervals.
        seed: Seeds that resampling.

    >>> import pandas as pd
    >>> from intuphys import people
    >>> votes = {"participant": list("111222"), "stimulus": list("abcabc"), "response": [0, 0, 1, 0, 1, 1]}
    >>> guesses = pd.DataFrame({"id": list("abc"), "p_fall": [0.1, 0.4, 0.9]})
    >>> result = people.compare(pd.DataFrame(votes), {"mine": guesses})
    >>> result.models[["model", "stimuli", "r", "ceiling"]].round(2)
      model  stimuli     r  ceiling
    0  mine        3  0.99     0.82
    """
    answers = read_trials(trials)
    about_pucks = "property" in answers
    points, missing = [], []
    for name, table in _read_predictions(predictions, about_pucks).items():
        known = table.drop_duplicates("id")
        places = find_stimuli(answers, known)
        unknown = sorted(set(answers["stimulus"][places < 0]))
        if unknown and not (partial and (places >= 0).any()):
            raise InputError(_unknown_message(name, unknown, known))
        missing += [(name, stimulus) for stimulus in unknown]
        found = answers.assign(place=places)[places >= 0]
        # Points keep the trials' names, which all models share, unless those name two stimuli at once.
        names = found.groupby("place")["stimulus"].min()
        ids = known["id"].iloc[names.index]
        names = names if names.is_unique else ids.set_axis(names.index)
        found["stimulus"] = found["place"].map(names)
        predicted = table.assign(stimulus=table["id"].map(dict(zip(ids, names, strict=True))))
        both = (_puck_shares(found) if about_pucks else mean_answers(found)).merge(predicted)
        if both["stimulus"].nunique() < (1 if about_pucks else FEWEST_STIMULI):
            raise InputError(f"A correlation for {name} needs answers about more stimuli.")
        points.append(both)
    return score_points(pd.concat(points), Bootstrap(resamples, seed), missing)


def mean_answers(trials: pd.DataFrame, keys: Iterable[str] = ("stimulus",)) -> pd.DataFrame:
    """The mean response of `n` `people` to each stimulus, and its sampling variance (`noise`).

    A person who answered twice counts once. Where only one answered, the noise is unknown.
    """
    each = trials.groupby([*keys, "participant"])["response"].mean()
    means = each.groupby(list(keys)).agg(people="mean", n="size", noise="var")
    return means.assign(noise=means["noise"] / means["n"]).reset_index()


def noise_ceiling(means: pd.DataFrame) -> float:
    """The r with these means that the true means would reach."""
    # A lone answer is taken to vary as much as answers do elsewhere.
    noise = means["noise"].fillna((means["noise"] * means["n"]).mean()).mean()
    spread = means["people"].var()
    return float(np.sqrt(np.maximum(1 - noise / spread, 0))) if spread > 0 else np.nan


def score_points(
    points: pd.DataFrame, bootstrap: Bootstrap, missing: Iterable[tuple[str, str]] = ()
) -> Comparison:
    """Score rows of `model` and `prediction` beside `mean_answers`. A refusal counts as one half."""
    keys = ["stimulus", *(name for name in OPTION if name in points)]
    points = points.assign(refused=points["prediction"].isna(), prediction=points["prediction"].fillna(0.5))
    points = points[["model", *keys, "prediction", "refused", "people", "n", "noise"]].reset_index(drop=True)
    models, differences = [], []
    parts = points.groupby("property", sort=False) if "property" in points else [(None, points)]
    for name, part in parts:
        by_model = {
            model: rows.set_index(keys).sort_index() for model, rows in part.groupby("model", sort=False)
        }
        resampled = _Resampled(by_model, bootstrap)
        heading = {"property": name} if name else {}
        for model, rows in by_model.items():
            scores = resampled.summary("r", rows.index, model)
            facts = {"ceiling": noise_ceiling(rows), "refused": rows["refused"].sum()}
            models.append({"model": model, **heading, **scores, **facts})
        for model, other in combinations(by_model, 2):
            shared = by_model[model].index.intersection(by_model[other].index)
            if len(shared):
                scores = resampled.summary("difference", shared, model, other)
                differences.append({"model": model, "other": other, **heading, **scores})
    pairs = ["model", "other", *heading, "stimuli", "difference", "low", "high"]
    return Comparison(
        pd.DataFrame(models),
        pd.DataFrame(differences, columns=pairs),
        points,
        pd.DataFrame(list(missing), columns=["model", "stimulus"]),
    )


class _Resampled:
    """Models' correlations as they are and under each resampling of stimuli, which all models share."""

    def __init__(self, by_model: Mapping[Any, pd.DataFrame], bootstrap: Bootstrap) -> None:
        self._by_model, self._weights = by_model, cache(bootstrap.weights)
        self._known: dict[tuple, np.ndarray] = {}

    def summary(self, name: str, rows: pd.Index, model: Any, minus: Any = None) -> dict[str, float]:
        values = self._correlations(model, rows) - (0 if minus is None else self._correlations(minus, rows))
        low, high = central(values[1:])
        return {"stimuli": rows.unique("stimulus").size, name: values[0], "low": low, "high": high}

    def _correlations(self, model: Any, rows: pd.Index) -> np.ndarray:
        key = (model, *rows)
        if key not in self._known:
            points = self._by_model[model].loc[rows]
            stimuli, names = pd.factorize(rows.get_level_values("stimulus"))
            weights = self._weights(len(names))
            weights = weights[:, stimuli] if len(names) < len(rows) else weights
            self._known[key] = correlation(points["prediction"], points["people"], weights)
        return self._known[key]


def _puck_shares(trials: pd.DataFrame) -> pd.DataFrame:
    """Each answer's share of those who could tell."""
    told = trials[trials["answer"] != CANT_TELL].rename(columns={"answer": "chosen"})
    options = told.merge(pd.DataFrame(OPTIONS, columns=OPTION))
    chose = options.assign(response=1.0 * (options["chosen"] == options["answer"]))
    return mean_answers(chose, ["stimulus", *OPTION])


def _read_predictions(predictions: Predictions, about_pucks: bool) -> dict[str, pd.DataFrame]:
    """Each model's `model, id, prediction`, with `digest` if it has one and each answer about pucks."""
    if isinstance(predictions, pd.DataFrame | Path | str):
        predictions = [predictions]
    named = (
        predictions.items() if isinstance(predictions, Mapping) else [(None, each) for each in predictions]
    )
    by_model: dict[str, pd.DataFrame] = {}
    for name, source in named:
        for model, rows in _read_table(source, name, about_pucks).groupby("model", sort=False):
            if model in by_model:
                raise InputError(f"Two models are named {model}. Pass a mapping from names to tables.")
            by_model[str(model)] = rows
    if not by_model:
        raise InputError("There are no predictions to compare.")
    return by_model


def _read_table(source: Table, name: str | None, about_pucks: bool) -> pd.DataFrame:
    unnamed = "model"
    if not isinstance(source, pd.DataFrame):
        path = Path(source)
        source, unnamed = pd.read_parquet(path) if path.suffix == ".parquet" else path, path.stem
    option, value = (OPTION, "probability") if about_pucks else ([], "p_fall")
    sheet = read_sheet(source, [*option, value], ["model", "digest", *ID_HEADINGS])
    heading = next((heading for heading in ID_HEADINGS if heading in sheet), None)
    if heading is None:
        raise InputError(f"{sheet.path} needs a column named {' or '.join(ID_HEADINGS)}, beside {value}.")
    table = sheet.cells.filter(["digest", *option]).replace("", None)
    table = table.assign(id=sheet.text(heading), prediction=sheet.numbers(value, 0, 1, blanks=True))
    table["model"] = sheet.text("model") if "model" in sheet else unnamed
    if name is not None:
        table["model"] = name if table["model"].nunique() == 1 else f"{name}: " + table["model"]
    sheet.refuse(heading, table.duplicated(["model", "id", *option]), "{} is listed twice")
    # An observer says nothing about what a scene does not hold.
    return table.dropna(subset="prediction") if about_pucks else table


def _unknown_message(model: str, unknown: list[str], known: pd.DataFrame) -> str:
    if (find_stimuli(pd.DataFrame({"stimulus": unknown}), known) >= 0).any():
        return (
            f"{model} was run on other stimuli than people saw, under the same names: {listed(unknown)}. "
            "Run it on the very file or folder that the study showed."
        )
    return (
        f"{model} has no prediction for {listed(unknown)}; its ids are like {known['id'].iloc[0]}. "
        "Correct the names, or pass partial=True to score it on the rest."
    )
