"""A camera's stamps, repaired so that they rise, except where time really jumps back."""

from __future__ import annotations

from typing import NamedTuple

from focusgraph_ros.core.times import JUMP_NS
from focusgraph_ros.sources.notices import Notices


class Stamp(NamedTuple):
    taken_ns: int  # when the picture was taken, for its pose and depth
    frame_ns: int  # the same, unless that would fail to rise
    jumped_back: bool


class Stamper:
    """It trusts the header, which a replay leaves as it was. Arrival time only fills in for a dead clock."""

    def __init__(self, notices: Notices) -> None:
        self._notices = notices
        self._header_ns = 0  # of the last image with a stamp of its own
        self._received_ns = 0
        self.newest_ns: int | None = None

    def stamp(self, header_ns: int, received_ns: int) -> Stamp:
        taken_ns = self._taken_ns(header_ns, received_ns)
        behind_ns = -1 if self.newest_ns is None else self.newest_ns - taken_ns
        if 0 <= behind_ns <= JUMP_NS:
            self._notices.warn(
                "order", "Some images' stamps repeat or go back: they keep their order of arrival."
            )
            self.newest_ns = taken_ns + behind_ns + 1
        else:
            self.newest_ns = taken_ns
        return Stamp(taken_ns, self.newest_ns, behind_ns > JUMP_NS)

    def _taken_ns(self, header_ns: int, received_ns: int) -> int:
        if header_ns not in (0, self._header_ns):
            self._header_ns, self._received_ns = header_ns, received_ns
            return header_ns
        elapsed_ns = received_ns - self._received_ns
        if abs(elapsed_ns) <= JUMP_NS and header_ns == self._header_ns != 0:
            return header_ns
        if received_ns > JUMP_NS:  # a simulation does start at 0
            self._notices.warn("dead", "Some images' stamps are zero or stuck: their arrival times stand in.")
        return self._header_ns + elapsed_ns
