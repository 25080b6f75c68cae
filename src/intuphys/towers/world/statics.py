"""How far upright blocks are from tipping, without simulating them.

Blocks stand if the forces at their joints can balance every one of them. The margin is how far the edges
of all faces can move inwards before that ends; if it is negative, they must move that far outwards. The
sides of blocks carry nothing. One column has a closed form, and the rest take a linear programme.
"""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from itertools import combinations
from typing import Any

import numpy as np

from intuphys.errors import RunError
from intuphys.towers.world.shapes import CUBOID, CYLINDER, LYING_CYLINDER, ROUND, SPHERE, masses_of

FLOOR = -1  # in place of a block's index
TOUCHING = 1e-4  # block widths
BAND = 0.02  # nearer to tipping than this, a simulation may go either way
PRECISION = 2e-5  # of a margin from the linear programme
GRIP = 0.49  # the coefficient of friction, about that of wood on wood
SIDES = 32  # of the polygon that stands for a circle there
BLOCKS_PER_PROGRAMME = 150  # small towers are solved together, to spread SciPy's overhead


def joint_margins(
    centres: np.ndarray,
    yaws: np.ndarray,
    half_sizes: np.ndarray,
    shapes: np.ndarray | int = CUBOID,
    densities: np.ndarray | float = 1.0,
    pushes: np.ndarray | None = None,
) -> np.ndarray:
    """Return one margin per joint of a single column, from the bottom up, for any leading batch axes.

    A joint holds if the centre of mass of all above it lies over both of its blocks. The margin is the
    distance from that point to the nearest side of either block, negative beyond it. The top of a lying
    cylinder is a line and that of a sphere a point, so a load on either has a margin of 0 at most.
    """
    masses = masses_of(half_sizes, shapes, densities)[..., None]
    loads = (_sum_from_top(masses * centres) / _sum_from_top(masses))[..., 1:, :]
    pressed = loads[..., :2]
    if pushes is not None:
        pressed = pressed + pushes[..., None, :] * (loads - (centres - half_sizes)[..., 1:, :])[..., 2:]

    def inside(blocks: slice, balanced: float) -> np.ndarray:
        x, y = np.moveaxis(pressed - centres[..., blocks, :2], -1, 0)
        cos, sin = np.cos(yaws[..., blocks]), np.sin(yaws[..., blocks])
        lengthways = half_sizes[..., blocks, 0] - np.abs(cos * x + sin * y)
        across = np.abs(cos * y - sin * x)
        cuboid = np.minimum(lengthways, half_sizes[..., blocks, 1] - across)
        if not np.any(shapes):
            return cuboid
        radial = np.hypot(x, y)
        on_line, on_point = (np.where(off < 1e-9, balanced, -off) for off in (across, radial))
        by_shape = cuboid, half_sizes[..., blocks, 0] - radial, np.minimum(lengthways, on_line), on_point
        return np.choose(np.broadcast_to(shapes, masses.shape[:-1])[..., blocks], by_shape)

    # A round underside does not tip under its own weight: it has only to be on the block below.
    return np.minimum(inside(slice(None, -1), 0), inside(slice(1, None), np.inf))


def _sum_from_top(values: np.ndarray) -> np.ndarray:
    return values[..., ::-1, :].cumsum(axis=-2)[..., ::-1, :]


