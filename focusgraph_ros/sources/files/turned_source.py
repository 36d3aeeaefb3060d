"""A video or a folder whose pictures a setting turns upright."""

from __future__ import annotations

from collections.abc import Iterator

from focusgraph_ros.core.frames import Frame, Source
from focusgraph_ros.sources.upright import upright


class TurnedSource:
    def __init__(self, source: Source, rotation_deg: int) -> None:
        self.origin, self.length = source.origin, source.length
        self.frames_read = self.frames_rejected = 0
        self._source, self._rotation_deg = source, rotation_deg

    def __iter__(self) -> Iterator[Frame]:
        for frame in self._source:
            self._count()
            yield upright(frame, self._rotation_deg)
        self._count()

    def _count(self) -> None:
        self.frames_read, self.frames_rejected = self._source.frames_read, self._source.frames_rejected
