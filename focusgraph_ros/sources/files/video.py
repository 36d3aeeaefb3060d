"""A video file, timed by its own frames' times."""

from __future__ import annotations

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import av
import numpy as np

from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.frames import Frame, Origin, Picture
from focusgraph_ros.core.times import SECOND_NS
from focusgraph_ros.sources.files.timing import Timing
from focusgraph_ros.sources.fingerprints import fingerprint
from focusgraph_ros.sources.images import check_size
from focusgraph_ros.sources.levels import video_picture
from focusgraph_ros.sources.notices import Notices, log

_TEXT_FORMAT = "tty"  # FFmpeg would play a text file as a film of a terminal


class VideoSource:
    def __init__(self, path: Path, timing: Timing) -> None:
        self._path, self._timing = path, timing
        with self._open() as container:
            stream = container.streams.video[0]
            check_size(stream.width, stream.height)
            self.length: int | None = stream.frames or None
            self._has_times = not container.format.flags & av.format.Flags.no_timestamps.value
            self._curve = stream.codec_context.color_trc
            self._own_fps = float(stream.average_rate or stream.guessed_rate or 0)
        if self._has_times and timing.fps and not math.isclose(timing.fps, self._own_fps, rel_tol=0.02):
            log.warning(
                "%s has its own timing, so --fps doesn't apply. recording.fps sets how many frames are kept.",
                path.name,
            )
        self._start_ns, clock = timing.start()
        self.origin = Origin(path.name, clock, fingerprint([path]))
        self.frames_read = self.frames_rejected = 0

    def __iter__(self) -> Iterator[Frame]:
        self.frames_read = self.frames_rejected = 0
        timing = Timing(self._timing.fps or self._own_fps or None)
        first_ns, offset_ns = None, -timing.offset_ns(1)
        for frame in self._decoded():
            if self._has_times and frame.pts is not None:
                time_ns = round(frame.pts * frame.time_base * SECOND_NS)
                first_ns = time_ns if first_ns is None else first_ns
                offset_ns = time_ns - first_ns
            else:
                offset_ns += timing.offset_ns(1)
            self.frames_read += 1
            yield Frame(self.frames_read - 1, self._start_ns + offset_ns, _upright(frame, self._curve))

    def _open(self) -> Any:
        refusal = InputError(f"{self._path} isn't a bag or a video that can be read: check the file.")
        try:
            container = av.open(
                f"file:{self._path}", options={"protocol_whitelist": "file"}, metadata_errors="replace"
            )
        except av.FFmpegError:
            raise refusal from None
        videos = container.streams.video
        if (
            container.format.name == _TEXT_FORMAT
            or not videos
            or not videos[0].codec_context
            or not videos[0].width
        ):
            container.close()
            raise refusal
        return container

    def _decoded(self) -> Iterator[Any]:
        notices = Notices()
        with self._open() as container:
            try:
                for packet in container.demux(container.streams.video[0]):
                    try:
                        yield from packet.decode()
                    except av.FFmpegError:
                        notices.warn("corrupt", f"Skipping the damaged frames of {self._path.name}.")
                        self.frames_read += 1
                        self.frames_rejected += 1
            except av.FFmpegError:
                notices.warn("cut", f"{self._path.name} is cut off or damaged: keeping what is readable.")


def _upright(frame: Any, curve: int) -> Picture:
    return np.ascontiguousarray(np.rot90(video_picture(frame, curve), round(frame.rotation / 90)))
