"""Print the results of `intuphys pucks infer` as a table, CSV or JSON."""

import sys
from collections.abc import Iterable, Sequence

import pandas as pd
from tabulate import tabulate

from intuphys.cli.printing import print_data, printable
from intuphys.pucks.inference.answers import CANT_TELL, answers_of, describe_fit
from intuphys.pucks.inference.observer import Belief

_BELIEF_COLUMNS = ("file", "property", "item", "answer", "probability")


def _print_table(
    name: str, header: Sequence[str], rows: Iterable[Sequence[str]], notes: Iterable[str]
) -> None:
    print(printable(name), tabulate(rows, header, disable_numparse=True), *filter(None, notes), "", sep="\n")


def print_beliefs(beliefs: list[tuple[str, Belief]], output: str | None) -> None:
    if output:
        records = [
            dict(zip(_BELIEF_COLUMNS, (name, one.property, one.item, answer, probability), strict=True))
            | {
                "conclusion": one.conclusion,
                "note": one.note or belief.verdict.reason,
                "fit": belief.verdict.fit,
            }
            for name, belief in beliefs
            for one in answers_of(belief)
            for answer, probability in one.probabilities.items()
        ]
        return print_data(records, _BELIEF_COLUMNS, output)
    for name, belief in beliefs:
        if belief.verdict.fit == "none":
            print(printable(name), describe_fit(belief), "", sep="\n")
            continue
        rows = []
        for one in answers_of(belief):
            shares = ", ".join(
                f"{answer} {share:.2f}" for answer, share in one.probabilities.items() if share >= 0.005
            )
            rows.append((one.property, one.item, one.conclusion, shares, one.note))
        _print_table(
            name, ("Property", "Item", "Answer", "Probabilities", "Note"), rows, [describe_fit(belief)]
        )


def print_estimates(estimates: list[tuple[str, pd.DataFrame]], scale: str, output: str | None) -> None:
    if output:
        records = [
            {"file": name}
            | {
                str(key): float(f"{value:.6g}") if isinstance(value, float) else value
                for key, value in row.items()
            }
            for name, table in estimates
            for row in table.to_dict("records")
        ]
        print(scale, file=sys.stderr)
        return print_data(records, list(records[0]), output)
    for name, table in estimates:
        rows = [
            (
                row["property"],
                row["item"],
                f"{row['estimate']:.4g}" if row["measured"] else CANT_TELL,
                f"{row['low']:.4g} to {row['high']:.4g}",
            )
            for row in table.to_dict("records")
        ]
        checks = "Converged: R-hat at most {r_hat:.3f}, effective sample size at least {ess:.0f}."
        _print_table(
            name,
            ("Property", "Item", "Estimate", "90% interval"),
            rows,
            [scale, checks.format(**table.iloc[0])],
        )
