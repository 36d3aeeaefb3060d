"""Simulated rounds with planted faults: `python -m focusgraph_ros.evaluation.rounds FOLDER SEED...`.

A house is taught on one day. On each later day the light differs, and half of the checks have a fault.
"""

from __future__ import annotations

import json
import math
import random
import sys
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from focusgraph_ros.core.answers import Goal, Pose
from focusgraph_ros.core.boxes import Box
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.errands.checklist import Check, Checklist
from focusgraph_ros.errands.rounds import Rounds
from focusgraph_ros.evaluation.simulator.driving import Simulation
from focusgraph_ros.evaluation.simulator.home import CLUTTER, SMALL, Home
from focusgraph_ros.evaluation.simulator.robot import SimulatedRobot, recording
from focusgraph_ros.evaluation.simulator.things import LOOKALIKES, THINGS
from focusgraph_ros.evaluation.simulator.world import FURNITURE, LOOKOUT, SPOTS, Point, turned
from focusgraph_ros.models.hub import Models
from focusgraph_ros.recall.method import Recall
from focusgraph_ros.settings import Settings
from focusgraph_ros.store import places
from focusgraph_ros.store.database import Store

DAYS = ("driven", "recorded") * 2
OFF_M, OFF_RAD = 0.15, 0.15  # the most by which the robot misses a pose, besides its localiser's error
DOORWAY, FLOOR, FLOOR_LOOKOUT = (0.8, 0.0), (0.9, -2.3), (2.2, -1.1)
Fault = Callable[[], str]  # plants it, and says which it was


class Course:
    """The checks of one house, each with the pose to see it from and a way to break it."""

    def __init__(self, home: Home, robot: SimulatedRobot, store: Store, rng: random.Random) -> None:
        self._home, self._robot, self._store, self._rng = home, robot, store, rng
        self.stops: list[tuple[Check, Pose, Fault]] = []
        self._unused = [name for name in THINGS if all(one.name != name for one in home.things)]
        home.set_door(3, 0)
        for room in range(4):
            lookout = turned(LOOKOUT, room)
            if room in (0, 3):
                self._closed(_facing(lookout, turned(DOORWAY, 3)), has_box=room == 0)
            (self._thing, self._furniture, self._present, self._absent)[room](room, lookout)
            if room >= 2:
                self._clear(room)

    def _closed(self, pose: Pose, has_box: bool) -> None:
        def opened() -> str:
            self._home.set_door(3, degrees := self._rng.choice((10, 20, 45, 90, 180)))
            return f"open by {degrees} degrees"

        box = Box(0.25, 0.1, 0.75, 0.9) if has_box else None
        self._add(pose, opened, kind="closed", name="door", box=box)

    def _thing(self, room: int, lookout: Point) -> None:
        thing = next(one for one in self._home.movable if one.room is self._home.rooms[room] and not one.z)

        def changed() -> str:
            ways: dict[str, dict[str, Any]] = {
                "replaced": {"name": self._unused[0]},
                "shifted": {"x": thing.x - 0.15},
                "gone": {},
            }
            way = self._rng.choice(list(ways))
            self._home.things.remove(thing)
            self._home.things += [replace(thing, **ways[way])] if ways[way] else []
            return way

        box = Box(0.3, 0.3, 0.7, 0.9)
        self._add(_facing(lookout, (thing.x, thing.y)), changed, kind="unchanged", name=thing.name, box=box)

    def _furniture(self, room: int, lookout: Point) -> None:
        pose, name = _facing(lookout, turned(FURNITURE, room)), self._home.rooms[room].furniture
        self._add(pose, lambda: self._put(turned((2.7, -0.8), room)), kind="unchanged", name=name)

    def _present(self, room: int, lookout: Point) -> None:
        thing = next(one for one in self._home.movable if one.room is self._home.rooms[room] and not one.z)

        def taken() -> str:
            self._home.things.remove(thing)
            if is_swapped := thing.name in LOOKALIKES and self._rng.random() < 0.5:
                self._home.things.append(replace(thing, name=LOOKALIKES[thing.name]))
            return "a lookalike" if is_swapped else "gone"

        self._add(_facing(lookout, (thing.x, thing.y)), taken, kind="present", name=thing.name)

    def _absent(self, room: int, lookout: Point) -> None:
        spots, name = [turned(spot, room) for spot in SPOTS], self._unused[-1]
        free = max(spots, key=lambda at: min(math.dist(at, (one.x, one.y)) for one in self._home.things))
        pose = _facing(lookout, free)
        self._add(
            pose, lambda: self._home.put(name, *free, pose.yaw + math.pi).name, kind="absent", name=name
        )

    def _clear(self, room: int) -> None:
        spot, pose = turned(FLOOR, room), _facing(turned(FLOOR_LOOKOUT, room), turned(FLOOR, room))
        self._robot.drive(pose)
        self._robot.drive(Pose("map", *spot, pose.yaw))
        places.name_place(self._store, name := f"exit {room}", self._robot.here(), False)
        self.stops.append((Check(kind="clear", name=name), pose, lambda: self._put(spot)))

    def _put(self, near: Point) -> str:
        name = self._rng.choice([*CLUTTER, *SMALL, "chair"])
        x, y = (at + self._rng.uniform(-0.15, 0.15) for at in near)
        thing = self._home.put(name, x, y)
        self._home.things[-1] = replace(thing, scale=SMALL.get(name, 1.0))
        return name

    def _add(self, pose: Pose, fault: Fault, **check: Any) -> None:
        self._robot.drive(pose)
        self.stops.append((Check(picture=self._robot.look()[0].id, **check), pose, fault))


