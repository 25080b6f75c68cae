"""The paper's hierarchy as one PyMC model, which both draws worlds and infers them.

Level 2 (pucks, surfaces, pairwise and global forces) is the model's structure. Level 1 is `theory`.
Level 0 is a scenario for each scene, then its `path`, then the noisy `observed` states. A scene has
one or more clips: stretches of motion that share its pucks and patches but each have their own start.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
from numpy.lib.stride_tricks import sliding_window_view
from pytensor.graph.op import Op
from scipy.stats import chi2

from intuphys.errors import InputError, RunError
from intuphys.pucks import scenarios
from intuphys.pucks.dynamics import rollouts
from intuphys.pucks.laws import laws_of
from intuphys.pucks.scenarios import Starts
from intuphys.pucks.scene import Scene
from intuphys.pucks.theory import FACTOR_SIZES, RANKINGS, from_factors, marginals

# Chains that differ by this much on an answer's probability are stuck in different modes.
MAX_CHAIN_GAP = 0.9
MAX_RESTARTS = 60
IMPLAUSIBLE = 1e-9
_FACTORS = ("mass_ranking", "friction_ranking", "pairwise_forces", "global_force")
_SCENARIO = ("colors", "patches", "patch_colors", "starts")


class Dynamics(Op):
    """Paths (scenes, clips, steps, pucks, 4) from a theory, colours, patches, their colours and starts."""

    __props__ = ("n_steps",)
    itypes = (pt.lvector, pt.lmatrix, pt.dtensor3, pt.lmatrix, pt.dtensor4)  # type: ignore[assignment]
    otypes = (pt.dtensor5,)  # type: ignore[assignment]

    def __init__(self, n_steps: int) -> None:
        self.n_steps = n_steps

    def perform(self, node: Any, inputs: Sequence[Any], outputs: Any) -> None:
        laws = laws_of(inputs[0])
        outputs[0][0] = np.array(
            [
                rollouts(Scene("", *layout, starts), starts, laws, self.n_steps)[:, 1:]
                for *layout, starts in zip(*inputs[1:], strict=True)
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


def _patches(shape: tuple[int, ...]) -> Any:
    corners = pm.Uniform("patch_corners", 0, scenarios.HIGHEST_PATCH_CORNER, shape=(*shape, 2))
    sizes = pm.Uniform("patch_sizes", scenarios.SMALLEST_PATCH, scenarios.LARGEST_PATCH, shape=(*shape, 2))
    return pm.Deterministic("patches", pt.concatenate([corners, corners + sizes], axis=-1))


def _starts(kind: Starts, shape: tuple[int, ...]) -> Any:
    arena = {"lower": scenarios.LOWEST_START, "upper": scenarios.HIGHEST_START, "shape": (*shape, 2)}
    if kind == "uniform":
        positions = pm.Uniform("positions", **arena)
        limit = scenarios.MAX_START_VELOCITY
        velocities = pm.Uniform("velocities", -limit, limit, shape=(*shape, 2))
    else:
        positions = pm.TruncatedNormal("positions", scenarios.CENTRE, scenarios.START_SPREAD, **arena)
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
) -> pm.Model:
    """One world with `n_scenes` scenes, whose positions and velocities are seen with this noise."""
    with pm.Model() as model:
        path = Dynamics(n_steps)(
            _theory(),
            _uniform_choice("colors", 3, (n_scenes, n_pucks)),
            _patches((n_scenes, n_patches)),
            _uniform_choice("patch_colors", 3, (n_scenes, n_patches)),
            _starts(starts, (n_scenes, n_clips, n_pucks)),
        )
        shape = (n_scenes, n_clips, n_steps, n_pucks, 4)
        pm.Normal("observed", pm.Deterministic("path", pt.specify_shape(path, shape)), noise, shape=shape)
    return model


def draw_worlds(model: pm.Model, count: int, seed: int) -> list[tuple[np.ndarray, list[Scene]]]:
    """Theories, each with its scenes: an exact start and then noisy states."""
    names = ("theory", *_SCENARIO, "observed")
    draw = pm.compile([], [model[name] for name in names], random_seed=seed, mode="FAST_COMPILE")
    worlds = []
    for world in range(1, count + 1):
        theory, *parts = draw()
        scenes = [
            Scene(f"drawn{world}_{index}", *layout, np.concatenate([starts[:1], observed[0]]))
            for index, (*layout, starts, observed) in enumerate(zip(*parts, strict=True), start=1)
        ]
        worlds.append((theory, scenes))
    return worlds


class _Sampler:
    """PyMC's Gibbs step on the model given its data. `pm.sample` would compile anew for each scene."""

    def __init__(self, shape: tuple[int, ...], n_patches: int, noise: float) -> None:
        n_scenes, n_clips, n_steps, n_pucks, _ = shape
        model = puck_model(n_scenes, n_steps, noise, n_clips=n_clips, n_pucks=n_pucks, n_patches=n_patches)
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

    def chain(self, rng: np.random.Generator, tune: int, draws: int) -> np.ndarray | None:
        """Theories drawn from the posterior, or None if no theory was found that explains the data.

        A wrong theory that happens to get the bounces right can be a local mode. Its errors are far
        beyond the noise, so tuning begins again from another random theory.
        """
        self._gibbs.rng = rng
        self._gibbs.dimcats.sort()  # The last chain left them shuffled.
        for _ in range(MAX_RESTARTS):
            start = rng.integers(FACTOR_SIZES)
            point = dict(zip(_FACTORS, [start[0, ...], start[1, ...], start[2:8], start[8:]], strict=True))
            for _ in range(tune):
                point, _ = self._gibbs.step(point)
            if self._log_likelihood(point) >= self._least_plausible:
                break
        else:
            return None
        factors = []
        for _ in range(draws):
            point, _ = self._gibbs.step(point)
            factors.append(np.hstack([point[name] for name in _FACTORS]))
        return from_factors(np.array(factors))


