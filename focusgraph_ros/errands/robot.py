"""What an errand or a round needs of a robot. The query node gives one, and so does the simulator."""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum
from typing import Protocol

from focusgraph_ros.core.answers import Goal, Here
from focusgraph_ros.core.records import StoredFrame

CANCELLED = "The drive was cancelled."
NO_PICTURE = "No fresh picture came, so I can't tell what is there; check that the camera is recorded."


class Outcome(str, Enum):
    FOUND = "found"
    NOT_FOUND = "not_found"
    REFUSED = "refused"
    FAILED = "failed"
    CANCELLED = "cancelled"
    PREEMPTED = "preempted"


class Halt(Exception):
    """The robot has stopped, and may be sent nowhere else."""

    def __init__(self, outcome: Outcome, message: str) -> None:
        super().__init__(message)
        self.outcome = outcome


class Unreachable(Halt):
    """It could not get to one goal. Another may be tried."""

    def __init__(self, message: str) -> None:
        super().__init__(Outcome.FAILED, message)


class Robot(Protocol):
    """Each call blocks. It raises `Halt` once the work is cancelled, or a reason to refuse a drive holds."""

    @property
    def driven_m(self) -> float:
        """Since some earlier time."""

    def here(self) -> Here: ...

    def go(self, goal: Goal, should_stop: Callable[[float], bool] = lambda _: False) -> bool:
        """Drive to the goal's approach, or else its pose, and say whether it arrived.

        `should_stop` is asked again and again, with the metres left. The robot drives on while it thinks.
        """

    def look(self) -> list[StoredFrame]:
        """Each camera's stored frame of what it sees from now on. There is at least one."""
