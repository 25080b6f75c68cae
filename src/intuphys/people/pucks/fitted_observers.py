"""The paper's observers and the bounded observer, fitted to people's answers by least squares."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import softmax

from intuphys.people.pucks.studies import CORRECTED, HELD_OUT, IN_SAMPLE, Questions, read_questions
from intuphys.progress import progress
from intuphys.pucks.observers.cues import BIAS, Cues, Viewing, all_cues, answer_shares, biases
from intuphys.pucks.scene import read_scenes
from intuphys.pucks.theory import ITEMS
from intuphys.storage import read_table, write_csv, write_table

# The error has many local minima along the ideal observer's scale, so both are searched on grids.
IDEAL_SCALES = np.append(0, np.logspace(-14, 1, 151))
SBA_SCALES = np.append(0, np.logspace(-2, 1, 61))
MODELS = {"ideal": np.s_[:, :1], "sba": np.s_[:1, :], "combined": np.s_[:, :]}
BIASED = "combined_biased"
WEIGHT_COLUMNS = ["model", "property", "cue", "weight"]
RIDGE = 1e-3
ITERATIONS = 10
LONGEST_STEP = 2.0


def fit_weights(cues: np.ndarray, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Least-squares weights and their errors, by Gauss-Newton, for many sets of cues at once."""
    n_sets, n_cues = len(cues), cues.shape[-1]
    weights = np.zeros((n_sets, n_cues))
    for _ in range(ITERATIONS):
        predicted = answer_shares(cues, weights)[..., None]
        slopes = predicted * (cues - (predicted * cues).sum(axis=2, keepdims=True))
        slopes = slopes.reshape(n_sets, shares.size, n_cues)
        residuals = (shares[..., None] - predicted).reshape(n_sets, shares.size, 1)
        curvature = slopes.mT @ slopes + RIDGE * np.eye(n_cues)
        step = np.linalg.solve(curvature, slopes.mT @ residuals - RIDGE * weights[..., None])[..., 0]
        weights += step / np.maximum(1, abs(step).max(axis=1, keepdims=True) / LONGEST_STEP)
    return weights, ((answer_shares(cues, weights) - shares) ** 2).sum(axis=(1, 2))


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


def fit_with_biases(
    questions: Questions, ideal: np.ndarray, sba: np.ndarray
) -> tuple[pd.DataFrame, dict[str, float]]:
    """The combination with the bounded observer's response biases: its predictions, and its weights.

    IO enters as its posterior, which predicts people better than its scaled log likelihood does.
    """
    named = {"ideal posterior": np.exp(ideal), "sba": sba}
    named |= {name: np.broadcast_to(cue[0], sba.shape) for name, cue in biases(questions.name).items()}
    cues, shares = np.stack(list(named.values()), axis=-1), questions.shares
    held_out = np.empty_like(shares)
    for world in questions.worlds:
        held_out[world] = answer_shares(cues[world], fit_weights(cues[None, ~world], shares[~world])[0][0])
    weights = fit_weights(cues[None], shares)[0][0]
    fits = {HELD_OUT: held_out, IN_SAMPLE: answer_shares(cues, weights)}
    predictions = pd.concat(questions.predictions(BIASED, *fit) for fit in fits.items())
    return predictions, dict(zip(named, weights, strict=True))


def write_paper_fits(shares: Path, ideal: Path, sba: Path, out: Path, scales: Path, weights: Path) -> None:
    evidence = [read_table(path, "puck_marginals") for path in (ideal, sba)]
    predictions, fitted, rows = [], [], []
    for questions in read_questions(shares):
        logs = [questions.per_answer("log_probability", table) for table in evidence]
        (plain, found), (biased, by_cue) = fit_scales(questions, *logs), fit_with_biases(questions, *logs)
        predictions += [plain, biased]
        fitted.append(found)
        by_model = {cue: {cue: found[f"{cue}_scale"].item()} for cue in ("ideal", "sba")}
        by_model["combined"] = {cue: found[f"combined_{cue}_scale"].item() for cue in ("ideal", "sba")}
        for model, each in (by_model | {BIASED: by_cue}).items():
            rows += [(questions.study, model, questions.name, *pair) for pair in each.items()]
    write_table(pd.concat(predictions), out, "puck_fitted")
    write_table(pd.concat(fitted), scales, "puck_scales")
    write_table(pd.DataFrame(rows, columns=["study", *WEIGHT_COLUMNS]), weights, "puck_cue_weights")


def choose_cues(
    cues: np.ndarray, shares: np.ndarray, start: list[int], n_parameters: int
) -> tuple[list[int], np.ndarray]:
    """Add the most helpful cues to `start`, then let each in turn be replaced by a better one."""

    def extended(kept: list[int]) -> list[int]:
        sets = [[*kept, cue] for cue in range(cues.shape[-1]) if cue not in kept]
        return sets[fit_weights(np.array([cues[..., each] for each in sets]), shares)[1].argmin()]

    chosen = start
    while len(chosen) < min(n_parameters, cues.shape[-1]):
        chosen = extended(chosen)
    for _ in range(len(chosen)):
        chosen = extended(chosen[1:])
    return chosen, fit_weights(cues[None][..., chosen], shares)[0][0]


def cross_validate(
    questions: Questions, by_scene: dict[str, Cues], n_parameters: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Predictions, and the weights fitted to all worlds with how many folds chose each cue."""
    names = list(next(iter(by_scene.values())))
    items = [ITEMS[questions.name].index(item) for item in questions.per_question("item")]
    cues = np.array(
        [
            np.stack([by_scene[scene][name][item] for name in names], axis=-1)
            for scene, item in zip(questions.per_question("scene"), items, strict=True)
        ]
    )
    shares, start = questions.shares, [index for index, name in enumerate(names) if name.startswith(BIAS)]
    held_out, folds = np.empty_like(shares), np.zeros(len(names), dtype=int)
    for world in questions.worlds:
        chosen, weights = choose_cues(cues[~world], shares[~world], start, n_parameters)
        held_out[world] = answer_shares(cues[world][..., chosen], weights)
        folds[chosen] += 1
    chosen, weights = choose_cues(cues, shares, start, n_parameters)
    predictions = [
        questions.predictions("bounded", HELD_OUT, held_out),
        questions.predictions("bounded", IN_SAMPLE, answer_shares(cues[..., chosen], weights)),
    ]
    table = pd.DataFrame({"study": questions.study, "property": questions.name, "cue": names, "folds": folds})
    return pd.concat(predictions), table.assign(weight=pd.Series(weights, index=chosen))


def write_bounded_fits(shares: Path, stimuli: Path, out: Path, weights: Path, parameters: int) -> None:
    cues = {scene.id: all_cues(Viewing.of(scene)) for scene in read_scenes(stimuli)}
    fits = [
        cross_validate(questions, {scene: each[questions.name] for scene, each in cues.items()}, parameters)
        for questions in progress(read_questions(shares), "Bounded observer, fits")
    ]
    predictions, fitted = zip(*fits, strict=True)
    write_table(pd.concat(predictions), out, "puck_fitted")
    write_table(pd.concat(fitted), weights, "puck_cue_weights")


def write_observer_weights(paper: Path, bounded: Path, out: Path) -> None:
    """What `pucks.predict` needs: every observer's weights, fitted to all worlds with red corrected."""
    tables = [
        read_table(paper, "puck_cue_weights"),
        read_table(bounded, "puck_cue_weights").assign(model="bounded"),
    ]
    table = pd.concat(tables).dropna(subset="weight")
    write_csv(table.loc[table["study"] == CORRECTED, WEIGHT_COLUMNS], out)
