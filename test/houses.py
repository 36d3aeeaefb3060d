"""The simulated house, all grey but for its boxes, with a quick camera and models that tell colours."""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np
from fakes import COLOURS, FakeModels, _Weights

from focusgraph_ros.evaluation.simulator import sensor
from focusgraph_ros.evaluation.simulator.driving import Simulation
from focusgraph_ros.evaluation.simulator.home import Home
from focusgraph_ros.evaluation.simulator.world import CAMERA_AHEAD_M, CELL_M

SHRINK = 6
BOX_M, NOTICED_M = (0.5, 0.7), 4.0  # a box's width and height; from farther it is as grey as the rest


class HouseModels(FakeModels):
    """They look through narrow windows, and pay little heed to grey."""

    @cached_property
    def calibration(self):
        usual = FakeModels.calibration.func(self)
        return replace(usual, weights=usual.weights | {"mllm": usual.weights["mllm"] | {"mllm": 3.0}})

    def _load(self, role, name):
        return _Keen(self)


class _Keen(_Weights):
    windows = np.array(
        [(0, 0, 1, 1), *((x / 8, y / 2, (x + 1) / 8, (y + 1) / 2) for x, y in np.ndindex(8, 2))], np.float32
    )

    def views(self, pictures, ticket):
        views = super().views(pictures, ticket)
        views[..., list(COLOURS).index("grey")] *= 0.2
        return views / np.linalg.norm(views, axis=-1, keepdims=True)


class PaintedLens:
    def __init__(self, home):
        self._home = home

    def shoot_from(self, pose, things):
        (cx, cy), tilt = sensor.CENTRE_PX, 2 * math.asin(sensor.BASE_FROM_CAMERA.qy)
        across = (cx - np.arange(0, sensor.WIDTH, SHRINK)) / sensor.FOCAL_PX
        down = np.tan(tilt + np.arctan((np.arange(0, sensor.HEIGHT, SHRINK) - cy) / sensor.FOCAL_PX))[:, None]
        steps_m, turn = np.arange(0.1, 8, CELL_M / 2), np.exp(1j * pose[2])
        rays = complex(*pose[:2]) + turn * (CAMERA_AHEAD_M + np.outer(1 + 1j * across, steps_m))

        def first_m(hits):
            return np.where(hits.any(axis=1), steps_m[hits.argmax(axis=1)], 99)

        floor_m = sensor.BASE_FROM_CAMERA.z / down.clip(0.01)
        ahead_m = np.minimum(
            floor_m, first_m(~self._home.grid.is_free(np.dstack([rays.real, rays.imag]), CELL_M))
        )
        picture = np.full((*ahead_m.shape, 3), COLOURS["grey"], np.uint8)
        for one in things:
            local = (rays - complex(one.x, one.y)) * np.exp(-1j * one.yaw)
            depth_m, width_m, height_m = (0.1, 1, 2) if one.name == "door" else (BOX_M[0], *BOX_M)
            its_m = first_m((abs(local.real) < depth_m / 2) & (abs(local.imag) < width_m / 2))
            shows = (its_m < ahead_m) & (sensor.BASE_FROM_CAMERA.z - down * its_m < height_m)
            ahead_m = np.where(shows, its_m, ahead_m)
            picture[shows & (its_m < NOTICED_M)] = COLOURS[one.colour or "grey"]
        millimetres = 1000 * ahead_m * (math.cos(tilt) + down * math.sin(tilt))
        return sensor.Shot(picture, millimetres.clip(0, 20_000).astype(np.uint16), 0 * ahead_m)

    def close(self):
        pass


def painted_house(seed=0, day=0, **boxes):
    """A simulation of a house that has only its doors, and a box of each colour given, at that x and y."""
    home = Home(seed)
    home.things = [one for one in home.things if one.name == "door"]
    for colour, (x, y) in boxes.items():
        home.put("cardboard box", x, y, colour=colour)
    return Simulation(home, day, PaintedLens(home))


def box(simulation, colour):
    return next(one for one in simulation.home.things if one.colour == colour)


def shift(simulation, colour, place=None, paint=None):
    """Move the box, or paint it, or with neither take it away."""
    simulation.home.things.remove(old := box(simulation, colour))
    if place or paint:
        x, y = place or (old.x, old.y)
        simulation.home.things.append(replace(old, x=x, y=y, colour=paint or colour))


def away_m(simulation, colour):
    return math.dist(simulation.true_pose[:2], (box(simulation, colour).x, box(simulation, colour).y))
