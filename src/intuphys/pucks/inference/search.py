"""Score all 131,220 theories against one scene.

Given the masses, accelerations are linear in friction, pair forces and the global force. So one
pass of the filter gives a quadratic that scores all 21,870 theories with the same masses, and a
few passes, each from the best theory of the last, settle it. The filter starts out forgiving, so
that a wrong theory cannot lose the pucks, and ends strict.
"""

from dataclasses import dataclass, replace

import numpy as np

from intuphys.pucks.inference.likelihood import (
    LOOSE,
    TOLERANT,
    UNEXPLAINED_BY_CHANCE,
    UNITS,
    Evidence,
    Leeway,
    Score,
)
from intuphys.pucks.theory import (
    FACTOR_SIZES,
    FORCE_X,
    FORCE_Y,
    FRICTION,
    FRICTIONS,
    GLOBAL_DIRECTIONS,
    MASS,
    MASSES,
    PAIRWISE,
    RANKINGS,
    all_theories,
    laws_of,
    present_questions,
)
from intuphys.pucks.tracks import Floor

_LINEAR = slice(FRICTION.start, FORCE_Y + 1)
_FRICTIONS = FRICTIONS[RANKINGS] / UNITS[FRICTION]
_PAIRS = np.indices(FACTOR_SIZES[2:8]).reshape(6, -1).T - 1.0
_BLOCKS = ((FRICTION, _FRICTIONS), (PAIRWISE, _PAIRS), (slice(FORCE_X, FORCE_Y + 1), GLOBAL_DIRECTIONS))
_WORTH_A_PASS = 2.0  # gain in log likelihood
_MAX_PASSES = 4
_HOPELESS = 80.0  # behind the leader in log likelihood
_MAX_FLOORS = 3


@dataclass(frozen=True, eq=False)
class Peak:
    """The best theory found for one ranking of the masses on one floor."""

    evidence: Evidence
    score: Score
    surface: np.ndarray  # the log likelihood of the 21,870 theories with these masses

    @property
    def height(self) -> float:
        return self.score.log_likelihood + self.evidence.floor.log_prior


@dataclass(frozen=True, eq=False)
class Search:
    log_likelihood: np.ndarray  # for each of `all_theories()`
    best: Peak


def _surface(score: Score) -> np.ndarray:
    here = score.laws[: len(UNITS)] / UNITS
    moves = [(span, grid - here[span]) for span, grid in _BLOCKS]
    curvature = score.information
    f, p, g = (
        move @ score.gradient[span] - ((move @ curvature[span, span]) * move).sum(axis=1) / 2
        for span, move in moves
    )
    fp, fg, pg = (
        moves[a][1] @ curvature[moves[a][0], moves[b][0]] @ moves[b][1].T for a, b in ((0, 1), (0, 2), (1, 2))
    )
    gains = (f[:, None] + p - fp)[:, :, None] + (g - fg)[:, None, :] - pg
    return score.log_likelihood + gains.ravel()


def _moved_to_top(laws: np.ndarray, surface: np.ndarray) -> np.ndarray:
    moved = laws.copy()
    moved[_LINEAR] = laws_of(all_theories()[surface.argmax()])[_LINEAR]
    return moved


def _climb(evidence: Evidence, laws: np.ndarray, leeway: Leeway) -> Peak:
    best = None
    for _ in range(_MAX_PASSES):
        score = evidence.score(laws, leeway)
        if best is not None and not score.log_likelihood > best.score.log_likelihood:
            break
        best = Peak(evidence, score, _surface(score))
        if best.surface.max() < score.log_likelihood + _WORTH_A_PASS:
            break
        laws = _moved_to_top(laws, best.surface)
    assert best is not None
    # A promised gain that no pass has confirmed makes a tie, not a winner.
    return replace(best, surface=np.minimum(best.surface, best.score.log_likelihood + _WORTH_A_PASS))


