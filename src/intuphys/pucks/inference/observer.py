"""The filter observer: from tracks to a posterior over theories, with what it cannot tell."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import get_args

import numpy as np

from intuphys.pucks.inference.free_laws import fit_free_laws
from intuphys.pucks.inference.likelihood import STRICT, TOLERANT, Evidence
from intuphys.pucks.inference.search import Search, higher_of, peaks_from, rough_peaks, search
from intuphys.pucks.inference.stretches import (
    MAX_GAP,
    noise_bounds,
    stretches_of,
    why_hard_to_follow,
    without_escapes,
)
from intuphys.pucks.inference.verdict import (
    UPSIDE_DOWN,
    Fit,
    Verdict,
    fits_as_it_is,
    strain,
    why_not_any_theory,
    why_not_pucks,
    why_not_these_laws,
    why_not_these_surfaces,
)
from intuphys.pucks.theory import (
    N_STEPS,
    PRIOR,
    all_theories,
    laws_of,
    posterior_marginals,
    present_questions,
)
from intuphys.pucks.tracks import Floor, Tracks, observable_questions

# Errors that are not noise are not independent, so they count for less.
_APPROXIMATE_WEIGHT = 0.5
# A scene contradicts a pooled theory when its own best theory is this much likelier, in logs.
_CONTRADICTION = 40.0
_BETTER_UPSIDE_DOWN = 5.0  # in log likelihood
_MAX_FLOORS = 40
_FROM_BEST_TO_WORST = get_args(Fit)
# The share of the prior in what is reported: the chance that the theory space does not apply.
_DOUBT = {"fits": 0.0, "approximate": 0.1, "untested": 1.0, "none": 1.0}


@dataclass(frozen=True, eq=False)
class Belief:
    """What one scene, or several of one world, say about the laws."""

    log_likelihood: np.ndarray  # of the best theories, even when they do not fit
    verdict: Verdict
    present: np.ndarray  # (13,) the colour or pair is there
    observed: np.ndarray  # (13,) it is there and, for a patch, a puck touches it

    @cached_property
    def marginals(self) -> np.ndarray:
        """The 41 probabilities; the prior when no theory fits."""
        doubt = _DOUBT[self.verdict.fit]
        return (1 - doubt) * posterior_marginals(self.log_likelihood) + doubt * PRIOR


@dataclass(frozen=True, eq=False)
class Observation:
    """A belief, and the reading of the scene that it rests on."""

    belief: Belief
    tracks: Tracks
    floor: Floor
    noise: float
    evidence: Evidence | None = None  # absent when the pucks do not move by laws of the usual form
    laws: np.ndarray | None = None


def distinct_floors(tracks: Tracks) -> tuple[Floor, ...]:
    """Of floors that put the same patches under every puck, only the first matters."""
    seen = tracks.positions[tracks.seen]
    floors: dict[tuple[bytes, float], Floor] = {}
    for floor in tracks.floors:
        floors.setdefault(
            (floor.colors_under(seen, tracks.arena.radius).tobytes(), floor.unseen_friction), floor
        )
    return tuple(floors.values())[:_MAX_FLOORS]


def _belief(tracks: Tracks, floor: Floor, log_likelihood: np.ndarray | None, verdict: Verdict) -> Belief:
    return Belief(
        np.zeros(len(all_theories())) if log_likelihood is None else log_likelihood - log_likelihood.max(),
        verdict,
        present_questions(tracks.colors, floor.colors),
        observable_questions(tracks, floor),
    )


def _observation(tracks: Tracks, found: Search, verdict: Verdict) -> Observation:
    evidence = found.best.evidence
    belief = _belief(tracks, evidence.floor, found.log_likelihood, verdict)
    return Observation(belief, tracks, evidence.floor, evidence.noise, evidence, found.best.score.laws)


def observe(tracks: Tracks) -> Observation:
    """Infer the laws of one scene. A long one whose opening already fits no laws is not read further."""
    inside = without_escapes(tracks)
    if len(inside.positions) > 3 * N_STEPS:
        opening = _observe_in_arena(replace(inside, positions=inside.positions[:N_STEPS]))
        if opening.belief.verdict.fit == "none":
            return replace(opening, tracks=tracks)
    return replace(_observe_in_arena(inside), tracks=tracks)


def _observe_in_arena(tracks: Tracks) -> Observation:
    least_noise, noise = noise_bounds(tracks)
    floors = distinct_floors(tracks)
    stretches = stretches_of(tracks, noise)
    reason = why_not_pucks(tracks.positions[tracks.seen], noise, tracks.arena)
    if reason or not stretches:
        too_little = f"no three frames, at most {MAX_GAP + 1} apart, show every puck"
        verdict = Verdict("none", reason) if reason else Verdict("untested", too_little)
        return Observation(_belief(tracks, floors[0], None, verdict), tracks, floors[0], noise)

    evidence = Evidence(
        stretches, tracks.colors, floors[0], noise, least_noise, tracks.least_noise, tracks.arena
    )
    observation = _search_and_judge(tracks, evidence, floors)
    if observation.belief.verdict.fit == "none" and (reason := why_hard_to_follow(tracks)):
        verdict = Verdict("untested", reason)
        return replace(observation, belief=_belief(tracks, observation.floor, None, verdict))
    return observation


def _search_and_judge(tracks: Tracks, evidence: Evidence, floors: tuple[Floor, ...]) -> Observation:
    found = search(rough_peaks(evidence, floors), floors, STRICT)
    evidence, laws = found.best.evidence, found.best.score.laws
    if fits_as_it_is(evidence, found.best.score):
        return _observation(tracks, found, Verdict("fits"))

    free = fit_free_laws([evidence], laws)
    if reason := why_not_these_laws(evidence, free.scores[0]):
        return replace(_observation(tracks, found, Verdict("none", reason)), evidence=None)
    # The free fit can cross valleys that steps between theories cannot, so start again beside it.
    strains = strain(free)
    cost = np.square(strains).sum(axis=1) / 2
    rough = higher_of(
        peaks_from(evidence, laws), peaks_from(evidence, laws_of(all_theories()[cost.argmin()]))
    )
    found = search(rough, floors, STRICT)
    if fits_as_it_is(found.best.evidence, found.best.score):
        return _observation(tracks, found, Verdict("fits"))

    found = search(rough, floors, TOLERANT)
    found = replace(found, log_likelihood=_APPROXIMATE_WEIGHT * (found.log_likelihood - cost))
    if reason := why_not_any_theory(strains):
        return _observation(tracks, found, Verdict("none", reason))
    return _observation(
        tracks, found, Verdict("approximate", "the best theory leaves more than noise unexplained")
    )


def observe_best(readings: Sequence[Tracks]) -> Observation:
    """Observe each reading of one recording until a theory fits, and keep the first of the best."""
    observations = []
    for tracks in readings:
        observations.append(observe(tracks))
        if observations[-1].belief.verdict.fit == "fits":
            break
    return min(observations, key=lambda one: _FROM_BEST_TO_WORST.index(one.belief.verdict.fit))


def why_surfaces_disagree(seen: Observation) -> str:
    """What shows that a user's list of patches is not the floor under the tracks, or nothing.

    Patches in the wrong place still rank the theories, often with certainty, so the posterior cannot tell.
    """
    floors = tuple(floor.upside_down(seen.tracks.arena) for floor in seen.tracks.floors)
    turned = observe(replace(seen.tracks, floors=floors))
    rival = turned.laws if turned.belief.verdict.fit == "fits" else None
    if not seen.evidence or seen.laws is None or seen.belief.verdict.fit not in ("fits", "approximate"):
        return "" if rival is None else UPSIDE_DOWN
    if rival is not None:  # its frictions may lie too far from these for a fit that starts here
        height = replace(seen.evidence, floor=turned.floor).score(rival, STRICT).log_likelihood
        if height > seen.evidence.score(seen.laws, STRICT).log_likelihood + _BETTER_UPSIDE_DOWN:
            return UPSIDE_DOWN
    return why_not_these_surfaces(seen.evidence, seen.laws, seen.belief.verdict.fit)


def pool(beliefs: Sequence[Belief]) -> Belief:
    """The belief from several scenes of one world."""
    total = np.sum([belief.log_likelihood for belief in beliefs], axis=0)
    tested = [pair for pair in enumerate(beliefs, 1) if pair[1].verdict.fit != "untested"] or [
        (1, beliefs[0])
    ]
    place, worst = max(tested, key=lambda pair: _FROM_BEST_TO_WORST.index(pair[1].verdict.fit))
    verdict = worst.verdict
    if verdict.reason:
        verdict = verdict._replace(reason=f"in scene {place}, {verdict.reason}")
    if (
        verdict.fit != "none"
        and min(belief.log_likelihood[total.argmax()] for belief in beliefs) < -_CONTRADICTION
    ):
        verdict = Verdict("none", "the scenes contradict each other, so they are not from one world")
    present = np.any([belief.present for belief in beliefs], axis=0)
    observed = np.any([belief.observed for belief in beliefs], axis=0)
    return Belief(total - total.max(), verdict, present, observed)
