"""A camera's messages become pictures: one by one, or as video, in which each depends on those before."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any, NamedTuple

from focusgraph_ros.core.frames import Picture
from focusgraph_ros.sources.images import MAX_PIXELS, NEEDS_PYAV, PictureError, decode, has_pyav
from focusgraph_ros.sources.levels import for_screen
from focusgraph_ros.sources.ros.topics import is_grey_camera

MAX_DELAY = 16  # messages between a video's packet and its picture
_CODECS = {"h264": r"[hx]\.?264|avc", "hevc": r"[hx]\.?265|hevc", "vp9": "vp9", "libdav1d": "av1"}
_START_CODE = re.compile(rb"\0\0\0?\x01(..)", re.DOTALL)


class Shot(NamedTuple):
    message: Any
    received_ns: int
    picture: Picture


def with_header(message: Any) -> Any:
    """Foxglove's types hold their stamp and frame in other fields."""
    if not hasattr(message, "timestamp"):
        return message
    header = SimpleNamespace(stamp=message.timestamp, frame_id=message.frame_id)
    return SimpleNamespace(header=header, format=message.format, data=message.data)


def codec_of(message: Any) -> str | None:
    """FFmpeg's name for the decoder, if the message is a packet of video."""
    if hasattr(message, "step"):
        return None
    start = bytes(message.data[:8])
    if start.startswith((b"\xff\xd8", b"\x89PNG")):
        return None
    described = (message.format if hasattr(message, "format") else message.encoding).lower()
    named = next((codec for codec, pattern in _CODECS.items() if re.search(pattern, described)), None)
    if named is None and (unit := _START_CODE.match(start)):
        return "hevc" if unit[1][1] == 1 and not unit[1][0] & 0x81 else "h264"
    return named


class PictureDecoder:
    """Each message gives one shot or one error: at once, or with video perhaps some messages later."""

    def __init__(self, topic: str) -> None:
        self._is_grey = is_grey_camera(topic)
        self._codec: str | None = None
        self._context: Any = None
        self._has_keyframe = False
        self._serials = itertools.count()
        self._pending: dict[int, tuple[Any, int]] = {}

    def add(self, message: Any, received_ns: int) -> Iterator[Shot | PictureError]:
        codec = codec_of(message)
        if codec != self._codec:
            yield from self.drain()
        if codec and not (self._codec or has_pyav()):
            yield PictureError("pyav", f"Video in a topic {NEEDS_PYAV}")
        elif codec:
            yield from self._add_packet(codec, message, received_ns)
        elif hasattr(message, "pts"):
            yield PictureError("codec", f"The codec {message.encoding[:40]!r} is unknown: publish H.264.")
        else:
            try:
                yield Shot(message, received_ns, decode(message, self._is_grey))
            except PictureError as error:
                yield error

    def drain(self) -> Iterator[Shot | PictureError]:
        """What the video's decoder still holds. The next picture needs a keyframe."""
        if self._codec:
            yield from self._decoded(None)
            yield from self._given_up(list(self._pending))
        self._codec, self._context, self._has_keyframe = None, None, False

    def _add_packet(self, codec: str, message: Any, received_ns: int) -> Iterator[Shot | PictureError]:
        import av

        if self._codec is None:
            self._codec, self._context = codec, av.CodecContext.create(codec, "r")
            self._context.options = {"max_pixels": str(MAX_PIXELS)}
        serial = next(self._serials)
        self._pending[serial] = message, received_ns
        if len(message.data):  # an empty packet would end the stream
            packet = av.Packet(len(message.data))
            packet.update(bytes(message.data))
            packet.pts = serial
            yield from self._decoded(packet)
        yield from self._given_up([old for old in self._pending if old < serial - MAX_DELAY])

    def _decoded(self, packet: Any) -> Iterator[Shot | PictureError]:
        import av

        try:
            frames = self._context.decode(packet)
        except av.FFmpegError:
            return
        for frame in frames:
            if frame.key_frame and not self._has_keyframe:
                yield from self._given_up([old for old in self._pending if old < (frame.pts or 0)])
                self._has_keyframe = True
            if self._has_keyframe and not frame.is_corrupt and frame.pts in self._pending:
                picture = for_screen(frame.to_ndarray(format="bgr24"), self._context.color_trc)
                yield Shot(*self._pending.pop(frame.pts), picture)

    def _given_up(self, serials: list[int]) -> Iterator[PictureError]:
        for serial in serials:
            del self._pending[serial]
            if self._has_keyframe:
                yield PictureError("corrupt", "A packet of the video is damaged, or holds no picture.")
            else:
                yield PictureError(
                    "keyframe",
                    "The video can't be read before a keyframe. If none comes, "
                    "make the encoder send keyframes, each with its headers.",
                )
