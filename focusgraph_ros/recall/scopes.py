"""From a request's words for time and place to the part of the memory that may be searched."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from focusgraph_ros.core.answers import Pose, Question
from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.records import StoredFrame
from focusgraph_ros.core.times import EARLIEST_NS
from focusgraph_ros.language.periods import find_period
from focusgraph_ros.language.plan import HERE
from focusgraph_ros.recall.present import Present
from focusgraph_ros.recall.rooms import NEAR_M
from focusgraph_ros.search.scope import Scope
from focusgraph_ros.store import places, reads
from focusgraph_ros.store.database import Store

LAST_VISITS_FRAMES = 1024


def scope_of(question: Question, words: str, present: Present) -> Scope:
    """The time that a question is about, by its fields and by its `words` for time."""
    period = find_period(words, present.local(present.now_ns))[0]
    since_ns, until_ns = (round(moment.timestamp() * 1e9) if moment else None for moment in period)
    starts = [bound for bound in (EARLIEST_NS, question.since_ns, since_ns) if bound is not None]
    ends = [bound for bound in (present.horizon_ns, question.until_ns, until_ns) if bound is not None]
    is_on_own_clock = any(period) and not present.has_calendar
    return Scope(max(starts), max(min(ends), EARLIEST_NS), present.session.id if is_on_own_clock else None)


def pose_of(store: Store, name: str, present: Present) -> Pose | None:
    """Of here or of a taught place. None for any other name."""
    if place := places.place(store, name):
        if doubt := present.doubt(place):
            raise InputError(f"{place.name} can't be located. {doubt}")
        return place.pose
    if name == HERE and present.here.pose is None:
        raise InputError("The robot's pose is unknown, so nothing is known to be near it; check tf.")
    return present.here.pose if name == HERE else None


def around(store: Store, name: str, scope: Scope, present: Present, most: int = -1) -> Scope:
    """The frames taken near here or near a taught place, on the map that the robot is on.

    `most` keeps only so many of the newest in each square metre.
    """
    if not (pose := pose_of(store, name, present)):
        return scope
    near = present.frames_near(store, pose, NEAR_M, most, (scope.since_ns, scope.until_ns))
    clip_ids = frozenset(near.values())
    return replace(scope, clip_ids=clip_ids & (scope.clip_ids or clip_ids), frame_ids=frozenset(near))


def last_visits(store: Store, name: str, scope: Scope, present: Present) -> Scope | None:
    """The newest part of `around`, whose size doesn't grow with the memory. None if there is no more."""
    near = around(store, name, scope, present, LAST_VISITS_FRAMES)
    if near is scope or len(ids := sorted(near.frame_ids or ())) < LAST_VISITS_FRAMES:
        return None
    frames = [frame for frame in reads.frames_by_id(store, ids[-LAST_VISITS_FRAMES:]) if near.admits(frame)]
    # A recording that was ingested or merged late has the highest ids, but may not be the newest.
    older = reads.last_frames_before(store, ids[-LAST_VISITS_FRAMES])
    frames = [frame for frame in frames if not older or frame.order > older[-1].order]
    return only(frames, scope) if frames else None


def only(frames: Iterable[StoredFrame], scope: Scope) -> Scope:
    ids = {frame.id: frame.clip_id for frame in frames}
    return replace(scope, clip_ids=frozenset(ids.values()), frame_ids=frozenset(ids))
