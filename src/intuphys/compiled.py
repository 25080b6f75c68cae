"""The decorator for Numba kernels."""

from collections.abc import Callable
from typing import Any

import numba

from intuphys.code_digest import PACKAGE, code_digest


def kernel(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Compile like `numba.njit`, without the GIL and cached between runs.

    Numba's cache goes stale when a kernel calls one that was edited in another file, so each cache
    folder is named after the digest of the kernel's module and its imports.
    """
    if function is None:
        return lambda decorated: kernel(decorated, **options)
    # Two settings keep rounding the same from run to run. Left unset, fastmath comes from whichever kernel
    # calls first. And unless fast code is inlined, the process that compiles it runs another copy than the
    # one in its caller's cache.
    fast = options.pop("fastmath", False)
    options = {"cache": True, "nogil": True, "error_model": "numpy", **options}

    config: Any = numba.config
    elsewhere = config.CACHE_DIR
    root = elsewhere or PACKAGE / "__pycache__" / "kernels"
    config.CACHE_DIR = f"{root}/{code_digest(function.__module__)}"
    try:
        return numba.njit(fastmath=fast, forceinline=fast, **options)(function)
    finally:
        config.CACHE_DIR = elsewhere
