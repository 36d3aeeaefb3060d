"""A claim on the models' time."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable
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
    # Set by the queue, for each thread that runs a job on this ticket.
    turns: dict[int, Callable[[bool], bool]] = field(default_factory=dict, init=False, repr=False)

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

    def checkpoint(self, *, pause: bool = True) -> bool:
        """`check`, and within a job pause while more urgent work runs. Or return False instead of pausing."""
        self.check()
        take_turn = self.turns.get(threading.get_ident())
        return not take_turn or take_turn(pause)
