"""A robot in a `Home` that plans, drives and takes pictures, one step at a time. It knows no ROS."""

from __future__ import annotations

import math
from dataclasses import replace
from itertools import pairwise
from typing import Protocol

import cv2
import numpy as np
from numpy.typing import NDArray

from focusgraph_ros.core.answers import Pose
from focusgraph_ros.core.frames import Frame
from focusgraph_ros.core.geometry import Transform
from focusgraph_ros.core.routes import Routes
from focusgraph_ros.errands.robot import Unreachable
from focusgraph_ros.evaluation.simulator.episode import require_pybullet
from focusgraph_ros.evaluation.simulator.home import Home
from focusgraph_ros.evaluation.simulator.sensor import POSE_NOISE, Shot
from focusgraph_ros.evaluation.simulator.world import CELL_M, SPEED_M_S, TURN_RAD_S, Placement

RADIUS_M = 0.22
TOLERANCE_M = 0.3  # by which it may miss a goal that is too near to something
ERROR_WAVES = 6


class Lens(Protocol):
    def shoot_from(self, pose: tuple[float, float, float], things: list[Placement]) -> Shot: ...

    def close(self) -> None: ...


class Simulation:
    """Its localiser is a little wrong, by an amount that depends on the place and on the `day`."""

    def __init__(self, home: Home, day: int = 0, lens: Lens | None = None) -> None:
        if lens is None:
            require_pybullet()
            from focusgraph_ros.evaluation.simulator.camera import Camera  # late, as it prints a banner

            lens = Camera(home)
        self.home, self.lens = home, lens
        self.has_depth = self.has_camera = True
        self.goals_to_fail = 0  # so many of the next goals fail at once
        self.true_pose = (home.tour[0].x, home.tour[0].y, home.tour[0].yaw)
        self.driven_m = 0.0
        self.goal: Pose | None = None  # while it drives
        self._rng = np.random.default_rng([abs(home.seed), day])
        self._waves = self._rng.normal(size=(3, 3, ERROR_WAVES))
        self._corners: list[NDArray[np.float64]] = []
        self._points = home.grid.points_at(np.indices(home.grid.cells.shape).reshape(2, -1).T)
        self._planned_among: list[Placement] = []
        self._last_shot: tuple[object, Shot] | None = None
        self._frames = 0

    @property
    def pose(self) -> Pose:
        """As its localiser has it."""
        return Pose("map", *(self.true_pose + self._error(*self.true_pose[:2])).tolist())

    @property
    def remaining_m(self) -> float:
        return sum(math.dist(*pair) for pair in pairwise([np.array(self.true_pose[:2]), *self._corners]))

    def close(self) -> None:
        self.lens.close()

    def head_for(self, goal: Pose) -> None:
        """This and `step` raise `Unreachable`, and then it stands still."""
        self.stop()
        if self.goals_to_fail:
            self.goals_to_fail -= 1
            raise Unreachable("It made no progress.")
        if self._planned_among != self.home.things:
            self._planned_among = list(self.home.things)
            self._clearances_m = self.home.clearances_m(self._points)
            self._routes = Routes((self._clearances_m > RADIUS_M).reshape(self.home.grid.cells.shape))
        x, y, self._last_yaw = (goal.x, goal.y, goal.yaw) - self._error(goal.x, goal.y)
        start, end = (self._nearest_open(at) for at in (self.true_pose[:2], (x, y)))
        if (miss_m := math.dist(self._points[end], (x, y))) > TOLERANCE_M:
            raise Unreachable("Something stands at the goal.")
        if not (way := self._routes.way(start, end)):
            raise Unreachable("There is no way to the goal.")
        if math.dist(self.true_pose[:2], (x, y)) > 2 * CELL_M:
            last = (x, y) if miss_m < CELL_M else self._points[end]
            self._corners = self._straightened(np.vstack([self._points[way], last]))
        self.goal = goal

    def stop(self) -> None:
        self.goal, self._corners = None, []

    def step(self, duration_s: float) -> None:
        """It turns on the spot, and drives straight."""
        if self.goal and self._planned_among != self.home.things:
            self.head_for(self.goal)
        while self.goal and duration_s > 0:
            x, y, yaw = self.true_pose
            dx, dy = self._corners[0] - (x, y) if self._corners else (0.0, 0.0)
            wanted = math.atan2(dy, dx) if self._corners else float(self._last_yaw)
            turn, away_m = math.remainder(wanted - yaw, math.tau), math.hypot(dx, dy)
            if (duration_s := duration_s - abs(turn) / TURN_RAD_S) < 0:
                self.true_pose = x, y, wanted + math.copysign(TURN_RAD_S, turn) * duration_s
                return
            step_m = min(away_m, duration_s * SPEED_M_S)
            self.true_pose = x + step_m * math.cos(wanted), y + step_m * math.sin(wanted), wanted
            self.driven_m += step_m
            if step_m < away_m:
                return
            duration_s -= step_m / SPEED_M_S
            self.goal, self._corners = self.goal if self._corners else None, self._corners[1:]

    def frame(self, stamp_ns: int) -> Frame:
        """The first brings the map."""
        x, y, yaw = (round(value, 3) for value in self.true_pose)
        if not self._last_shot or self._last_shot[0] != (x, y, yaw, self.home.things):
            self._last_shot = (
                (x, y, yaw, list(self.home.things)),
                self.lens.shoot_from((x, y, yaw), self.home.things),
            )
        pose, self._frames = self.pose, self._frames + 1
        base = Transform.planar(pose.x, pose.y, pose.yaw)
        frame = self._last_shot[1].frame(self._frames - 1, stamp_ns, base, self._rng)
        grid = self.home.grid if self._frames == 1 else None
        picture = cv2.convertScaleAbs(frame.picture, alpha=self.home.light)
        return replace(frame, picture=picture, depth=frame.depth if self.has_depth else None, grid=grid)

    def _error(self, x: float, y: float) -> NDArray[np.float64]:
        along_x, along_y, phases = self._waves
        waves = np.sin((along_x * x + along_y * y) / 2 + math.tau * phases)
        return waves.sum(axis=1) * math.sqrt(2 / ERROR_WAVES) * np.array(POSE_NOISE)

    def _nearest_open(self, point: tuple[float, float]) -> int:
        away_m = np.linalg.norm(self._points - point, axis=1)
        return int(np.where(self._clearances_m > RADIUS_M, away_m, np.inf).argmin())

    def _straightened(self, way: NDArray[np.float64]) -> list[NDArray[np.float64]]:
        """From each corner, straight to the farthest point of the way that it can reach so."""
        grid, corners, at = self.home.grid, [], 0
        while at < len(way) - 1:
            lines = np.linspace(way[at], way[at + 1 :], 200)
            cells = grid.cells_at(lines) @ (grid.cells.shape[1], 1)
            is_clear = (self._clearances_m[cells] > RADIUS_M - CELL_M).all(axis=0)
            at += 1 + int(np.flatnonzero(is_clear).max(initial=0))
            corners.append(way[at])
        return corners
