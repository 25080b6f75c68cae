"""Run `intuphys pucks infer`, and print its results as a table, CSV or JSON."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tabulate import tabulate

from intuphys.cli.printing import print_data, printable, warn
from intuphys.pucks.inference.answers import CANT_TELL, describe_fit
from intuphys.pucks.inference.recordings import infer
from intuphys.pucks.theory import OPTIONS, QUESTIONS

Records = list[dict[Any, Any]]


def _print_table(name: str, header: Sequence[str], rows: Sequence[Sequence[str]], *notes: str) -> None:
    table = [tabulate(rows, header, disable_numparse=True)] if rows else []
    print(printable(name), *table, *filter(None, notes), "", sep="\n")


def _print_answers(records: Records, output: str | None) -> None:
    for start in range(0, len(records), len(OPTIONS)):
        own = records[start : start + len(OPTIONS)]
        name, fit = own[0]["file"], own[0]["fit"]
        sentence, rows = describe_fit(fit, own[0]["reason"]), []
        for question in QUESTIONS if fit != "none" else ():
            options = [row for row in own if (row["property"], row["item"]) == question]
            shares = [
                f"{row['answer']} {row['probability']:.2f}" for row in options if row["probability"] >= 0.005
            ]
            rows.append((*question, options[0]["conclusion"], ", ".join(shares), options[0]["note"]))
        if not output:
            _print_table(name, ("Property", "Item", "Answer", "Probabilities", "Note"), rows, sentence)
        elif sentence:
            warn(f"{name}: {sentence}")
    if output:
        for record in records:
            reason = record.pop("reason")
            record["note"] = record["note"] or reason
        print_data(records, ("file", "property", "item", "answer", "probability"), output)


def _print_estimates(records: Records, output: str | None) -> None:
    from intuphys.pucks.inference.continuous import QUANTITIES, SCALE

    if output:
        warn(SCALE)
        rounded = [
            {key: float(f"{value:.6g}") if isinstance(value, float) else value for key, value in row.items()}
            for row in records
        ]
        return print_data(rounded, list(records[0]), output)
    checks = "Converged: R-hat at most {r_hat:.3f}, effective sample size at least {ess:.0f}."
    for start in range(0, len(records), len(QUANTITIES)):
        own = records[start : start + len(QUANTITIES)]
        rows = [
            (
                row["property"],
                row["item"],
                f"{row['estimate']:.4g}" if row["measured"] else CANT_TELL,
                f"{row['low']:.4g} to {row['high']:.4g}",
            )
            for row in own
        ]
        header = ("Property", "Item", "Estimate", "90% interval")
        _print_table(own[0]["file"], header, rows, SCALE, checks.format(**own[0]))


def run(files: Sequence[Path], output: str | None, continuous: bool, **options: Any) -> bool:
    """Print the answers, and return whether every file got one."""
    errors: list[Exception] = []

    def report(error: Exception) -> None:
        errors.append(error)
        warn(f"Error: {error}")

    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: warn(str(message))
        table = infer(files, continuous=continuous, on_error=report, **options)
    if len(table):
        (_print_estimates if continuous else _print_answers)(table.to_dict("records"), output)
    return not errors
