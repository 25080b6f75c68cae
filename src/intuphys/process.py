"""Processes that are wholly ours: commands, jobs of the workflow, and their workers."""

import atexit
import gc
import os
import signal
import sys
import threading
import time
from contextlib import suppress
from typing import Any


def spare_full_collections() -> None:
    """Keep the garbage collector from walking all imported modules, which takes two seconds with PyTorch."""
    young, middle, _ = gc.get_threshold()
    gc.set_threshold(young, middle, 1000)
    atexit.register(gc.freeze)


def unwind_on_kill() -> None:
    """End on `kill` or a closed terminal as on Ctrl-C, so that nothing half written stays."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_DFL:  # `nohup` ignores SIGHUP
            signal.signal(number, lambda received, _: sys.exit(128 + received))


def end_with(parent: int) -> None:
    """Die, with all children, when `parent` does. An orphan could overwrite what the next run makes."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        import psutil

        own = psutil.Process()
        for process in [*own.children(recursive=True), own]:
            with suppress(psutil.NoSuchProcess):
                process.kill()

    threading.Thread(target=watch, daemon=True).start()


def workers(count: int) -> Any:
    """Return a joblib pool that yields results in order, and does not outlive even a `kill -9`."""
    from joblib import Parallel

    return Parallel(max(count, 1), return_as="generator", initializer=end_with, initargs=(os.getpid(),))
