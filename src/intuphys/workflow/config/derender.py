"""The de-renderer's training and forecasts."""

from typing import Literal

from pydantic import Field

from intuphys.workflow.config.section import Section


class Derender(Section):
    steps: int = Field(gt=0, description="Training steps of the network and of the direct control.")
    batch_size: int = Field(gt=1, description="Pictures per step.")
    learning_rate: float = Field(gt=0, description="AdamW's peak rate.")
    direct_learning_rate: float = Field(
        gt=0, description="The same for the direct control, which needs less."
    )
    threads: int = Field(gt=0, description="Cores per training job. A GPU needs many to draw its pictures.")
    held_out_heights: list[list[Literal[2, 3, 4]]] = Field(
        description="One more variant is trained on each of these lists of heights, such as [2, 3]."
    )
    held_out_steps: int = Field(gt=0, description="Training steps of each of those variants.")
    rollouts: int = Field(gt=0, description="Simulated falls behind each predicted mask.")
