"""A picture's fall probability from the shipped de-renderer, beside one pass of a ResNet-34. One core."""

import torch
import torchvision
from timing import print_ratio, seconds_per_call

from intuphys import towers
from intuphys.towers.photo_answers import Derenderer
from intuphys.towers.photos import MAX_SIDE
from intuphys.towers.world.generation import TowerSet
from intuphys.towers.world.render import Stage, render_image

SCENES = list(TowerSet("benchmark", 0).scenes(12))
SHAPES = ("cuboid", "cylinder", "cuboid", "sphere")
MIXED = {"count": 12, "look": "plain", "blocks": [{"shape": shape, "yaw": [0, 90]} for shape in SHAPES]}


def main() -> None:
    torch.set_num_threads(1)
    judge, resnet = Derenderer(), torchvision.models.resnet34().eval()
    with torch.inference_mode():
        baseline = seconds_per_call(lambda: resnet(torch.zeros(1, 3, 224, 224)), repeats=15)
    for task, images in {
        "A tower at 224 px": [render_image(scene) for scene in SCENES],
        f"A tower at {MAX_SIDE} px": [render_image(scene, MAX_SIDE) for scene in SCENES],
        "Mixed shapes at 224 px": list(towers.render(towers.generate(design=MIXED))),
        "A refusal at 224 px": [Stage.of(scene, 224).backdrop for scene in SCENES],
    }.items():
        seconds = seconds_per_call(lambda images=images: [judge(image) for image in images], repeats=3)
        print_ratio(task, seconds / len(images), baseline, "ResNet-34 at 224 px")


if __name__ == "__main__":
    main()
