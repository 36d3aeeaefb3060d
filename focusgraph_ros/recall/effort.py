"""What one question costs, stage by stage, and whether the MLLM let it down."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import TypeVar

from focusgraph_ros.answers import STAGES, Answer
from focusgraph_ros.errors import DeadlineError, ModelError
from focusgraph_ros.models.ticket import Ticket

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
        ticket = replace(self.ticket, deadline=time.monotonic() + share * self.ticket.remaining_s, tokens=0)
        try:
            return work(ticket)
        except ModelError as error:
            self.fault = str(error)
        except DeadlineError:
            self.fault = "The MLLM did not reply in time."
        finally:
            self.ticket.tokens += ticket.tokens
        return None

    def recorded_in(self, answer: Answer) -> Answer:
        return replace(
            answer,
            message=f"{answer.message} {self.fault}".strip(),
            degraded=answer.degraded or bool(self.fault),
            timings_s=self.timings_s,
            tokens=self.tokens,
        )
