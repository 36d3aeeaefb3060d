"""Where and when the robot recorded: the unbroken runs of frames, and their totals."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from focusgraph_ros.core.records import Session
from focusgraph_ros.core.vectors import Floats
from focusgraph_ros.store.columns import Columns

# A time with no frames is a gap if it is longer than both of these.
GAP_S, GAP_PERIODS = 2.0, 3


def ground(session_id: int | None, map_id: str | None, pose_frame: str, is_odometry: bool) -> str:
    """The name of a view of the path. Poses are drawn together only if they have the same one."""
    return f"{pose_frame} of session {session_id}" if is_odometry or not map_id else f"{pose_frame} {map_id}"


def route(frames: Columns, sessions: Mapping[int, Session]) -> dict[str, Any]:
    """A run ends with its session, at a gap, and where the pose jumps, is lost or changes its frame."""
    is_new_stream = _changes(frames, "session_id", "camera")
    gaps_s = _gaps_s(frames, is_new_stream)
    is_new_run = is_new_stream | (gaps_s > 0) | _changes(frames, "pose_frame", "epoch_id")
    runs = []
    for first in np.flatnonzero(is_new_run).tolist():
        session, (pose_frame, is_odometry) = (
            sessions[frames["session_id"][first]],
            frames[["pose_frame", "is_odometry"]][first],
        )
        name = pose_frame and ground(session.id, session.map_id, pose_frame, is_odometry)
        runs.append({"first": first, "session": session.id, "ground": name, "gapS": float(gaps_s[first])})

    still_s = (frames["until_ns"] - frames["stamp_ns"]) / 1e9
    waits_s = (frames["stamp_ns"] - np.roll(frames["until_ns"], 1)) / 1e9 * ~(is_new_stream | (gaps_s > 0))
    steps_m = np.hypot(*(frames[axis] - np.roll(frames[axis], 1) for axis in "xy")) * ~is_new_run
    counts = _is_of_first_camera(frames)
    totals = {"recordedS": still_s + waits_s, "stillS": still_s, "pathM": steps_m}
    return {"runs": runs, "totals": {name: float(np.nansum(each[counts])) for name, each in totals.items()}}


def _changes(frames: Columns, *names: str) -> NDArray[np.bool_]:
    """Which frames differ from the one before in any of those columns. The first does."""
    marks = np.ones(len(frames), bool)
    marks[1:] = np.any([frames[name][1:] != frames[name][:-1] for name in names], axis=0)
    return marks


def _gaps_s(frames: Columns, is_new_stream: NDArray[np.bool_]) -> Floats:
    """The length of the gap before each frame, or 0. Thinning leaves no gap: the clip keeps its times."""
    within_ns = (frames["stamp_ns"] - np.roll(frames["until_ns"], 1)) * ~frames["is_thinned"]
    between_ns = frames["clip_start_ns"] - np.roll(frames["clip_end_ns"], 1)
    waits_s = np.where(_changes(frames, "clip_id"), between_ns, within_ns) / 1e9 * ~is_new_stream
    for first, end in pairwise([*np.flatnonzero(is_new_stream), len(frames)]):
        stream = waits_s[first:end]
        period_s = np.quantile(stream[stream > 0], 0.5, method="lower") if stream.max() > 0 else 0
        stream[stream <= max(GAP_S, GAP_PERIODS * period_s)] = 0
    return waits_s


def _is_of_first_camera(frames: Columns) -> NDArray[np.bool_]:
    """A session's other cameras cover the same time and path again."""
    is_new_session = _changes(frames, "session_id")
    return frames["camera"] == frames["camera"][is_new_session][np.cumsum(is_new_session) - 1]
