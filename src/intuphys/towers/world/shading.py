"""Paint the floor, the wall, shadows, and lit, textured, antialiased blocks."""

import numpy as np

from intuphys.compiled import kernel
from intuphys.towers.world.boxes import (
    Block,
    Boxes,
    Vector,
    block_at,
    corners,
    cross_block,
    cross_box,
    curvatures,
    dot,
    from_centre,
    local_point,
    pixel_kernel,
    world_vector,
)
from intuphys.towers.world.camera import View, pixel_ray
from intuphys.towers.world.look import Backdrop, Light, Paint, sample_texture
from intuphys.towers.world.shapes import CUBOID, CURVED_FACE, CYLINDER, SPHERE
from intuphys.towers.world.visibility import NOTHING, picture_bounds, visible_faces

FAR = 1000.0


@pixel_kernel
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
    ramps = np.zeros((2, 256), np.uint32)  # ten bits a channel, so that one look-up gives a colour
    for surface in range(2):
        for value in range(256):
            stop, share = value * 3 // 256, value * 3 % 256 / 256
            for channel in range(3):
                low, high = (
                    backdrop.palettes[surface, stop, channel],
                    backdrop.palettes[surface, stop + 1, channel],
                )
                ramps[surface, value] |= int(low + share * (high - low)) << 10 * channel

    image = np.empty((view.height, view.width, 3), np.uint8)
    eye, wall = (view.eye[0], view.eye[1], view.eye[2]), backdrop.wall
    slope_x, slope_y, vignette = backdrop.falloff
    maps = backdrop.mappings
    floor_map = (maps[0, 0], maps[0, 1], maps[0, 2], maps[0, 3])
    wall_map = (maps[1, 0], maps[1, 1], maps[1, 2], maps[1, 3])
    us, vs = np.empty(view.width), np.empty(view.width)
    surfaces, gains = np.empty(view.width, np.uint8), np.empty(view.width, np.int32)
    colors, textures = np.empty(view.width, np.uint32), backdrop.textures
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
            shade = np.uint8(sample_texture(bank, textures[surface], us[column], vs[column]))
            colors[column] = ramps[surface, shade]
        line = image[row].reshape(-1)
        for column in range(view.width):
            for channel in range(3):
                lit = np.int32((colors[column] >> 10 * channel & 1023) * gains[column])
                line[3 * column + channel] = min(lit >> 8, 255)
    return image


@pixel_kernel
def shadow_of(block: Block, light: Light, point: Vector) -> float:
    """Return from 0 to 1 how deep a point lies in a block's shadow. Grazing light gives the soft edge."""
    enters, leaves, _ = cross_block(block, point, light.direction)
    enters = max(enters, 0.0)
    return min(max((leaves - enters) / (light.softness * (0.2 + enters)), 0.0), 1.0)


@kernel(fastmath=True)
def cast_shadows(image: np.ndarray, view: View, boxes: Boxes, light: Light, wall: Vector) -> None:
    """Darken the backdrop where blocks hide the lamp."""
    away = (-light.direction[0], -light.direction[1], -light.direction[2])
    points = corners(boxes)
    darkest, depths = np.zeros((view.height, view.width), np.float32), np.empty(view.width)
    for box in range(len(points)):
        for corner in points[box]:
            corner[0], corner[1], corner[2] = meet_backdrop(wall, (corner[0], corner[1], corner[2]), away)[2]
        _cast_shadow(
            image,
            view,
            block_at(boxes, box),
            light,
            wall,
            picture_bounds(view, points[box], 4),
            darkest,
            depths,
        )


@pixel_kernel
def _cast_shadow(
    image: np.ndarray,
    view: View,
    block: Block,
    light: Light,
    wall: Vector,
    bounds: tuple[int, int, int, int],
    darkest: np.ndarray,
    depths: np.ndarray,
) -> None:
    eye = (view.eye[0], view.eye[1], view.eye[2])
    left, right, top, bottom = bounds
    for row in range(top, bottom):
        for column in range(left, right):
            point = meet_backdrop(wall, eye, pixel_ray(view, column + 0.5, row + 0.5))[2]
            depths[np.uintp(column)] = shadow_of(block, light, point)
        for column in range(left, right):
            dark, before = light.shadow * depths[np.uintp(column)], darkest[row, column]
            if dark > before:
                darkest[row, column] = dark
                for channel in range(3):
                    image[row, column, channel] = (
                        image[row, column, channel] * (1 - dark) / (1 - before) + 0.5
                    )


# Eight rooks: no two share a row or column, so upright edges are placed to an eighth of a pixel.
SAMPLES = (np.array([(0, 5), (1, 2), (2, 7), (3, 0), (4, 3), (5, 6), (6, 1), (7, 4)]) + 0.5) / 8


