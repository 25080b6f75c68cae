"""The de-renderer as users and the workflow meet it: a picture in, an answer out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from intuphys.towers.derender.forecast import (
    Calibration,
    Sketch,
    fall_chances,
    static_chance,
    vote_share,
    weakest_joint,
)
from intuphys.towers.derender.reconstruction import Reconstruction, load_network, reconstruct
from intuphys.towers.derender.shipped import load_shipped
from intuphys.towers.predictions.predictor import Prediction
from intuphys.towers.stimuli import Stimulus, rgb_bytes

DRAWINGS = (".overlay.png", ".fall.gif")


@dataclass(frozen=True)
class Answer:
    """What is known of one picture. `weakest_joint` is 1 for the joint on top of the bottom block."""

    n_blocks: int | None = None
    p_fall: float | None = None
    weakest_joint: int | None = None
    margin: float | None = None
    status: str = "ok"


class Derenderer:
    """Make one, then call it on any number of RGB arrays.

    It has the shipped weights, unless given a run's `weights` and `calibration`. `rollouts` is the number of
    simulated falls behind each mask. With `uncertain` off, it judges the best fit alone.
    """

    def __init__(
        self,
        weights: Path | None = None,
        calibration: Path | None = None,
        rollouts: int = 8,
        uncertain: bool = True,
    ) -> None:
        self._network, self._calibration = (
            (load_network(weights)[0], Calibration.read(calibration))
            if weights and calibration
            else load_shipped()
        )
        self._rollouts, self._uncertain = rollouts if uncertain else 1, uncertain

    def __call__(self, image: np.ndarray, drawings: Path | None = None) -> Answer:
        """Judge one picture. `drawings` is a path to which the endings in DRAWINGS are added."""
        tower = self._see(rgb_bytes(image))
        if tower is not None and drawings is not None:
            from intuphys.towers.derender.drawing import save_drawings  # brings in PyBullet

            save_drawings(image, Sketch.of(tower.likeliest, tower.posterior, self._calibration), drawings)
        answer = self._judge(tower)
        return answer if answer.p_fall is None else replace(answer, p_fall=round(answer.p_fall, 4))

    def answer(self, batch: Sequence[Stimulus]) -> Prediction:
        """Judge stimuli, as a model does."""
        towers = [self._see(each.picture) for each in batch]
        answers = [self._judge(tower) for tower in towers]
        extra: dict[str, list] = {
            "n_blocks_seen": [answer.n_blocks or 0 for answer in answers],
            "p_fall_people": [self._votes(tower) for tower in towers],
            "p_fall_unfitted": [static_chance(tower.posterior) if tower else np.nan for tower in towers],
            "status": [answer.status for answer in answers],
        }
        p_fall = np.array([answer.p_fall for answer in answers], float)
        return Prediction(p_fall, lambda: self._log_masks(towers, batch), extra)

    def _see(self, picture: np.ndarray) -> Reconstruction | None:
        tower = reconstruct(self._network, picture, self._calibration.least_support)
        if tower is None or self._uncertain:
            return tower
        return replace(tower, posterior=tower.posterior.collapsed())

    def _chances(self, tower: Reconstruction) -> np.ndarray:
        chances = fall_chances(tower.posterior, self._calibration.needed_angle, self._calibration.slack)
        return chances if self._uncertain else chances.round()

    def _judge(self, tower: Reconstruction | None) -> Answer:
        if tower is None:
            return Answer(status="no tower found")
        posterior = tower.posterior
        margin = float(posterior.weights @ posterior.margins.min(axis=1))
        p_fall = min(float(posterior.weights @ self._chances(tower)), 1)
        return Answer(tower.n_blocks, p_fall, weakest_joint(posterior) + 1, round(margin, 3))

    def _votes(self, tower: Reconstruction | None) -> float:
        if tower is None or not self._uncertain:
            return np.nan
        return vote_share(tower.posterior, self._calibration.sideways_noise, self._calibration.depth_seen)

    def _log_masks(self, towers: list[Reconstruction | None], batch: Sequence[Stimulus]) -> np.ndarray:
        from intuphys.towers.derender.rollouts import BLIND_MASKS, future_masks
        from intuphys.towers.world.simulation import Simulator

        with Simulator() as simulator:
            masks = [
                future_masks(simulator, tower, each.picture, self._chances(tower), self._rollouts)
                if tower
                else BLIND_MASKS
                for tower, each in zip(towers, batch, strict=True)
            ]
        return np.log(masks)
