"""Fit the de-renderer's few numbers to the dev photos."""

import json
from dataclasses import asdict
from itertools import product
from pathlib import Path

import numpy as np
import torch
from scipy.optimize import minimize

from intuphys.progress import progress
from intuphys.stats.intervals import correlation
from intuphys.storage import read_table, replacing
from intuphys.towers.derender.forecast import Calibration, fall_chances, vote_share
from intuphys.towers.derender.posterior import Posterior
from intuphys.towers.derender.reconstruction import load_network, reconstruct
from intuphys.towers.photos import Photos

# A fit is refused below this share of the support that nineteen in twenty dev photos reach.
SUPPORT_SHARE = 0.6
SIDEWAYS_NOISES = (0.1, 0.15, 0.2, 0.3)
DEPTHS_SEEN = (0, 0.25, 0.5, 0.75, 1)


def calibrate(weights: Path, dev_photos: Path, dev_labels: Path, responses: Path, out: Path) -> None:
    torch.set_num_threads(1)
    network, _ = load_network(weights)
    photos = Photos.read(dev_photos)
    found = {
        name: tower
        for name in progress(list(photos), "Fitting the dev photos")
        if (tower := reconstruct(network, photos[name], least_support=0))
    }
    posteriors = {name: tower.posterior for name, tower in found.items()}
    fell = read_table(dev_labels, "photo_labels").set_index("id")["fell"]
    votes = read_table(responses, "tower_responses").query("study == 'lerer2016' and id in @found")
    shares = votes.groupby("id")["says_fall"].mean()
    calibration = Calibration(
        *fit_outcomes(list(posteriors.values()), fell[list(found)].to_numpy(bool)),
        *fit_votes([posteriors[name] for name in shares.index], shares.to_numpy(float)),
        least_support=SUPPORT_SHARE * float(np.percentile([t.support for t in found.values()] or [0], 5)),
    )
    with replacing(out) as partial:
        partial.write_text(json.dumps(asdict(calibration), indent=2) + "\n")


def fit_outcomes(posteriors: list[Posterior], fell: np.ndarray) -> tuple[float, float]:
    """Return the needed angle and the slack that make the outcomes likeliest."""

    def surprise(values: np.ndarray) -> float:
        chances = np.array([each.weights @ fall_chances(each, *values) for each in posteriors])
        # The floor keeps one bad fit from deciding the result.
        return -float(np.log(0.01 + np.where(fell, chances, 1 - chances)).sum())

    best = minimize(surprise, (0.04, 0.08), method="L-BFGS-B", bounds=((-0.2, 0.3), (0.01, 0.5)))
    needed_angle, slack = best.x.round(4).tolist()
    return needed_angle, slack


def fit_votes(posteriors: list[Posterior], shares: np.ndarray) -> tuple[float, float]:
    """Return the sideways noise and the share of depth seen that correlate best with people's votes."""

    def agreement(values: tuple[float, float]) -> float:
        predicted = [vote_share(each, *values) for each in posteriors]
        return float(np.nan_to_num(correlation(predicted, shares))) if predicted else 0

    return max(product(SIDEWAYS_NOISES, DEPTHS_SEEN), key=agreement)
