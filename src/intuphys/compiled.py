"""The decorator for Numba kernels."""

from collections.abc import Callable
from typing import Any

import numba

from intuphys.code_digest import PACKAGE, code_digest

# Left unset, fastmath comes from whichever kernel calls first, and results would depend on job order.
_DEFAULTS: dict[str, Any] = {"cache": True, "nogil": True, "error_model": "numpy", "fastmath": False}


def kernel(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Compile like `numba.njit`, without the GIL and cached between runs.

    Numba's cache goes stale when a kernel calls one that was edited in another file, so each cache
    folder is named after the digest of the kernel's module and its imports.
    """
    if function is None:
        return lambda decorated: kernel(decorated, **options)
    config: Any = numba.config
    elsewhere = config.CACHE_DIR
    root = elsewhere or PACKAGE / "__pycache__" / "kernels"
    config.CACHE_DIR = f"{root}/{code_digest(function.__module__)}"
    try:
        return numba.njit(**_DEFAULTS | options)(function)
    finally:
        config.CACHE_DIR = elsewhere
