"""Options that several commands share."""

from typing import Annotated, Literal

import typer

Output = Annotated[
    Literal["csv", "json"] | None, typer.Option("--format", help="Print data instead of a table.")
]
