"""Pictures and training examples, beside PyBullet's own camera on the CPU. One core, 224 px.

The baseline simulates as we do, with the same step and early stop, and draws only masks that have changed.
"""

from dataclasses import replace

from timing import print_ratio, seconds_per_call

from intuphys import towers
from intuphys.towers.world.generation import TowerSet
from intuphys.towers.world.label_check import PlainWorld
from intuphys.towers.world.render import render_image, render_masks
from intuphys.towers.world.scene import Scene
from intuphys.towers.world.shapes import SHAPES
from intuphys.towers.world.simulation import Simulator, at_mask_times

CUBES = list(TowerSet("test", 0).scenes(24))  # balanced over height and outcome
MIXED = {"shape": list(SHAPES), "size": [0.7, 1.3], "dx": [-0.3, 0.3], "yaw": [0, 180], "repeat": [2, 6]}
PILE = {"width": 2, "height": 0.2, "yaw": [0, 180], "repeat": 30}


def our_examples(simulator: Simulator) -> None:
    for scene in CUBES:
        scene = replace(scene, poses=at_mask_times(simulator.replay(scene)))
        render_image(scene)
        render_masks(scene)


def plain_examples(world: PlainWorld, simulator: Simulator) -> None:
    for scene in CUBES:
        world.load(scene)
        world.look()  # its segmentation serves as the first mask
        for poses in at_mask_times(simulator.replay(scene))[1:] if scene.fell else ():
            world.place(poses)
            world.look(56, shadows=False)


def compare_pictures(task: str, scenes: list[Scene], world: PlainWorld) -> None:
    ours = seconds_per_call(lambda: [render_image(scene) for scene in scenes], repeats=15) / len(scenes)
    for shadows, name in ((True, "with"), (False, "without")):
        total = 0.0
        for scene in scenes:
            world.load(scene)
            total += seconds_per_call(lambda shadows=shadows: world.look(shadows=shadows), repeats=1)
        print_ratio(task, ours, total / len(scenes), f"getCameraImage {name} shadows")


def main() -> None:
    world = PlainWorld()
    compare_pictures("One picture of 2 to 4 cubes", CUBES, world)
    compare_pictures("Of 2 to 6 mixed shapes", list(towers.generate(16, design={"blocks": [MIXED]})), world)
    compare_pictures("Of 30 planks", list(towers.generate(3, design={"blocks": [PILE]})), world)
    with Simulator() as simulator:
        ours = seconds_per_call(lambda: our_examples(simulator))
        plain = seconds_per_call(lambda: plain_examples(world, simulator), repeats=2)
    print_ratio("Simulation, picture and four masks", ours / len(CUBES), plain / len(CUBES), "getCameraImage")


if __name__ == "__main__":
    main()
