"""Settings for a process that is wholly ours: a command, or a job of the workflow."""

import atexit
import gc


def spare_full_collections() -> None:
    """Keep the garbage collector from walking all imported modules, which takes two seconds with PyTorch."""
    young, middle, _ = gc.get_threshold()
    gc.set_threshold(young, middle, 1000)
    atexit.register(gc.freeze)
