"""How many synthetic towers each split holds."""

from pydantic import Field

from intuphys.workflow.config.section import Section


class Scenes(Section):
    # Balance over height and outcome needs whole rounds of the six (or four) combinations.
    train: int = Field(gt=0, multiple_of=6, description="Training towers of 2, 3 and 4 blocks.")
    validation: int = Field(gt=0, multiple_of=6, description="Towers that choose settings.")
    test: int = Field(gt=0, multiple_of=6, description="The first so many of one fixed sequence of towers.")
    tall: int = Field(gt=0, multiple_of=4, description="Test towers of 5 and 6 blocks.")
    checked: int = Field(gt=0, description="Test towers whose label is checked by a plain 240 Hz run.")
