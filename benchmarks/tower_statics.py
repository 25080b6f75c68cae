"""How often statics and PyBullet agree on random towers of eight designs. Takes the towers per design.

No tower is left out for its outcome. The first joint to fail counts as right if it is open at least half
as far as any other, when the first has opened by two degrees. A round block that rolls is no rival.
"""

import sys

import numpy as np
import pandas as pd
from scipy.spatial.transform import Rotation

from intuphys.errors import InputError
from intuphys.towers.world.boxes import upright_poses
from intuphys.towers.world.building import draw_tower, settle
from intuphys.towers.world.design import read_designs
from intuphys.towers.world.falls import has_fallen, sinking
from intuphys.towers.world.shapes import ROUND
from intuphys.towers.world.simulation import Simulator
from intuphys.towers.world.statics import BAND, Structures

FLAT = {"shape": ["cuboid", "cylinder"], "dx": [-0.35, 0.35], "dy": [-0.35, 0.35], "yaw": [0, 180]}
ANY = FLAT | {"shape": ["cuboid", "cylinder", "lying_cylinder", "sphere"], "size": [0.5, 1.2]}
LOAD = {"size": [0.7, 1.3], "dx": [-1.8, 1.8], "dy": [-0.3, 0.3], "density": [1, 4]}
ROLLER = {"shape": "lying_cylinder", "width": 1.5, "height": 0.7, "yaw": 90, "rests_on": "floor"}
PLANK = {"rests_on": ["left", "right"], "width": [3, 4.5], "height": [0.2, 0.5], "dx": [-0.5, 0.8]}
ARM = {"rests_on": "base", "dy": [-0.3, 0.3]}
POST = {"shape": ["cuboid", "cylinder"], "width": [0.3, 0.8], "height": 1.5, "rests_on": "floor"}
SIDES = {
    "width": [0.6, 1.6],
    "depth": [0.6, 1.6],
    "height": [0.3, 1.5],
    "dx": [-0.6, 0.6],
    "density": [0.3, 3],
}


def jenga(rng: np.random.Generator) -> list[dict]:
    return [
        {"width": 3, "depth": 0.94, "height": 0.6, "z": 0.3 + 0.6 * level, "yaw": 90 * (level % 2)}
        | {"x": place * (level % 2), "y": place * (1 - level % 2)}
        for level in range(rng.integers(3, 11))
        for place in rng.choice([-1, 0, 1], rng.choice([1, 2, 3], p=[0.15, 0.45, 0.4]), replace=False)
    ]


def wall(_: np.random.Generator) -> list[dict]:
    brick = {"width": 1.3, "depth": 0.8, "height": 0.5, "y": [-0.35, 0.35], "density": [0.5, 3]}
    rows = [(-0.8, 0.8), (-1.4, 0, 1.4), (-0.8, 0.8), (0,)]
    return [
        brick | {"x": [x - 0.15, x + 0.15], "z": 0.25 + 0.5 * level}
        for level, row in enumerate(rows)
        for x in row
    ]


DESIGNS = {
    "uneven columns": lambda _: [FLAT | SIDES | {"repeat": [1, 5]}, ANY],
    "any shape anywhere": lambda _: [ANY | {"repeat": [2, 5]}],
    "bridges": lambda _: [
        POST | {"name": "left", "x": -0.9},
        POST | {"name": "right", "x": 0.8},
        PLANK,
        LOAD,
        ANY,
    ],
    "planks on rollers": lambda _: [
        ROLLER | {"name": "left", "x": -0.8},
        ROLLER | {"name": "right", "x": 0.8},
        PLANK,
        LOAD,
    ],
    "counterweighted arms": lambda _: [
        {"name": "base"},
        ARM | {"name": "left", "dx": [-0.9, -0.5]},
        ARM | {"name": "right", "dx": [0.5, 0.9]},
        FLAT | {"rests_on": ["left", "right"], "density": [0.5, 2]},
    ],
    "brick walls": wall,
    "Jenga": jenga,
    "piles of 8 to 30 planks": lambda _: [{"repeat": [8, 30], "width": 2, "height": 0.2, "dx": [-0.2, 0.35]}],
}


def opens_first(tower: Structures, frames: list[np.ndarray], joint: np.ndarray) -> bool:
    others = tower.supports()[:, 1:]
    joints = np.vstack([joint, others[~ROUND[tower.shapes[0, others[:, 1]], 2]]])
    for poses in frames:
        turns = Rotation.from_quat(poses[:, 3:]) * Rotation.from_quat(frames[0][:, 3:]).inv()
        ups = np.vstack([turns.apply([0, 0, 1]), [0, 0, 1]])  # the last is the floor's
        opened = np.linalg.norm(ups[joints[:, 0]] - ups[joints[:, 1]], axis=1)
        if opened.max() > np.radians(2):
            return bool(opened[0] >= opened.max() / 2)
    return False


def judge(name: str, simulator: Simulator, rng: np.random.Generator) -> dict:
    while True:
        (design,) = read_designs({"blocks": DESIGNS[name](rng)})
        try:
            tower = settle(draw_tower(design, rng), simulator)
        except InputError:
            continue
        if tower.hold(BAND)[0] or not tower.hold(-BAND)[0]:
            break
    half_sizes, shapes = tower.half_sizes[0], tower.shapes[0]
    start = upright_poses(tower.centres[0], tower.yaws[0])
    frames = []
    for poses in simulator.frames(half_sizes, start, shapes, tower.densities[0], fps=40):
        frames.append(poses)
        if sinking(half_sizes, start, poses, shapes).max() > 4:  # beyond doubt
            break
    fell = has_fallen(half_sizes, start, frames[-1], shapes)
    first = opens_first(tower, frames, tower.weakest_joints(tower.margins())[0]) if fell else np.nan
    return {"design": name, "fell": fell, "agree": fell != tower.hold()[0], "first_joint": float(first)}


def main() -> None:
    count, rng = int(sys.argv[1]) if sys.argv[1:] else 50, np.random.default_rng(2016)
    with Simulator() as simulator:
        towers = pd.DataFrame([judge(name, simulator, rng) for name in DESIGNS for _ in range(count)])
    both = pd.concat([towers, towers.assign(design=f"all {len(towers):,}")])
    print(both.groupby("design", sort=False).mean().round(3))


if __name__ == "__main__":
    main()
