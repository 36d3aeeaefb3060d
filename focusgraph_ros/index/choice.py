"""Which of a clip's frames add something, from what is known before a model has seen them."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from focusgraph_ros.core.frames import Picture
from focusgraph_ros.core.records import StoredFrame
from focusgraph_ros.core.vectors import Vectors, unit
from focusgraph_ros.psfr.corners import detect, to_working_size
from focusgraph_ros.psfr.tracker import follow

THUMBNAIL = (4, 3)
NEW_VIEW = 1.3  # the novelty at which a frame is chosen
NOVELTY_A_FRAME = 0.2  # what no thumbnail shows, such as a small thing that comes nearer
DEPTH_WORTH = 1.5  # where only some frames have depth, theirs counts so much more, and the others' less
LASTING_NS = 2 * 10**9  # as in the trigger choice_follows_lasting_views
STILL_PX, STILL_M = 1.2, 0.02
CELLS, CELL_CHANGE = (80, 60), 10  # as the recorder compares a still camera's frames
STROKE = np.ones((1, 7), np.uint8)  # the upright strokes of small letters are thinner than this
WORD_PX = (24, 6)
WRITTEN = 55  # grey levels by which a word has more strokes than what is above and below it


@dataclass(frozen=True)
class Look:
    frame: StoredFrame
    picture: Picture
    has_depth: bool
    is_repeat: bool  # of an earlier visit's frame

    @cached_property
    def cells(self) -> Picture:
        return cv2.resize(self.picture, CELLS, interpolation=cv2.INTER_AREA)

    @cached_property
    def layout(self) -> Vectors:
        """Where its colours lie, whatever its brightness."""
        thumbnail = cv2.resize(self.cells, THUMBNAIL, interpolation=cv2.INTER_AREA).ravel()
        return unit(thumbnail - thumbnail.mean())

    @cached_property
    def gray(self) -> Picture:
        return to_working_size(cv2.cvtColor(self.picture, cv2.COLOR_BGR2GRAY))


def adds_something(look: Look, since: list[Look]) -> bool:
    """`since` are the frames before it, from the last chosen one of its clip on."""
    if not since or look.frame.until_ns - look.frame.stamp_ns >= LASTING_NS:
        return True
    if since[-1].is_repeat and not look.is_repeat:  # something has come to a known place, or gone
        return True
    novelty = float(np.linalg.norm(look.layout - since[0].layout)) + NOVELTY_A_FRAME * len(since)
    if len({one.has_depth for one in (*since, look)}) > 1:
        novelty *= DEPTH_WORTH if look.has_depth else 1 / DEPTH_WORTH
    return novelty >= NEW_VIEW or _changed_while_still(look, since[-1])


def may_hold_writing(picture: Picture) -> bool:
    """Whether it has a row of thin strokes. A small sign is often legible in one frame only.

    This takes a millisecond. The reader's own detector takes seventy, and at half size it misses such signs.
    """
    gray = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)
    strokes = cv2.max(
        *(cv2.morphologyEx(gray, hat, STROKE) for hat in (cv2.MORPH_TOPHAT, cv2.MORPH_BLACKHAT))
    )
    rows = cv2.blur(strokes, WORD_PX)
    around = cv2.max(*(np.roll(rows, side * 2 * WORD_PX[1], axis=0) for side in (-1, 1)))
    return bool(cv2.subtract(rows, around).max() >= WRITTEN)


def _changed_while_still(look: Look, before: Look) -> bool:
    """A moving camera shows a thing in several frames, but a still one stores only the frame that changed."""
    if look.gray.shape != before.gray.shape:
        return True
    if look.frame.pose and before.frame.pose:
        here, there = (one.frame.pose.frame_from_base.translation for one in (look, before) if one.frame.pose)
        if math.dist(here, there) > STILL_M:
            return False
    if cv2.absdiff(look.cells, before.cells).max() <= CELL_CHANGE:
        return False
    corners = detect(before.gray)
    were, are = follow(corners, before.gray, look.gray)
    stayed = np.count_nonzero(np.hypot(*(are - were).T) <= STILL_PX)
    return bool(2 * stayed >= len(corners))
