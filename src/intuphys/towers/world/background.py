"""The floor, the wall, and the shadows that boxes cast on them."""

import numpy as np

from intuphys.compiled import kernel
from intuphys.towers.world.boxes import Boxes, Vector, corners, cross_box
from intuphys.towers.world.camera import View, pixel_ray
from intuphys.towers.world.look import Backdrop, Light
from intuphys.towers.world.textures import sample_texture
from intuphys.towers.world.visibility import picture_bounds

FAR = 1000.0


@kernel(fastmath=True, inline="always")
def meet_backdrop(wall: Vector, origin: Vector, ray: Vector) -> tuple[bool, float, Vector]:
    """Return whether a ray meets the wall rather than the floor, how far along it, and the point."""
    # Reciprocal distances are linear in the ray, and the larger is the nearer.
    to_floor = -ray[2] * (1 / max(origin[2], 1e-6))
    room = max(wall[2] - wall[0] * origin[0] - wall[1] * origin[1], 1e-6)
    to_wall = (wall[0] * ray[0] + wall[1] * ray[1]) * (1 / room)
    reach = 1 / max(max(to_floor, to_wall), 1 / FAR)
    point = (origin[0] + reach * ray[0], origin[1] + reach * ray[1], origin[2] + reach * ray[2])
    return to_wall > to_floor, reach, point


@kernel(fastmath=True)
def paint_backdrop(view: View, backdrop: Backdrop, bank: np.ndarray) -> np.ndarray:
    """Return the picture without any box."""
    ramps = np.empty((2, 256, 3), np.int32)
    for surface in range(2):
        for value in range(256):
            stop, share = value * 3 // 256, value * 3 % 256 / 256
            for channel in range(3):
                low, high = (
                    backdrop.palettes[surface, stop, channel],
                    backdrop.palettes[surface, stop + 1, channel],
                )
                ramps[surface, value, channel] = low + share * (high - low)

    image = np.empty((view.height, view.width, 3), np.uint8)
    eye, wall = (view.eye[0], view.eye[1], view.eye[2]), backdrop.wall
    slope_x, slope_y, vignette = backdrop.falloff
    maps = backdrop.mappings
    floor_map = (maps[0, 0], maps[0, 1], maps[0, 2], maps[0, 3])
    wall_map = (maps[1, 0], maps[1, 1], maps[1, 2], maps[1, 3])
    us, vs = np.empty(view.width), np.empty(view.width)
    surfaces, gains = np.empty(view.width, np.uint8), np.empty(view.width, np.int32)
    for row in range(view.height):
        first, second = pixel_ray(view, 0.5, row + 0.5), pixel_ray(view, 1.5, row + 0.5)
        step = (second[0] - first[0], second[1] - first[1], second[2] - first[2])
        down = (row - view.centre_y) / view.focal
        # Geometry comes in a loop of its own, free of table look-ups, so that it is vectorised.
        for column in range(view.width):
            ray = (first[0] + column * step[0], first[1] + column * step[1], first[2] + column * step[2])
            on_wall, _, (x, y, z) = meet_backdrop(wall, eye, ray)
            along = wall[1] * x - wall[0] * y if on_wall else x
            across = z if on_wall else y
            cos, sin, shift_u, shift_v = wall_map if on_wall else floor_map
            us[column] = cos * along - sin * across + shift_u
            vs[column] = sin * along + cos * across + shift_v
            surfaces[column] = on_wall
            right = (column - view.centre_x) * (1 / view.focal)
            gain = 1 + slope_x * right + slope_y * down - vignette * (right * right + down * down)
            gains[column] = 256 * max(gain, 0.3)
        for column in range(view.width):
            surface = surfaces[column]
            shade = np.uint8(sample_texture(bank, backdrop.textures[surface], us[column], vs[column]))
            for channel in range(3):
                image[row, column, channel] = min((ramps[surface, shade, channel] * gains[column]) >> 8, 255)
    return image


@kernel(fastmath=True, inline="always")
def shadow_of(boxes: Boxes, box: int, light: Light, point: Vector) -> float:
    """Return from 0 to 1 how deep a point lies in a box's shadow. Grazing light gives the soft edge."""
    enters, leaves, _ = cross_box(boxes, box, point, light.direction)
    enters = max(enters, 0.0)
    return min(max((leaves - enters) / (light.softness * (0.2 + enters)), 0.0), 1.0)


@kernel(fastmath=True)
def cast_shadows(image: np.ndarray, view: View, boxes: Boxes, light: Light, wall: Vector) -> None:
    """Darken the backdrop where boxes hide the lamp."""
    eye = (view.eye[0], view.eye[1], view.eye[2])
    away = (-light.direction[0], -light.direction[1], -light.direction[2])
    points = corners(boxes)
    darkest = np.zeros((view.height, view.width), np.float32)
    for box in range(len(points)):
        for corner in points[box]:
            corner[0], corner[1], corner[2] = meet_backdrop(wall, (corner[0], corner[1], corner[2]), away)[2]
        left, right, top, bottom = picture_bounds(view, points[box], 4)
        for row in range(top, bottom):
            for column in range(left, right):
                point = meet_backdrop(wall, eye, pixel_ray(view, column + 0.5, row + 0.5))[2]
                dark, before = light.shadow * shadow_of(boxes, box, light, point), darkest[row, column]
                if dark > before:
                    darkest[row, column] = dark
                    for channel in range(3):
                        image[row, column, channel] = (
                            image[row, column, channel] * (1 - dark) / (1 - before) + 0.5
                        )
