"""The ideal observer and the simulation-based approximation, beside vectorised NumPy, on one core."""

from dataclasses import replace
from functools import partial

import numpy as np
import puck_baseline
from timing import print_ratio, seconds_per_call

from intuphys.pucks.observers.approximation import count_statistics, simulated_statistics
from intuphys.pucks.observers.ideal import log_likelihoods, squared_errors
from intuphys.pucks.scenarios import sample_scene
from intuphys.pucks.scene import Scene
from intuphys.pucks.theory import distinct_theories, laws_of, sample_theories


def check_agreement(scene: Scene, theories: np.ndarray) -> None:
    """Both compute the same thing. Rollouts are chaotic, so this is checked on a short one."""
    short, laws = replace(scene, states=scene.states[:30]), laws_of(theories)
    np.testing.assert_allclose(
        squared_errors(short, theories), puck_baseline.squared_errors(short, laws), 1e-6, 1e-6
    )
    ours, theirs = simulated_statistics(short, laws), puck_baseline.statistics(short, laws)
    np.testing.assert_allclose(ours, theirs, 1e-2, 1e-1)


def main() -> None:
    rng = np.random.default_rng(0)
    scenes = (sample_scene(rng, laws_of(theory)) for theory in sample_theories(rng, 100))
    # The most that a stimulus can ask: three colours of puck and two of patch.
    scene = next(each for each in scenes if len(set(each.colors)) == 3 and len(set(each.patch_colors)) == 2)
    theories, _ = distinct_theories(scene.present)
    check_agreement(scene, theories[::300])

    print_ratio(
        f"Ideal observer, one scene ({len(theories):,} distinct theories)",
        seconds_per_call(partial(log_likelihoods, scene, noise=1.0), 3),
        seconds_per_call(lambda: puck_baseline.squared_errors(scene, laws_of(theories)), 1),
        "NumPy",
    )
    laws = laws_of(sample_theories(rng, puck_baseline.BATCH))
    print_ratio(
        f"{len(laws):,} paths with their statistics",
        seconds_per_call(partial(simulated_statistics, scene, laws)),
        seconds_per_call(partial(puck_baseline.statistics, scene, laws), 2),
        "NumPy",
    )
    seconds = seconds_per_call(partial(count_statistics, [scene], 30_000, seed=0), 1)
    print(f"300,000 paths into histograms, scaled from 30,000: {10 * seconds:.1f} s")


if __name__ == "__main__":
    main()
