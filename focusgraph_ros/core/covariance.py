"""How far off a localiser says that it may be."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from focusgraph_ros.core.geometry import Transform
from focusgraph_ros.core.jumps import TOLERANCE_M
from focusgraph_ros.core.times import JUMP_NS, SECOND_NS

SIGMAS = 1.5  # so the variance of 0.25 that RViz gives an initial pose is within the tolerance
HOLDS_NS = 30 * SECOND_NS
KEPT = 1000


class _Fix(NamedTuple):
    stamp_ns: int
    x: float
    y: float
    error_m: float

    def distance_m(self, pose: Transform) -> float:
        return math.hypot(pose.x - self.x, pose.y - self.y)


class Covariances:
    def __init__(self) -> None:
        self._frame, self._fixes = "", deque[_Fix](maxlen=KEPT)  # the newest first

    def add(self, frame: str, stamp_ns: int, place: Sequence[float], covariance: Sequence[float]) -> None:
        xx, xy, yy = (float(covariance[index]) for index in (0, 1, 7))
        variance = (xx + yy) / 2 + math.hypot((xx - yy) / 2, xy)  # along the worst direction
        if frame != self._frame or (self._fixes and self._fixes[0].stamp_ns - stamp_ns > JUMP_NS):
            self._frame, self._fixes = frame, deque(maxlen=KEPT)
        if 0 <= variance < math.inf:
            self._fixes.appendleft(_Fix(stamp_ns, place[0], place[1], SIGMAS * math.sqrt(variance)))

    def error_m(self, frame: str, stamp_ns: int, pose: Transform) -> float:
        """A fix holds for a while, and then as long as the robot stays near: AMCL is silent at rest."""
        fix = next((one for one in self._fixes if one.stamp_ns <= stamp_ns), None)
        if fix is None or frame != self._frame:
            return 0.0
        holds = stamp_ns - fix.stamp_ns <= HOLDS_NS or fix.distance_m(pose) <= TOLERANCE_M
        return fix.error_m if holds else 0.0

    def admitted_m(self, frame: str, before: Transform, after: Transform) -> float:
        """Before a jump. The fix that makes the jump may have come already, and doesn't count."""
        fixes = list(islice(self._fixes, 2)) if frame == self._frame else []
        if fixes and fixes[0].distance_m(after) < fixes[0].distance_m(before):
            del fixes[0]
        return fixes[0].error_m if fixes else 0.0
