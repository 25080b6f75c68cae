"""The paper's three observers fitted to people: log likelihoods, scaled and summed, by least RMSE."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import softmax

from intuphys.people.pucks.questions import HELD_OUT, IN_SAMPLE, Questions, read_questions
from intuphys.storage import read_table, write_table

# The error has many local minima along the ideal observer's scale, so both are searched on grids.
IDEAL_SCALES = np.append(0, np.logspace(-14, 1, 151))
SBA_SCALES = np.append(0, np.logspace(-2, 1, 61))
MODELS = {"ideal": np.s_[:, :1], "sba": np.s_[:1, :], "combined": np.s_[:, :]}


def _predict(ideal: np.ndarray, sba: np.ndarray, ideal_scale: float, sba_scale: np.ndarray) -> np.ndarray:
    return softmax(ideal_scale * ideal + np.multiply.outer(sba_scale, sba), axis=-1)


def fit_scales(questions: Questions, ideal: np.ndarray, sba: np.ndarray) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Predictions and fitted scales, from each observer's log probabilities (questions, answers)."""
    shares, worlds = questions.shares, questions.worlds
    errors = np.array(
        [((_predict(ideal, sba, scale, SBA_SCALES) - shares) ** 2).sum(-1) for scale in IDEAL_SCALES]
    )

    def best(model: str, training: np.ndarray) -> tuple[float, np.ndarray]:
        summed = errors[MODELS[model]][..., training].sum(axis=-1)
        row, column = np.unravel_index(summed.argmin(), summed.shape)
        return IDEAL_SCALES[row], SBA_SCALES[column]

    scales = {model: best(model, np.ones(len(shares), dtype=bool)) for model in MODELS}
    tables = []
    for model in MODELS:
        held_out = np.empty_like(shares)
        for world in worlds:
            held_out[world] = _predict(ideal[world], sba[world], *best(model, ~world))
        tables.append(questions.predictions(model, HELD_OUT, held_out))
        tables.append(questions.predictions(model, IN_SAMPLE, _predict(ideal, sba, *scales[model])))

    # The two log likelihoods differ in size by ten orders, so each counts against its scale alone.
    alone = np.array([scales["ideal"][0], scales["sba"][1]])
    parts = np.divide(np.array(scales["combined"]), alone, out=np.zeros(2), where=alone > 0)
    fitted = {
        "study": questions.study,
        "property": questions.name,
        "ideal_scale": alone[0],
        "sba_scale": alone[1],
        "combined_ideal_scale": scales["combined"][0],
        "combined_sba_scale": scales["combined"][1],
        "sba_weight": parts[1] / parts.sum() if parts.any() else np.nan,
    }
    return pd.concat(tables), pd.DataFrame([fitted])


def write_fits(shares: Path, ideal: Path, sba: Path, out: Path, scales: Path) -> None:
    evidence = [read_table(path, "puck_marginals") for path in (ideal, sba)]
    fits = [
        fit_scales(questions, *(questions.per_answer("log_probability", table) for table in evidence))
        for questions in read_questions(shares)
    ]
    predictions, fitted = zip(*fits, strict=True)
    write_table(pd.concat(predictions), out, "puck_fitted")
    write_table(pd.concat(fitted), scales, "puck_scales")
