import numpy as np
from scipy.spatial.transform import Rotation

from intuphys.towers.world.boxes import posed_boxes
from intuphys.towers.world.episode import landing_pose
from intuphys.towers.world.simulation import Simulator, pybullet


def test_a_lowered_cube_just_touches_a_tilted_one_by_bullets_measure():
    rng = np.random.default_rng(0)
    half_sizes = np.full((2, 3), 0.5)
    with Simulator() as simulator:
        for _ in range(30):
            tilted = np.array([0, 0, 3, *Rotation.from_rotvec(rng.normal(size=3)).as_quat()])
            below = posed_boxes(half_sizes[:1], tilted[None])
            pose = landing_pose(below, half_sizes[1], *rng.uniform(-0.7, 0.7, 3))
            simulator.reset(half_sizes, np.array([tilted, pose]))
            points = pybullet.getClosestPoints(*simulator.bodies, 1, physicsClientId=simulator.client)
            assert pose[2] > 3
            assert abs(min(point[8] for point in points)) < 0.003
