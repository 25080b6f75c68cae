"""What the parts of the config share."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][\w-]*$")]


class Section(BaseModel):
    """Settings that refuse unknown keys."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def named_paths(taken: set[str]) -> AfterValidator:
    """Check a mapping from users' names to their files, in which no name may be one of `taken`."""

    def check(named: dict[str, Path]) -> dict[str, Path]:
        if clashes := named.keys() & taken:
            raise ValueError(f"the name {min(clashes)} is taken; choose another")
        return {name: path.expanduser() for name, path in named.items()}

    return AfterValidator(check)
