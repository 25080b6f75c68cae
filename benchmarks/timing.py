"""Time our code beside a baseline in one run. Run benchmarks alone on an idle machine."""

import statistics
import time
from collections.abc import Callable


def seconds_per_call(action: Callable[[], object], repeats: int = 5) -> float:
    """Return the median time of `action`, after one untimed call that compiles and fills caches."""
    action()
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        action()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def print_ratio(task: str, ours: float, baseline: float, baseline_name: str) -> None:
    """Print two times, given in seconds, and their ratio."""
    print(
        f"{task}: {ours * 1e3:,.2f} ms; {baseline_name}: {baseline * 1e3:,.2f} ms; "
        f"{baseline / ours:.1f}x as fast"
    )
