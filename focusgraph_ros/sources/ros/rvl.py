"""RVL, the fast codec of `compressedDepth`: A. D. Wilson, "Fast Lossless Depth Image Compression", 2017."""

from __future__ import annotations

import struct

import numpy as np
from numpy.typing import NDArray

from focusgraph_ros.sources.images import PictureError, check_size

_SIZE = struct.Struct("<II")
_MAX_DIGITS = 10


def decode_rvl(data: bytes) -> NDArray[np.uint16]:
    """A width and a height; then, in turn, a count of holes, a count of pixels, and those pixels' steps."""
    corrupt = PictureError("corrupt", "The RVL depth is cut off or corrupt.")
    if len(data) < _SIZE.size + 4:
        raise corrupt
    width, height = _SIZE.unpack_from(data)
    check_size(width, height)
    numbers = _numbers(np.frombuffer(data, "<u4", (len(data) - _SIZE.size) // 4, _SIZE.size))
    runs: list[int] = []
    is_step = np.ones(len(numbers), bool)
    place, left = 0, width * height
    while left > 0 and place + 2 <= len(numbers):
        holes, pixels = numbers[place : place + 2].tolist()
        is_step[place : place + 2] = False
        runs += holes, pixels
        place, left = place + 2 + pixels, left - holes - pixels
    if left or place > len(numbers):
        raise corrupt
    steps = numbers[:place][is_step[:place]]
    depth = np.zeros(width * height, np.uint16)
    depth[np.repeat(np.arange(len(runs)) % 2 == 1, runs)] = np.cumsum((steps >> 1) ^ -(steps & 1))
    return depth.reshape(height, width)


def _numbers(words: NDArray[np.uint32]) -> NDArray[np.int32]:
    """Each is written in octal from its lowest digit, a digit a nibble, whose top bit says that more come."""
    octets = words.astype(">u4").view(np.uint8)
    nibbles = np.stack([octets >> 4, octets & 15], axis=1).ravel()
    ends = np.flatnonzero(nibbles < 8)
    numbers = nibbles[ends].astype(np.int32)
    longer = np.flatnonzero(nibbles[ends - 1] >= 8)
    for digit in range(1, _MAX_DIGITS):
        longer = longer[(ends[longer] >= digit) & (nibbles.take(ends[longer] - digit, mode="clip") >= 8)]
        numbers[longer] = numbers[longer] << 3 | nibbles[ends[longer] - digit] & 7
    return numbers
