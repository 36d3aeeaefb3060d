"""What a run's jumps mean for its earlier poses, and the changes that the memory has yet to take."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from sqlite_utils import Database

from focusgraph_ros.core.frames import Frame
from focusgraph_ros.core.geometry import LEAST_ERROR_M, Transform
from focusgraph_ros.core.jumps import SLIP_M, TOLERANCE_M, Jump, reach_m
from focusgraph_ros.store import epochs

LOST_M = 500.0  # no robot drives this far while lost, so a jump says nothing of the poses before that
Change = Callable[[Database], None]


@dataclass
class _Series:
    """Jumps with hardly any driving between them. They add up, so one that is taken back costs nothing."""

    jumps: list[Jump] = field(default_factory=list)
    driven_m: float = 0.0  # at the last
    met: dict[int, tuple[int, float]] = field(default_factory=dict)  # by epoch: first jump, and earlier error

    def is_continued_by(self, jump: Jump, driven_m: float) -> bool:
        last = self.jumps[-1].after
        is_near = math.hypot(jump.before.x - last.x, jump.before.y - last.y) <= TOLERANCE_M
        return is_near and driven_m - self.driven_m <= 3 * TOLERANCE_M

    def error_m(self, first: int, last: int, is_odometry: bool) -> float:
        """Of all the poses before these jumps. The localiser has owned up to the rest in its covariance."""
        net_m = float(np.linalg.norm(np.sum([one.shift_m for one in self.jumps[first : last + 1]], axis=0)))
        error_m = net_m - self.jumps[first].admitted_m
        return error_m if is_odometry or error_m >= TOLERANCE_M + SLIP_M else error_m - SLIP_M


class Continuity:
    """Finds the jumps between frames, and holds each change until it is in the memory.

    A full disk can delay a change but not lose it, since no frame is stored before it.
    """

    def __init__(self, max_speed_mps: float, resumed_session_id: int | None) -> None:
        self.has_unsaved_jump = False
        self.driven_m = 0.0
        self._max_speed_mps = max_speed_mps
        self._last: dict[str, tuple[int, Transform]] = {}  # stamp and pose, by pose frame
        self._series: dict[str, _Series] = {}
        self._last_epochs = [0, 0]  # of each `LOST_M` of driving
        self._unsaved: dict[Hashable, Change] = {"start": epochs.close_all}  # in order
        if resumed_session_id:
            self.hold(partial(epochs.reopen, session_id=resumed_session_id))

    @property
    def has_unsaved(self) -> bool:
        return bool(self._unsaved)

    def hold(self, change: Change, key: Hashable = None) -> None:
        """It takes the place of an unsaved change with the same key."""
        self._unsaved[key or change] = change

    def jump_before(self, frame: Frame) -> Jump | None:
        """Call it once with each frame."""
        if (pose := frame.pose) is None:
            return None
        now = pose.frame_from_base
        then_ns, then = self._last.get(pose.frame, (frame.stamp_ns, now))
        self._last[pose.frame] = frame.stamp_ns, now
        step_m = math.hypot(now.x - then.x, now.y - then.y)
        if step_m > reach_m(self._max_speed_mps, frame.stamp_ns - then_ns):
            return Jump(pose.frame, frame.stamp_ns, then, now)
        self.driven_m += step_m
        if self.driven_m >= LOST_M * ((stage := len(self._last_epochs)) - 1):
            self._last_epochs.append(self._last_epochs[-1])
            self.hold(partial(self._end_stage, stage))
        return None

    def start_over(self, pose_frame: str | None = None) -> None:
        """The next pose in that frame, or in any, is not compared with the last."""
        self._last = {frame: last for frame, last in self._last.items() if pose_frame not in (None, frame)}

    def note_jump(self, jump: Jump) -> None:
        series = self._series.get(jump.frame)
        if not (series and series.is_continued_by(jump, self.driven_m)):
            series = self._series[jump.frame] = _Series()
        series.jumps.append(jump)
        series.driven_m = self.driven_m
        self.hold(partial(self._doubt, series, len(series.jumps) - 1, len(self._last_epochs) - 2))
        self.has_unsaved_jump |= series.error_m(0, len(series.jumps) - 1, True) > TOLERANCE_M

    def write(self, db: Database) -> None:
        """Call `saved` once the transaction is committed."""
        for change in self._unsaved.values():
            change(db)

    def saved(self) -> None:
        self._unsaved, self.has_unsaved_jump = {}, False

    def _end_stage(self, stage: int, db: Database) -> None:
        self._last_epochs[stage] = epochs.end_stage(db)

    def _doubt(self, series: _Series, last: int, stage: int, db: Database) -> None:
        jump = series.jumps[last]
        for epoch_id, epoch in epochs.open_in(db, jump.frame, after_id=self._last_epochs[stage]).items():
            first, earlier_m = series.met.setdefault(epoch_id, (last, epoch.error_m))
            error_m = max(earlier_m, series.error_m(first, last, epoch.is_odometry), LEAST_ERROR_M)
            if error_m != epoch.error_m or (epoch.jump_m is None and jump.distance_m > TOLERANCE_M):
                epochs.end(db, epoch_id, jump.distance_m, error_m)
