"""A house to drive in, with clutter, lookalikes, small things and doors. It can be changed at any time."""

from __future__ import annotations

import math
import random
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from focusgraph_ros.core.answers import Pose
from focusgraph_ros.evaluation.simulator.things import COLOURS, LOOKALIKES, TABLE_HEIGHT_M, THINGS
from focusgraph_ros.evaluation.simulator.world import DOOR_M, LOOKOUT, SPOTS, Placement, Point, World, turned

ALWAYS = range(1)
SMALL = {"mug": 0.4, "rubber duck": 0.4, "wine bottle": 0.5}  # their scales; they stand on tables
CLUTTER = ["cardboard box", "trash can", "potted plant"]
TABLE: Point = (0.7, -3.5)
CORNERS: list[Point] = [(3.68, -3.68), (3.7, -0.95)]
SWEEP_DEG = (-115, -15, 85)
HALF_SIZE_M, FURNITURE_HALF_M, DOOR_HALF_M = (0.22, 0.22), (0.28, 0.7), (0.03, 0.5)  # on the floor


class Home(World):
    """`things` is all that stands in it now, but for the furniture. Rooms and doors go by 0 to 3."""

    def __init__(self, seed: int) -> None:
        super().__init__(seed, tours=1)
        self.light = 1.0  # 0 is dark
        for door in range(4):
            self.set_door(door, 180)

    @property
    def tour(self) -> list[Pose]:
        """A sweep from the middle of each room."""
        turns = [(n, math.radians(deg + 90 * n)) for n in range(4) for deg in SWEEP_DEG]
        return [Pose("map", *turned(LOOKOUT, n), math.remainder(yaw, math.tau)) for n, yaw in turns]

    @property
    def movable(self) -> list[Placement]:
        """The things that an errand may be for. No two have one name."""
        return [one for one in self.things if one.name in THINGS]

    def put(self, name: str, x: float, y: float, yaw: float = 0.0, colour: str = "blue") -> Placement:
        """`name` is one of `THINGS` or of `OTHERS`."""
        self.things.append(Placement(name, self.room_at(x, y), x, y, yaw, ALWAYS, colour))
        return self.things[-1]

    def move(self, thing: Placement, rng: random.Random) -> Placement:
        """To a free spot in another room."""
        spots = [(n, spot) for n in range(4) for spot in ([TABLE] if thing.z else SPOTS)]
        taken = [(one.x, one.y) for one in self.things if bool(one.z) == bool(thing.z)]
        free = [(n, spot) for n, spot in spots if all(math.dist(turned(spot, n), at) > 0.5 for at in taken)]
        room, spot = rng.choice([one for one in free if self.rooms[one[0]] is not thing.room])
        self.things[self.things.index(thing)] = moved = self._stood(rng, thing.name, room, spot, thing.colour)
        return moved

    def set_door(self, door: int, open_deg: float) -> None:
        """It leads from the room of its number to the next, where at 180° it lies flat against the wall."""
        room, angle = self.rooms[door], math.radians(open_deg)
        at = turned((DOOR_M[1] - math.cos(angle) / 2, 0.06 + math.sin(angle) / 2), door)
        leaf = Placement("door", room, *at, (door + 1) * math.pi / 2 - angle, ALWAYS)
        self.things = [*(one for one in self.things if (one.name, one.room) != ("door", room)), leaf]

    def clearances_m(self, points: NDArray[np.float64]) -> NDArray[np.float64]:
        """From each point of the floor to the nearest wall or thing."""
        rows, columns = self.grid.cells_at(points).T
        nearest_m = self.grid.wall_distances_m[rows, columns].astype(float)
        for one in (*self.furniture, *self.things):
            half_m = DOOR_HALF_M if one.name == "door" else HALF_SIZE_M
            half_m = FURNITURE_HALF_M if one in self.furniture else half_m
            local = ((points - (one.x, one.y)) @ (1, 1j)) * np.exp(-1j * one.yaw)
            beyond_m = np.abs(np.c_[local.real, local.imag]) - half_m
            nearest_m = np.minimum(nearest_m, np.linalg.norm(beyond_m.clip(0), axis=1))
        return nearest_m

    def _place_things(self, rng: random.Random) -> list[Placement]:
        """Each room keeps a free spot, and two keep a free table."""
        twinned = rng.sample(list(LOOKALIKES), 4)
        others = rng.sample([name for name in THINGS if name not in LOOKALIKES | SMALL], 3)
        spots = rng.sample([(n, spot) for n in range(4) for spot in rng.sample(SPOTS, 2)], 8)
        script = list(zip([*twinned, *others, LOOKALIKES[twinned[0]]], spots, strict=True))
        script += zip(rng.sample(list(SMALL), 2), [(n, TABLE) for n in rng.sample(range(4), 2)], strict=True)
        script += [("table", (n, TABLE)) for n in range(4)]
        script += [(rng.choice(CLUTTER), (n, corner)) for n in range(4) for corner in CORNERS]
        return [self._stood(rng, name, *spot, rng.choice(list(COLOURS))) for name, spot in script]

    def _stood(self, rng: random.Random, name: str, room: int, spot: Point, colour: str | None) -> Placement:
        thing = replace(self._on_spot(rng, name, room, spot, ALWAYS), colour=colour)
        if spot not in SPOTS:
            thing = replace(thing, x=turned(spot, room)[0], y=turned(spot, room)[1])
        return replace(thing, scale=SMALL[name], z=TABLE_HEIGHT_M) if name in SMALL else thing
