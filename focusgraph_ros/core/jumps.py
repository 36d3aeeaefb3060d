"""Jumps: steps of a pose that no driving explains. The poses before one disagree with those after it."""

from __future__ import annotations

from dataclasses import dataclass

TOLERANCE_M = 1.0  # a smaller step is never a jump, so a goal may be off by this much
SLACK_M = 0.25  # the noise of a pose
LEAST_ERROR_M = 0.1  # the error bound of a pose that nothing puts in doubt


@dataclass(frozen=True)
class Jump:
    frame: str  # the frame whose poses jumped
    stamp_ns: int  # of the first pose after it
    distance_m: float


def reach_m(speed_mps: float, elapsed_ns: int) -> float:
    """The longest step that is no jump."""
    return max(TOLERANCE_M, SLACK_M + speed_mps * abs(elapsed_ns) / 1e9)
