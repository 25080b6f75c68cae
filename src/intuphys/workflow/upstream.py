"""Find every file that some results are made from."""

from collections.abc import Iterable
from typing import Any


def with_upstream(targets: Iterable[str], rules: Iterable[Any]) -> list[str]:
    """Return `targets` and all that Snakemake's `rules` make on the way to them.

    Snakemake does not rebuild a missing file while those after it exist. The published tables are in git,
    so without this list they would pass for the results of a run that never happened.
    """
    rules = list(rules)
    pending = set(map(str, targets))
    seen: set[str] = set()
    made = []
    while pending:
        path = pending.pop()
        seen.add(path)
        if rule := next((rule for rule in rules if rule.is_producer(path)), None):
            made.append(path)
            inputs, *_ = rule.expand_input(rule.get_wildcards(path))
            pending |= set(map(str, inputs)) - seen
    return sorted(made)
