"""Paint the floor, the wall, shadows, and lit, textured, antialiased boxes."""

import numpy as np

from intuphys.compiled import kernel
from intuphys.towers.world.boxes import Boxes, Vector, along_axis, corners, cross_box, from_centre
from intuphys.towers.world.camera import View, pixel_ray
from intuphys.towers.world.look import Backdrop, Light, Paint, sample_texture
from intuphys.towers.world.visibility import NOTHING, picture_bounds, visible_faces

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


# Eight rooks: no two share a row or column, so upright edges are placed to an eighth of a pixel.
SAMPLES = (np.array([(0, 5), (1, 2), (2, 7), (3, 0), (4, 3), (5, 6), (6, 1), (7, 4)]) + 0.5) / 8


@kernel(fastmath=True, inline="always")
def _brightness(
    boxes: Boxes, face: int, point: Vector, light: Light, paint: Paint, bank: np.ndarray
) -> float:
    """Return the factor on a box's colour at a point of one of its faces."""
    box, axis = face // 3, face % 3
    offset = from_centre(boxes, box, point)
    first, second = (axis + 1) % 3, (axis + 2) % 3
    u, v = along_axis(boxes, box, first, offset), along_axis(boxes, box, second, offset)
    outwards = 1.0 if along_axis(boxes, box, axis, offset) > 0 else -1.0

    lit = max(outwards * along_axis(boxes, box, axis, light.direction), 0.0)
    if lit > 0:
        dark = 0.0
        for other in range(len(boxes.centres)):
            if other != box:
                dark = max(dark, shadow_of(boxes, other, light, point))
        lit *= 1 - dark
    illumination = light.ambient + light.direct * lit + light.sky * outwards * boxes.rotations[box, 2, axis]

    density, shift = paint.grain[box, 1], 40 * axis + 60 * outwards
    texel_u, texel_v = density * u + paint.grain[box, 2] + shift, density * v + paint.grain[box, 3] + shift
    wood = sample_texture(bank, paint.textures[box], texel_u, texel_v) / 255 - 0.75
    to_edge = min(boxes.half_sizes[box, first] - abs(u), boxes.half_sizes[box, second] - abs(v))
    wear = paint.wear[box, 1] * max(1 - to_edge / paint.wear[box, 0], 0.0) * (1 + 4 * wood)
    return illumination * paint.face_gains[box, axis] * max(1 + paint.grain[box, 0] * wood + wear, 0.1)


@kernel(fastmath=True)
def paint_boxes(
    image: np.ndarray, view: View, boxes: Boxes, light: Light, paint: Paint, bank: np.ndarray
) -> None:
    """Draw boxes over `image`. Only pixels on an edge are sampled more than once."""
    faces, depths, bounds = visible_faces(view, boxes)
    eye = (view.eye[0], view.eye[1], view.eye[2])
    done = np.zeros((view.height, view.width), np.bool_)
    hit_faces, hit_counts = np.empty(len(SAMPLES), np.int64), np.empty(len(SAMPLES), np.int64)
    hit_points = np.empty((len(SAMPLES), 3))
    for region in range(len(bounds)):
        for row in range(bounds[region, 2], bounds[region, 3]):
            above, below = max(row - 1, 0), min(row + 1, view.height - 1)
            for column in range(bounds[region, 0], bounds[region, 1]):
                before, after = max(column - 1, 0), min(column + 1, view.width - 1)
                face = faces[row, column]
                plain = (
                    (faces[above, column] == face)
                    & (faces[below, column] == face)
                    & (faces[row, before] == face)
                    & (faces[row, after] == face)
                )
                if done[row, column] or (plain and face == NOTHING):
                    continue
                done[row, column] = True

                # Gather the distinct faces in this pixel, so that each is shaded once.
                n_hits = 0
                for sample in range(1 if plain else len(SAMPLES)):
                    if plain:
                        ray = pixel_ray(view, column + 0.5, row + 0.5)
                        seen, depth, weight = int(face), float(depths[row, column]), len(SAMPLES)
                    else:
                        ray = pixel_ray(view, column + SAMPLES[sample, 0], row + SAMPLES[sample, 1])
                        seen, depth, weight = NOTHING, 1e30, 1
                        for box in range(len(bounds)):
                            if bounds[box, 2] <= row < bounds[box, 3]:
                                enters, leaves, axis = cross_box(boxes, box, eye, ray)
                                if 0 < enters < leaves and enters < depth:
                                    seen, depth = 3 * box + axis, enters
                    if seen == NOTHING:
                        continue
                    hit = 0
                    while hit < n_hits and hit_faces[hit] != seen:
                        hit += 1
                    if hit == n_hits:
                        n_hits, hit_faces[hit], hit_counts[hit] = n_hits + 1, seen, 0
                        for axis in range(3):
                            hit_points[hit, axis] = eye[axis] + depth * ray[axis]
                    hit_counts[hit] += weight

                red, green, blue, uncovered = 0.5, 0.5, 0.5, 1.0
                for hit in range(n_hits):
                    share, box = hit_counts[hit] / len(SAMPLES), hit_faces[hit] // 3
                    point = (hit_points[hit, 0], hit_points[hit, 1], hit_points[hit, 2])
                    gain = _brightness(boxes, hit_faces[hit], point, light, paint, bank)
                    red += share * min(gain * paint.colors[box, 0], 255.0)
                    green += share * min(gain * paint.colors[box, 1], 255.0)
                    blue += share * min(gain * paint.colors[box, 2], 255.0)
                    uncovered -= share
                image[row, column, 0] = red + uncovered * image[row, column, 0]
                image[row, column, 1] = green + uncovered * image[row, column, 1]
                image[row, column, 2] = blue + uncovered * image[row, column, 2]
