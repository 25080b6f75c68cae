"""What `intuphys pucks infer` does with its files."""

from collections.abc import Sequence
from pathlib import Path

from intuphys.cli.naming import FreePaths
from intuphys.cli.printing import warn
from intuphys.cli.puck_printing import print_beliefs, print_estimates
from intuphys.errors import IntuphysError
from intuphys.progress import progress
from intuphys.pucks.inference import observer
from intuphys.pucks.inference.answers import describe_fit
from intuphys.pucks.inference.observer import Belief, Observation
from intuphys.pucks.inference.recordings import floors_for, observe_file

POOLED = "pooled"
_DRAWS = 1000

World = tuple[str, Belief, list[Observation]]


def _observe_files(files: Sequence[Path], surfaces: Sequence[Path]) -> list[tuple[Path, Observation]]:
    """A bad file is reported and left out, so that it costs no other file its answer."""
    observed = []
    for file, floor in progress(list(zip(files, floors_for(files, surfaces), strict=True)), "Files"):
        try:
            observation = observe_file(file, floor)
        except (IntuphysError, OSError) as error:
            warn(f"Error: {error}")
            continue
        if observation.floor.unseen_friction and observation.evidence:
            warn(f"{file}: something may be slowing the pucks; list the patches with --surfaces.")
        observed.append((file, observation))
    return observed


def _save(
    observed: list[tuple[Path, Observation]], pooled: Belief | None, out: Path, inputs: list[Path]
) -> None:
    from intuphys.pucks.inference.saving import draw_posterior, save_observation

    folders = FreePaths(out, taken=[path.resolve().parent for path in inputs])
    for file, observation in progress(observed, "Saving"):
        save_observation(observation, file, folders.take(file.stem))
    if pooled:
        draw_posterior(pooled, folders.take(POOLED) / "posterior.png")


def _estimate(worlds: list[World], output: str | None, seed: int) -> bool:
    from intuphys.pucks.inference.continuous import SCALE, estimate, fit_world

    names, fits = [], []
    for name, _, observations in worlds:
        try:
            fits.append(fit_world(observations))
            names.append(name)
        except IntuphysError as error:
            warn(f"Error: {name}: {error}")
    if fits:
        print_estimates(list(zip(names, estimate(fits, _DRAWS, seed), strict=True)), SCALE, output)
    return len(fits) == len(worlds)


def run(
    files: Sequence[Path],
    surfaces: Sequence[Path],
    *,
    pool: bool,
    continuous: bool,
    output: str | None,
    out: Path | None,
    seed: int,
) -> bool:
    """Print the answers, and return whether every file got one."""
    observed = _observe_files(files, surfaces)
    complete = len(observed) == len(files)
    if not observed or (pool and not complete):
        return False
    worlds: list[World] = [(str(file), one.belief, [one]) for file, one in observed]
    if pool:
        distinct = {one.tracks.positions.tobytes(): one for _, one in observed}  # a copy is no new evidence
        worlds = [(POOLED, observer.pool([one.belief for one in distinct.values()]), list(distinct.values()))]
    if continuous:
        complete &= _estimate(worlds, output, seed)
    else:
        print_beliefs([(name, belief) for name, belief, _ in worlds], output)
        for name, belief, _ in worlds:
            if output and (sentence := describe_fit(belief)):
                warn(f"{name}: {sentence}")
    if out:
        _save(observed, worlds[0][1] if pool else None, out, [*files, *surfaces])
    return complete
