"""Telling a clock that was set from a long time without pictures."""

from __future__ import annotations

import time
from collections import deque

import numpy as np

from focusgraph_ros.core.frames import Frame
from focusgraph_ros.core.times import YEAR_2001_NS
from focusgraph_ros.record.cadence import PAUSE_S

MOVING_MPS = 0.05


class ClockWatch:
    def __init__(self, is_live: bool) -> None:
        self._is_live = is_live
        self._recent: deque[tuple[int, complex | None]] = deque(maxlen=4)  # stamps and places
        self._booted_ns = deque([_booted_ns()], maxlen=2)

    def see(self, frame: Frame) -> None:
        at = frame.pose.frame_from_base if frame.pose else None
        if not self._recent or self._recent[-1][0] != frame.stamp_ns:
            self._recent.append((frame.stamp_ns, complex(at.x, at.y) if at else None))
        if abs((booted_ns := _booted_ns()) - self._booted_ns[-1]) > PAUSE_S * 1e9:
            self._booted_ns.append(booted_ns)

    def step_ns(self) -> int:
        """Ask when the last stamp has jumped: how far its clock was set, or 0 if time may have passed."""
        stamps_ns, places = zip(*self._recent, strict=True)
        gap_ns, set_by_ns = stamps_ns[-1] - stamps_ns[-2], self._booted_ns[-1] - self._booted_ns[0]
        self._booted_ns = deque([self._booted_ns[-1]], maxlen=2)
        if self._is_live and set_by_ns and abs(gap_ns - set_by_ns) <= abs(set_by_ns) / 2:
            return set_by_ns
        was_unset = stamps_ns[-2] < YEAR_2001_NS <= stamps_ns[-1]
        period_ns = min(max(stamps_ns[-2] - stamps_ns[-3:][0], 1), round(PAUSE_S * 1e9))
        return gap_ns - period_ns if was_unset or (gap_ns > 0 and _is_in_stride(places, period_ns)) else 0


def _is_in_stride(places: tuple[complex | None, ...], period_ns: int) -> bool:
    """Whether the last step is just like the two before, as it never is after a long time."""
    if len(places) < 4 or None in places:
        return False
    steps = np.diff(np.array(places))
    stride_m = abs(steps[1])
    return bool(stride_m > MOVING_MPS * period_ns / 1e9 and abs(steps - steps[1]).max() < stride_m / 2)


def _booted_ns() -> int:
    """When the computer started, by its clock. Only setting the clock changes it."""
    return time.time_ns() - time.clock_gettime_ns(time.CLOCK_BOOTTIME)
