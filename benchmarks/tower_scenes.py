"""One picture, and one training example, beside plain PyBullet. One core, 224 px."""

from dataclasses import replace

from timing import print_ratio, seconds_per_call

from intuphys.towers.world.generation import TowerSet
from intuphys.towers.world.label_check import PlainWorld
from intuphys.towers.world.render import render_image, render_masks
from intuphys.towers.world.simulation import Simulator, at_mask_times

SCENES = list(TowerSet("test", 0).scenes(24))  # balanced over height and outcome


def our_examples(simulator: Simulator) -> None:
    for scene in SCENES:
        scene = replace(scene, poses=at_mask_times(list(simulator.frames(scene.half_sizes, scene.poses[0]))))
        render_image(scene)
        render_masks(scene)


def plain_examples(world: PlainWorld) -> None:
    for scene in SCENES:
        world.load(scene)
        world.look()  # its segmentation serves as the first mask
        for seconds in (1, 1, 2):
            world.step(seconds)
            world.look(56, shadows=False)


def main() -> None:
    world, looks = PlainWorld(), []
    for scene in SCENES:
        world.load(scene)
        looks.append(seconds_per_call(world.look, repeats=1))
    ours = seconds_per_call(lambda: [render_image(scene) for scene in SCENES], repeats=15)
    print_ratio("One picture", ours / len(SCENES), sum(looks) / len(SCENES), "getCameraImage with shadows")
    with Simulator() as simulator:
        ours = seconds_per_call(lambda: our_examples(simulator))
    plain = seconds_per_call(lambda: plain_examples(world), repeats=2)
    print_ratio(
        "Simulation, picture and four masks", ours / len(SCENES), plain / len(SCENES), "PyBullet at 240 Hz"
    )


if __name__ == "__main__":
    main()
