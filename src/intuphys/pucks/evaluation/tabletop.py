"""Random worlds from pymunk, filmed on varied tables. They share no physics or drawing with the package."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import pymunk

from intuphys.video import write_video

WIDTH, HEIGHT, WALL = 640, 480, 16
FLOORS = ("plain", "gradient", "wood", "felt", "grid")
_SUBSTEPS = 12
_COLORS = np.array(
    [
        (220, 40, 40),
        (40, 80, 220),
        (240, 210, 40),
        (40, 170, 70),
        (240, 130, 30),
        (160, 60, 200),
        (40, 200, 210),
        (245, 245, 245),
        (25, 25, 25),
        (240, 120, 170),
    ]
)


@dataclass(frozen=True, eq=False)
class Tabletop:
    """Lengths are pixels and times are seconds."""

    masses: np.ndarray
    radii: np.ndarray
    starts: np.ndarray  # (objects, 4) x, y, vx, vy
    restitution: float = 0.9
    sliding: float = 0.0
    drag: float = 0.0
    gravity: tuple[float, float] = (0.0, 0.0)
    pull: float = 0.0  # between the first two: the force at a distance of 1
    grip: float = 0.0  # friction between touching objects, which sets them spinning
    fps: int = 30
    seconds: float = 5.0

    def simulate(self) -> np.ndarray:
        """Positions (frames, substeps, objects, 2)."""
        space, step = pymunk.Space(), 1 / (self.fps * _SUBSTEPS)
        space.gravity, space.damping = self.gravity, np.exp(-self.drag)
        corners = [
            (WALL - 50, WALL - 50),
            (WIDTH - WALL + 50, WALL - 50),
            (WIDTH - WALL + 50, HEIGHT - WALL + 50),
            (WALL - 50, HEIGHT - WALL + 50),
        ]
        shapes: list[pymunk.Shape] = [
            pymunk.Segment(space.static_body, corners[side - 1], corners[side], 50) for side in range(4)
        ]
        bodies = []
        for mass, radius, (x, y, vx, vy) in zip(self.masses, self.radii, self.starts, strict=True):
            bodies.append(body := pymunk.Body(mass, pymunk.moment_for_circle(mass, 0, radius)))
            body.position, body.velocity = (x, y), (vx, vy)
            shapes.append(pymunk.Circle(body, radius))
        for shape in shapes:  # pymunk multiplies those of the two that touch
            shape.elasticity, shape.friction = np.sqrt(self.restitution), np.sqrt(self.grip)
        space.add(*bodies, *shapes)
        positions = []
        for _ in range(round(self.seconds * self.fps) * _SUBSTEPS):
            positions.append([tuple(body.position) for body in bodies])
            for body in bodies if self.sliding else ():
                body.velocity -= body.velocity.normalized() * min(
                    float(self.sliding * step), body.velocity.length
                )
            if self.pull:
                apart = bodies[1].position - bodies[0].position
                bodies[0].force, bodies[1].force = (
                    apart * float(way * self.pull / apart.length**3) for way in (1, -1)
                )
            space.step(step)
        return np.reshape(positions, (-1, _SUBSTEPS, len(bodies), 2))


def random_tabletop(rng: np.random.Generator, count: int | None = None) -> Tabletop:
    count = count or int(rng.integers(2, 7))
    radii = rng.uniform(14, 32 if count < 8 else 24, count if rng.random() < 0.7 else 1) * np.ones(count)
    places = np.empty((0, 2))
    while len(places) < count:
        place = rng.uniform((60, 60), (WIDTH - 60, HEIGHT - 60))
        places = np.vstack([places, place]) if (np.linalg.norm(places - place, axis=1) > 75).all() else places
    headings = np.arctan2(*(np.roll(places, 1, axis=0) - places).T[::-1]) + rng.normal(0, 0.25, count)
    speeds = rng.uniform(120, 360, count) * ((rng.random(count) > 0.25) | (np.arange(count) == 0))
    friction = rng.choice(["none", "sliding", "drag"])
    return Tabletop(
        np.exp(rng.uniform(np.log(0.5), np.log(3), count)),
        radii,
        np.c_[places, speeds * np.cos(headings), speeds * np.sin(headings)],
        restitution=rng.uniform(0.6, 1),
        sliding=rng.uniform(10, 45) * (friction == "sliding"),
        drag=rng.uniform(0.1, 0.4) * (friction == "drag"),
        gravity=tuple(rng.uniform(-60, 60, 2) * (rng.random() < 0.2)),
        pull=rng.choice([-1, 1]) * rng.uniform(6e5, 2e6) * (rng.random() < 0.25 and count > 1),
        grip=rng.choice([0, 0.3]),
        fps=int(rng.choice([24, 30, 30, 60])),
    )


def _floor(rng: np.random.Generator, kind: str) -> np.ndarray:
    y, x = np.mgrid[:HEIGHT, :WIDTH].astype(np.float32)
    tints = {"wood": (170, 120, 75), "felt": (25, 100, 60), "grid": (225, 228, 235)}
    light = (
        np.ones_like(x)
        if kind == "plain"
        else 1.1 - 0.4 * np.hypot(x - rng.uniform(0, WIDTH), y - 200) / WIDTH
    )
    if kind == "wood":
        light *= 1 + 0.1 * np.sin(y / 3 + 4 * np.sin(x / 90)) + 0.06 * np.sin(y / 17)
    if kind == "felt":
        light *= 1 + cv2.GaussianBlur(rng.normal(0, 0.25, x.shape), (0, 0), 1)
    if kind == "grid":
        light *= np.where((x % 40 < 2) | (y % 40 < 2), 0.6, 1)
    floor = (
        (light[..., None] * tints.get(kind, rng.uniform(30, 220) + rng.uniform(-25, 25, 3)))
        .clip(0, 255)
        .astype(np.uint8)
    )
    return cv2.rectangle(floor, (0, 0), (WIDTH - 1, HEIGHT - 1), (70, 50, 40), 2 * WALL - 2)


def _disc(image: np.ndarray, centre: np.ndarray, radius: float, color: np.ndarray | tuple[int, ...]) -> None:
    cv2.circle(
        image,
        (16 * (centre - 0.5)).round().astype(int).tolist(),
        round(16 * radius),
        np.asarray(color).tolist(),
        -1,
        cv2.LINE_AA,
        4,
    )


def film(
    world: Tabletop, positions: np.ndarray, rng: np.random.Generator, floor_kind: str | None = None
) -> Iterator[np.ndarray]:
    """Frames with sensor noise, and by chance shadows, rims, blur, flicker and objects of one colour."""
    floor = _floor(rng, floor_kind or str(rng.choice(FLOORS)))
    colors = rng.permutation(_COLORS[np.abs(_COLORS - np.median(floor, axis=(0, 1))).max(axis=1) > 75])
    colors = colors[np.arange(len(world.radii)) % (len(colors) if rng.random() < 0.75 else 1)]
    shadow, has_rim = rng.uniform(-7, 7, 2) * (rng.random() < 0.5), rng.random() < 0.3
    moments, flicker = rng.choice([1, 1, 3, 6]), rng.choice([0, 0.02])
    shaded, grain = (
        (0.65 * floor).astype(np.uint8),
        rng.normal(0, rng.uniform(1, 6), (2 * HEIGHT, WIDTH, 3)).astype(np.float32),
    )
    for frame in positions:
        exposed = np.zeros(floor.shape, np.float32)
        for centres in frame[:moments]:
            image, dark = floor.copy(), np.zeros(floor.shape[:2], np.uint8)
            for centre, radius in zip(centres + shadow, world.radii - 1, strict=True):
                _disc(dark, centre, radius, (255,))
            cv2.copyTo(shaded, dark, image)
            for centre, radius, color in zip(centres, world.radii - 0.5, colors, strict=True):
                _disc(image, centre, radius, color // 3 if has_rim else color)
                _disc(image, centre, radius - 3, color)
            cv2.accumulate(image, exposed)
        top = rng.integers(HEIGHT)
        yield cv2.addWeighted(
            exposed, rng.normal(1, flicker) / moments, grain[top : top + HEIGHT], 1, 0, dtype=cv2.CV_8U
        )


def write_tabletop(world: Tabletop, path: Path, rng: np.random.Generator) -> np.ndarray:
    """Write a compressed video, and return the positions that `simulate` gives."""
    positions = world.simulate()
    write_video(film(world, positions, rng), path, world.fps, quality=int(rng.integers(23, 33)))
    return positions