@kernel
def _shadow_casters(boxes: Boxes, light: Light) -> np.ndarray:
    """Return a row for each block: the blocks that may hide the lamp from it, and then NOTHING."""
    count = len(boxes.centres)
    casters = np.full((count, count), NOTHING)
    points, radii = corners(boxes), np.zeros(count)
    for box in range(count):
        for corner in points[box]:
            offset = from_centre(boxes, box, (corner[0], corner[1], corner[2]))
            radii[box] = max(radii[box], np.sqrt(dot(offset, offset)))
    for box in range(count):
        found = 0
        for other in range(count):
            offset = from_centre(boxes, box, block_at(boxes, other).centre)
            nearer_lamp = max(dot(offset, light.direction), 0.0)
            if other != box and dot(offset, offset) - nearer_lamp**2 < (radii[box] + radii[other]) ** 2:
                casters[box, found], found = other, found + 1
    return casters


@pixel_kernel
def _surface(block: Block, face: int, point: Vector) -> tuple[Vector, float, float, float, float]:
    """Return a point's normal, two texture coordinates and their shift, and its distance from an edge."""
    x, y, z = local_point(block, point)
    half_x, half_y, half_z = block.half_size
    if block.shape != CUBOID and face == CURVED_FACE:
        a, b, c = curvatures(block)
        unit = 1 / np.sqrt((a * x) ** 2 + (b * y) ** 2 + (c * z) ** 2)
        normal = world_vector(block, unit * a * x, unit * b * y, unit * c * z)
        along, across, to_end = (z, x, half_z) if block.shape == CYLINDER else (x, z, half_x)
        # The grain runs through the solid, so that a curved face has no seam.
        return (
            normal,
            along + 0.3 * y,
            across + 0.7 * y,
            0.0,
            1e30 if block.shape == SPHERE else to_end - abs(along),
        )
    if face == 0:
        axis, out, u, v, half_u, half_v = block.axes[0], x, y, z, half_y, half_z
    elif face == 1:
        axis, out, u, v, half_u, half_v = block.axes[1], y, z, x, half_z, half_x
    else:
        axis, out, u, v, half_u, half_v = block.axes[2], z, x, y, half_x, half_y
    sign = 1.0 if out > 0 else -1.0
    to_edge = (
        min(half_u - abs(u), half_v - abs(v)) if block.shape == CUBOID else half_y - np.sqrt(u * u + v * v)
    )
    return (sign * axis[0], sign * axis[1], sign * axis[2]), u, v, 40 * face + 60 * sign, to_edge


@pixel_kernel
def _brightness(
    boxes: Boxes, face: int, point: Vector, light: Light, casters: np.ndarray, paint: Paint, bank: np.ndarray
) -> float:
    """Return the factor on a block's colour at a point of one of its faces."""
    box, axis = face // 3, face % 3
    normal, u, v, shift, to_edge = _surface(block_at(boxes, box), axis, point)
    lit = max(dot(normal, light.direction), 0.0)
    if lit > 0:
        dark, caster = 0.0, 0
        while casters[box, caster] != NOTHING:
            dark, caster = (
                max(dark, shadow_of(block_at(boxes, casters[box, caster]), light, point)),
                caster + 1,
            )
        lit *= 1 - dark
    illumination = light.ambient + light.direct * lit + light.sky * normal[2]

    density = paint.grain[box, 1]
    texel_u, texel_v = density * u + paint.grain[box, 2] + shift, density * v + paint.grain[box, 3] + shift
    wood = sample_texture(bank, paint.textures[box], texel_u, texel_v) / 255 - 0.75
    wear = paint.wear[box, 1] * max(1 - to_edge / paint.wear[box, 0], 0.0) * (1 + 4 * wood)
    return illumination * paint.face_gains[box, axis] * max(1 + paint.grain[box, 0] * wood + wear, 0.1)


@kernel
def paint_boxes(
    image: np.ndarray, view: View, boxes: Boxes, light: Light, paint: Paint, bank: np.ndarray
) -> None:
    """Draw blocks over `image`. Only pixels on an edge are sampled more than once."""
    done = np.zeros((view.height, view.width), np.bool_)
    hits = np.empty(len(SAMPLES), np.int64), np.empty(len(SAMPLES), np.int64), np.empty((len(SAMPLES), 3))
    seen, casters = visible_faces(view, boxes), _shadow_casters(boxes, light)
    _paint_pixels(image, view, boxes, light, paint, bank, seen, casters, done, hits)


@pixel_kernel
def _paint_pixels(
    image: np.ndarray,
    view: View,
    boxes: Boxes,
    light: Light,
    paint: Paint,
    bank: np.ndarray,
    visible: tuple,
    casters: np.ndarray,
    done: np.ndarray,
    hits: tuple,
) -> None:
    (faces, depths, bounds), (hit_faces, hit_counts, hit_points) = visible, hits
    eye = (view.eye[0], view.eye[1], view.eye[2])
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
                            if (bounds[box, 2] <= row < bounds[box, 3]) & (
                                bounds[box, 0] <= column < bounds[box, 1]
                            ):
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
                    gain = _brightness(boxes, hit_faces[hit], point, light, casters, paint, bank)
                    red += share * min(gain * paint.colors[box, 0], 255.0)
                    green += share * min(gain * paint.colors[box, 1], 255.0)
                    blue += share * min(gain * paint.colors[box, 2], 255.0)
                    uncovered -= share
                image[row, column, 0] = red + uncovered * image[row, column, 0]
                image[row, column, 1] = green + uncovered * image[row, column, 1]
                image[row, column, 2] = blue + uncovered * image[row, column, 2]
