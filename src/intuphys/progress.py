"""Progress on stderr, as plain lines so that parallel jobs and log files stay readable."""

import sys
import time
from collections.abc import Iterable, Iterator, Sized
from datetime import timedelta
from typing import TypeVar

Item = TypeVar("Item")

SECONDS_BETWEEN_LINES = 10.0


def progress(items: Iterable[Item], description: str, total: int | None = None) -> Iterator[Item]:
    """Yield `items`, saying now and then how far they have got. Quick loops print nothing."""
    if total is None and isinstance(items, Sized):
        total = len(items)
    started = last_line = time.monotonic()
    for done, item in enumerate(items, start=1):
        yield item
        now = time.monotonic()
        if now - last_line >= SECONDS_BETWEEN_LINES:
            last_line = now
            line = f"{description}: {done:,}"
            if total:
                left = timedelta(seconds=round((now - started) * (total - done) / done))
                line += f" of {total:,}, about {left} left"
            print(line, file=sys.stderr, flush=True)
