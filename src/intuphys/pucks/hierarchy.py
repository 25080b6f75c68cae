"""The paper's hierarchy as one PyMC model, which both draws worlds and infers them.

Level 2 (pucks, surfaces, pairwise and global forces) is the model's structure. Level 1 is `theory`.
Level 0 is a scenario for each scene, then its `path`, then the noisy `observed` states. A scene has
one or more clips: stretches of motion that share its pucks and patches but each have their own start.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice
from typing import Any

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
from numpy.lib.stride_tricks import sliding_window_view
from pytensor.graph.op import Op
from pytensor.graph.traversal import applys_between
from scipy.stats import chi2

from intuphys.errors import InputError, RunError
from intuphys.pucks import scenarios
from intuphys.pucks.arena import PAPER_ARENA, Arena
from intuphys.pucks.dynamics import rollouts
from intuphys.pucks.scenarios import Starts
from intuphys.pucks.scene import Scene
from intuphys.pucks.theory import FACTOR_SIZES, OPTIONS, RANKINGS, from_factors, laws_of, marginals

CHAINS, BATCHES = 4, 4
MAX_ROUNDS = 40
JUMPS = 3
MAX_RESTARTS = 60
IMPLAUSIBLE = 1e-9
_FACTORS = ("mass_ranking", "friction_ranking", "pairwise_forces", "global_force")
_SCENARIO = ("colors", "patches", "patch_colors", "starts")


class Dynamics(Op):
    """Paths (scenes, clips, steps, pucks, 4) from a theory, colours, patches, their colours and starts."""

    __props__ = ("n_steps", "arena")
    itypes = (pt.lvector, pt.lmatrix, pt.dtensor3, pt.lmatrix, pt.dtensor4)
    otypes = (pt.dtensor5,)

    def __init__(self, n_steps: int, arena: Arena) -> None:
        self.n_steps, self.arena = n_steps, arena

    def perform(self, node: Any, inputs: Sequence[Any], outputs: Any) -> None:
        laws = laws_of(inputs[0])
        outputs[0][0] = np.array(
            [
                rollouts(
                    Scene("", colors, patches, patch_colors, starts, self.arena), starts, laws, self.n_steps
                )[:, 1:]
                for colors, patches, patch_colors, starts in zip(*inputs[1:], strict=True)
            ]
        )


def _uniform_choice(name: str, n_choices: int, shape: tuple[int, ...] = ()) -> Any:
    return pm.Categorical(name, np.full(n_choices, 1 / n_choices), shape=shape)


def _theory() -> Any:
    rankings = pt.constant(RANKINGS.astype(np.int64))
    masses = rankings[_uniform_choice("mass_ranking", 6)]
    frictions = rankings[_uniform_choice("friction_ranking", 6)]
    forces = [_uniform_choice("pairwise_forces", 3, (6,)), _uniform_choice("global_force", 5, (1,))]
    return pm.Deterministic("theory", pt.concatenate([masses, frictions, *forces]))


def _patches(shape: tuple[int, ...], arena: Arena) -> Any:
    corners = pm.Uniform("patch_corners", 0, scenarios.highest_patch_corner(arena), shape=(*shape, 2))
    sizes = pm.Uniform("patch_sizes", scenarios.SMALLEST_PATCH, scenarios.LARGEST_PATCH, shape=(*shape, 2))
    return pm.Deterministic("patches", pt.concatenate([corners, corners + sizes], axis=-1))


def _starts(kind: Starts, shape: tuple[int, ...], arena: Arena) -> Any:
    inside = {"lower": arena.lowest, "upper": arena.highest, "shape": (*shape, 2)}
    if kind == "uniform":
        positions = pm.Uniform("positions", **inside)
        limit = scenarios.MAX_START_VELOCITY
        velocities = pm.Uniform("velocities", -limit, limit, shape=(*shape, 2))
    else:
        positions = pm.TruncatedNormal("positions", arena.centre, scenarios.start_spread(arena), **inside)
        speeds = pm.Gamma("speeds", scenarios.SPEED_SHAPE, 1 / scenarios.SPEED_SCALE, shape=shape)
        headings = pm.Uniform("headings", 0, 2 * np.pi, shape=shape)
        velocities = pt.stack([speeds * pt.cos(headings), speeds * pt.sin(headings)], axis=-1)
    return pm.Deterministic("starts", pt.concatenate([positions, velocities], axis=-1))


def puck_model(
    n_scenes: int,
    n_steps: int,
    noise: float,
    starts: Starts = "uniform",
    n_clips: int = 1,
    n_pucks: int = 4,
    n_patches: int = 2,
    arena: Arena = PAPER_ARENA,
) -> pm.Model:
    """One world with `n_scenes` scenes, whose positions and velocities are seen with this noise."""
    with pm.Model() as model:
        path: Any = Dynamics(n_steps, arena)(
            _theory(),
            _uniform_choice("colors", 3, (n_scenes, n_pucks)),
            _patches((n_scenes, n_patches), arena),
            _uniform_choice("patch_colors", 3, (n_scenes, n_patches)),
            _starts(starts, (n_scenes, n_clips, n_pucks), arena),
        )
        shape = (n_scenes, n_clips, n_steps, n_pucks, 4)
        pm.Normal("observed", pm.Deterministic("path", pt.specify_shape(path, shape)), noise, shape=shape)
    return model


def draw_worlds(model: pm.Model, count: int, seed: int) -> list[tuple[np.ndarray, list[Scene]]]:
    """Theories, each with its scenes: an exact start and then noisy states."""
    names = ("theory", *_SCENARIO, "observed")
    draw = pm.compile([], [model[name] for name in names], random_seed=seed, mode="FAST_COMPILE")
    [arena] = [node.op.arena for node in applys_between([], [model["path"]]) if isinstance(node.op, Dynamics)]
    worlds = []
    for world in range(1, count + 1):
        theory, *parts = draw()
        scenes = [
            Scene(
                f"drawn{world}_{index}",
                colors,
                patches,
                patch_colors,
                np.concatenate([starts[:1], observed[0]]),
                arena,
            )
            for index, (colors, patches, patch_colors, starts, observed) in enumerate(
                zip(*parts, strict=True), start=1
            )
        ]
        worlds.append((theory, scenes))
    return worlds


class _Sampler:
    """PyMC's Gibbs step on the model given its data. `pm.sample` would compile anew for each scene."""

    def __init__(self, shape: tuple[int, ...], n_patches: int, noise: float, arena: Arena) -> None:
        n_scenes, n_clips, n_steps, n_pucks, _ = shape
        model = puck_model(
            n_scenes, n_steps, noise, n_clips=n_clips, n_pucks=n_pucks, n_patches=n_patches, arena=arena
        )
        # The scenario does not depend on the theory, so setting it is the same as observing it.
        blanks = {name: np.zeros(model[name].type.shape, model[name].dtype) for name in _SCENARIO}
        observed = pytensor.shared(np.zeros(shape), shape=shape)
        model = pm.do(pm.observe(model, {"observed": observed}), blanks, prune_vars=True)
        model.check_bounds = False
        self.data = {name: model[name] for name in _SCENARIO}
        self.data["observed"] = model.rvs_to_values[model["observed"]]
        self._gibbs: Any = pm.CategoricalGibbsMetropolis(model.free_RVs, model=model)
        self._log_likelihood = model.compile_logp(model["observed"])
        size = np.prod(shape)
        self._least_plausible = -(chi2.isf(IMPLAUSIBLE, size) + size * np.log(2 * np.pi * noise**2)) / 2

    def log_likelihood(self, factors: np.ndarray) -> float:
        return self._log_likelihood(_point(factors))

    def sweep(self, factors: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Update each factor of a theory in turn."""
        self._gibbs.rng = rng
        self._gibbs.dimcats.sort()  # The last sweep left them shuffled.
        point, _ = self._gibbs.step(_point(factors))
        return np.hstack([point[name] for name in _FACTORS])

    def scout(self, rng: np.random.Generator, sweeps: int) -> np.ndarray | None:
        """A mode reached from a random theory, or None if none is found that explains the data.

        A wrong theory that happens to get the bounces right can be a local mode. Its errors are far
        beyond the noise, so the search begins again.
        """
        for _ in range(MAX_RESTARTS):
            factors = rng.integers(FACTOR_SIZES)
            for _ in range(sweeps):
                factors = self.sweep(factors, rng)
            if self.log_likelihood(factors) >= self._least_plausible:
                return factors
        return None

    def chain(self, factors: np.ndarray, modes: np.ndarray, rng: np.random.Generator) -> Iterator[np.ndarray]:
        """Sweeps, and Metropolis jumps between modes that sweeps cannot link."""
        while True:
            factors = self.sweep(factors, rng)
            current = self.log_likelihood(factors)
            for first, second in modes[rng.integers(len(modes), size=(JUMPS, 2))]:
                # Exchanging two modes' values is its own inverse, so the proposal is symmetric.
                jumped = np.where(factors == first, second, np.where(factors == second, first, factors))
                if current - (proposed := self.log_likelihood(jumped)) < rng.exponential():
                    factors, current = jumped, proposed
            yield factors

    def marginals(self, modes: np.ndarray, rng: np.random.Generator, precision: float) -> np.ndarray | None:
        """Sample until every marginal's standard error, by batch means, is within `precision`."""
        chains = [self.chain(start, modes, rng) for start in modes[:CHAINS]]
        # Independent draws would reach the precision with this many batches of this size.
        size = max(5, round(0.25 / precision**2 / (CHAINS * BATCHES)))

        def batch(chain: Iterator[np.ndarray]) -> np.ndarray:
            return marginals(np.ones(size), from_factors(np.array(list(islice(chain, size)))))

        for chain in chains:
            batch(chain)  # Warm-up.
        sums = np.zeros((CHAINS, BATCHES, len(OPTIONS)))
        for rounds in range(1, MAX_ROUNDS + 1):
            sums += [[batch(chain) for _ in range(BATCHES)] for chain in chains]
            means = sums.reshape(CHAINS * BATCHES, -1) / rounds
            if means.std(axis=0, ddof=1).max() / np.sqrt(len(means)) <= precision:
                return means.mean(axis=0)
        return None


def _point(factors: np.ndarray) -> dict[str, np.ndarray]:
    return dict(zip(_FACTORS, [factors[0, ...], factors[1, ...], factors[2:8], factors[8:]], strict=True))


_sampler_for = cache(_Sampler)


def infer(
    scenes: Sequence[Scene],
    noise: float,
    seed: int,
    precision: float = 0.008,
    scouts: int = 64,
    scout_sweeps: int = 15,
    clip_steps: int | None = None,
) -> np.ndarray:
    """The 41 marginals of the theory that the scenes share, by Gibbs sampling to this standard error.

    Each scene is one rollout from its start, as in the paper, unless `clip_steps` cuts it into clips
    that each begin at a recorded state. Long rollouts are chaotic and trap the chains; exact
    recordings should be cut. `scouts` short runs look for the modes between which the chains jump.
    """
    if len({(scene.states.shape, len(scene.patches), scene.arena) for scene in scenes}) != 1:
        raise InputError(
            "Pooled scenes need the same arena and the same numbers of steps, pucks and patches."
        )
    states = np.array([scene.states for scene in scenes])
    n_steps = min(clip_steps or states.shape[1], states.shape[1] - 1)
    clips = np.moveaxis(sliding_window_view(states, n_steps + 1, axis=1)[:, ::n_steps], -1, 2)
    sampler = _sampler_for(clips[:, :, 1:].shape, len(scenes[0].patches), noise, scenes[0].arena)
    for name in ("colors", "patches", "patch_colors"):
        sampler.data[name].set_value(np.array([getattr(scene, name) for scene in scenes]))
    sampler.data["starts"].set_value(clips[:, :, 0].copy())
    sampler.data["observed"].set_value(clips[:, :, 1:].copy())

    rng, names, modes = np.random.default_rng(seed), ", ".join(scene.id for scene in scenes), []
    for _ in range(max(scouts, CHAINS)):
        if (mode := sampler.scout(rng, scout_sweeps)) is None:
            raise RunError(
                f"No theory was found that explains {names} within noise {noise}. Try shorter clips."
            )
        modes.append(mode)
    if (result := sampler.marginals(np.array(modes), rng, precision)) is None:
        raise RunError(f"The chains for {names} do not agree to within {precision}. Try shorter clips.")
    return result
