"""Spreading a jump back along the path that led to it."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from focusgraph_ros.core.geometry import Transform
from focusgraph_ros.core.jumps import LEVER_M, Jump
from focusgraph_ros.store import corrections
from focusgraph_ros.store.corrections import Located, Revision
from focusgraph_ros.store.database import Store

MOST_DRIFT = 0.1  # of the way driven; SLAM that is farther off was lost
SLIPPING_M = 5.0  # of driving, in which a localiser's error is taken to have built up
RECENT_FRAMES = 1000


def widen(store: Store, jump: Jump) -> None:
    """The last poses before a jump were off by about its length."""
    frames = corrections.frames_behind(store, jump.frame, RECENT_FRAMES)
    left_m = _way_m(_places(frames, jump)[::-1])[:0:-1]
    errors_m = jump.distance_m * (1 - left_m / SLIPPING_M)
    doubted = zip(frames, errors_m.tolist(), strict=True)
    corrections.revise(store, [Revision(one, None, 0, error_m) for one, error_m in doubted if error_m > 0])


def close_loop(store: Store, jump: Jump, closed_at_ids: list[int]) -> bool:
    """Move the poses since the last closure as surveyors close a traverse. False if no drift explains it.

    Each step takes its share of the turn, and then of the gap that is left. That is right for a steady drift.
    Had the error come all at once at any point, a pose would be off by its new bound, in the mean square.
    `closed_at_ids` has the last frame before each closure, and gains this one's.
    """
    frames = corrections.frames_behind(store, jump.frame)
    for after_id in (*reversed(closed_at_ids), 0):
        loop = [frame for frame in frames if frame.id > after_id]
        way_m = _way_m(old := _places(loop, jump))
        if jump.distance_m <= MOST_DRIFT * way_m[-1]:
            break
    else:
        return False
    shares = way_m / way_m[-1]
    turns = shares * jump.shift_m[2] / LEVER_M
    new = old[0] + np.r_[0, (np.diff(old) * np.exp(1j * turns[1:])).cumsum()]
    new += shares * (complex(jump.after.x, jump.after.y) - new[-1])
    errors_m = max(jump.distance_m, abs(new - old).max()) * np.sqrt(shares * (1 - shares))
    revisions = []
    for frame, at, turn, error_m in zip(loop, new.tolist(), turns.tolist(), errors_m.tolist(), strict=False):
        assert frame.pose
        pose = replace(Transform.planar(0, 0, turn) @ frame.pose, x=at.real, y=at.imag)
        revisions.append(Revision(frame, pose, max(frame.error_m, error_m), jump.distance_m))
    corrections.revise(store, revisions[::-1])  # the worst first, in case it is cut short
    closed_at_ids.append(loop[-1].id)
    return True


def _places(frames: list[Located], jump: Jump) -> NDArray[np.complex128]:
    poses = [*(frame.pose for frame in frames), jump.before]
    return np.array([complex(pose.x, pose.y) for pose in poses if pose])


def _way_m(places: NDArray[np.complex128]) -> NDArray[np.float64]:
    return np.r_[0, abs(np.diff(places)).cumsum()]
