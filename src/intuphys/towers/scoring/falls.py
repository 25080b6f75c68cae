"""Measures of predicted fall probabilities. A NaN probability is a refusal."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from intuphys.stats.intervals import Bootstrap, wilson

CALIBRATION_BINS = 10
SATURATED_WITHIN = 0.05


def credit(p_fall: ArrayLike, fell: ArrayLike) -> NDArray[np.float64]:
    """1 for a right answer, 0 for a wrong one or a refusal, and a coin toss's 0.5 for exactly 0.5."""
    towards_truth = np.sign(np.asarray(p_fall, dtype=float) - 0.5) * np.where(fell, 1, -1)
    return np.nan_to_num((towards_truth + 1) / 2, nan=0.0)


def confidence(p_fall: ArrayLike) -> NDArray[np.float64]:
    """Probabilities in which a refusal favours neither outcome."""
    return np.nan_to_num(np.asarray(p_fall, dtype=float), nan=0.5)


def accuracy_summary(answers: pd.DataFrame, bootstrap: Bootstrap) -> dict[str, float]:
    """Accuracy of rows `id, video, fell, p_fall`, with the paper's binomial `sd` and two intervals."""
    right = credit(answers["p_fall"], answers["fell"])
    n, accuracy = len(right), right.mean()
    # Several people's answers to one tower are not independent.
    low, high = wilson(accuracy, n) if answers["id"].is_unique else bootstrap.of_mean(right, answers["id"])
    video_low, video_high = bootstrap.of_mean(right, answers["video"])
    return {
        "n": n,
        "accuracy": accuracy,
        "sd": np.sqrt(accuracy * (1 - accuracy) / n),
        "low": low,
        "high": high,
        "video_low": video_low,
        "video_high": video_high,
    }


def confidence_summary(answers: pd.DataFrame) -> dict[str, float]:
    """What accuracy leaves out: refusals, ranking, calibration and bias."""
    p_fall, fell = confidence(answers["p_fall"]), answers["fell"].to_numpy(bool)
    bins = reliability(p_fall, fell)
    false_alarms, hits = roc(p_fall, fell)
    return {
        "refused": answers["p_fall"].isna().sum(),
        "auc": np.trapezoid(hits, false_alarms),
        "calibration_error": np.average((bins["p_fall"] - bins["fell"]).abs(), weights=bins["n"]),
        "calibration_floor": np.average(bins["expected_gap"], weights=bins["n"]),
        "saturated": np.mean(np.minimum(p_fall, 1 - p_fall) < SATURATED_WITHIN),
        "says_fall": credit(p_fall, True).mean(),
        "fell": fell.mean(),
    }


def reliability(p_fall: NDArray[np.float64], fell: NDArray[np.bool_]) -> pd.DataFrame:
    """Mean prediction and outcome in equal-count bins, and the gap that sampling alone would leave."""
    values, tie, counts = np.unique(p_fall, return_inverse=True, return_counts=True)
    # Tied predictions share their outcomes, or the order of the rows would decide each bin.
    ranked = np.repeat([values, np.bincount(tie, fell) / counts], counts, axis=1)
    return pd.DataFrame(
        {
            "n": len(predicted),
            "p_fall": predicted.mean(),
            "fell": outcomes.mean(),
            "expected_gap": np.sqrt(2 / np.pi * np.sum(predicted * (1 - predicted))) / len(predicted),
        }
        for predicted, outcomes in np.array_split(ranked, min(CALIBRATION_BINS, len(fell)), axis=1)
    )


def roc(score: NDArray[np.float64], fell: NDArray[np.bool_]) -> tuple[NDArray[np.float64], ...]:
    """Rates of false alarms and hits as the threshold drops; NaN unless both outcomes occur."""
    _, rank = np.unique(-score, return_inverse=True)
    counts = (np.append(0, np.bincount(rank, outcome).cumsum()) for outcome in (~fell, fell))
    return tuple(count / (count[-1] or np.nan) for count in counts)
