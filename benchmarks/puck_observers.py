"""The ideal observer and the simulation-based approximation, beside plain Numba loops, on one core."""

from dataclasses import replace
from functools import partial

import numpy as np
import puck_baseline
from timing import print_ratio, seconds_per_call

from intuphys.pucks.dynamics import layout_of
from intuphys.pucks.observers.approximation import count_statistics, simulated_statistics
from intuphys.pucks.observers.ideal import log_likelihoods, squared_errors
from intuphys.pucks.scenarios import sample_scene
from intuphys.pucks.scene import Scene
from intuphys.pucks.theory import distinct_theories, laws_of, sample_theories


def check_agreement(scene: Scene, theories: np.ndarray) -> None:
    """Both compute the same thing. Rollouts are chaotic, so this is checked on a short one."""
    short, laws, layout = replace(scene, states=scene.states[:30]), laws_of(theories), layout_of(scene)
    np.testing.assert_allclose(
        squared_errors(short, theories), puck_baseline.squared_errors(short.states, laws, layout), 1e-6, 1e-6
    )
    sums, counts = puck_baseline.statistics(short.states, laws, layout).swapaxes(0, 1)
    np.testing.assert_allclose(
        simulated_statistics(short, laws), sums / np.where(counts, counts, np.nan), 1e-2, 1e-1
    )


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
        seconds_per_call(
            lambda: puck_baseline.squared_errors(scene.states, laws_of(theories), layout_of(scene)), 3
        ),
        "Numba loops",
    )
    laws = laws_of(sample_theories(rng, 2048))
    print_ratio(
        f"{len(laws):,} paths with their statistics",
        seconds_per_call(partial(simulated_statistics, scene, laws)),
        seconds_per_call(partial(puck_baseline.statistics, scene.states, laws, layout_of(scene))),
        "Numba loops",
    )
    seconds = seconds_per_call(partial(count_statistics, [scene], 30_000, seed=0), 1)
    print(f"300,000 paths into histograms, scaled from 30,000: {10 * seconds:.1f} s")


if __name__ == "__main__":
    main()
