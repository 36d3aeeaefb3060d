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
    return 2 * stayed >= len(corners)