class Sloppy:
    """A robot that stops beside its goals."""

    def __init__(self, robot: SimulatedRobot, rng: random.Random) -> None:
        self._robot, self._rng, self.here, self.look, self.driven_m = robot, rng, robot.here, robot.look, 0.0

    def go(self, goal: Goal, should_stop: Callable[[float], bool] = lambda _: False) -> bool:
        assert goal.pose
        return self.drive(goal.pose)

    def drive(self, pose: Pose) -> bool:
        x, y, yaw = (self._rng.uniform(-most, most) for most in (OFF_M, OFF_M, OFF_RAD))
        return self._robot.drive(Pose(pose.frame, pose.x + x, pose.y + y, pose.yaw + yaw))


def trials(seed: int, store: Store, models: Models, settings: Settings) -> Iterator[dict[str, Any]]:
    home, rng = Home(seed), random.Random(seed)
    rounds = Rounds(store, settings, Recall(store, models, settings))
    with closing(Simulation(home)) as simulation:
        with recording(simulation, store, settings) as robot:
            checks, poses, faults = zip(*Course(home, robot, store, rng).stops, strict=True)
        checklist, as_taught = Checklist(name=f"House {seed}", checks=checks), list(home.things)
        for day, form in enumerate(DAYS, 1):
            home.things, home.light = list(as_taught), rng.uniform(0.6, 1.15)
            door = faults[0]() if rng.random() < 0.5 else ""  # it is looked at from both sides
            planted = [
                door if check.kind == "closed" else fault() if rng.random() < 0.5 else ""
                for check, fault in zip(checks, faults, strict=True)
            ]
            with recording(Simulation(home, day, simulation.lens), store, settings) as robot:
                done = rounds.driven(checklist, Sloppy(robot, rng), Ticket())[0] if form == "driven" else None
                for pose in () if done else poses:
                    Sloppy(robot, rng).drive(pose)
            done = done or rounds.recorded(checklist, Ticket())
            for check, fault, finding in zip(checks, planted, done.to_dict()["findings"], strict=True):
                yield {"seed": seed, "form": form, "kind": check.kind, "fault": fault} | finding


def _facing(start: Point, target: Point) -> Pose:
    x, y = np.subtract(target, start).tolist()
    return Pose("map", *start, math.atan2(y, x))


def main(folder: str, *seeds: str) -> None:
    settings = Settings().changed({"recall.timeout_s": 600})
    with closing(Models(settings.models)) as models:
        for seed in seeds:
            with Store(Path(folder, f"house_{seed}.db"), create=True) as store:
                for trial in trials(int(seed), store, models, settings):
                    print(json.dumps(trial), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