def _with_masses(laws: np.ndarray, ranking: np.ndarray) -> np.ndarray:
    changed = laws.copy()
    changed[MASS] = MASSES[ranking]
    return changed


def _distinct_rankings(colors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rankings that differ on the colours present, and which of them stands for each of the six."""
    _, first, inverse = np.unique(
        RANKINGS[:, np.unique(colors)], axis=0, return_index=True, return_inverse=True
    )
    return RANKINGS[first], inverse.ravel()


def _leader(peaks: list[Peak]) -> Peak:
    return max(peaks, key=lambda peak: peak.height)


def _escape(peak: Peak) -> Peak:
    """While much is unexplained, try the other values of each force, which the quadratic can misjudge.

    Pucks that cling to each other or to a wall look, to first order, as if they felt no force.
    """
    present = np.flatnonzero(present_questions(peak.evidence.colors, np.empty(0, int))[PAIRWISE])
    pairs = [(slice(law, law + 1), np.array([[-1.0], [0.0], [1.0]])) for law in PAIRWISE.start + present]
    for span, grid in (*pairs, _BLOCKS[2], _BLOCKS[0]):
        if peak.score.unexplained > UNEXPLAINED_BY_CHANCE / 2:
            starts = np.tile(peak.score.laws, (len(grid), 1))
            starts[:, span] = grid * UNITS[span]
            others = starts[(starts != peak.score.laws).any(axis=1)]
            peak = _leader([peak, *(_climb(peak.evidence, laws, TOLERANT) for laws in others)])
    return peak


def peaks_from(evidence: Evidence, guess: np.ndarray) -> list[Peak]:
    """A tolerant peak for each distinct ranking, starting with the forces and frictions of `guess`."""
    rankings, _ = _distinct_rankings(evidence.colors)
    return [_climb(evidence, _with_masses(guess, ranking), TOLERANT) for ranking in rankings]


def rough_peaks(evidence: Evidence, floors: tuple[Floor, ...]) -> list[Peak]:
    """The tolerant peaks on the likeliest floor, starting from no theory at all."""
    no_forces = laws_of(all_theories()[0])
    no_forces[MASS], no_forces[_LINEAR] = 1.0, 0.0
    peaks = peaks_from(evidence, _moved_to_top(no_forces, _surface(evidence.score(no_forces, LOOSE))))
    leader = _leader(peaks)
    others = [replace(evidence, floor=floor) for floor in floors if floor is not evidence.floor]
    better = _escape(_leader([leader, *(_climb(other, leader.score.laws, TOLERANT) for other in others)]))
    if better.height < leader.height + _WORTH_A_PASS:
        return peaks
    return peaks_from(better.evidence, better.score.laws)


def higher_of(*searches: list[Peak]) -> list[Peak]:
    return [_leader(list(rivals)) for rivals in zip(*searches, strict=True)]


def search(rough: list[Peak], floors: tuple[Floor, ...], leeway: Leeway) -> Search:
    """Refine the rough peaks, and sum over the floors that remain plausible."""
    leader = _leader(rough)
    evidence = leader.evidence.with_noise_left_by(leader.score.laws)
    on_floors = [_climb(replace(evidence, floor=floor), leader.score.laws, leeway) for floor in floors]
    on_floors.sort(key=lambda peak: -peak.height)
    plausible = [peak for peak in on_floors[:_MAX_FLOORS] if peak.height > on_floors[0].height - 10]
    found, surfaces = list(plausible), []
    for peak in rough:
        if peak is leader:
            refined = plausible
        elif peak.height < leader.height - _HOPELESS:
            surfaces.append(peak.surface - leader.score.log_likelihood + plausible[0].height)
            continue
        else:
            refined = [_climb(other.evidence, peak.score.laws, leeway) for other in plausible]
            found += refined
        surfaces.append(np.logaddexp.reduce([one.surface + one.evidence.floor.log_prior for one in refined]))
    _, stand_ins = _distinct_rankings(evidence.colors)
    return Search(np.array(surfaces)[stand_ins].ravel(), _leader(found))
