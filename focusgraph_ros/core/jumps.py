"""Jumps: steps of a pose that no driving explains. They tell how wrong the poses before them were."""

from __future__ import annotations

import math
from dataclasses import dataclass

from focusgraph_ros.core.geometry import LEAST_ERROR_M as LEAST_ERROR_M
from focusgraph_ros.core.geometry import Transform

TOLERANCE_M = 1.0  # a pose is drivable while the bound on its error is within this
SLACK_M = 0.25  # the noise of a pose; a smaller correction is no jump
SLIP_M = 0.5  # so much of a small jump may have built up in the last few metres
LEVER_M = 3.0  # a turn counts by how far it moves a thing at this distance


@dataclass(frozen=True)
class Jump:
    frame: str  # the frame whose poses jumped
    stamp_ns: int  # of the first pose after it
    before: Transform  # the base's pose
    after: Transform
    admitted_m: float = 0.0  # the error that the localiser's covariance allowed before it

    @property
    def shift_m(self) -> tuple[float, float, float]:
        """In x, in y and by turning. Those of several jumps add up."""
        turn_rad = math.remainder(self.after.yaw - self.before.yaw, math.tau)
        return self.after.x - self.before.x, self.after.y - self.before.y, LEVER_M * turn_rad

    @property
    def distance_m(self) -> float:
        return math.hypot(*self.shift_m)


def reach_m(speed_mps: float, elapsed_ns: int) -> float:
    """The longest step that driving explains."""
    return max(TOLERANCE_M, SLACK_M + speed_mps * abs(elapsed_ns) / 1e9)
