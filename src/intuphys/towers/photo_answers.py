"""The de-renderer as users and the workflow meet it: a picture in, an answer out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from intuphys.towers.derender.calibration import load_shipped
from intuphys.towers.derender.forecast import (
    Calibration,
    Sketch,
    fall_chances,
    static_chance,
    weakest_joint,
    write_sketches,
)
from intuphys.towers.derender.network import BlockFinder
from intuphys.towers.derender.posterior import Posterior
from intuphys.towers.derender.reconstruction import Reconstruction, Seen, reconstruct
from intuphys.towers.derender.stored import load_network
from intuphys.towers.predictions.predictor import Prediction
from intuphys.towers.stimuli import Stimulus, rgb_bytes, showcase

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
            (load_network(weights, BlockFinder)[0], Calibration.read(calibration))
            if weights and calibration
            else load_shipped()
        )
        self._rollouts, self._uncertain = rollouts if uncertain else 1, uncertain

    def __call__(self, image: np.ndarray, drawings: Path | None = None) -> Answer:
        """Judge one picture. `drawings` is a path to which the endings in DRAWINGS are added."""
        seen = self._see(rgb_bytes(image))
        answer = self._judge(seen)
        if drawings is not None:
            from intuphys.towers.derender.drawing import save_drawings, save_refusal  # brings in PyBullet

            if seen.accepted:
                save_drawings(image, self._sketch(seen.accepted), drawings)
            else:
                save_refusal(image, seen.tower.placed if seen.tower else None, answer.status, drawings)
        return answer if answer.p_fall is None else replace(answer, p_fall=round(answer.p_fall, 4))

    def answer(self, batch: Sequence[Stimulus]) -> Prediction:
        """Judge stimuli, as a model does."""
        seen = [self._see(each.picture) for each in batch]
        answers = [self._judge(each) for each in seen]
        towers = [each.accepted for each in seen]
        extra: dict[str, list] = {
            "n_blocks_seen": [answer.n_blocks or 0 for answer in answers],
            "p_fall_unfitted": [
                static_chance(self._posterior(tower)) if tower else np.nan for tower in towers
            ],
            "status": [answer.status for answer in answers],
        }
        p_fall = np.array([answer.p_fall for answer in answers], float)
        return Prediction(p_fall, lambda: self._log_masks(towers, batch), extra)

    def sketches(self, stimuli: Sequence[Stimulus]) -> dict[str, Sketch]:
        """Return what is needed to draw each picture that is not refused."""
        towers = {each.id: self._see(each.image).accepted for each in stimuli}
        return {name: self._sketch(tower) for name, tower in towers.items() if tower}

    def _see(self, picture: np.ndarray) -> Seen:
        return reconstruct(self._network, picture, self._calibration.least_support)

    def _sketch(self, tower: Reconstruction) -> Sketch:
        return Sketch.of(tower.likeliest, self._posterior(tower), self._calibration)

    def _posterior(self, tower: Reconstruction) -> Posterior:
        return tower.posterior if self._uncertain else tower.posterior.collapsed()

    def _chances(self, posterior: Posterior) -> np.ndarray:
        chances = fall_chances(posterior, self._calibration.needed_angle, self._calibration.slack)
        return chances if self._uncertain else chances.round()

    def _judge(self, seen: Seen) -> Answer:
        if (tower := seen.accepted) is None:
            return Answer(status=str(seen.refusal))
        posterior = self._posterior(tower)
        margin = float(posterior.weights @ posterior.margins.min(axis=1))
        p_fall = min(float(posterior.weights @ self._chances(posterior)), 1)
        return Answer(tower.n_blocks, p_fall, weakest_joint(posterior) + 1, round(margin, 3))

    def _log_masks(self, towers: list[Reconstruction | None], batch: Sequence[Stimulus]) -> np.ndarray:
        from intuphys.towers.derender.rollouts import BLIND_MASKS, future_masks
        from intuphys.towers.world.simulation import Simulator

        def masks_of(tower: Reconstruction, picture: np.ndarray) -> np.ndarray:
            posterior = self._posterior(tower)
            chances = self._chances(posterior)
            return future_masks(simulator, tower.likeliest, posterior, picture, chances, self._rollouts)

        with Simulator() as simulator:
            pairs = zip(towers, batch, strict=True)
            return np.log([masks_of(tower, each.picture) if tower else BLIND_MASKS for tower, each in pairs])


def sketch_showcase(weights: Path, calibration: Path, test_scenes: Path, dev_photos: Path, out: Path) -> None:
    """Keep the sketches of a fixed few pictures, for figures."""
    examples = showcase(test_scenes, dev_photos, falling=1, standing=0, photos=10)
    write_sketches(Derenderer(weights, calibration).sketches(examples), out)
