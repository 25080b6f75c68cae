"""A Gymnasium environment: `gymnasium.make("intuphys.towers.world.environment:Towers-v0")`."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import gymnasium
import numpy as np

from intuphys.errors import InputError
from intuphys.towers.world.actions import Action, action_space, checked
from intuphys.towers.world.episode import CHANNELS, Episode, Observer, observation_space
from intuphys.towers.world.generation import HEIGHTS, draw_scene
from intuphys.towers.world.scene import MOST_BLOCKS, Scene, Scenes, SceneTable
from intuphys.towers.world.simulation import (
    DURATION,
    FRAMES_PER_SECOND,
    STEPS_PER_SECOND,
    ContactSimulator,
    Simulator,
    check_fps,
)

Observation = dict[str, np.ndarray]
Info = dict[str, Any]


@dataclass(frozen=True)
class State:
    """A moment of an episode. It can be pickled, and restored in any environment of the same frame rate.

    It holds the actions, not the poses: Bullet also carries contact caches from step to step, and only
    playing the episode again brings those back exactly.
    """

    scene: Scene
    actions: tuple[Action, ...]
    fps: int
    rng: np.random.Generator


class TowerEnv(gymnasium.Env[Observation, Action]):
    """Watch, push and build on a random tower. The reward is -1 at the step in which it first falls."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": FRAMES_PER_SECOND}  # noqa: RUF012

    def __init__(
        self,
        channels: Sequence[str] = CHANNELS,
        size: int = 224,
        heights: Sequence[int] = (2, 3, 4),
        fps: int = FRAMES_PER_SECOND,
        duration: float = DURATION,
        render_mode: str | None = None,
        scenes: "Scenes | None" = None,
        most_blocks: int | None = None,
    ) -> None:
        self._scenes = None if scenes is None else SceneTable.of(scenes)
        tallest = 0 if self._scenes is None else int(self._scenes.summary["n_blocks"].max())
        self._most_blocks = max(tallest, HEIGHTS[-1]) if most_blocks is None else most_blocks
        _check_settings(size, heights, fps, duration, render_mode, self._most_blocks)
        self.observation_space = observation_space(channels, size, self._most_blocks)
        self.action_space = action_space(self._most_blocks)
        self.render_mode = render_mode
        self.metadata = {**self.metadata, "render_fps": fps}
        self._channels, self._size, self._heights = tuple(channels), size, tuple(heights)
        self._fps, self._duration = fps, duration
        self._simulator: Simulator | None = None
        self._episode: Episode | None = None
        self._observer: Observer | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, Info]:
        """Start from a new random tower, a random one of `scenes`, or `options["scene"]`."""
        super().reset(seed=seed)
        if unknown := set(options or ()) - {"scene"}:
            raise InputError(f"The only option of reset() is 'scene', not {', '.join(sorted(unknown))}.")
        scene = (options or {}).get("scene")
        if scene is None and self._scenes is not None:
            scene = self._scenes[int(self.np_random.integers(len(self._scenes)))]
        elif scene is None:
            n_blocks = int(self.np_random.choice(self._heights))
            scene = draw_scene(self._connected(), self.np_random, "episode", n_blocks)
        self._begin(scene)
        return self._observe()

    def step(self, action: Action) -> tuple[Observation, float, bool, bool, Info]:
        episode = self._started()
        had_fallen = episode.fell
        applied = episode.advance(checked(action))
        observation, info = self._observe()
        reward = -1.0 if episode.fell and not had_fallen else 0.0
        return observation, reward, False, episode.time >= self._duration, {**info, "applied": applied}

    def render(self) -> Any:
        return self._look(["rgb"])["rgb"] if self.render_mode else None

    def save_state(self) -> State:
        episode = self._started()
        return State(episode.scene, tuple(episode.actions), self._fps, deepcopy(self.np_random))

    def restore_state(self, state: State) -> tuple[Observation, Info]:
        """Go back to a saved moment, and return what was observed then."""
        if state.fps != self._fps:
            raise InputError(f"This state was saved at {state.fps} frames a second, not {self._fps}.")
        self.np_random = deepcopy(state.rng)
        episode = self._begin(state.scene)
        for action in state.actions:
            self._take_contacts()  # only those of the last step are observed
            episode.advance(action)
        return self._observe()

    def close(self) -> None:
        if self._simulator:
            self._simulator.close()
        self._simulator = self._episode = None

    def _connected(self) -> Simulator:
        if self._simulator is None:
            self._simulator = ContactSimulator() if "contacts" in self._channels else Simulator()
        return self._simulator

    def _begin(self, scene: Scene) -> Episode:
        if not isinstance(scene, Scene):
            raise InputError("A scene must be a Scene, such as a SceneTable gives.")
        if scene.n_blocks > self._most_blocks:
            raise InputError(
                f"This tower has {scene.n_blocks} blocks: make the environment with "
                f"most_blocks={scene.n_blocks}."
            )
        self._episode = Episode(self._connected(), scene, STEPS_PER_SECOND // self._fps, self._most_blocks)
        return self._episode

    def _started(self) -> Episode:
        if self._episode is None:
            raise gymnasium.error.ResetNeeded("Call reset() first.")
        return self._episode

    def _look(self, channels: Sequence[str]) -> Observation:
        episode = self._started()
        if self._observer is None or self._observer.scene is not episode.scene:
            self._observer = Observer(episode.scene, self._size, self._most_blocks)
        return self._observer.observe(episode, channels)

    def _take_contacts(self) -> tuple[Observation, Info]:
        if not isinstance(self._simulator, ContactSimulator):
            return {}, {}
        forces = self._simulator.take_impulses(self._most_blocks + 1) * self._fps
        return {"contacts": forces.astype(np.float32)}, {"contact_events": self._simulator.take_events()}

    def _observe(self) -> tuple[Observation, Info]:
        episode = self._started()
        contacts, events = self._take_contacts()
        info = {
            "time": episode.time,
            "n_blocks": len(episode.poses),
            "fell": episode.fell,
            "falls_if_left": episode.scene.fell,
            "margin": episode.scene.margin,
        }
        return {**self._look(self._channels), **contacts}, {**info, **events}


def _check_settings(
    size: int, heights: Sequence[int], fps: int, duration: float, render_mode: str | None, most_blocks: int
) -> None:
    if size not in range(16, 2049):
        raise InputError(f"size must be 16 to 2048 pixels, not {size}.")
    if not len(heights) or not set(heights) <= set(HEIGHTS):
        raise InputError(f"heights must list numbers of blocks from 2 to {HEIGHTS[-1]}, not {heights}.")
    if most_blocks not in range(1, MOST_BLOCKS + 1):
        raise InputError(f"most_blocks must be 1 to {MOST_BLOCKS}, not {most_blocks}.")
    check_fps(fps)
    if not duration > 0:
        raise InputError(f"duration must be above 0 seconds, not {duration}.")
    if render_mode not in (None, "rgb_array"):
        raise InputError(f"The only render_mode is 'rgb_array', not {render_mode!r}.")


gymnasium.register("Towers-v0", entry_point=f"{__name__}:TowerEnv")
