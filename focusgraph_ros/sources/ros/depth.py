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

from focusgraph_ros.core.times import SECOND_NS
from focusgraph_ros.sources.images import PictureError, checked_mode, decompress, samples
from focusgraph_ros.sources.ros.rvl import decode_rvl
from focusgraph_ros.sources.ros.transforms import frame_name

MAX_SIDE = 320  # pixels; larger depth is thinned
MAX_SKEW_NS = SECOND_NS // 20  # between a picture and its depth
MIN_IMAGES, MAX_IMAGES = 16, 512  # kept, however slow or fast the camera
_KINDS = {"16uc1": "u2", "mono16": "u2", "32fc1": "f4", "64fc1": "f8"}
_PNG = b"\x89PNG"
_COMPRESSED_HEADER = struct.Struct("<iff")  # compressed_depth_image_transport's format, and its A and B


class DepthImage(NamedTuple):
    millimetres: NDArray[np.uint16]  # of every `stride`th pixel
    stride: int
    full_shape: tuple[int, ...]
    stamp_ns: int = 0
    frame: str = ""

    @classmethod
    def of(cls, depth: NDArray[Any], unit_m: float) -> DepthImage:
        """Without a unit, REP 118's: integers are millimetres, floats are metres."""
        stride, full_shape = math.ceil(max(depth.shape) / MAX_SIDE), depth.shape
        depth = depth[::stride, ::stride]
        is_float = depth.dtype.kind == "f"
        if not is_float:
            depth = np.where(depth == 65535, 0, depth)  # out of range, on many cameras
        if is_float or unit_m:
            with np.errstate(over="ignore"):
                depth = np.rint(depth * np.float32(1000 * (unit_m or 1)))
            depth = np.where((depth > 0) & (depth < 65535), depth, 0)
        return cls(depth.astype(np.uint16), stride, full_shape)


class DepthBuffer:
    def __init__(self, history_ns: int, unit_m: float) -> None:
        self._history_ns, self._unit_m = history_ns, unit_m
        self._images: deque[DepthImage] = deque(maxlen=MAX_IMAGES)

    def add(self, message: Any, stamp_ns: int) -> None:
        image = DepthImage.of(decode_depth(message), self._unit_m)
        self._images.append(image._replace(stamp_ns=stamp_ns, frame=frame_name(message.header.frame_id)))
        while len(self._images) > MIN_IMAGES and stamp_ns - self._images[0].stamp_ns > self._history_ns:
            self._images.popleft()

    def forget_after(self, stamp_ns: int) -> None:
        self._images = deque((image for image in self._images if image.stamp_ns <= stamp_ns), MAX_IMAGES)

    def has_reached(self, stamp_ns: int) -> bool:
        """Whether no depth still to come can be nearer to a time."""
        return bool(self._images) and self._images[-1].stamp_ns >= stamp_ns

    def at(self, stamp_ns: int) -> DepthImage | None:
        image = min(self._images, key=lambda image: abs(image.stamp_ns - stamp_ns), default=None)
        return image if image and abs(image.stamp_ns - stamp_ns) <= MAX_SKEW_NS else None


def decode_depth(message: Any) -> NDArray[Any]:
    if hasattr(message, "format"):
        return _decompress(message)
    kind = _KINDS.get(message.encoding.strip().lower())
    if kind is None or not hasattr(message, "step"):
        raise PictureError("encoding", f"{message.encoding[:40]!r} isn't depth: publish 16UC1 or 32FC1.")
    return samples(message, kind)[:, :, 0]


def _decompress(message: Any) -> NDArray[Any]:
    """A 16-bit PNG or RVL, which after a header may hold inverse depth."""
    data, described = bytes(message.data), message.format.lower()
    has_header = not data.startswith(_PNG)
    body = data[_COMPRESSED_HEADER.size :] if has_header else data
    if body.startswith(_PNG) and checked_mode(io.BytesIO(body)).startswith("I"):
        depth = decompress(body, cv2.IMREAD_UNCHANGED)
    elif "rvl" in described:
        depth = decode_rvl(body)
    else:
        raise PictureError("format", "It is neither a 16-bit PNG nor RVL: use the compressedDepth topic.")
    if not has_header or "32fc1" not in described:
        return depth
    _, a, b = _COMPRESSED_HEADER.unpack_from(data)
    with np.errstate(all="ignore"):
        return np.where(depth == 0, np.float32(0), a / (depth.astype(np.float32) - b))
