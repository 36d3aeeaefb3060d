"""Depth images, and the short history in which a frame finds its own."""

from __future__ import annotations

import io
import math
import struct
from collections import deque
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from focusgraph_ros.core.frames import Depth
from focusgraph_ros.core.geometry import Transform
from focusgraph_ros.core.times import SECOND_NS
from focusgraph_ros.sources.images import PictureError, checked_mode, decompress, samples

MAX_SIDE = 320  # pixels; larger depth is thinned
MAX_SKEW_NS = SECOND_NS // 20  # between a picture and its depth
MIN_IMAGES, MAX_IMAGES = 16, 512  # kept, however slow or fast the camera
_KINDS = {"16uc1": "u2", "mono16": "u2", "32fc1": "f4", "64fc1": "f8"}
_PNG = b"\x89PNG"
_COMPRESSED_HEADER = struct.Struct("<iff")  # compressed_depth_image_transport's format, and its A and B


class _Image(NamedTuple):
    stamp_ns: int
    millimetres: NDArray[np.uint16]
    stride: int
    full_shape: tuple[int, ...]


class DepthBuffer:
    def __init__(self, history_ns: int) -> None:
        self._history_ns = history_ns
        self._images: deque[_Image] = deque(maxlen=MAX_IMAGES)
        self._info: Any = None

    def add(self, message: Any, stamp_ns: int) -> None:
        depth = _decompress(message) if hasattr(message, "format") else _view(message)
        stride = math.ceil(max(depth.shape) / MAX_SIDE)
        self._images.append(_Image(stamp_ns, _millimetres(depth[::stride, ::stride]), stride, depth.shape))
        while len(self._images) > MIN_IMAGES and stamp_ns - self._images[0].stamp_ns > self._history_ns:
            self._images.popleft()

    def set_info(self, info: Any) -> None:
        if info.k[0] > 0 and info.k[4] > 0 and np.isfinite(info.k).all():  # an uncalibrated camera sends 0
            self._info = info

    def forget_after(self, stamp_ns: int) -> None:
        self._images = deque((image for image in self._images if image.stamp_ns <= stamp_ns), MAX_IMAGES)

    def has_reached(self, stamp_ns: int) -> bool:
        """Whether no depth still to come can be nearer to a time."""
        return self._info is not None and bool(self._images) and self._images[-1].stamp_ns >= stamp_ns

    def at(self, stamp_ns: int, frame_from_camera: Transform) -> Depth | None:
        image = min(self._images, key=lambda image: abs(image.stamp_ns - stamp_ns), default=None)
        if image is None or self._info is None or abs(image.stamp_ns - stamp_ns) > MAX_SKEW_NS:
            return None
        height, width = image.full_shape
        fx, _, cx, _, fy, cy = map(float, self._info.k[:6])
        across, down = width / (self._info.width or width), height / (self._info.height or height)
        cx, cy = (cx + 0.5) * across - 0.5, (cy + 0.5) * down - 0.5  # pixel centres are at whole numbers
        fx, fy, cx, cy = (value / image.stride for value in (fx * across, fy * down, cx, cy))
        return Depth(image.millimetres, (fx, fy, cx, cy), frame_from_camera)


def _view(message: Any) -> NDArray[Any]:
    kind = _KINDS.get(message.encoding.strip().lower())
    if kind is None:
        raise PictureError("encoding", f"{message.encoding[:40]!r} isn't depth: publish 16UC1 or 32FC1.")
    return samples(message, kind)[:, :, 0]


def _decompress(message: Any) -> NDArray[Any]:
    """A 16-bit PNG, which after a header may hold inverse depth."""
    data = bytes(message.data)
    has_header = not data.startswith(_PNG)
    png = data[_COMPRESSED_HEADER.size :] if has_header else data
    if not png.startswith(_PNG) or not checked_mode(io.BytesIO(png)).startswith("I"):
        raise PictureError("format", "Compressed depth isn't a 16-bit PNG: set its format to png.")
    depth = decompress(png, cv2.IMREAD_UNCHANGED)
    if not has_header or "32fc1" not in message.format.lower():
        return depth
    _, a, b = _COMPRESSED_HEADER.unpack_from(data)
    with np.errstate(all="ignore"):
        return np.where(depth == 0, np.float32(0), a / (depth.astype(np.float32) - b))


def _millimetres(depth: NDArray[Any]) -> NDArray[np.uint16]:
    """REP 118: integers are millimetres, floats are metres."""
    if depth.dtype.kind == "f":
        depth = np.rint(np.where((depth > 0) & (depth < 65.535), depth, 0) * 1000)
    return depth.astype(np.uint16)
