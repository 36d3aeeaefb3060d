"""The script of an episode, and what each frame shows. Nothing here draws, so it needs no PyBullet.

Four square rooms meet at the map's origin, with a door in each wall between them. A room's plan is
written once, for the room at +x, -y, and turned by a quarter for each next one.
"""

from __future__ import annotations

import math
import random
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from focusgraph_ros.core.geometry import Transform
from focusgraph_ros.core.grid import WALL, Grid
from focusgraph_ros.core.times import DAY_NS, SECOND_NS
from focusgraph_ros.evaluation.simulator.things import COLOURS, NARROW, PAINTED, ROOMS, THINGS, Room

Point = tuple[float, float]

START_NS = 1_741_000_000 * SECOND_NS  # 3 March 2025
SPEED_M_S, TURN_RAD_S = 1.0, math.radians(60)
FIELD_OF_VIEW_RAD = math.radians(70)
CAMERA_AHEAD_M = 0.1
DOOR_M = (0.3, 1.3)  # a door's edges, from the origin
LOOKOUT: Point = (1.7, -1.7)
SPOTS: list[Point] = [(1.65, -3.3), (2.85, -3.05), (3.35, -1.75)]
FURNITURE: Point = (2.75, -0.35)
GROUP_SPACING_M = 0.36
CELL_M = 0.05
MOVED, STILL = 5, 2  # things in a house, besides one that vanishes, one that appears and a group


@dataclass(frozen=True)
class Placement:
    """One thing, or a group of like things, on one spot."""

    name: str
    room: Room
    x: float
    y: float
    yaw: float
    tours: range  # in which it stands there
    colour: str | None = None
    count: int = 1
    scale: float = 1.0
    z: float = 0.0

    @property
    def poses(self) -> list[Transform]:
        """Of each of its things."""
        sides_m = [(n - (self.count - 1) / 2) * GROUP_SPACING_M for n in range(self.count)]
        return [Transform.planar(self.x, self.y, self.yaw) @ Transform(0, y, self.z) for y in sides_m]


@dataclass(frozen=True)
class View:
    """The truth about one frame."""

    index: int
    stamp_ns: int
    tour: int
    pose: tuple[float, float, float]  # the base's x, y and yaw on the map
    room: Room
    visible: tuple[Placement, ...]  # with the centre in view and no wall between, furniture included

    @property
    def near(self) -> tuple[Placement, ...]:
        """What is visible in the robot's own room, as against glimpsed through a door."""
        return tuple(placement for placement in self.visible if placement.room is self.room)


