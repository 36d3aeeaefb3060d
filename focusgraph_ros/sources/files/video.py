"""A video file, timed by its own frames' times. Each track that shows something else is a camera."""

from __future__ import annotations

import heapq
import math
from collections.abc import Iterator
from pathlib import Path

from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.frames import Frame, Origin, Picture
from focusgraph_ros.core.times import SECOND_NS
from focusgraph_ros.sources.files.decoders import Track, tracks_of
from focusgraph_ros.sources.files.timing import Timing
from focusgraph_ros.sources.fingerprints import fingerprint
from focusgraph_ros.sources.images import check_size
from focusgraph_ros.sources.layouts import show_the_same
from focusgraph_ros.sources.notices import Notices, log


class VideoSource:
    def __init__(self, path: Path, timing: Timing, is_single: bool) -> None:
        if not (tracks := tracks_of(path)):
            raise InputError(f"{path} isn't a bag or a video that can be read: check the file.")
        for track in tracks:
            check_size(*track.size)
        self._tracks = _cameras(tracks)[: 1 if is_single else None]
        first, self._fps = self._tracks[0], timing.fps
        # A 360° camera's two lenses are back to back. Of other tracks, no file says where they look.
        self._has_back = len(self._tracks) == 2 and len({*first.size, *self._tracks[1].size}) == 1
        if len(self._tracks) < len(tracks) or (self._tracks[1:] and not self._has_back):
            log.warning(
                "%s has %d video tracks: keeping %d, each as a camera that looks ahead.",
                *(path.name, len(tracks), len(self._tracks)),
            )
        if first.has_times and timing.fps and not math.isclose(timing.fps, first.fps, rel_tol=0.02):
            log.warning(
                "%s has its own timing, so --fps doesn't apply. recording.fps sets how many frames are kept.",
                path.name,
            )
        self.layout = first.layout if any(first.layout) else None
        self.length: int | None = first.frames or None
        self._start_ns, clock = timing.start()
        self.origin = Origin(path.name, clock, fingerprint([path]))
        self.frames_read = self.frames_rejected = 0

    def __iter__(self) -> Iterator[Frame]:
        """The first track's frames are counted, and the others' have the number of the one beside them."""
        self.frames_read = self.frames_rejected = 0
        notices = Notices()
        for offset_ns, number, picture in heapq.merge(*map(self._timed, range(len(self._tracks))), key=_when):
            self.frames_read += not number
            if picture is None:
                notices.warn("corrupt", f"Skipping the damaged frames of {self.origin.name}.")
                self.frames_rejected += not number
                continue
            camera, yaw = f"track{number + 1}" if number else "", math.pi * number if self._has_back else None
            yield Frame(
                self.frames_read - 1, self._start_ns + offset_ns, picture, camera=camera, camera_yaw=yaw
            )

    def _timed(self, number: int) -> Iterator[tuple[int, int, Picture | None]]:
        track = self._tracks[number]
        period_ns = Timing(self._fps or track.fps or None).offset_ns(1)
        first_s, offset_ns = None, -period_ns
        for time_s, picture in track.shots():
            if track.has_times and time_s is not None:
                first_s = time_s if first_s is None else first_s
                offset_ns = round((time_s - first_s) * SECOND_NS)
            elif picture is not None:
                offset_ns += period_ns
            yield offset_ns, number, picture


def _when(shot: tuple[int, int, Picture | None]) -> int:
    return shot[0]


def _cameras(tracks: list[Track]) -> list[Track]:
    """The largest first, and without stills, previews and second eyes, which would show each thing twice."""
    tracks = [track for track in tracks if track.frames != 1] or tracks
    if not tracks[1:]:
        return tracks
    kept: list[tuple[Track, Picture]] = []
    for track in sorted(tracks, key=lambda track: -math.prod(track.size)):
        picture = next((picture for _, picture in track.shots() if picture is not None), None)
        if picture is not None and not any(show_the_same(other, picture) for _, other in kept):
            kept.append((track, picture))
    return [track for track, _ in kept] or tracks
