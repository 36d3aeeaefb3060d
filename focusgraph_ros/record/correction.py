"""Loop closure: from an optimised trajectory to the right pose of each stored frame.

A frame takes the trajectory's pose at its stamp. SLAM often gives only keyframes, so between those a frame
keeps its offset from the nearest tie: a moment at which both the old and the new pose are well known.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.geometry import LEAST_ERROR_M
from focusgraph_ros.core.records import Session
from focusgraph_ros.core.trajectory import (
    Matrices,
    Stamps,
    Trajectory,
    distances_m,
    matrices,
    transform_of,
    turns_rad,
)
from focusgraph_ros.settings import Settings
from focusgraph_ros.sources.files.pose_file import read_poses
from focusgraph_ros.sources.files.posed_source import clock_shift_ns
from focusgraph_ros.store import corrections, epochs, reads
from focusgraph_ros.store.corrections import REACH_M, Located, Revision, Target
from focusgraph_ros.store.database import Store

# Between the trajectory's poses, or the stored ones, on either side of a tie.
DENSE_S, STORED_DENSE_S = 0.5, 1.0
MAX_GAP_S = 2.0  # with no tie near, the trajectory is interpolated across this much
AGREED_M, AGREED_RAD = 0.5, 0.5
UNMOVED_M, UNMOVED_RAD = 0.02, 0.01


@dataclass(frozen=True)
class Fit:
    """The frames of one epoch against a trajectory."""

    frames: list[Located]
    poses: Matrices
    is_known: NDArray[np.bool_]
    errors_m: NDArray[np.float64]
    errors_rad: NDArray[np.float64]


@dataclass(frozen=True)
class Outcome:
    frames: int  # of the session
    covered: int  # by the trajectory
    largest_move_m: float

    def __str__(self) -> str:
        moved = f"The largest move was {self.largest_move_m:.2f} m."
        return f"Corrected {self.covered} of {self.frames} frames. {moved}"


def correct_from_file(
    store: Store, path: Path, settings: Settings, session_id: int | None = None, map_id: str | None = None
) -> Outcome:
    """Take a pose file on trust, as the truth about a session."""
    sessions = [one for one in reads.sessions(store) if session_id in (None, one.id)]
    if len(sessions) != 1:
        raise InputError(f"Choose one session of {store.path} with --session; `focusgraph info` lists them.")
    [session] = sessions
    trajectory = _read(path, store, session)
    sound = trajectory.since_last_jump(settings.recall.max_speed_mps)
    if jump_ns := sound.stamps_ns[0] - trajectory.stamps_ns[0]:
        raise InputError(
            f"The poses of {path} jump {jump_ns / 1e9:.1f} s after their start. "
            "Give an optimised trajectory, or raise recall.max_speed_mps for a fast robot."
        )
    fits = _fits(store, session.id, trajectory)
    if not any(fit.is_known.any() for fit in fits.values()):
        raise InputError(f"No frame of session {session.id} is near a time in {path}; check their clocks.")
    target = corrections.target_on(store, session.id, map_id or session.map_id, settings.camera.map_frame)
    return _apply(store, fits, target)


def follow(store: Store, session_id: int, trajectory: Trajectory) -> Outcome:
    """Take a trajectory if it ends where localisation has put the robot since its last jump.

    That keeps out a path from before a loop closure, a planned one, and one of another robot or sensor.
    """
    target = corrections.open_target(store, session_id, trajectory.frame)
    if target is None:
        raise InputError(
            f"The path is in {trajectory.frame!r}, and no frame with a pose there is being recorded."
        )
    fits = _fits(store, session_id, trajectory)
    fit, end_ns = fits.get(target.epoch_id), trajectory.stamps_ns[-1]
    is_within = fit.is_known & (_stamps(fit.frames) <= end_ns) if fit else []
    if fit is None or not any(is_within):
        raise InputError("The path's stamps reach no frame that was recorded since the last jump.")
    last = np.flatnonzero(is_within)[-1]
    if fit.errors_m[last] > AGREED_M or fit.errors_rad[last] > AGREED_RAD:
        apart = f"{fit.errors_m[last]:.1f} m and {np.degrees(fit.errors_rad[last]):.0f}°"
        raise InputError(f"The path ends {apart} from the recorded pose; is it the path of the base?")
    return _apply(store, fits, target)


class GraphFollower:
    """Most graphs only add nodes to the last. Those are passed over, since fitting one reads every pose."""

    def __init__(self, store: Store, settings: Settings) -> None:
        self._store, self._max_speed_mps = store, settings.recall.max_speed_mps
        self._last: tuple[Target | None, Trajectory] | None = None

    def follow(self, session_id: int, graph: Trajectory) -> Outcome | None:
        """None if it has nothing new."""
        target = corrections.open_target(self._store, session_id, graph.frame)
        if self._last and self._last[0] == target:
            last = self._last[1]
            _, then, now = np.intersect1d(last.stamps_ns, graph.stamps_ns, return_indices=True)
            if len(now) and distances_m(last.poses[then], graph.poses[now]).max() <= UNMOVED_M:
                poses = graph.poses.copy()
                poses[now] = last.poses[then]  # small moves add up
                self._last = target, replace(graph, poses=poses)
                return None
        outcome = follow(self._store, session_id, graph.since_last_jump(self._max_speed_mps))
        self._last = target, graph
        return outcome


def _read(path: Path, store: Store, session: Session) -> Trajectory:
    poses = read_poses(path)
    if poses.by_time_ns:
        start_ns = corrections.start_ns(store, session.id)
        shift_ns = clock_shift_ns(path, sorted(poses.by_time_ns), session.clock, start_ns)
        return Trajectory.of({at_ns - shift_ns: poses.base(pose) for at_ns, pose in poses.by_time_ns.items()})
    frames = [
        frame for frame in corrections.frames_in(store, session.id) if frame.source_index in poses.by_frame
    ]
    if not frames:
        raise InputError(f"{path} names no frame of session {session.id}; count them from 0, or give times.")
    return Trajectory.of({frame.stamp_ns: poses.base(poses.by_frame[frame.source_index]) for frame in frames})


def _fits(store: Store, session_id: int, trajectory: Trajectory) -> dict[int | None, Fit]:
    by_epoch = defaultdict(list)
    for frame in corrections.frames_in(store, session_id):
        by_epoch[frame.epoch_id].append(frame)
    return {epoch_id: _fit(frames, trajectory) for epoch_id, frames in by_epoch.items()}


def _fit(frames: list[Located], trajectory: Trajectory) -> Fit:
    stamps_ns = _stamps(frames)
    new, gaps_s = trajectory.at(stamps_ns)
    is_known, no_errors = gaps_s <= MAX_GAP_S, np.zeros(len(frames))
    if not (stored := [frame.pose for frame in frames if frame.pose]):
        return Fit(frames, new, is_known, no_errors, no_errors)
    old = matrices(stored)
    then, stored_gaps_s = Trajectory(stamps_ns, old).at(trajectory.stamps_ns)
    at_frame, at_key = gaps_s <= DENSE_S, stored_gaps_s <= STORED_DENSE_S
    if len(ties_ns := np.r_[stamps_ns[at_frame], trajectory.stamps_ns[at_key]]):
        moves = np.r_[new[at_frame], trajectory.poses[at_key]] @ np.linalg.inv(
            np.r_[old[at_frame], then[at_key]]
        )
        tie = _nearest(ties_ns, stamps_ns)
        driven_m = np.r_[0, distances_m(old[:-1], old[1:]).cumsum()]
        is_tied = abs(driven_m - np.interp(ties_ns[tie], stamps_ns, driven_m)) <= REACH_M
        is_carried = is_tied & ~at_frame
        new[is_carried], is_known = (moves[tie] @ old)[is_carried], is_known | is_tied
    if not len(known := np.flatnonzero(is_known)):
        return Fit(frames, new, is_known, no_errors, no_errors)
    judge = known[_nearest(stamps_ns[known], stamps_ns)]
    judge[known] = known
    return Fit(frames, new, is_known, distances_m(old, new)[judge], turns_rad(old, new)[judge])


def _apply(store: Store, fits: dict[int | None, Fit], target: Target) -> Outcome:
    revisions = [revision for fit in fits.values() for revision in _revisions(store, fit, target)]
    corrections.revise(store, revisions, target)
    return Outcome(
        sum(len(fit.frames) for fit in fits.values()),
        sum(int(fit.is_known.sum()) for fit in fits.values()),
        max(float(fit.errors_m.max()) for fit in fits.values()),
    )


def _revisions(store: Store, fit: Fit, target: Target) -> Iterator[Revision]:
    """A frame that the trajectory leaves out may be as far off as its neighbours turn out to be."""
    old = epochs.epoch(store, fit.frames[0].epoch_id)
    is_there = bool(old and not old.is_odometry and old.map_id == target.map_id)
    bounds_m, doubts_m = np.array([frame.error_m for frame in fit.frames]), fit.errors_m * is_there
    has_moved = (fit.errors_m > UNMOVED_M) | (fit.errors_rad > UNMOVED_RAD)
    changes = np.where(
        fit.is_known, has_moved | (bounds_m > LEAST_ERROR_M) | (not is_there), doubts_m > bounds_m
    )
    for index in np.flatnonzero(changes).tolist():
        pose = transform_of(fit.poses[index]) if fit.is_known[index] else None
        yield Revision(fit.frames[index], pose, LEAST_ERROR_M, float(doubts_m[index]))


def _stamps(frames: list[Located]) -> Stamps:
    return np.array([frame.stamp_ns for frame in frames], np.int64)


def _nearest(among_ns: Stamps, stamps_ns: Stamps) -> NDArray[np.intp]:
    order = np.argsort(among_ns)
    middles_ns = among_ns[order][:-1] + np.diff(among_ns[order]) // 2
    return order[np.searchsorted(middles_ns, stamps_ns)]