@dataclass(frozen=True)
class Structures:
    """Towers with the same number of blocks, in any arrangement. Each array has a row per tower.

    >>> bridge = np.array([[-1, 0, 0.5], [1, 0, 0.5], [1.2, 0, 1.25]])
    >>> half_sizes = np.array([[0.5, 0.5, 0.5], [0.5, 0.5, 0.5], [2, 0.5, 0.25]])
    >>> Structures.of(bridge, np.zeros(3), half_sizes).margins().tolist()
    [0.3]
    """

    centres: np.ndarray  # (towers, blocks, 3)
    yaws: np.ndarray
    half_sizes: np.ndarray
    shapes: np.ndarray
    densities: np.ndarray
    pushes: np.ndarray  # (towers, 2): a steady sideways force on every block, as a share of its weight

    @classmethod
    def of(
        cls,
        centres: np.ndarray,
        yaws: np.ndarray,
        half_sizes: np.ndarray,
        shapes: np.ndarray | int = CUBOID,
        densities: np.ndarray | float = 1.0,
        pushes: np.ndarray | float = 0.0,
    ) -> "Structures":
        """Take the centres of one tower or of many. What all towers share may be given once."""
        centres = np.asarray(centres, float).reshape(-1, *np.shape(centres)[-2:])
        blocks = np.zeros(centres.shape[:2], int)
        each = blocks + yaws, 0 * centres + half_sizes, blocks + shapes, blocks + densities
        return cls(centres, *each, np.zeros((len(centres), 2)) + pushes)

    @classmethod
    def posed(
        cls, half_sizes: np.ndarray, poses: np.ndarray, shapes: np.ndarray, densities: np.ndarray
    ) -> "Structures":
        """Take upright poses, as a scene has at its start."""
        return cls.of(
            poses[..., :3], 2 * np.arctan2(poses[..., 5], poses[..., 6]), half_sizes, shapes, densities
        )

    def __len__(self) -> int:
        return len(self.centres)

    def __getitem__(self, rows: np.ndarray) -> "Structures":
        return Structures(*(getattr(self, field.name)[rows] for field in fields(self)))

    def margins(self) -> np.ndarray:
        """Return each tower's signed distance from tipping, which is positive if it stands."""
        margins = self._column_margins().min(axis=1)
        for rows, balance in self._balances():
            margins[rows] = balance.margins()
        return margins

    def hold(self, margin: np.ndarray | float = 0.0) -> np.ndarray:
        """Return whether each tower has at least this margin. This is far quicker than `margins`."""
        margin = np.broadcast_to(margin, len(self))
        held = self._column_margins().min(axis=1) >= margin
        for rows, balance in self._balances():
            held[rows] = balance.solve(margin[rows])[0]
        return held

    def weakest_joints(self, margins: np.ndarray) -> np.ndarray:
        """Return the lower and the upper block (towers, 2) of the joint that sets each tower's margin."""
        joints = self._column_margins().argmin(axis=1)[:, None] + np.array([FLOOR, 0])
        for rows, balance in self._balances():
            strains = balance.solve(margins[rows] + 10 * PRECISION)[1]
            towers = balance.joints[:, 0]
            most_strained = np.lexsort((-strains.round(9), towers))[np.searchsorted(towers, range(len(rows)))]
            joints[rows] = balance.joints[most_strained, 1:]
        return joints

    def joints(self) -> np.ndarray:
        """Return the tower, the lower and the upper block wherever a top meets an underside."""
        bottoms, tops = self._heights()
        candidates = np.argwhere(np.abs(tops[:, :, None] - bottoms[:, None]) < TOUCHING)
        grounded = np.insert(np.argwhere(bottoms < TOUCHING), 1, FLOOR, axis=1)
        return np.unique(np.vstack([grounded, candidates[self._gaps(candidates) < TOUCHING]]), axis=0)

    def supports(self) -> np.ndarray:
        """Return the joints, and for a block that has none, the nearest block that could have held it."""
        joints, (bottoms, tops), heights = self.joints(), self._heights(), self.centres[..., 2]
        under = (tops[:, :, None] > bottoms[:, None] - TOUCHING) & (heights[:, :, None] < heights[:, None])
        candidates = np.argwhere(under & self._without(joints)[:, None])
        candidates = candidates[np.argsort(self._gaps(candidates), kind="stable")]
        _, nearest = np.unique(candidates[:, [0, 2]], axis=0, return_index=True)
        return np.unique(np.vstack([joints, candidates[nearest]]), axis=0)

    def _without(self, joints: np.ndarray) -> np.ndarray:
        """Return which blocks (towers, blocks) are the upper one in none of these joints."""
        loose = np.ones(self.yaws.shape, bool)
        loose[joints[:, 0], joints[:, 2]] = False
        return loose

    def _heights(self) -> tuple[np.ndarray, np.ndarray]:
        return self.centres[..., 2] - self.half_sizes[..., 2], self.centres[..., 2] + self.half_sizes[..., 2]

    def _reach(self, towers: np.ndarray, blocks: np.ndarray, angles: np.ndarray) -> np.ndarray:
        """Return how far some blocks' tops, or undersides, reach from the origin in some directions."""
        at = np.reshape(towers, (-1, 1)), np.reshape(blocks, (-1, 1))
        shapes, half_sizes, centres, turns = (
            self.shapes[at],
            self.half_sizes[at],
            self.centres[at],
            angles - self.yaws[at],
        )
        along = np.where(shapes == CYLINDER, 1, np.abs(np.cos(turns))) * (shapes != SPHERE)
        across = np.abs(np.sin(turns)) * (shapes == CUBOID)
        centre = centres[..., 0] * np.cos(angles) + centres[..., 1] * np.sin(angles)
        return centre + along * half_sizes[..., 0] + across * half_sizes[..., 1]

    def _around(self, towers: np.ndarray, blocks: np.ndarray) -> np.ndarray:
        """Return SIDES directions around each of some blocks, among them its own axes."""
        return self.yaws[towers, blocks].reshape(-1, 1) + np.arange(SIDES) * (2 * np.pi / SIDES)

    def _gaps(self, joints: np.ndarray) -> np.ndarray:
        """Return how far apart the two faces of each joint are, seen from above."""
        towers, lower, upper = joints.T
        angles = np.hstack([self._around(towers, lower), self._around(towers, upper)])
        return -(self._reach(towers, lower, angles) + self._reach(towers, upper, angles + np.pi)).min(axis=1)

    def _column_margins(self) -> np.ndarray:
        """Return the margins of each tower's joints if it is one column, the first being with the floor."""
        centres, yaws, half_sizes, shapes, densities = [
            np.concatenate([each[:, :1], each], axis=1)
            for each in (self.centres, self.yaws, self.half_sizes, self.shapes, self.densities)
        ]
        # The floor reaches as far under the first block as any margin can.
        half_sizes[:, 0], shapes[:, 0] = self.half_sizes.max(axis=(1, 2))[:, None], CUBOID
        return joint_margins(centres, yaws, half_sizes, shapes, densities, self.pushes)

    def _balances(self) -> Iterator[tuple[np.ndarray, "_Balance"]]:
        """Yield the towers that are not one column, a few at a time, with their programme."""
        bottoms, tops = self._heights()
        rows = np.flatnonzero((bottoms[:, 1:] < tops[:, :-1] - TOUCHING).any(axis=1))
        step = max(BLOCKS_PER_PROGRAMME // tops.shape[1], 1)
        for start in range(0, len(rows), step):
            yield rows[start : start + step], _Balance(self[rows[start : start + step]])


class _Balance:
    """The linear programme. Each joint has an upward force f at a point p, and a friction h.

    The unknowns are f, f p and h, and a slack for each tower, which is 0 if the tower can balance. An edge
    with the normal n and the offset d keeps p on its face by n . f p <= (d - margin) f + slack.
    """

    def __init__(self, towers: Structures) -> None:
        self.towers, joints = towers, towers.supports()
        # A block with nothing beneath it fails its tower, but must not make the others' programme infeasible.
        afloat = np.argwhere(towers._without(joints))
        self.floating = afloat[:, 0]
        self.joints = np.unique(np.vstack([joints, np.insert(afloat, 1, FLOOR, axis=1)]), axis=0)
        self.forces, self.loads = self._equations()

        _, lower, upper = self.joints.T
        each, raised = np.arange(len(lower)), lower != FLOOR
        faces = self._face_edges(each, upper), self._face_edges(each[raised], lower[raised])
        edges = np.hstack([*faces, *self._base_edges()])
        # Friction has limits of the same form, n . h <= d f, which the margin does not move.
        cone = each[:, None], np.arange(8) * np.pi / 4, GRIP * np.cos(np.pi / 8), 0, 1
        limits = np.hstack([edges, np.reshape(np.broadcast_arrays(*cone), (len(cone), -1))])
        # An entry for each joint that a limit bounds. An edge moves inwards by `most` at most.
        joint, self.angle, self.offset, self.most, starts_limit = limits
        self.joint, self.limit = joint.astype(int), starts_limit.astype(int).cumsum() - 1
        self.is_edge = np.arange(len(joint)) < edges.shape[1]

    def _equations(self) -> tuple[Any, np.ndarray]:
        """Return the matrix and the right side that balance each block's weight, tilt and sideways push."""
        from scipy import sparse  # only now, since single columns need no SciPy

        towers, (tower, lower, upper) = self.towers, self.joints.T
        masses = masses_of(towers.half_sizes, towers.shapes, towers.densities)
        masses /= masses.min(axis=1, keepdims=True)  # so that the solver's tolerance is small for every block
        x, y, z = np.moveaxis(towers.centres, -1, 0)
        push_x, push_y = towers.pushes.T[..., None]
        loads = [masses * part for part in (1, x + push_x * z, y + push_y * z, -push_x, -push_y)]

        each, raised = np.arange(len(tower)), lower != FLOOR
        signs = np.zeros((masses.size, len(tower)))
        signs[tower * masses.shape[1] + upper, each] = 1
        signs[(tower * masses.shape[1] + lower)[raised], each[raised]] = -1
        levers = sparse.coo_array(-signs * towers._heights()[0][tower, upper])
        forces = sparse.kron(np.eye(5), sparse.coo_array(signs), "csr") + sparse.kron(
            np.diag([0, 1, 1], 2), levers, "csr"
        )
        forces.resize(forces.shape[0], forces.shape[1] + len(towers))  # no slack enters
        return forces, np.ravel(loads)

    def _face_edges(self, joints: np.ndarray, blocks: np.ndarray) -> np.ndarray:
        towers, tower = self.towers, self.joints[joints, 0]
        angles, shapes = towers._around(tower, blocks), towers.shapes[tower, blocks][:, None]
        quarters = np.arange(SIDES) / (SIDES / 4)
        # A line or a point cannot shrink further.
        rolls = (shapes == SPHERE) | ((shapes == LYING_CYLINDER) & (quarters % 2 == 1))
        columns = (
            joints[:, None],
            angles,
            towers._reach(tower, blocks, angles),
            np.where(rolls, 0, np.inf),
            1,
        )
        return np.array(np.broadcast_arrays(*columns))[:, ROUND[shapes, 0] | (quarters % 1 == 0)]

    def _base_edges(self) -> Iterator[np.ndarray]:
        """A block that rests on round tops tips about the outline of all its supports together."""
        towers, (tower, lower, upper) = self.towers, self.joints.T
        on_round = ROUND[towers.shapes[tower, lower], 2] & (lower != FLOOR)
        for row, block in np.unique(self.joints[on_round][:, [0, 2]], axis=0):
            joints = np.flatnonzero((tower == row) & (upper == block))
            supports, places = lower[joints], towers.centres[row, lower[joints]]
            lines = [np.arctan2(*(one - other)[1::-1]) for one, other in combinations(places, 2)]
            angles = np.add.outer([*lines, *towers.yaws[row, supports]], np.arange(4) * np.pi / 2).ravel()
            reach = towers._reach(row, supports, angles).max(axis=0)
            columns = joints, angles[:, None], reach[:, None], np.inf, joints == joints[0]
            yield np.array(np.broadcast_arrays(*columns)).reshape(len(columns), -1)

    def solve(self, margins: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return whether each tower has its margin, and how hard each joint presses on an edge."""
        from scipy import sparse
        from scipy.optimize import linprog

        tower, n_joints, n_towers = self.joints[self.joint, 0], len(self.joints), len(self.towers)
        inset, along_x = np.minimum(margins[tower], self.most) * self.is_edge, np.where(self.is_edge, 1, 3)
        values = [inset - self.offset, np.cos(self.angle), np.sin(self.angle), -np.ones_like(inset)]
        unknowns = [self.joint + part * n_joints for part in (0, along_x, along_x + 1)] + [
            5 * n_joints + tower
        ]
        limits = sparse.csr_array((np.ravel(values), (np.tile(self.limit, 4), np.ravel(unknowns))))
        counts = [n_joints, 4 * n_joints, n_towers]
        found = linprog(
            np.repeat([0, 0, 1], counts),
            limits,
            np.zeros(limits.shape[0]),
            self.forces,
            self.loads,
            np.repeat([(0, np.inf), (-np.inf, np.inf), (0, np.inf)], counts, axis=0),
            options={"presolve": False},
        )
        if not found.success:
            raise RunError(f"The balance of forces in a tower was not found: {found.message}")
        held = found.x[-n_towers:] < 1e-7
        held[self.floating] = False
        return held, np.bincount(self.joint, -found.ineqlin.marginals[self.limit]) * found.x[:n_joints]

    def margins(self) -> np.ndarray:
        """Bisect, since the margin multiplies the forces. The first step settles its sign."""
        places, half_sizes = self.towers.centres[..., :2], self.towers.half_sizes[..., :2]
        high = half_sizes.max(axis=(1, 2))
        pushed = np.abs(self.towers.pushes).sum(axis=1) * self.towers.centres[..., 2].max(axis=1)
        low, middle = -high - np.ptp(places, axis=1).sum(axis=1) - pushed, np.zeros_like(high)
        while (high - low).max() > PRECISION:
            held = self.solve(middle)[0]
            low, high = np.where(held, middle, low), np.where(held, high, middle)
            middle = (low + high) / 2
        return middle.round(4) + 0.0
