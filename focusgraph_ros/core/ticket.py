"""A claim on the models' time, and what one question has cost."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import TypeVar

from focusgraph_ros.core.answers import STAGES, Answer
from focusgraph_ros.core.errors import CancelledError, DeadlineError, ModelError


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
    calls: int = 0  # prompts given to the MLLM so far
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


T = TypeVar("T")


@dataclass
class Effort:
    ticket: Ticket
    on_stage: Callable[[str], None] | None = None
    timings_s: dict[str, float] = field(default_factory=lambda: dict.fromkeys(STAGES, 0.0))
    tokens: dict[str, int] = field(default_factory=lambda: dict.fromkeys(STAGES, 0))
    fault: str = ""

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        self.ticket.check()
        if self.on_stage:
            self.on_stage(name)
        started, tokens = time.monotonic(), self.ticket.tokens
        try:
            yield
        finally:
            self.timings_s[name] += time.monotonic() - started
            self.tokens[name] += self.ticket.tokens - tokens

    def attempt(self, work: Callable[[Ticket], T], share: float) -> T | None:
        """The MLLM's work, or None if it fails or needs more than `share` of the time that is left."""
        deadline = time.monotonic() + share * self.ticket.remaining_s
        ticket = replace(self.ticket, deadline=deadline, tokens=0, calls=0)
        try:
            return work(ticket)
        except ModelError as error:
            self.fault = str(error)
        except DeadlineError:
            self.fault = "The MLLM did not reply in time."
        finally:
            self.ticket.tokens += ticket.tokens
            self.ticket.calls += ticket.calls
        return None

    def recorded_in(self, answer: Answer) -> Answer:
        return replace(
            answer,
            message=f"{answer.message} {self.fault}".strip(),
            degraded=answer.degraded or bool(self.fault),
            timings_s=self.timings_s,
            tokens=self.tokens,
        )
