"""The main commands, and the Python API, as a new process: first with no compiled kernels, then with them.

Run it in the repository. It prints a Markdown table.
"""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

JUDGE = (
    "import sys; from intuphys.images import read_image; "
    "from intuphys.towers.photo_answers import Derenderer; from pathlib import Path; "
    "judge = Derenderer(); [judge(read_image(Path(name))) for name in sys.argv[1:]]"
)
STEP = (
    "import sys; from intuphys.towers.world.environment import TowerEnv; "
    "from intuphys.towers.world.actions import wait; env = TowerEnv(); "
    "[(env.reset(seed=seed), [env.step(wait()) for _ in range(32)]) for seed in range(int(sys.argv[1]))]"
)
# A name, how many inputs are many, and a shell command for $N inputs. Each may read what earlier ones wrote.
COMMANDS = [
    ("towers generate", 100, "intuphys towers generate --count $N --out $N.parquet --overwrite"),
    ("towers export", 100, "intuphys towers export $N.parquet --out images$N-$RUN"),
    (
        "towers export --format recordings",
        20,
        "intuphys towers export 100.parquet --limit $N --format recordings --out recordings$N-$RUN",
    ),
    ("towers predict", 100, "intuphys towers predict images$N-warm --format csv > answers$N.csv"),
    ("towers score", 100, "intuphys towers score answers$N.csv --labels images$N-warm/labels.csv"),
    ("Derenderer in Python", 100, f'python -c "{JUDGE}" images$N-warm/*.png'),
    ("TowerEnv in Python, episodes of 4 s", 20, f'python -c "{STEP}" $N'),
    ("pucks generate", 10, "intuphys pucks generate --count $N --noise 1 --out pucks$N-$RUN"),
    ("pucks infer, videos", 10, "intuphys pucks infer pucks$N-warm/*.mp4"),
    ("pucks infer --continuous, videos", 10, "intuphys pucks infer pucks$N-warm/*.mp4 --continuous"),
    ("pucks measure, videos", 10, "intuphys pucks measure pucks$N-warm/*.mp4"),
    (
        "pucks infer, tracks",
        10,
        "cd pucks$N-warm; intuphys pucks infer *.tracks.csv $(printf -- '--surfaces %s ' *.surfaces.csv)",
    ),
]


def seconds(command: str, folder: Path, **variables: str) -> str:
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path} | variables
    started = time.perf_counter()
    subprocess.run(["bash", "-c", command], cwd=folder, env=environment, check=True, capture_output=True)
    return f"{time.perf_counter() - started:.2f} s"


def main(folder: Path) -> None:
    print("| Command | One input, cold | One input, warm | Many, warm |\n|---|--:|--:|--:|")
    for number, (name, many, command) in enumerate(COMMANDS):
        cache = str(folder / f"kernels{number}")
        cold, warm, batch = (
            seconds(command, folder, N=str(count), RUN=run, NUMBA_CACHE_DIR=cache)
            for count, run in [(1, "cold"), (1, "warm"), (many, "warm")]
        )
        print(f"| {name} | {cold} | {warm} | {batch} for {many} |", flush=True)
    for command in ("intuphys --help", "snakemake -n"):
        print(f"| {command} | | {seconds(command, Path.cwd())} | |")


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        main(Path(name))
