"""The part of a memory that a search may look at."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from focusgraph_ros.answers import Question
from focusgraph_ros.errors import InputError
from focusgraph_ros.recall.periods import find_period
from focusgraph_ros.recall.plan import HERE
from focusgraph_ros.recall.present import Present
from focusgraph_ros.store import places
from focusgraph_ros.store.database import Store
from focusgraph_ros.store.reads import EARLIEST_NS, LATEST_NS
from focusgraph_ros.store.records import StoredFrame

NEAR_M = 4.0


def order(frame: StoredFrame) -> tuple[int, int]:
    """Stamps alone don't order frames: clocks restart."""
    return frame.session_id, frame.id


@dataclass(frozen=True)
class Scope:
    since_ns: int = EARLIEST_NS
    until_ns: int = LATEST_NS
    session_id: int | None = None
    after: StoredFrame | None = None
    before: StoredFrame | None = None
    clip_ids: frozenset[int] | None = None
    frame_ids: frozenset[int] | None = None

    def admits(self, frame: StoredFrame) -> bool:
        """For a frame of one of the clips that `admitted` marks."""
        return (
            frame.until_ns >= self.since_ns
            and frame.stamp_ns <= self.until_ns
            and (self.after is None or order(frame) > order(self.after))
            and (self.before is None or order(frame) < order(self.before))
            and (self.frame_ids is None or frame.id in self.frame_ids)
        )

    def admitted(self, clips: NDArray[np.void]) -> NDArray[np.bool_]:
        """Which rows of the clip table may hold a frame that is in scope."""
        ids, sessions = clips["id"], clips["session_id"]
        marks = (clips["end_ns"] >= self.since_ns) & (clips["start_ns"] <= self.until_ns)
        if self.session_id is not None:
            marks &= sessions == self.session_id
        if bound := self.after:
            marks &= np.where(sessions == bound.session_id, ids >= bound.clip_id, sessions > bound.session_id)
        if bound := self.before:
            marks &= np.where(sessions == bound.session_id, ids <= bound.clip_id, sessions < bound.session_id)
        if self.clip_ids is not None:
            marks &= np.isin(ids, list(self.clip_ids))
        return marks

    def shown(self) -> dict[str, int]:
        bounds = {"since_ns": self.since_ns, "until_ns": self.until_ns}
        return {name: bound for name, bound in bounds.items() if EARLIEST_NS < bound < LATEST_NS}


def scope_of(question: Question, present: Present) -> tuple[Scope, str]:
    """The time that a question is about, and its text without the words that say so."""
    period, text = find_period(" ".join(question.text.split()), present.local(present.now_ns))
    since_ns, until_ns = (round(moment.timestamp() * 1e9) if moment else None for moment in period)
    starts = [bound for bound in (EARLIEST_NS, question.since_ns, since_ns) if bound is not None]
    ends = [bound for bound in (present.horizon_ns, question.until_ns, until_ns) if bound is not None]
    is_on_own_clock = any(period) and not present.has_calendar
    return Scope(
        max(starts), max(min(ends), EARLIEST_NS), present.session.id if is_on_own_clock else None
    ), text


def around(store: Store, name: str, scope: Scope, present: Present) -> Scope:
    """The frames taken near here or near a taught place, on the map that the robot is on."""
    if place := places.place(store, name):
        if doubt := present.doubt(place.session_id, place.map_id, place.is_odometry):
            raise InputError(f"{place.name} can't be located. {doubt}")
    elif name != HERE:
        return scope
    if (pose := place.pose if place else present.here.pose) is None:
        raise InputError("The robot's pose is unknown, so nothing is known to be near it; check tf.")
    near = {
        frame_id: clip_id
        for frame_id, clip_id, session_id, is_odometry in places.frames_near(store, pose, NEAR_M)
        if not present.doubt_in(session_id, is_odometry)
    }
    clip_ids = frozenset(near.values())
    return replace(scope, clip_ids=clip_ids & (scope.clip_ids or clip_ids), frame_ids=frozenset(near))
