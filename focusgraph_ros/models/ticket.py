"""A claim on the models' time."""

from __future__ import annotations

import math
import threading
import time
from dataclasses import dataclass, field
from enum import IntEnum

from focusgraph_ros.errors import CancelledError, DeadlineError


class Priority(IntEnum):
    QUESTION = 0
    EMBEDDING = 1
    CAPTION = 2


@dataclass
class Ticket:
    """Goes with every model call made for one question or one piece of backlog."""

    priority: Priority = Priority.QUESTION
    deadline: float = math.inf  # on time.monotonic()
    cancelled: threading.Event = field(default_factory=threading.Event)
    tokens: int = 0  # read and written by language models so far

    @classmethod
    def within(cls, timeout_s: float, priority: Priority = Priority.QUESTION) -> Ticket:
        return cls(priority, time.monotonic() + timeout_s)

    @property
    def remaining_s(self) -> float:
        return self.deadline - time.monotonic()

    def check(self) -> None:
        """Raise if the work is no longer wanted."""
        if self.cancelled.is_set():
            raise CancelledError("The request was cancelled.")
        if self.remaining_s <= 0:
            raise DeadlineError("No answer was ready by the deadline; allow a longer timeout.")
