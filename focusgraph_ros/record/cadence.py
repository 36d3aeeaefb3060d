"""When a frame is due, and where a stream breaks. Only stamps decide, never the wall clock."""

from __future__ import annotations

import math
from enum import Enum, auto

from focusgraph_ros.core.times import JUMP_NS

PAUSE_S = 5.0
JUMP_AHEAD_S = 600.0
SLOW_SOURCE_GAPS = 3  # a gap is no break unless it is this many times the one before
JITTER = 0.4  # the share of a period by which a frame may be early or late


class Gap(Enum):
    USUAL = auto()
    PAUSE = auto()
    JUMP = auto()


class Cadence:
    def __init__(self, fps: float) -> None:
        self._period_ns = math.floor(1e9 / fps)
        self._jitter_ns = round(JITTER * self._period_ns)
        self._latest_ns: int | None = None
        self._last_gap_s = 0.0
        self._due_ns: int | None = None

    def gap_before(self, stamp_ns: int) -> Gap:
        """Call it once with each frame's stamp."""
        gap_s = 0.0 if self._latest_ns is None else (stamp_ns - self._latest_ns) / 1e9
        if self._latest_ns is not None and 0 <= self._latest_ns - stamp_ns <= JUMP_NS:
            return Gap.USUAL
        usual_s = SLOW_SOURCE_GAPS * self._last_gap_s
        self._latest_ns, self._last_gap_s = stamp_ns, min(gap_s, max(PAUSE_S, usual_s))
        if gap_s < 0 or gap_s > max(JUMP_AHEAD_S, usual_s):
            self._due_ns = None
            return Gap.JUMP
        return Gap.PAUSE if gap_s > max(PAUSE_S, usual_s) else Gap.USUAL

    def leads_to(self, stamp_ns: int) -> bool:
        """Whether time could go on from this camera's last frame to that stamp without a jump."""
        return self._latest_ns is not None and -JUMP_NS <= stamp_ns - self._latest_ns <= JUMP_AHEAD_S * 1e9

    def take_turn(self, stamp_ns: int) -> bool:
        """Whether a frame is due. Jitter doesn't move the later turns, so the rate holds."""
        due_ns = stamp_ns if self._due_ns is None else self._due_ns
        if due_ns - stamp_ns > self._jitter_ns:
            return False
        self._due_ns = max(due_ns, stamp_ns - self._jitter_ns) + self._period_ns
        return True
