"""Score models in a notebook, with no results folder."""

from collections.abc import Iterable
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from intuphys.errors import InputError
from intuphys.stats.intervals import Bootstrap
from intuphys.towers.photos import read_labels
from intuphys.towers.predictions.predictor import Model
from intuphys.towers.predictions.submission import Submission
from intuphys.towers.scoring.evaluation import evaluate
from intuphys.towers.scoring.outcomes import stack_truth
from intuphys.towers.scoring.tables import fall_accuracy, mask_scores
from intuphys.towers.stimuli import Stimuli, read_stimuli
from intuphys.towers.world.scene import Scenes, SceneTable

Predictions: TypeAlias = Model | pd.DataFrame | Path | str


def score(
    predictions: Predictions | Iterable[Predictions], truth: Scenes, dataset: str = "towers"
) -> pd.DataFrame:
    """Return each model's accuracy with its 95% interval, AUC, calibration error and refusals.

    A refusal counts as a miss. A model with rows for only some towers is scored on those, and further rows
    give every model's scores on that same part.

    Args:
        predictions: One or more of: a data frame with `id`, `p_fall` and perhaps `model`; a CSV file like
            it; a model from `load_model`, which is run here and has its masks scored too.
        truth: The scenes; or a folder of pictures with a `labels.csv`, or that file; or a data frame with
            `id` and `fell`.
        dataset: What the table calls these towers.

    >>> from intuphys import towers
    >>> scenes = towers.generate(6)
    >>> always = towers.load_model(lambda images: [0.9] * len(images), name="always")
    >>> towers.score(always.predict(scenes), scenes)[["model", "n", "accuracy"]]
        model  n  accuracy
    0  always  6       0.5
    """
    labels, stimuli = _read_truth(truth)
    sources = [predictions] if isinstance(predictions, Predictions) else predictions
    answers = pd.concat([_read_answers(each, labels["id"], stimuli) for each in sources], ignore_index=True)
    if (twice := answers[answers.duplicated(["model", "id"])]).size:
        model, tower = twice.iloc[0][["model", "id"]]
        raise InputError(f"{model} has two predictions for {tower}. Give each model a name of its own.")
    known = stack_truth({dataset: labels})
    outcomes = answers.merge(known, on="id")
    table = fall_accuracy(outcomes, outcomes[:0], Bootstrap(), known).drop(columns=["sd"])
    masks = mask_scores(outcomes, outcomes.dropna(subset="p_fall")["model"]).query("towers == 'all'")
    if len(masks):
        table = table.merge(masks.drop(columns=["towers", "n"]), how="left")
    return table.dropna(axis=1, how="all").astype({"n": int, "refused": int})


def _read_truth(truth: Scenes) -> tuple[pd.DataFrame, Stimuli | None]:
    if isinstance(truth, pd.DataFrame) and "poses" not in truth:
        if missing := {"id", "fell"} - set(truth):
            raise InputError(f"The truth needs a column named {min(missing)}.")
        if not truth["fell"].isin([0, 1]).all() or not truth["id"].is_unique:
            raise InputError("The truth needs one row for each id, with `fell` true or false.")
        return truth.astype({"id": str, "fell": bool}), None
    if isinstance(truth, Path | str) and Path(truth).suffix.lower() != ".parquet":
        file = Path(truth, "labels.csv") if Path(truth).is_dir() else Path(truth)
        return read_labels(file), read_stimuli(file.parent)
    scenes = SceneTable.of(truth)
    return scenes.summary, read_stimuli(scenes)


def _read_answers(source: Predictions, ids: pd.Series, stimuli: Stimuli | None) -> pd.DataFrame:
    if isinstance(source, Model):
        if stimuli is None:
            raise InputError(f"To run {source.name}, give scenes or a folder of pictures as the truth.")
        rows = evaluate(source, "", stimuli)
    elif isinstance(source, pd.DataFrame):
        rows = _checked(source, ids, stimuli)
    else:
        rows = Submission(Path(source)).predictions({"": ids}, "is not among the towers")
    return rows.reindex(columns=["model", "id", "p_fall", "mask_iou", "mask_log_likelihood"])


def _checked(frame: pd.DataFrame, ids: pd.Series, stimuli: Stimuli | None) -> pd.DataFrame:
    if frame.empty or {"id", "p_fall"} - set(frame):
        raise InputError("Predictions need the columns id and p_fall, and at least one row.")
    rows = frame.assign(model=frame.get("model", "model")).astype({"id": str, "p_fall": float})
    faults = {
        "is not among the towers": ~rows["id"].isin(ids),
        "has a p_fall outside 0 to 1": (rows["p_fall"] < 0) | (rows["p_fall"] > 1),
    }
    if "digest" in rows and stimuli is not None and stimuli[0].scene is not None:
        # Two sets from `generate` have the same ids unless their names or seeds differ.
        digests = rows["id"].map({each.id: each.digest for each in stimuli})
        faults["is another tower than the one of that id in the truth"] = rows["digest"] != digests
    for cause, found in faults.items():
        if found.any():
            model, tower = rows[found].iloc[0][["model", "id"]]
            raise InputError(f"In the predictions of {model}, {tower} {cause} ({found.sum():,} in all).")
    return rows
