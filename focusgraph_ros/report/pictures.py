"""The pictures of a report. The longer the memory, the fewer and smaller they are."""

from __future__ import annotations

import base64
import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

import cv2

from focusgraph_ros.core.errors import DamagedFrameError, MissingFrameError
from focusgraph_ros.store import reads
from focusgraph_ros.store.database import Store

TOTAL_PIXELS = (
    100e6  # about 25 MB of the page: for the clips, and at most as much for the things, and the answers
)
MAX_PICTURES = 12_000
MAX_PER_CLIP = 4
MAX_PIXELS = 480 * 360
ANSWER_PIXELS = 1280 * 960
FAIR_PIXELS = 240 * 180  # below this, a clip gives up pictures rather than their size
JPEG_QUALITY = 65


@dataclass(frozen=True)
class Allowance:
    per_clip: int
    clip_stride: int  # only every so-manyth clip has a picture
    pixels: float

    @classmethod
    def among(cls, clips: int) -> Allowance:
        clips = max(clips, 1)
        per_clip = min(max(int(TOTAL_PIXELS / FAIR_PIXELS / clips), 1), MAX_PER_CLIP)
        stride = math.ceil(clips / MAX_PICTURES)
        return cls(per_clip, stride, min(TOTAL_PIXELS / (per_clip * clips / stride), MAX_PIXELS))


def shared_out(store: Store, frame_ids: Iterable[int], most_pixels: float) -> dict[int, str]:
    """These frames share one total. Past the most pictures, the later ones get none."""
    shown = list(dict.fromkeys(frame_ids))[:MAX_PICTURES]
    return thumbnails(store, shown, min(TOTAL_PIXELS / max(len(shown), 1), most_pixels))


def thumbnails(store: Store, frame_ids: Iterable[int], pixels: float) -> dict[int, str]:
    """Each as a JPEG of at most so many pixels, in base64. A frame that is damaged or gone has none."""
    pictures = {}
    for frame_id in frame_ids:
        with suppress(DamagedFrameError, MissingFrameError):
            pictures[frame_id] = _thumbnail(store, frame_id, pixels)
    return pictures


def _thumbnail(store: Store, frame_id: int, pixels: float) -> str:
    picture = reads.picture(store, frame_id)
    height, width = picture.shape[:2]
    zoom = math.sqrt(pixels / (height * width))
    if zoom < 1:
        size = max(int(width * zoom), 1), max(int(height * zoom), 1)
        picture = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
    options = [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY, cv2.IMWRITE_JPEG_OPTIMIZE, 1]
    return base64.b64encode(cv2.imencode(".jpg", picture, options)[1]).decode()
