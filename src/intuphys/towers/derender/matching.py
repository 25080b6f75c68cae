"""Measure how far a layout's edges lie from the ridges that the network drew."""

from typing import NamedTuple

import numpy as np

from intuphys.compiled import kernel
from intuphys.towers.derender.edges import (
    EDGES,
    HIDDEN,
    RIM_CREASE,
    UPRIGHT_CREASE,
    edge_kind,
    edge_point,
    is_covered,
)
from intuphys.towers.derender.layout import GLOW, boxes_of, view_of
from intuphys.towers.world.boxes import corners
from intuphys.towers.world.camera import View, project_point

# Each half of an edge is one measurement, since errors along it are far from independent.
POINTS_PER_HALF = 7
CORNER_GAP = 0.06  # share of an edge left out at each end, where ridges meet
PROFILE_STEP = 0.5  # pixels
PEAK_STEPS = 3  # half the width of the window that locates a ridge


class Matches(NamedTuple):
    """One row for each visible half of an edge."""

    blocks: np.ndarray
    edges: np.ndarray
    shares: np.ndarray  # the middle of its visible part, as a share of the edge
    normals: np.ndarray  # (n, 2) in the picture, pointing out of the block
    is_outline: np.ndarray
    lengths: np.ndarray  # visible pixels
    ridges: np.ndarray  # where the ridge lies along the normal
    strengths: np.ndarray  # the ridge's height
    support: np.ndarray  # the map's value on the layout's own edge


@kernel(fastmath=True, inline="always")
def _interpolate(maps: np.ndarray, kind: int, x: float, y: float) -> float:
    x, y = x - 0.5, y - 0.5
    if not (0 <= x < maps.shape[1] - 1 and 0 <= y < maps.shape[0] - 1):
        return 0.0
    column, row = int(x), int(y)
    across, down = x - column, y - row
    upper = (1 - across) * maps[row, column, kind] + across * maps[row, column + 1, kind]
    lower = (1 - across) * maps[row + 1, column, kind] + across * maps[row + 1, column + 1, kind]
    return (1 - down) * upper + down * lower


@kernel
def _find_ridge(profile: np.ndarray, reach: float) -> tuple[float, float]:
    """Return the offset from the profile's middle, and the height, of its best nearby ridge."""
    middle, best, best_score = len(profile) // 2, 0, -1.0
    for step in range(PEAK_STEPS, len(profile) - PEAK_STEPS):
        score = profile[step] / (1 + ((step - middle) * PROFILE_STEP / (2 * reach)) ** 2)
        if score > best_score:
            best, best_score = step, score
    moment = mass = 1e-12
    for step in range(best - PEAK_STEPS, best + PEAK_STEPS + 1):
        weight = max(profile[step] - 0.4 * profile[best], 0.0)
        moment, mass = moment + weight * (step - middle), mass + weight
    return PROFILE_STEP * moment / mass, profile[best]


@kernel
def match_edges(layout: np.ndarray, frame: View, maps: np.ndarray, reach: float) -> Matches:
    """Look for each visible half edge in its own map, up to `reach` pixels to either side."""
    view, boxes = view_of(layout, frame), boxes_of(layout)
    points = corners(boxes)
    most = 2 * len(EDGES) * len(points)
    blocks, edges, normals = np.empty(most, np.int64), np.empty(most, np.int64), np.empty((most, 2))
    shares, is_outline, lengths = np.empty(most), np.empty(most), np.empty(most)
    ridges, strengths, support = np.empty(most), np.empty(most), np.empty(most)
    side = int(reach / PROFILE_STEP) + PEAK_STEPS
    profile = np.empty(2 * side + 1)
    n = 0
    for block in range(len(points)):
        centre = boxes.centres[block]
        centre_x, centre_y, _ = project_point(view, centre[0], centre[1], centre[2])
        for edge in range(len(EDGES)):
            kind = edge_kind(view, boxes, block, edge)
            x0, y0, _ = project_point(view, *edge_point(points, block, edge, 0.0))
            x1, y1, _ = project_point(view, *edge_point(points, block, edge, 1.0))
            length = np.hypot(x1 - x0, y1 - y0)
            if kind == HIDDEN or not length > 3:
                continue
            normal_x, normal_y = (y0 - y1) / length, (x1 - x0) / length
            if normal_x * (x0 - centre_x) + normal_y * (y0 - centre_y) < 0:
                normal_x, normal_y = -normal_x, -normal_y
            for half in range(2):
                profile[:] = 0
                seen, share_sum = 0, 0.0
                for index in range(half * POINTS_PER_HALF, (half + 1) * POINTS_PER_HALF):
                    share = CORNER_GAP + (1 - 2 * CORNER_GAP) * (index + 0.5) / (2 * POINTS_PER_HALF)
                    point = edge_point(points, block, edge, share)
                    if is_covered(view, boxes, block, point):
                        continue
                    x, y, _ = project_point(view, *point)
                    seen, share_sum = seen + 1, share_sum + share
                    for step in range(len(profile)):
                        off = (step - side) * PROFILE_STEP
                        profile[step] += _interpolate(maps, kind, x + off * normal_x, y + off * normal_y)
                if seen == 0:
                    continue
                off, height = _find_ridge(profile, reach)
                blocks[n], edges[n], shares[n] = block, edge, share_sum / seen
                normals[n, 0], normals[n, 1] = normal_x, normal_y
                is_outline[n] = kind != UPRIGHT_CREASE and kind != RIM_CREASE
                lengths[n] = length * seen / (2 * POINTS_PER_HALF)
                ridges[n] = normal_x * x0 + normal_y * y0 + off
                strengths[n], support[n] = height / seen, profile[side] / seen
                n += 1
    return Matches(
        blocks[:n],
        edges[:n],
        shares[:n],
        normals[:n],
        is_outline[:n],
        lengths[:n],
        ridges[:n],
        strengths[:n],
        support[:n],
    )


@kernel
def misfits(layouts: np.ndarray, frame: View, matches: Matches) -> np.ndarray:
    """Return, for each layout, how many pixels each half edge lies beyond its ridge."""
    result = np.empty((len(layouts), len(matches.edges)))
    for row in range(len(layouts)):
        layout = layouts[row]
        view, points = view_of(layout, frame), corners(boxes_of(layout))
        for n in range(len(matches.edges)):
            x, y, _ = project_point(
                view, *edge_point(points, matches.blocks[n], matches.edges[n], matches.shares[n])
            )
            along_normal = matches.normals[n, 0] * x + matches.normals[n, 1] * y
            result[row, n] = along_normal + layout[GLOW] * matches.is_outline[n] - matches.ridges[n]
    return result
