"""Satellite fixes as poses on a plane, with x east and y north of the first fix."""

from __future__ import annotations

import math
from collections import deque
from dataclasses import astuple
from typing import Any

from focusgraph_ros.core.geometry import Transform
from focusgraph_ros.sources.ros.transforms import Sample

FRAME = "gps_origin"
EQUATOR_M, ECCENTRICITY_SQUARED = 6_378_137.0, 6.69437999e-3  # WGS 84
MIN_STEP_M, MAX_STEP_M = 0.4, 3.0  # that shows a heading, by how noisy the receiver says it is
MAX_HELD = 100


class GpsPlane:
    """A fix has no heading, so the robot is taken to face the way it last moved."""

    def __init__(self) -> None:
        self._origin: tuple[float, float] | None = None
        self._mark = (0.0, 0.0)  # where the heading was last taken
        self._yaw: float | None = None
        self._held: deque[tuple[int, float, float]] = deque(maxlen=MAX_HELD)  # until there is a heading

    def add(self, fix: Any, stamp_ns: int) -> list[tuple[int, Sample]]:
        place = (fix.latitude, fix.longitude)
        if fix.status.status < 0 or not any(place) or not math.isfinite(sum(place)):
            return []
        self._origin = self._origin or place
        x, y = _metres(place, self._origin)
        step_m = min(MAX_STEP_M, max(MIN_STEP_M, 2 * math.sqrt(abs(fix.position_covariance[0]))))
        if math.dist((x, y), self._mark) >= step_m:
            self._yaw, self._mark = math.atan2(y - self._mark[1], x - self._mark[0]), (x, y)
        self._held.append((stamp_ns, x, y))
        if self._yaw is None:
            return []
        poses = [(held_ns, astuple(Transform.planar(x, y, self._yaw))) for held_ns, x, y in self._held]
        self._held.clear()
        return poses


def _metres(place: tuple[float, float], origin: tuple[float, float]) -> tuple[float, float]:
    north, east = (math.radians(math.remainder(a - b, 360)) for a, b in zip(place, origin, strict=True))
    latitude = math.radians(origin[0])
    squash = 1 - ECCENTRICITY_SQUARED * math.sin(latitude) ** 2
    radius_m = EQUATOR_M / math.sqrt(squash)
    return east * radius_m * math.cos(latitude), north * radius_m * (1 - ECCENTRICITY_SQUARED) / squash
