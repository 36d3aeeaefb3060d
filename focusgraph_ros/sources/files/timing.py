"""How `--fps` and `--start` time a source."""

from __future__ import annotations

import time
from dataclasses import dataclass

from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.frames import Clock
from focusgraph_ros.core.times import SECOND_NS, YEAR_2001_NS
from focusgraph_ros.sources.notices import log

DEFAULT_FPS = 2.0
MIN_FPS, MAX_FPS = 0.001, 1000


@dataclass(frozen=True)
class Timing:
    """What the user gave. A source's own times always win."""

    fps: float | None = None
    start_ns: int | None = None

    def __post_init__(self) -> None:
        if self.fps is not None and not MIN_FPS <= self.fps <= MAX_FPS:
            raise InputError(f"--fps can't be {self.fps:g}: give a rate from {MIN_FPS} to {MAX_FPS}.")

    def offset_ns(self, index: int) -> int:
        return round(index * SECOND_NS / (self.fps or DEFAULT_FPS))

    def start(self) -> tuple[int, Clock]:
        """The first stamp and the clock of a source that has no stamps."""
        return (time.time_ns(), "none") if self.start_ns is None else (self.start_ns, clock_of(self.start_ns))

    def overruled_by_stamps(self, name: str) -> None:
        if self.fps is not None or self.start_ns is not None:
            log.warning("%s has stamps of its own, so --fps and --start don't apply.", name)


def clock_of(stamp_ns: int) -> Clock:
    return "wall" if stamp_ns >= YEAR_2001_NS else "simulated"
