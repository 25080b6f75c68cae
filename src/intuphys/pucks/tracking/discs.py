"""Find the coloured discs in one frame, to a fraction of a pixel, even when partly covered."""

import math

import numpy as np

from intuphys.compiled import kernel
from intuphys.pucks.arena import PAPER_ARENA

RADIUS, DISC_RADIUS = PAPER_ARENA.radius, PAPER_ARENA.disc_radius
MAX_DISCS = 32
_WHITE = 3
_STRIDE = 4
_LEAST_CELLS = 10  # of a whole disc's 227
_RAYS = 96
_LEAST_RAYS = 16
_EDGE = DISC_RADIUS - 0.2  # where a disc's colour has fallen by half
_COS, _SIN = np.cos(np.arange(_RAYS) * 2 * np.pi / _RAYS), np.sin(np.arange(_RAYS) * 2 * np.pi / _RAYS)


@kernel(inline="always")
def _strength(image: np.ndarray, row: int, column: int, color: int) -> float:
    """About 255 on a puck of this colour and at most about 125 elsewhere; for white, the brightness."""
    red, green, blue = 1.0 * image[row, column, 0], 1.0 * image[row, column, 1], 1.0 * image[row, column, 2]
    if color == _WHITE:
        return 0.3 * red + 0.59 * green + 0.11 * blue
    if color == 0:
        return red - max(green, blue)
    if color == 1:
        return blue - max(red, green)
    return min(red, green) - blue


@kernel(_nrt=False)
def _strength_at(image: np.ndarray, x: float, y: float, color: int) -> float:
    """Interpolated; the centre of the first pixel is (0.5, 0.5)."""
    x = min(max(x - 0.5, 0.0), image.shape[1] - 1.001)
    y = min(max(y - 0.5, 0.0), image.shape[0] - 1.001)
    column, row, total = int(x), int(y), 0.0
    for down in range(2):
        for across in range(2):
            weight = (1 - abs(y - row - down)) * (1 - abs(x - column - across))
            total += weight * _strength(image, row + down, column + across, color)
    return total


@kernel(_nrt=False)
def _flood(cells: np.ndarray, row: int, column: int, members: np.ndarray) -> int:
    """Move the connected cells of one colour into `members`, and count them."""
    color, count, done = cells[row, column], 1, 0
    members[0, 0], members[0, 1], cells[row, column] = row, column, -1
    while done < count:
        for side in range(4):
            row = members[done, 0] + (side == 0) - (side == 1)
            column = members[done, 1] + (side == 2) - (side == 3)
            if 0 <= row < cells.shape[0] and 0 <= column < cells.shape[1] and cells[row, column] == color:
                members[count, 0], members[count, 1], cells[row, column] = row, column, -1
                count += 1
        done += 1
    return count


@kernel(_nrt=False)
def _rim_score(image: np.ndarray, x: float, y: float, color: int) -> float:
    """How much of a circle has the colour just inside it and lacks it just outside."""
    score = 0.0
    for ray in range(0, _RAYS, 2):
        inside = _strength_at(image, x + (_EDGE - 2.5) * _COS[ray], y + (_EDGE - 2.5) * _SIN[ray], color)
        if inside > 128:
            outside = _strength_at(image, x + (_EDGE + 2.5) * _COS[ray], y + (_EDGE + 2.5) * _SIN[ray], color)
            score += max(inside - max(outside, 0.0), 0.0)
    return score


@kernel(_nrt=False)
def _rough_centre(image: np.ndarray, members: np.ndarray, color: int) -> tuple[float, float]:
    """The centroid of a whole disc; for part of one, the best circle that holds all of it."""
    x = y = 0.0
    for cell in range(len(members)):
        x += (members[cell, 1] * _STRIDE + 0.5) / len(members)
        y += (members[cell, 0] * _STRIDE + 0.5) / len(members)
    missing = 1 - len(members) * _STRIDE**2 / (math.pi * _EDGE**2)
    if missing < 0.1:
        return x, y
    reach = int(DISC_RADIUS * missing / 2) + 2
    best, best_x, best_y = 0.0, x, y
    for down in range(-reach, reach + 1):
        for across in range(-reach, reach + 1):
            centre_x, centre_y, holds_all = x + 2 * across, y + 2 * down, True
            for cell in range(len(members)):
                dx, dy = (
                    members[cell, 1] * _STRIDE + 0.5 - centre_x,
                    members[cell, 0] * _STRIDE + 0.5 - centre_y,
                )
                if dx * dx + dy * dy > (_EDGE + 2) ** 2:
                    holds_all = False
                    break
            score = _rim_score(image, centre_x, centre_y, color) if holds_all else 0.0
            if score > best:
                best, best_x, best_y = score, centre_x, centre_y
    return best_x, best_y


