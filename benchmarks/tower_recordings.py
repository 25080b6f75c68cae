"""Whole recordings, and steps of the environment, beside PyBullet's camera. One core, 224 px.

The baseline simulates as we do, and draws nothing more once the tower is at rest. It keeps RGB, depth,
masks and poses in memory. It computes no flow and writes no file. A live episode cannot stop early.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

from timing import print_ratio, seconds_per_call

from intuphys.towers.export import export_towers
from intuphys.towers.world.actions import wait
from intuphys.towers.world.environment import TowerEnv
from intuphys.towers.world.generation import TowerSet
from intuphys.towers.world.label_check import PlainWorld
from intuphys.towers.world.recording import Recording
from intuphys.towers.world.scene import write_scenes
from intuphys.towers.world.simulation import DURATION, FRAMES_PER_SECOND, ContactSimulator, Simulator

SCENES = list(TowerSet("test", 0).scenes(6))  # two of each height, one of which falls
N_STEPS = DURATION * FRAMES_PER_SECOND
BASELINE = "getCameraImage with shadows"


def record_plainly(world: PlainWorld, simulator: Simulator) -> None:
    for scene in SCENES:
        world.load(scene)
        before = None
        for poses in simulator.replay(scene):
            if poses is not before:
                world.place(before := poses)
                world.look()


def record(simulator: ContactSimulator) -> None:
    for scene in SCENES:
        recording = Recording(scene, simulator, 224, FRAMES_PER_SECOND)
        for channel in (recording.images(), recording.geometry(), recording.flows(), simulator.take_events()):
            list(channel)


def export(table: Path) -> None:
    with TemporaryDirectory() as out:
        export_towers(table, Path(out), "recordings")


def play(env: TowerEnv) -> None:
    for scene in SCENES:
        env.reset(options={"scene": scene})
        for _ in range(N_STEPS):
            env.step(wait())


def main() -> None:
    world = PlainWorld()
    with Simulator() as plain:
        baseline = seconds_per_call(lambda: record_plainly(world, plain), repeats=1) / len(SCENES)
    with ContactSimulator() as simulator, TowerEnv() as env, TemporaryDirectory() as folder:
        table = Path(folder) / "towers.parquet"
        write_scenes(SCENES, table)
        for task, action in {
            "A recording with flow and contact events, in memory": lambda: record(simulator),
            "The same, exported as a compressed file": lambda: export(table),
            f"A live episode of {DURATION} s with every channel": lambda: play(env),
        }.items():
            print_ratio(task, seconds_per_call(action) / len(SCENES), baseline, BASELINE)


if __name__ == "__main__":
    main()
