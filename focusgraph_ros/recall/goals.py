"""The goals of frames and of taught places."""

from __future__ import annotations

from dataclasses import replace
from itertools import islice

import numpy as np

from focusgraph_ros.core.answers import Goal, Point, on_the_ground
from focusgraph_ros.core.records import StoredFrame
from focusgraph_ros.core.vectors import Vectors
from focusgraph_ros.recall import positions
from focusgraph_ros.recall.present import Present
from focusgraph_ros.search.sightings import Sighting
from focusgraph_ros.search.trace import Trace
from focusgraph_ros.settings.recall import RecallSettings
from focusgraph_ros.store import reads
from focusgraph_ros.store.database import Store
from focusgraph_ros.store.places import Place

WEIGHED_FRAMES, LOCATING_FRAMES = 16, 3  # of a sighting's best


def goal_at(
    store: Store,
    frame: StoredFrame,
    target: str,
    confidence: float,
    present: Present,
    settings: RecallSettings,
) -> Goal:
    """The base's pose at the frame's stamp, turned the way its camera looked."""
    doubt = present.doubt(frame)
    where = (frame.id, frame.session_id, frame.source_index, frame.stamp_ns)
    return Goal(
        target,
        *where,
        on_the_ground(frame.facing),
        not doubt,
        confidence,
        present.age_s(frame),
        message=doubt,
    )


def goal_of(place: Place, present: Present) -> Goal:
    doubt = present.doubt(place)
    return Goal(place.name, 0, place.session_id or 0, 0, 0, place.pose, not doubt, 1.0, message=doubt)


def with_position(
    store: Store,
    goal: Goal,
    sighting: Sighting,
    trace: Trace,
    windows: Vectors,
    present: Present,
    settings: RecallSettings,
) -> Goal:
    """Where there is depth: the position that the best few views agree on, and a pose that faces it."""
    if goal.pose is None:
        return goal
    ranked = [sighting.frames[index] for index in np.argsort(-sighting.scores)[:WEIGHED_FRAMES]]
    ranked = [frame for frame in ranked if frame.pose and frame.epoch_id == sighting.best.epoch_id]
    view_scores = {
        frame.id: one.window_scores for frame, one in zip(trace.frames, trace.glances, strict=True)
    }
    estimates = (
        positions.locate(frame, depth, windows, view_scores[frame.id])
        for frame in ranked
        if frame.id in view_scores and (depth := reads.depth(store, frame.id))
    )
    points = np.array(list(islice((point for point in estimates if point is not None), LOCATING_FRAMES)))
    if not len(points):
        return goal
    spread = np.linalg.norm(points[:, None] - points, axis=-1).sum(axis=1)
    position = Point(goal.pose.frame, *points[spread.argmin()].tolist())
    driven = [pose for frame in ranked if (pose := on_the_ground(frame.pose))]
    return replace(
        goal, position=position, approach=positions.approach(position, driven, settings.stand_off_m)
    )
