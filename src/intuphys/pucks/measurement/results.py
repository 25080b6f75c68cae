"""From paths to the table of measurements, with the reason for all that they cannot tell."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from intuphys.errors import InputError
from intuphys.pucks.estimator import summary
from intuphys.pucks.measurement.collisions import (
    Collision,
    Masses,
    find_collisions,
    pull_ratios,
    restitution_of,
    weigh,
)
from intuphys.pucks.measurement.forces import CLEARLY, Forces, fit_forces, refit_forces
from intuphys.pucks.measurement.motion import Motion, noise_of, split
from intuphys.pucks.paths import Paths, View, mapped
from intuphys.pucks.tracking.clock import distinct_frames, true_times

CANT_TELL, MEASURED = "cant_tell", "measured"
_WIDEST_MASS = 2.0  # high over low
# A force is measured by the share of an object's usual kinetic energy that it would change: in a crossing
# of the scene or, for a pair, as they part from touching. It is none if that is surely small.
_SMALL, _NEGLIGIBLE = 0.1, 0.02
_LEAST_NOISE = 0.04  # pixels of a video


class Row(NamedTuple):
    property: str
    item: str
    estimate: float = np.nan
    low: float = np.nan
    high: float = np.nan
    answer: str = CANT_TELL
    unit: str = ""
    note: str = ""


class Units(NamedTuple):
    length: str
    time: str
    mass: str
    period: float  # of a frame


@dataclass(frozen=True, eq=False)
class Measurement:
    paths: Paths
    kept: np.ndarray  # the rows of `paths` that are the frames of `motion`
    motion: Motion
    forces: Forces
    collisions: list[Collision]
    masses: np.ndarray  # NaN where they cannot be told
    units: Units
    rows: list[Row]


def _motion(paths: Paths, view: View) -> tuple[np.ndarray, Motion, float]:
    """The frames that are no repeats, the motion in them, and the time from one to the next."""
    positions = mapped(paths.positions, view.to_table)
    scale = np.sqrt(
        np.nanvar(positions, axis=(0, 1)).sum() / (np.nanvar(paths.positions, axis=(0, 1)).sum() or 1)
    )
    if not scale > 0:
        raise InputError("nothing moves in it")
    steps = np.linalg.norm(np.diff(positions, axis=0), axis=2)
    clear_step = 1.5 * paths.pixel * scale or np.nanquantile(np.append(steps, 0), 0.9) / 5
    stated = paths.times if paths.is_timed and not view.fps else paths.frames / (view.fps or 1)
    kept = distinct_frames(positions, clear_step)
    if len(kept) < 5:
        raise InputError("it has fewer than 5 distinct frames")
    positions = positions[kept]
    times, lag = true_times(stated[kept], positions, clear_step)
    period = float(np.mean(np.sort(np.diff(times))[: -len(times) // 10]))
    times = (times - times[0]) / period
    noise = scale * noise_of(times, paths.positions[kept], _LEAST_NOISE * paths.pixel, lag)
    if paths.clarity is not None:
        noise *= 1 + 5 * (
            1 - paths.clarity[kept] / np.nanmedian(np.where(paths.clarity, paths.clarity, np.nan), axis=0)
        ).clip(0)
    motion = split(times, positions, noise, None if paths.radii is None else scale * paths.radii)
    if not len(motion.flights) or not motion.speed:
        raise InputError("nothing in it moves smoothly, beyond the noise of the positions")
    return kept, motion, period


def collisions_in(paths: Paths) -> list[Collision]:
    motion = _motion(paths, View())[1]
    return find_collisions(motion, fit_forces(motion))


def _scaled(masses: Masses, known: int | None) -> tuple[int, np.ndarray]:
    """The object that sets the scale, and which others can be compared with it."""
    totals = np.array([masses.counts[masses.groups == group].sum() for group in masses.groups])
    sizes = np.array([np.count_nonzero(masses.groups == group) * (group >= 0) for group in masses.groups])
    reference = int(np.lexsort((-masses.counts, -totals, -sizes))[0]) if known is None else known
    return reference, (masses.groups == masses.groups[reference]) & (masses.groups >= 0)


def _mass_rows(
    names: tuple[str, ...], masses: Masses, motion: Motion, pulls: list, known: tuple[int, float] | None
) -> Iterator[Row]:
    reference, linked = _scaled(masses, known and known[0])
    logs = masses.regression.sample(150 if masses.counts.any() else 1, each=4).reshape(-1, len(names))
    ratios = np.exp(summary(logs - logs[:, [reference]])).T
    is_told = linked & (ratios[:, 2] < _WIDEST_MASS * ratios[:, 1])
    is_told[reference] = bool(known) or is_told.sum() > 1
    unit, scale = ("kg", known[1]) if known else (f"mass of {names[reference]}", 1.0)
    for one, name in enumerate(names):
        count = int(masses.counts[one])
        if is_told[one]:
            source = f"{count} collision{'s' * (count > 1)}" if count else "its pull on another"
            note = "sets the scale" if one == reference else f"from {source}"
            value, low, high = scale * ratios[one]
            yield Row("mass", name, value, low, high, MEASURED, unit, note)
            continue
        if len(names) == 1:
            note = "there is no other object to compare it with"
        elif linked[one]:
            note = "its collisions are too gentle, or disagree"
        elif count:
            first = int(np.argmax(masses.groups == masses.groups[one]))
            note = f"no chain of collisions links it to {names[reference]}"
            if first != one:
                value, low, high = np.exp(summary(logs[:, one] - logs[:, first]))
                note += f"; it is {value:.3g} ({low:.3g} to {high:.3g}) times {names[first]}"
        elif one in motion.meetings[:, :2]:
            note = "it has no clear collision, with free flight before and after"
        else:
            note = "it never collides"
        for first, second, log_ratio, _ in pulls:
            if second == one and not count:
                note += f"; their pull suggests about {np.exp(-log_ratio):.2g} times {names[first]}"
                break
        yield Row("mass", name, note=note)


def _restitution_row(collisions: list[Collision]) -> Row:
    if not (collisions := [one for one in collisions if one.restitution_sd < 0.5]):
        return Row("restitution", "all", note="no two objects clearly bounce off each other")
    regression, spread = restitution_of(collisions)
    note = f"from {len(collisions)} collision{'s' * (len(collisions) > 1)}"
    note += f", between which it varies by about {spread:.2f}" * (spread > 0.03)
    value, low, high = summary(regression.sample(100, each=4).ravel()).clip(0)
    if high - low > 0.5:
        return Row("restitution", "all", note="the collisions are too gentle, or disagree")
    return Row("restitution", "all", value, low, high, MEASURED, "", note)


def _verdict(
    draws: np.ndarray, weakest: float, answers: tuple[str, str], clearly: float = CLEARLY
) -> tuple[str, str]:
    """The answer for draws of a share of energy, the first if they are negative, and a note."""
    value, low, high = summary(draws)
    is_clear = abs(value) > clearly * draws.std()
    if is_clear and abs(value) > _NEGLIGIBLE and weakest > clearly - 1.5:
        return answers[int(value > 0)], ""
    if max(-low, high) < _SMALL and not (is_clear and abs(value) > _NEGLIGIBLE):
        return "none", ""
    return (
        CANT_TELL,
        "it shows in one short stretch only" if is_clear else "the free flights are too few or too rough",
    )


def _row(name: str, item: str, draws: np.ndarray, answer: str, unit: str, note: str) -> Row:
    if answer == CANT_TELL:
        return Row(name, item, note=note)
    value, low, high = summary(draws)
    return Row(name, item, value, low, high, answer, unit, note)


def _friction_rows(
    names: tuple[str, ...], motion: Motion, forces: Forces, draws: np.ndarray, units: Units
) -> Iterator[Row]:
    count, slowing = len(names), f"{units.length}/{units.time}^2"
    speeds = np.nan_to_num(np.linalg.norm(motion.velocities, axis=2))
    usual = np.array([np.median(own[own > 0]) if own.any() else motion.speed for own in speeds.T])
    contrasts = np.eye(draws.shape[1])[:count] + usual[:, None] * np.eye(draws.shape[1])[count : 2 * count]
    weakest = forces.regression.weakest_scores(contrasts)
    for one, name in enumerate(names):
        both, total = draws[:, [one, count + one]], draws @ contrasts[one]
        answer, note = _verdict(
            total * motion.extent / motion.speed**2, weakest[one], (CANT_TELL, "sliding_or_drag")
        )
        scores = both.mean(axis=0) / both.std(axis=0)
        values, unit, kind = total.clip(0) / units.period**2, slowing, int(scores.argmax())
        if answer == CANT_TELL:
            note = note or "it speeds up, so something unseen drives it"
        elif answer != "none" and scores.min() > CLEARLY:
            answer, note = (
                "both",
                f"at its usual speed; drag makes up {np.median(1 - both[:, 0] / total):.0%}",
            )
        elif answer != "none" and scores.min() > -CLEARLY and scores.max() ** 2 - scores.min() ** 2 > 8:
            covariance = np.cov(both.T)  # what the one would be, were the other 0
            alone = both[:, kind] - both[:, 1 - kind] * covariance[0, 1] / covariance[1 - kind, 1 - kind]
            answer, unit = (("sliding", slowing), ("drag", f"1/{units.time}"))[kind]
            values = alone / units.period ** (2 - kind)
        elif answer != "none":
            note = "at its usual speed; how it depends on speed is unclear"
        yield _row("friction", name, values, answer, unit, note)


def _pair_rows(
    names: tuple[str, ...],
    motion: Motion,
    forces: Forces,
    draws: np.ndarray,
    masses: np.ndarray,
    units: Units,
) -> Iterator[Row]:
    contrasts = np.reshape([forces.pulls(*pair).sum(axis=0) for pair in forces.pairs], (-1, draws.shape[1]))
    weakest, drawn = np.zeros(len(contrasts)), contrasts @ draws.T
    weakest[forces.is_pulling] = forces.regression.weakest_scores(contrasts[forces.is_pulling])
    estimates, errors = forces.pull_fits[~forces.is_pulling].T[..., None]
    drawn[~forces.is_pulling] = estimates + errors * ndtri((np.arange(len(draws)) + 0.5) / len(draws))
    # Two that never meet would touch about as far apart as the others do.
    touching = np.median(np.where(motion.reaches > 0, motion.reaches, np.inf).min(axis=1))
    for (one, other), pulls, score in zip(forces.pairs, drawn, weakest, strict=True):
        reach = min(motion.reaches[one, other], 1.5 * touching)
        answer, note = (
            _verdict(pulls / (reach * motion.speed**2), score, ("repel", "attract"), CLEARLY + 1)
            if reach
            else (CANT_TELL, "they are never in view together")
        )
        unit, reduced = f"{units.length}^3/{units.time}^2", 1 / (1 / masses[one] + 1 / masses[other])
        if not np.isnan(reduced):
            pulls, unit = pulls * reduced, f"{units.mass} {unit}"
        yield _row("pairwise", f"{names[one]}-{names[other]}", pulls / units.period**2, answer, unit, note)


def _uniform_rows(
    motion: Motion, forces: Forces, draws: np.ndarray, masses: np.ndarray, units: Units, is_video: bool
) -> Iterator[Row]:
    contrasts = np.eye(draws.shape[1])[2 * len(masses) : 2 * len(masses) + 2]
    weakest = forces.regression.weakest_scores(contrasts)
    ways = [("left", "right"), ("up", "down")] if is_video else [("negative", "positive")] * 2
    unit, inertia, kind = f"{units.length}/{units.time}^2", 1.0, "the same acceleration for all"
    if forces.is_per_mass:
        kind = "the mean acceleration, which differs between objects"
    if np.ptp(forces.strengths[:, 2, 2 * len(masses)]) and not np.isnan(masses).any():
        unit, inertia, kind = f"{units.mass} {unit}", float(np.median(masses)), "the same force on all"
    for axis, values, score, answers in zip("xy", contrasts @ draws.T, weakest, ways, strict=True):
        answer, note = _verdict(values * motion.extent / motion.speed**2, score, answers)
        yield _row(
            "global",
            axis,
            values * inertia / units.period**2,
            answer,
            unit,
            kind if answer in answers else note,
        )


def measure_paths(paths: Paths, view: View, known_mass: tuple[str, float] | None = None) -> Measurement:
    names, is_video = paths.names, paths.pixel > 0
    if known_mass and known_mass[0] not in names:
        raise InputError(f"it has no object named {known_mass[0]!r}, only {', '.join(names)}")
    known = (names.index(known_mass[0]), known_mass[1]) if known_mass else None
    kept, motion, period = _motion(paths, view)
    forces = fit_forces(motion)
    pulls = pull_ratios(forces)
    rough = weigh(find_collisions(motion, forces), pulls, len(names))
    reference, linked = _scaled(rough, known and known[0])
    point, covariance = rough.regression.peak[:2]
    linked &= np.diag(covariance) + covariance[reference, reference] - 2 * covariance[reference] < 0.1**2
    if linked.sum() > 1:
        scale = known[1] if known else 1.0
        forces = refit_forces(
            motion, forces, np.where(linked, scale * np.exp(point - point[reference]), np.nan)
        )
    collisions = find_collisions(motion, forces)
    rows = list(_mass_rows(names, weigh(collisions, pulls, len(names)), motion, pulls, known))
    masses = np.array([row.estimate for row in rows])
    length = "m" if view.scale or view.corners else paths.unit
    units = Units(length, "s" if view.fps or paths.is_timed else "frame", "kg" if known else "mass", period)
    draws = forces.regression.sample(8, each=32).reshape(-1, forces.strengths.shape[2])
    rows += [
        _restitution_row(collisions),
        *_friction_rows(names, motion, forces, draws, units),
        *_pair_rows(names, motion, forces, draws, masses, units),
        *_uniform_rows(motion, forces, draws, masses, units, is_video),
    ]
    return Measurement(paths, kept, motion, forces, collisions, masses, units, rows)