@kernel(_nrt=False)
def _refine(image: np.ndarray, x: float, y: float, color: int) -> tuple[float, float, int]:
    """Fit a circle to where rays leave the colour. Rays that end early, under another puck, drop out."""
    used = 0
    for width in (3.0, 1.5, 1.0):
        xx = xy = yy = pull_x = pull_y = 0.0
        used = 0
        for ray in range(_RAYS):
            c, s = _COS[ray], _SIN[ray]
            inner = _strength_at(image, x + (_EDGE - 4) * c, y + (_EDGE - 4) * s, color)
            if inner < 150:
                continue
            previous, miss = inner, math.inf
            for offset in range(-3, 5):
                value = _strength_at(image, x + (_EDGE + offset) * c, y + (_EDGE + offset) * s, color)
                if value < inner / 2:
                    miss = offset - (inner / 2 - value) / (previous - value)
                    break
                previous = value
            if abs(miss) < width:
                used += 1
                xx, xy, yy = xx + c * c, xy + c * s, yy + s * s
                pull_x, pull_y = pull_x + c * miss, pull_y + s * miss
        if used < _LEAST_RAYS:
            break
        determinant = xx * yy - xy * xy
        x += (yy * pull_x - xy * pull_y) / determinant
        y += (xx * pull_y - xy * pull_x) / determinant
    return x, y, used


@kernel
def find_discs(image: np.ndarray) -> np.ndarray:
    """Rows of x, y, colour and the share of the rim that is in view."""
    cells = np.empty((image.shape[0] // _STRIDE, image.shape[1] // _STRIDE), np.int8)
    for row in range(cells.shape[0]):
        for column in range(cells.shape[1]):
            cells[row, column] = -1
            for color in range(3):
                if _strength(image, row * _STRIDE, column * _STRIDE, color) > 175:
                    cells[row, column] = color
    members = np.empty((cells.size, 2), np.int64)
    discs, count = np.empty((MAX_DISCS, 4)), 0
    for row in range(cells.shape[0]):
        for column in range(cells.shape[1]):
            color = int(cells[row, column])
            size = _flood(cells, row, column, members) if color >= 0 else 0
            if size < _LEAST_CELLS:
                continue
            x, y = _rough_centre(image, members[:size], color)
            x, y, rays = _refine(image, x, y, color)
            place = count
            for other in range(count):  # a disc that another cuts in two is found twice
                if discs[other, 2] == color and math.hypot(discs[other, 0] - x, discs[other, 1] - y) < 4:
                    place = other
            if rays >= _LEAST_RAYS and place < MAX_DISCS:
                discs[place, 0], discs[place, 1], discs[place, 2], discs[place, 3] = x, y, color, rays / _RAYS
                count = max(count, place + 1)
    return discs[:count]


@kernel(_nrt=False)
def ring_offset(image: np.ndarray, x: float, y: float) -> tuple[float, float]:
    """How far the black ring's centre is from (x, y); NaN unless most of the ring borders on white.

    Video stores colour more coarsely than brightness, and converters often shift it sideways.
    """
    dx = dy = 0.0
    for _ in range(3):
        pull_x = pull_y = 0.0
        used = 0
        for ray in range(_RAYS):
            c, s = _COS[ray], _SIN[ray]
            ahead = _strength_at(image, x + dx + (RADIUS + 5) * c, y + dy + (RADIUS + 5) * s, _WHITE)
            behind = _strength_at(image, x + dx - (RADIUS + 5) * c, y + dy - (RADIUS + 5) * s, _WHITE)
            if min(ahead, behind) > 225:
                used += 1
                for step in range(-2, 5):
                    reach = RADIUS + step
                    dark = 1 - _strength_at(image, x + dx + reach * c, y + dy + reach * s, _WHITE) / 255
                    pull_x, pull_y = pull_x + c * dark, pull_y + s * dark
        if used < 0.6 * _RAYS:
            return math.nan, math.nan
        dx, dy = dx + 2 * pull_x / used, dy + 2 * pull_y / used
    return dx, dy