_sampler_for = cache(_Sampler)


def infer(
    scenes: Sequence[Scene],
    noise: float,
    seed: int,
    draws: int,
    chains: int = 4,
    tune: int = 20,
    clip_steps: int | None = None,
) -> np.ndarray:
    """The 41 marginals of the theory that the scenes share, by Gibbs sampling.

    Each scene is one rollout from its start, as in the paper, unless `clip_steps` cuts it into clips
    that each begin at a recorded state. Long rollouts are chaotic and trap the chains; exact
    recordings should be cut.
    """
    if len({(scene.states.shape, len(scene.patches)) for scene in scenes}) != 1:
        raise InputError("Pooled scenes need the same numbers of steps, pucks and patches.")
    states = np.array([scene.states for scene in scenes])
    n_steps = min(clip_steps or states.shape[1], states.shape[1] - 1)
    clips = np.moveaxis(sliding_window_view(states, n_steps + 1, axis=1)[:, ::n_steps], -1, 2)
    sampler = _sampler_for(clips[:, :, 1:].shape, len(scenes[0].patches), noise)
    for name in ("colors", "patches", "patch_colors"):
        sampler.data[name].set_value(np.array([getattr(scene, name) for scene in scenes]))
    sampler.data["starts"].set_value(clips[:, :, 0].copy())
    sampler.data["observed"].set_value(clips[:, :, 1:].copy())

    names, by_chain = ", ".join(scene.id for scene in scenes), []
    for rng in np.random.default_rng(seed).spawn(chains):
        if (theories := sampler.chain(rng, tune, draws)) is None:
            raise RunError(
                f"No theory was found that explains {names} within noise {noise}. Try shorter clips."
            )
        by_chain.append(marginals(np.ones(draws), theories))
    if np.ptp(by_chain, axis=0).max() > MAX_CHAIN_GAP:
        raise RunError(f"The chains for {names} disagree. Use shorter clips, or more draws.")
    return np.mean(by_chain, axis=0)