class World:
    """The same arguments give the same world. Each `session` is another house, a day later."""

    def __init__(self, seed: int, *, tours: int = 2, fps: float = 2.0, session: int = 1) -> None:
        self.seed, self.tours, self.fps, self.session = seed, tours, fps, session
        self.start_ns = START_NS + (session - 1) * DAY_NS
        self.room_m = 3.6 + 0.4 * session  # or the maps would be taken for one
        rng = random.Random(f"{seed}/{session}")
        self.rooms = rng.sample(ROOMS, len(ROOMS))
        self.furniture = [
            Placement(room.furniture, room, *turned(FURNITURE, n), (n - 1) * math.pi / 2, range(tours))
            for n, room in enumerate(self.rooms)
        ]
        self.things = self._place_things(rng)
        self._route = np.concatenate([_tour(rng, tour) for tour in range(tours)])
        steps = np.diff(self._route, axis=0)
        seconds = np.hypot(steps[:, 0], steps[:, 1]) / SPEED_M_S + abs(steps[:, 2]) / TURN_RAD_S
        self._route_s = np.concatenate([[0], seconds.cumsum()])
        self.duration_s = float(self._route_s[-1])

    def pose_at(self, time_s: float) -> tuple[float, float, float]:
        x, y, yaw = (float(np.interp(time_s, self._route_s, column)) for column in self._route.T)
        return x, y, math.remainder(yaw, math.tau)

    @cached_property
    def walls(self) -> list[tuple[Point, Point]]:
        size = self.room_m
        plan = [((size, -size), (size, size)), ((0, 0), (DOOR_M[0], 0)), ((DOOR_M[1], 0), (size, 0))]
        return [(turned(a, n), turned(b, n)) for n in range(4) for a, b in plan]

    @cached_property
    def grid(self) -> Grid:
        """The map, which has the walls alone."""
        side = round(2 * self.room_m / CELL_M) + 1
        cells = np.zeros((side, side), np.uint8)
        for wall in self.walls:
            cv2.line(cells, *np.round((np.array(wall) + self.room_m) / CELL_M).astype(int).tolist(), WALL)
        return Grid(cells.astype(np.int8), CELL_M, Transform(*[-self.room_m - CELL_M / 2] * 2))

    def room_at(self, x: float, y: float) -> Room:
        return self.rooms[int(math.atan2(y, x) // (math.pi / 2) + 1) % 4]

    def shows(self, pose: tuple[float, float, float], placement: Placement) -> bool:
        """Whether its centre is in view from that pose of the base, with no wall between."""
        camera, target = _camera_at(*pose), (placement.x, placement.y)
        bearing = math.atan2(target[1] - camera[1], target[0] - camera[0])
        in_field = abs(math.remainder(bearing - pose[2], math.tau)) <= FIELD_OF_VIEW_RAD / 2
        return in_field and not any(_crosses(camera, target, *wall) for wall in self.walls)

    @cached_property
    def views(self) -> list[View]:
        return [self._view(index) for index in range(int(self.duration_s * self.fps) + 1)]

    def _view(self, index: int) -> View:
        time_s = index / self.fps
        pose = self.pose_at(time_s)
        tour_starts_s = self._route_s[:: len(self._route) // self.tours]
        tour = int(np.searchsorted(tour_starts_s, time_s, side="right")) - 1
        room = self.room_at(*_camera_at(*pose))
        standing = [placement for placement in self.things + self.furniture if tour in placement.tours]
        visible = tuple(p for p in standing if self.shows(pose, p))
        return View(index, self.start_ns + round(time_s * 1e9), tour, pose, room, visible)

    def _place_things(self, rng: random.Random) -> list[Placement]:
        group = rng.choice(NARROW)
        vanishing, appearing, *rest = rng.sample(
            [name for name in THINGS if name != group], 2 + MOVED + STILL
        )
        colours = paints(rng)
        counts = {group: rng.randint(2, 3)}
        change = rng.randint(1, max(self.tours - 1, 1))
        stays = {name: range(self.tours) for name in [group, *rest[MOVED:]]}
        stays |= {vanishing: range(change), appearing: range(change, self.tours)}
        spots = rng.sample([(n, spot) for n in range(4) for spot in SPOTS], 4 * len(SPOTS))
        script = [(name, spots.pop(), tours) for name, tours in stays.items() if tours]
        # Each moved thing changes rooms. That is always possible: 7 spots are left, and a room has only 3.
        previous = [-1] * MOVED
        for tour in range(self.tours):
            chosen = rng.sample(spots, MOVED)
            while any(n == before for (n, _), before in zip(chosen, previous, strict=True)):
                chosen = rng.sample(spots, MOVED)
            previous = [n for n, _ in chosen]
            script += [(name, spot, range(tour, tour + 1)) for name, spot in zip(rest, chosen, strict=False)]
        return [
            replace(
                self._on_spot(rng, name, *spot, tours), colour=colours.get(name), count=counts.get(name, 1)
            )
            for name, spot, tours in script
        ]

    def _on_spot(self, rng: random.Random, name: str, room: int, spot: Point, tours: range) -> Placement:
        x, y = (value + rng.uniform(-0.1, 0.1) for value in spot)
        yaw = math.atan2(LOOKOUT[1] - y, LOOKOUT[0] - x) + room * math.pi / 2 + rng.uniform(-0.3, 0.3)
        return Placement(name, self.rooms[room], *turned((x, y), room), yaw, tours)


def paints(rng: random.Random) -> dict[str, str]:
    """A different colour for each thing that has none of its own."""
    return dict(zip(PAINTED, rng.sample(list(COLOURS), len(PAINTED)), strict=True))


def turned(point: Point, quarters: int) -> Point:
    x, y = point
    return [(x, y), (-y, x), (-x, -y), (y, -x)][quarters]


def _tour(rng: random.Random, tour: int) -> NDArray[np.float64]:
    """Corners of the route as x, y and yaw. In each room: drive in, look right, sweep left, drive out."""
    door_m = sum(DOOR_M) / 2
    route = []
    for n in range(4):
        x, y = (value + rng.uniform(-0.15, 0.15) for value in LOOKOUT)
        inward, outward = math.atan2(y + door_m, x), math.atan2(-y, door_m - x)
        plan = [((0.0, -door_m), inward)]
        plan += [((x, y), yaw) for yaw in (inward, math.radians(rng.uniform(-110, -100)), outward)]
        plan += [((door_m, 0.0), outward)]
        route += [(*turned(point, n), yaw + (4 * tour + n) * math.pi / 2) for point, yaw in plan]
    return np.array(route)


def _camera_at(x: float, y: float, yaw: float) -> Point:
    return x + CAMERA_AHEAD_M * math.cos(yaw), y + CAMERA_AHEAD_M * math.sin(yaw)


def _crosses(a: Point, b: Point, c: Point, d: Point) -> bool:
    def side(p: Point, q: Point, r: Point) -> float:
        return (q[0] - p[0]) * (r[1] - p[1]) - (q[1] - p[1]) * (r[0] - p[0])

    return side(a, b, c) * side(a, b, d) < 0 and side(c, d, a) * side(c, d, b) < 0
