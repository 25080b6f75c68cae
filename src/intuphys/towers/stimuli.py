"""What models and people are shown: pictures of towers, with the scene behind each if there is one."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from PIL import Image

from intuphys.errors import InputError
from intuphys.images import find_images, read_image
from intuphys.storage import table_kind
from intuphys.towers.digests import picture_digest, tower_digest
from intuphys.towers.photos import MAX_SIDE, PHOTOS_KIND, Photos, picture_id
from intuphys.towers.world.render import render_image
from intuphys.towers.world.scene import Scene, SceneTable

IMAGE_SIZE = 224

Towers: TypeAlias = "Stimuli | SceneTable | Path | str | pd.DataFrame | np.ndarray | Mapping | Iterable"


class Stimulus:
    """One tower. Its picture is drawn or read when first asked for."""

    def __init__(self, id: str, source: Scene | Callable[[], NDArray[np.uint8]]) -> None:
        self.id, self._source = id, source
        self.scene = source if isinstance(source, Scene) else None

    @cached_property
    def picture(self) -> NDArray[np.uint8]:
        """RGB bytes (height, width, 3), in the picture's own proportions."""
        source = self._source
        return render_image(source, IMAGE_SIZE) if isinstance(source, Scene) else rgb_bytes(source())

    @property
    def image(self) -> NDArray[np.uint8]:
        """The picture as a square of 224 pixels."""
        return to_model_input(self.picture)

    @property
    def digest(self) -> str:
        """What identifies the stimulus, whatever its id."""
        return picture_digest(self.picture) if self.scene is None else tower_digest(self.scene)


class Stimuli:
    """Stimuli in order, each made when it is reached, so that a large set takes little memory."""

    def __init__(self, ids: Sequence[str], source_of: Callable[[int], Any]) -> None:
        self.ids, self._source_of = list(ids), source_of
        if (repeated := pd.Index(self.ids).duplicated()).any():
            raise InputError(f"Two towers are named {self.ids[repeated.argmax()]}.")

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, index: int) -> Stimulus:
        return Stimulus(self.ids[index], self._source_of(index))

    def __iter__(self) -> Iterator[Stimulus]:
        return (self[index] for index in range(len(self)))


def read_stimuli(source: Towers) -> Stimuli:
    """Take towers in any form that a user may hold them.

    A scene keeps its id. A picture in a folder is named by its path within the folder, any other file by its
    path, an entry of a mapping by its key, and an array by its place from 0.
    """
    if isinstance(source, Stimuli):
        return source
    if isinstance(source, Path | str):
        path = Path(source)
        if path.is_dir():
            source = {picture_id(file.relative_to(path)): file for file in find_images([path])}
        elif path.suffix.lower() == ".parquet":
            source = Photos.read(path) if table_kind(path) == PHOTOS_KIND else SceneTable.read(path)
    if isinstance(source, SceneTable | pd.DataFrame):
        scenes = SceneTable.of(source)
        return Stimuli(scenes.summary["id"].tolist(), scenes.__getitem__)
    if isinstance(source, Mapping):
        named, keys = source, list(source)
        return Stimuli([str(key) for key in keys], lambda index: _source(named[keys[index]]))
    is_one = isinstance(source, Path | str | Scene | Image.Image) or getattr(source, "ndim", 4) < 4
    items: list = [source] if is_one else list(source)  # type: ignore[arg-type]
    return Stimuli([_name(*each) for each in enumerate(items)], lambda index: _source(items[index]))


def _name(place: int, item: Any) -> str:
    if isinstance(item, Scene):
        return item.id
    return picture_id(item) if isinstance(item, Path | str) else str(place)


def _source(item: Any) -> Scene | Callable[[], NDArray[np.uint8]]:
    if isinstance(item, Path | str):
        return partial(read_image, Path(item), MAX_SIDE)
    if isinstance(item, Image.Image):
        return lambda: np.asarray(item.convert("RGB"))
    return item if isinstance(item, Scene) else partial(np.asarray, item)


def rgb_bytes(picture: np.ndarray) -> NDArray[np.uint8]:
    """Return `picture` if it is what models take."""
    if picture.dtype != np.uint8 or picture.ndim != 3 or picture.shape[2] != 3 or not picture.size:
        raise InputError(
            f"Expected RGB bytes of shape (height, width, 3), not {picture.dtype} {picture.shape}."
        )
    return picture


def to_model_input(image: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Fit an RGB picture into 224 x 224, repeating its edges: a crop could cut the tower."""
    height, width = image.shape[:2]
    if height == width == IMAGE_SIZE:
        return image
    size = [max(1, round(side * IMAGE_SIZE / max(height, width))) for side in (width, height)]
    fitted = np.asarray(Image.fromarray(image).resize((size[0], size[1]), Image.Resampling.LANCZOS))
    missing = [IMAGE_SIZE - side for side in fitted.shape[:2]]
    return np.pad(fitted, [*((gap // 2, gap - gap // 2) for gap in missing), (0, 0)], mode="edge")


def showcase(
    test_scenes: Path, dev_photos: Path, *, falling: int, standing: int, photos: int
) -> list[Stimulus]:
    """Choose stimuli for figures, blind to any model's answers.

    These are the first `falling` and `standing` test towers of each height, and evenly spaced dev photos.
    """
    scenes, dev = SceneTable.read(test_scenes), read_stimuli(dev_photos)
    summary = scenes.summary.reset_index(drop=True)
    rank = summary.groupby(["n_blocks", "fell"]).cumcount()
    chosen = summary[rank < np.where(summary["fell"], falling, standing)]
    rows = chosen.sort_values("n_blocks", kind="stable").index
    return [*read_stimuli(scenes[rows]), *islice(islice(dev, 0, None, max(1, len(dev) // photos)), photos)]


def showcase_set(stimulus: Stimulus) -> str:
    """The data set that a stimulus of the showcase is from."""
    return "real" if stimulus.scene is None else "synthetic"
