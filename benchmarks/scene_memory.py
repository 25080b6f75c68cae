"""Peak memory when storing 18,000 and 180,000 towers.

Simulating 180,000 takes most of a core-hour, so a few hundred simulated towers are replayed, each time as
new objects with new ids, through the workflow's own batching and writing.
"""

import resource
import subprocess
import sys
from copy import copy
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

COUNTS = (18_000, 180_000)
SIMULATED = 120


def write(count: int) -> None:
    from intuphys.towers.world import splits

    towers = splits.TowerSet("train", 0).simulate(range(SIMULATED))

    def replay(_, simulator, index):
        tower = towers[index % SIMULATED]
        return replace(tower, id=f"train0-{index:06d}", poses=copy(tower.poses))

    splits.TowerSet._scene = replay
    with TemporaryDirectory() as folder:
        splits.write_split("train", count, seed=0, out=Path(folder, "train.parquet"))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1e6 if sys.platform == "darwin" else 1e6 / 1024
    )
    print(f"{count:>7,} towers: peak memory {peak:.0f} MB")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        write(int(sys.argv[1]))
    else:
        for count in COUNTS:
            subprocess.run([sys.executable, __file__, str(count)], check=True)
