"""Knowing a view again: the pose says which earlier frames to compare, and the pictures decide."""

from __future__ import annotations

import math
from collections.abc import Iterable

import cv2
import numpy as np

from focusgraph_ros.core.frames import Picture
from focusgraph_ros.core.records import SceneGraph, StoredFrame
from focusgraph_ros.psfr.corners import to_working_size
from focusgraph_ros.store import graphs, reads, repeats
from focusgraph_ros.store.database import Store

REACH = 0.25  # metres and radians, as one distance between two poses
COMPARED = 3  # of the frames within reach, the nearest
MARGIN_PX = 16  # working pixels at the edges, where the flow fails; the frames before and after show them
LEAST_OVERLAP = 0.6
SLACK = np.ones((5, 5), np.uint8)  # working pixels by which the alignment may be off
SMALLEST_THING = np.ones((3, 3), np.uint8)
CHANGE = 25  # of 255 levels, in any colour
MOST_GAIN = 2.0  # other light makes no colour more than this much brighter or darker
MOST_LENDERS = 8  # clips whose graphs are tried, the newest first
KNOWN_SHARE = 0.5  # of a clip's frames, which must be repeats for it to borrow a graph


def original_of(store: Store, frame: StoredFrame, picture: Picture) -> int | None:
    """The frame of an earlier visit that shows the same."""
    near = reads.frames_by_id(store, repeats.originals_near(store, frame, REACH))
    return _same_among(store, frame, picture, near)


def graph_to_borrow(store: Store, clip_id: int) -> tuple[SceneGraph, list[int], int] | None:
    """For a clip that is mostly known: another clip's graph, the frames that it was made from, and that clip.

    The clip shows the same as each of those frames, so the graph tells of nothing that has gone since.
    """
    with store.read():
        frames = reads.frames_of(store, [clip_id])
        if len(repeats.originals(store, [frame.id for frame in frames])) < KNOWN_SHARE * len(frames):
            return None
        near_ids = [id_ for frame in frames for id_ in repeats.captioned_near(store, frame, REACH)]
        lender_ids = {frame.clip_id for frame in reads.frames_by_id(store, near_ids)}
        for lender_id in sorted(lender_ids, reverse=True)[:MOST_LENDERS]:
            shown = reads.frames_by_id(store, repeats.captioned_in(store, lender_id))
            if all(_same_among(store, one, reads.picture(store, one.id), frames) for one in shown):
                return graphs.graphs(store, [lender_id])[lender_id], [one.id for one in shown], lender_id
    return None


def _same_among(
    store: Store, frame: StoredFrame, picture: Picture, others: Iterable[StoredFrame]
) -> int | None:
    for distance, id_ in sorted((_distance(frame, other), other.id) for other in others)[:COMPARED]:
        if distance <= REACH and shows_the_same(picture, reads.picture(store, id_)):
            return id_
    return None


def shows_the_same(one: Picture, other: Picture) -> bool:
    """Whether nothing has come or gone, though the light and the camera's place may differ a little."""
    if one.shape != other.shape:
        return False
    one, other = (cv2.GaussianBlur(to_working_size(picture), (3, 3), 0) for picture in (one, other))
    return _explains(other, one) and _explains(one, other)


def _explains(source: Picture, target: Picture) -> bool:
    """Whether `source`, moved by the optical flow and lit as `target` is, has all that `target` shows."""
    grays = [cv2.equalizeHist(cv2.cvtColor(one, cv2.COLOR_BGR2GRAY)) for one in (target, source)]
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST).calc(*grays, None)
    height, width = target.shape[:2]
    flow[..., 0] += np.arange(width, dtype=np.float32)
    flow[..., 1] += np.arange(height, dtype=np.float32)[:, None]
    inner, overlap = np.s_[MARGIN_PX:-MARGIN_PX, MARGIN_PX:-MARGIN_PX], np.zeros((height, width), np.uint8)
    overlap[inner] = cv2.inRange(flow, (MARGIN_PX,) * 2, (width - MARGIN_PX, height - MARGIN_PX))[inner]
    if cv2.countNonZero(overlap) < LEAST_OVERLAP * overlap.size:
        return False
    moved = _lit_as(
        cv2.remap(source, flow, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE), target, overlap
    )
    beyond = cv2.max(
        cv2.subtract(target, cv2.dilate(moved, SLACK)), cv2.subtract(cv2.erode(moved, SLACK), target)
    )
    changed = cv2.bitwise_and(cv2.bitwise_not(cv2.inRange(beyond, (0,) * 3, (CHANGE,) * 3)), overlap)
    return not cv2.countNonZero(cv2.erode(changed, SMALLEST_THING))


def _lit_as(picture: Picture, target: Picture, mask: Picture) -> Picture:
    """Each colour is given the histogram that it has in `target`."""
    levels, curves = np.arange(256), []
    for colour in range(3):
        ours, theirs = (
            cv2.calcHist([one], [colour], mask, [256], [0, 256]).ravel() for one in (picture, target)
        )
        curve = np.searchsorted(theirs.cumsum(), ours.cumsum() - ours / 2)
        curves.append(curve.clip(levels / MOST_GAIN, np.minimum(levels * MOST_GAIN, 255)))
    return cv2.LUT(picture, np.dstack(curves).astype(np.uint8))


def _distance(one: StoredFrame, other: StoredFrame) -> float:
    if one.pose is None or other.pose is None:
        return math.inf
    here, there = one.pose.frame_from_base, other.pose.frame_from_base
    turn_rad = math.remainder(here.yaw - there.yaw, math.tau)
    return math.hypot(here.x - there.x, here.y - there.y, here.z - there.z, turn_rad)
