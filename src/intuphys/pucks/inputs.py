"""The recordings that users hand to `infer` and `measure`, one or many at a time."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from intuphys.errors import InputError, IntuphysError
from intuphys.pucks.scene import Scene

Table: TypeAlias = Path | str | pd.DataFrame
Recording: TypeAlias = Table | np.ndarray | Scene
OnError = Callable[[Exception], None] | None

TRY_MEASURE = "`intuphys pucks measure` reads any scene."


def with_names(given: Any) -> list[tuple[str, Any]]:
    """One input or several, each with its name: a path, a scene's id, a mapping's key or a number."""
    if isinstance(given, str | PathLike | pd.DataFrame | np.ndarray | Scene):
        given = [given]
    named = []
    for key, each in given.items() if isinstance(given, Mapping) else enumerate(given, start=1):
        value = Path(each) if isinstance(each, str | PathLike) else each
        if not isinstance(value, Path | pd.DataFrame | np.ndarray | Scene):
            raise InputError(f"Give paths, data frames, arrays or scenes, not {type(value).__name__}.")
        own = value if isinstance(value, Path) else value.id if isinstance(value, Scene) else f"tracks{key}"
        named.append((str(key if isinstance(given, Mapping) else own), value))
    return named


@contextmanager
def reporting(on_error: OnError) -> Iterator[None]:
    """Hand a recording's error to `on_error`, if there is one, so that it costs no other its answer."""
    try:
        yield
    except (IntuphysError, OSError) as error:
        if on_error is None:
            raise
        on_error(error)
