"""Stage 1: follow corners from frame to frame, and call it an event when many patches lose theirs."""

from __future__ import annotations

import statistics
from dataclasses import dataclass

import cv2
import numpy as np

from focusgraph_ros.psfr.corners import (
    CENTRAL_WINDOW,
    PATCHES,
    Pixels,
    Points,
    inside,
    to_working_size,
    top_up,
)
from focusgraph_ros.settings.algorithms import PsfrSettings

WINDOW_PX = 16  # OpenCV takes eight pixels at a time, so this is faster than 15
PYRAMID_LEVELS = 3
STOP_RULE = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.03)  # steps, and pixels moved
MAX_ERROR = 15  # mean difference in grey levels between a track's two windows
NO_POINTS = np.empty((0, 2), np.float32)
_WINDOWS = np.concatenate([PATCHES, CENTRAL_WINDOW])


@dataclass(frozen=True)
class Tracking:
    corners: int  # c, followed from this frame on
    central_corners: int  # z
    lost_patches: int  # L
    motion: float  # m: the median step of the surviving tracks, as a share of the picture's width
    is_event: bool
    ratios: tuple[float, ...]  # r, for each of PATCHES; 1 where there was no corner to lose


class Tracker:
    """Takes one camera's BGR pictures in order. The first is an event, as is one of a new shape."""

    def __init__(self, settings: PsfrSettings) -> None:
        self._settings = settings
        self._previous: Pixels = np.empty((0, 0), np.uint8)
        self._points = NO_POINTS
        self._seeded = np.zeros(len(PATCHES), int)  # n: each patch's corners at the last event

    def track(self, picture: Pixels) -> Tracking:
        gray = to_working_size(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY))
        is_restart = gray.shape != self._previous.shape
        before, after = follow(NO_POINTS if is_restart else self._points, self._previous, gray)

        self._previous, self._points = gray, top_up(after, gray)
        is_inside = inside(_WINDOWS, self._points, gray.shape)  # the tracks come first
        retained, present = is_inside[:-1, : len(after)].sum(axis=1), is_inside[:-1].sum(axis=1)
        ratios = np.divide(retained, self._seeded, out=np.ones(len(PATCHES)), where=self._seeded > 0)
        lost_patches = int(np.count_nonzero(ratios < self._settings.retention_threshold))

        needed = self._settings.event_patches
        # A blank view has too few patches to lose, so the paper's rule would never fire after one.
        has_appeared = bool(np.count_nonzero(self._seeded) < needed <= np.count_nonzero(present))
        is_event = lost_patches >= needed or is_restart or has_appeared
        if is_event:
            self._seeded = present

        steps_px = np.hypot(*(after - before).T).tolist()
        return Tracking(
            corners=len(self._points),
            central_corners=int(np.count_nonzero(is_inside[-1])),
            lost_patches=lost_patches,
            motion=statistics.median(steps_px) / gray.shape[1] if steps_px else 0.0,
            is_event=is_event,
            ratios=tuple(ratios.tolist()),
        )


def follow(points: Points, previous: Pixels, gray: Pixels) -> tuple[Points, Points]:
    """Where the reliably tracked points were, and where they are now (pyramidal Lucas–Kanade)."""
    if not len(points):
        return points, points
    moved, found, error = cv2.calcOpticalFlowPyrLK(
        previous,
        gray,
        points,
        None,
        winSize=(WINDOW_PX, WINDOW_PX),
        maxLevel=PYRAMID_LEVELS,
        criteria=STOP_RULE,
    )
    x, y = moved.T
    in_view = (x >= 0) & (x < gray.shape[1]) & (y >= 0) & (y < gray.shape[0])
    reliable = (found[:, 0] == 1) & (error[:, 0] <= MAX_ERROR) & in_view
    return points[reliable], moved[reliable]
