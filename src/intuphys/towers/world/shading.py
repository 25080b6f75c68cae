"""Lit, textured, antialiased boxes."""

import numpy as np

from intuphys.compiled import kernel
from intuphys.towers.world.background import shadow_of
from intuphys.towers.world.boxes import Boxes, Vector, along_axis, cross_box, from_centre
from intuphys.towers.world.camera import View, pixel_ray
from intuphys.towers.world.look import Light, Paint
from intuphys.towers.world.textures import sample_texture
from intuphys.towers.world.visibility import NOTHING, visible_faces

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
