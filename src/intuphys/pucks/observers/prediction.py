"""Every observer's answers about a user's own scenes.

An observer of people is a softmax over weighted cues. The log likelihoods of the paper's two observers
count as cues, and so do the response biases.
"""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from intuphys.errors import InputError, RunError
from intuphys.progress import progress
from intuphys.pucks.arena import Arena
from intuphys.pucks.generation import read_worlds
from intuphys.pucks.inference.observer import observe
from intuphys.pucks.observers import approximation, ideal
from intuphys.pucks.observers.cues import Cues, Viewing, all_cues, answer_shares, by_property
from intuphys.pucks.scenarios import sample_scene
from intuphys.pucks.scene import Scene
from intuphys.pucks.theory import (
    N_ANSWERS,
    N_STEPS,
    PRIOR,
    PROPERTIES,
    all_theories,
    laws_of,
    marginals_table,
    posterior_marginals,
)
from intuphys.pucks.tracks import tracks_of
from intuphys.spreadsheets import write_sheet
from intuphys.storage import replacing

FITTED = ("ideal", "sba", "combined", "combined_biased", "bounded")
OBSERVERS = (*FITTED, "pymc", "filter")
PUBLISHED_WEIGHTS = Path(__file__).with_name("weights.csv")
_FEWEST_STEPS = 10
_IMAGINED_STARTS = 60


@cache
def _densities(pucks: int, steps: int, arena: Arena, paths: int, bandwidth: float, seed: int) -> np.ndarray:
    """The imagined paths start at random, so that no scene's answers depend on the other scenes."""
    rng, any_laws = np.random.default_rng(seed), laws_of(all_theories()[0])
    starts = [
        sample_scene(rng, any_laws, n_pucks=pucks, n_steps=steps, arena=arena)
        for _ in range(_IMAGINED_STARTS)
    ]
    return approximation.smooth(approximation.count_statistics(starts, paths, seed), bandwidth)


def _weighed(cues: dict[str, Cues], weights: pd.DataFrame) -> np.ndarray:
    shares = []
    for name in PROPERTIES:
        own = weights[weights["property"] == name]
        chosen = np.stack([cues[name][cue] for cue in own["cue"]], axis=-1)
        shares.append(answer_shares(chosen, own["weight"].to_numpy()).ravel())
    return np.concatenate(shares)


def _sampled(scene: Scene, noise: float, seed: int) -> np.ndarray:
    from intuphys.pucks.hierarchy import CHAINS, infer

    try:
        return infer([scene], noise, seed, precision=0.05, scouts=CHAINS, clip_steps=5)
    except RunError:
        warnings.warn(f"No theory of the paper's explains {scene.id}, so pymc gives the prior.", stacklevel=3)
        return PRIOR


def predict(
    scenes: Path | str | Scene | Iterable[Scene],
    observers: str | Sequence[str] = FITTED,
    *,
    weights: Path | str = PUBLISHED_WEIGHTS,
    noise: float = 3**-0.5,
    ideal_steps: int = N_STEPS,
    paths: int = 120_000,
    bandwidth: float = 0.15,
    seed: int = 0,
) -> pd.DataFrame:
    """Predict how people answer about generated scenes, as `people.compare` takes it.

    The columns are `model, scene, property, item, answer, probability, digest`. Questions about a colour,
    pair or patch that a scene lacks are left out.

    Args:
        scenes: What `generate` returns, any scenes, or a folder of one or more saved worlds.
        observers: "ideal", "sba", "combined", "combined_biased" and "bounded" are fitted to the paper's
            participants. "pymc" and "filter" give posteriors over the laws, and run only if named.
        weights: A run's `puck_observer_weights.csv`. The published run's come with the package.
        noise: The observation noise that "ideal" and "pymc" assume. The weights depend on it.
        ideal_steps: How many steps of a scene "ideal" sees. The weights depend on it.
        paths: How many paths "sba" imagines.
        bandwidth: How widely "sba" smooths their statistics, in standard deviations.
        seed: Seeds "sba" and "pymc".

    >>> from intuphys import pucks
    >>> table = pucks.predict(pucks.generate({"global": "down"}), "bounded").query("property == 'global'")
    >>> table.set_index("answer")["probability"].idxmax()
    'down'
    """
    names = list(dict.fromkeys([observers] if isinstance(observers, str) else observers))
    if not names or not set(names) <= set(OBSERVERS):
        raise InputError(f"The observers are {', '.join(OBSERVERS)}, not {observers!r}.")
    if isinstance(scenes, Path | str):
        scenes = read_worlds([Path(scenes)])[0].values()
    by_id: dict[str, Scene] = {}
    for scene in [scenes] if isinstance(scenes, Scene) else scenes:
        if by_id.setdefault(scene.id, scene) is not scene:
            raise InputError(f"Two scenes are named {scene.id}. Give each world its own `name`.")
        if len(scene.states) <= _FEWEST_STEPS:
            raise InputError(f"{scene.id} is too short to judge: it needs at least {_FEWEST_STEPS} steps.")
    if not by_id:
        raise InputError("There are no scenes to predict.")
    fitted = pd.read_csv(weights).query("model in @names")

    answers: dict[str, dict[str, np.ndarray]] = {name: {} for name in names}
    for scene in progress(by_id.values(), "Observers, scenes"):
        cues, evidence = all_cues(Viewing.of(scene)), {}
        if fitted["cue"].str.startswith("ideal").any():
            seen = replace(scene, states=scene.states[: ideal_steps + 1])
            scores = ideal.log_likelihoods(seen, noise)
            evidence = {"ideal": ideal.log_marginals(scores), "ideal posterior": posterior_marginals(scores)}
        if fitted["cue"].eq("sba").any():
            kind = len(scene.colors), len(scene.states) - 1, scene.arena
            evidence["sba"] = approximation.log_likelihoods(scene, _densities(*kind, paths, bandwidth, seed))
        for cue, each in evidence.items():
            for name, values in by_property(each).items():
                cues[name][cue] = values
        for name in names:
            if name == "pymc":
                answers[name][scene.id] = _sampled(scene, noise, seed)
            elif name == "filter":
                answers[name][scene.id] = observe(tracks_of(scene)).belief.marginals
            else:
                answers[name][scene.id] = _weighed(cues, fitted[fitted["model"] == name])

    present = np.concatenate([scene.present.repeat(N_ANSWERS) for scene in by_id.values()])
    table = pd.concat([marginals_table(name, answers[name])[present] for name in names], ignore_index=True)
    return table.assign(digest=table["scene"].map({name: scene.digest for name, scene in by_id.items()}))


def write_predictions(folder: Path, saved: list[Path], weights: Path, out: Path, settings: dict) -> None:
    """`saved` are the folder's files, which make the job rerun when they change."""
    table = predict(folder, OBSERVERS, weights=weights, **settings).round(6)
    with replacing(out) as partial, partial.open("w", encoding="utf-8", newline="") as stream:
        write_sheet(stream, list(table), table.itertuples(index=False))
