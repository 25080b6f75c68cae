"""The one way to be a tower model: pictures in, probabilities out."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import islice
from pkgutil import resolve_name
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from intuphys.errors import InputError, ModelError
from intuphys.progress import progress
from intuphys.towers.stimuli import Stimulus, Towers, read_stimuli
from intuphys.towers.world.scene import MASK_TIMES

KIND = "tower_predictions"
BATCH_SIZE = 32
MASK_SIZE = 56
MASK_CLASSES = 5
MASK_SHAPE = (len(MASK_TIMES), MASK_CLASSES, MASK_SIZE, MASK_SIZE)


@dataclass(frozen=True)
class Prediction:
    """A model's answers for n pictures.

    `p_fall` has shape (n,), with NaN where the model refuses. `log_masks` holds log probabilities of shape
    (n, 4 times, 5 classes, 56, 56); masks that are slow to make may be given as a function that returns them.
    Each entry of `extra` has n values and becomes a column.
    """

    p_fall: NDArray[np.floating]
    log_masks: NDArray[np.floating] | Callable[[], NDArray[np.floating]] | None = None
    extra: Mapping[str, ArrayLike] = field(default_factory=dict)


# Takes RGB bytes of shape (n, 224, 224, 3), and returns n chances of a fall or a whole Prediction.
Predictor = Callable[[NDArray[np.uint8]], Prediction | ArrayLike]


@dataclass(frozen=True)
class Model:
    """A named predictor, whose answers are checked. `towers.load_model` makes one.

    A predictor that needs pictures at their own size has a method `answer`, which takes a list of stimuli.
    """

    name: str
    predictor: Any

    @classmethod
    def from_factory(cls, name: str, factory: str, settings: Mapping[str, Any]) -> "Model":
        """Call `factory`, written as `module:function`, for a predictor."""
        with _blaming(name, f"its factory {factory}"):
            predictor = resolve_name(factory)(**settings)
        return cls(name, predictor.predictor if isinstance(predictor, Model) else predictor)

    def __post_init__(self) -> None:
        if not (callable(self.predictor) or hasattr(self.predictor, "answer")):
            raise ModelError(
                f"The model {self.name} must be a function of pictures, not {type(self.predictor).__name__}."
            )

    def predict(self, towers: Towers) -> pd.DataFrame:
        """Return a row for each tower: `model`, `id`, `digest`, `p_fall` and the model's own columns.

        Args:
            towers: Scenes, as a table or its file; or pictures, as a folder, files, RGB arrays or a mapping
                from names to those.

        >>> from intuphys import towers
        >>> towers.load_model("random").predict(towers.generate(3))["id"].tolist()
        ['custom0-000000', 'custom0-000001', 'custom0-000002']
        """
        tables = [
            self.rows(batch, prediction, digest=[each.digest for each in batch])
            for batch, prediction in self._answers_to(towers)
        ]
        return pd.concat(tables, ignore_index=True)

    def predict_masks(self, towers: Towers) -> NDArray[np.float32]:
        """Return where the model expects the blocks, as probabilities of shape (n, 4, 5, 56, 56).

        The times are 0, 1, 2 and 4 s. The classes are background, red, green, blue and yellow.

        >>> from intuphys import towers
        >>> towers.load_model("mask_t0").predict_masks(towers.generate(2)).shape
        (2, 4, 5, 56, 56)
        """
        batches = []
        for _, prediction in self._answers_to(towers):
            if (masks := self.masks(prediction)) is None:
                raise InputError(f"The model {self.name} predicts no masks.")
            batches.append(np.exp(masks).astype(np.float32))
        return np.concatenate(batches)

    def _answers_to(self, towers: Towers) -> Iterator[tuple[list[Stimulus], Prediction]]:
        stimuli = read_stimuli(towers)
        if not len(stimuli):
            raise InputError("There are no towers to predict.")
        return self.answers(progress(stimuli, self.name, len(stimuli)))

    def answers(self, stimuli: Iterable[Stimulus]) -> Iterator[tuple[list[Stimulus], Prediction]]:
        """Yield each batch of stimuli with the model's answers."""
        remaining = iter(stimuli)
        while batch := list(islice(remaining, BATCH_SIZE)):
            yield batch, self._ask(batch)

    def rows(self, batch: list[Stimulus], prediction: Prediction, **columns: ArrayLike) -> pd.DataFrame:
        named = {"model": self.name, "id": [each.id for each in batch], "p_fall": prediction.p_fall}
        return pd.DataFrame(named | columns | dict(prediction.extra))

    def masks(self, prediction: Prediction) -> NDArray[np.floating] | None:
        """Return the log probabilities of a prediction's masks, if it has any."""
        if prediction.log_masks is None:
            return None
        with _blaming(self.name, "making its masks"):
            masks = np.asarray(
                prediction.log_masks() if callable(prediction.log_masks) else prediction.log_masks
            )
        expected = (len(prediction.p_fall), *MASK_SHAPE)
        if masks.shape != expected or not np.allclose(np.exp(masks[:, -1]).sum(axis=1), 1, atol=0.02):
            raise ModelError(
                f"The model {self.name} must give masks of shape {expected}, as log probabilities over the "
                f"five classes. Its masks have shape {masks.shape}."
            )
        return masks

    def _ask(self, batch: list[Stimulus]) -> Prediction:
        with _blaming(self.name, f"predicting from {batch[0].id} on"):
            if hasattr(self.predictor, "answer"):
                said = self.predictor.answer(batch)
            else:
                said = self.predictor(np.stack([each.image for each in batch]))
            prediction = said if isinstance(said, Prediction) else Prediction(said)
            p_fall = np.array(
                prediction.p_fall.tolist() if hasattr(prediction.p_fall, "tolist") else prediction.p_fall,
                float,
            )
        if p_fall.shape not in [(len(batch),), (len(batch), 1)]:
            raise ModelError(
                f"The model {self.name} must give one p_fall for each picture. For {len(batch)} pictures it "
                f"gave shape {p_fall.shape}."
            )
        p_fall = p_fall.ravel()
        if (outside := (p_fall < 0) | (p_fall > 1)).any():
            raise ModelError(
                f"The model {self.name} gave p_fall {p_fall[outside][0]:g} for {batch[outside.argmax()].id}. "
                "A probability lies from 0 to 1: is this a logit or a percentage?"
            )
        for name, values in prediction.extra.items():
            if name in ("model", "dataset", "id", "digest", "p_fall") or np.shape(values) != p_fall.shape:
                raise ModelError(
                    f"The model {self.name} adds a column {name}, which needs a name of its own and one "
                    "value for each picture."
                )
        return replace(prediction, p_fall=p_fall)


@contextmanager
def _blaming(name: str, step: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise ModelError(f"The model {name} failed in {step}: {type(error).__name__}: {error}") from error
