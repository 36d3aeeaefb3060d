"""What the operations give: data with its evidence and its coverage, and never English."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Generic, TypeVar

from focusgraph_ros.core.things import Thing, ThingView
from focusgraph_ros.core.vectors import Floats
from focusgraph_ros.search.coverage import Coverage
from focusgraph_ros.search.trace import Trace
from focusgraph_ros.store.places import Place

T = TypeVar("T")


@dataclass(frozen=True)
class Result(Generic[T]):
    value: T
    confidence: float = 1.0  # if all had been looked at
    evidence: tuple[ThingView, ...] = ()
    coverage: Coverage = field(default_factory=Coverage)
    # Whether what was not looked at could change it. So it is with "no", a count and "the first".
    needs_all: bool = False


@dataclass(frozen=True)
class Found(Result[list[Thing]]):
    """The things that fit, the one that was asked for first. With none, `confidence` is in that."""

    label: str = ""
    place: Place | None = None  # a taught place needs no thing
    gone: tuple[Thing, ...] = ()  # those that fit, but whose place was later seen empty
    instead: Thing | None = None  # with none: one of which only a part of the words is true
    candidates: tuple[Thing, ...] = ()  # all that were weighed, the most wanted first
    anchors: tuple[Found, ...] = ()
    doubt: str = ""  # why the confidence is lower than the thing's own
    trace: Trace | None = None
    chances: Floats | None = None  # that each of the trace's frames shows it, before any check

    @property
    def thing(self) -> Thing | None:
        return self.value[0] if self.value else None

    @property
    def is_found(self) -> bool:
        return bool(self.value or self.place)

    @property
    def likeliest(self) -> Thing | None:
        """The thing, or else the best of the candidates."""
        return (
            self.thing or self.instead or max(self.candidates, key=lambda one: one.confidence, default=None)
        )
