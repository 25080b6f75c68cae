"""Check towers' labels against statics, and against PyBullet with its default settings."""

from pathlib import Path

import numpy as np
import pandas as pd

from intuphys.progress import progress
from intuphys.storage import write_table
from intuphys.towers.world.plain_world import PlainWorld
from intuphys.towers.world.scene_table import SceneTable
from intuphys.towers.world.simulation import DURATION, has_fallen


def write_second_opinions(scenes: Path, most: int, out: Path) -> None:
    """Store, for the first `most` towers, the label and what a plain 240 Hz run says."""
    table, world = SceneTable.read(scenes), PlainWorld()
    plain_fell = []
    for index in progress(range(min(most, len(table))), "Simulating again at 240 Hz"):
        scene = table[index]
        world.load(scene)
        positions = np.array([position for position, _ in world.step(DURATION)])
        plain_fell.append(has_fallen(scene.poses[0], positions))
    opinions: pd.DataFrame = table.summary.head(most).assign(plain_fell=plain_fell)
    write_table(opinions, out, "label_checks")
