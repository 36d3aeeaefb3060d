"""From the parts of a plan to what the search is asked, and what needs no search."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

from focusgraph_ros.core.answers import Question
from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.frames import Picture
from focusgraph_ros.core.times import EARLIEST_NS
from focusgraph_ros.language.periods import find_period
from focusgraph_ros.language.plan import FIRST, HERE, Target, Thing
from focusgraph_ros.recall.operators import Finding
from focusgraph_ros.recall.present import Present
from focusgraph_ros.search.clip_index import ClipIndex
from focusgraph_ros.search.probes import Query
from focusgraph_ros.search.scope import Clips, Scope
from focusgraph_ros.search.sightings import Sighting
from focusgraph_ros.store import places, reads, words
from focusgraph_ros.store.database import Store

NEAR_M = 4.0
LAST_VISITS_FRAMES = 1024
MOMENT_S = 2.0  # "just before" and "just after"


def query_for(
    thing: Thing,
    scope: Scope,
    anchors: Sequence[Finding],
    store: Store,
    present: Present,
    example: Picture | None,
) -> Query:
    """`anchors` are the findings of the things that it was seen before or after."""
    order = (thing.occurrence or FIRST, bool(thing.occurrence))
    query = Query(thing.name, thing.setting, scope, scope, *order, text=thing.text)
    if not isinstance(thing, Target):
        return query
    bounds = around(store, thing.near, scope, present) if thing.near else scope
    for anchor, found in zip(thing.anchors, anchors, strict=True):
        if found.sighting and anchor.relation == "after":
            bounds = replace(bounds, after=found.sighting.frames[-1])
        elif found.sighting:
            bounds = replace(bounds, before=found.sighting.frames[0])
    return replace(
        query,
        bounds=bounds,
        occurrence=thing.occurrence or thing.usual_occurrence,
        distance_m=present.distance_m if thing.nearest else None,
        alternatives=tuple(thing.alternatives or filter(None, [thing.purpose])),
        example=example,
        may_be_place=not (thing.anchors or thing.occurrence or thing.text),
    )


def for_intent(query: Query, intent: str, store: Store, index: ClipIndex) -> Query:
    match intent:
        case "times":
            return replace(query, is_counted=True)
        case "sequence":
            return replace(query, occurrence=FIRST)
        case "read":  # only a frame with writing in it can answer
            written = frozenset(words.texts_in(store, index.clips(query.bounds)["id"].tolist()))
            return replace(
                query, bounds=replace(query.bounds, frame_ids=written & (query.bounds.frame_ids or written))
            )
    return query


def known(query: Query, anchors: tuple[Finding, ...], store: Store, index: ClipIndex) -> Finding | None:
    """A taught place, an anchor that was not seen, or the robot's own whereabouts."""
    if query.may_be_place and (place := places.place(store, query.name)):
        return Finding(place.name, confidence=1.0, place=place)
    for number, anchor in enumerate(anchors):
        if anchor.sighting is None:
            return replace(anchor, anchors=anchors[:number])
    if query.label or query.example is not None:
        return None
    sighting = _whereabouts(store, index.clips(query.bounds), query.bounds, query.occurrence)
    confidence = min([float(bool(sighting)), *(anchor.confidence for anchor in anchors)])
    return Finding("", sighting, confidence, anchors=anchors)


def _whereabouts(store: Store, clips: Clips, scope: Scope, occurrence: int) -> Sighting | None:
    """Where the robot was at the start or the end of the scope, a moment away from any anchor."""
    clip_ids = clips["id"].tolist()
    if not (frames := scope.frames_of(store, clip_ids[:2] if occurrence > 0 else clip_ids[-2:])):
        return None
    edge, anchor = (frames[0], scope.after) if occurrence > 0 else (frames[-1], scope.before)
    wanted_ns = anchor.stamp_ns + math.copysign(MOMENT_S * 1e9, occurrence) if anchor else edge.stamp_ns
    return Sighting.certain(
        min(frames, key=lambda f: (f.session_id != edge.session_id, abs(f.stamp_ns - wanted_ns)))
    )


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


def around(store: Store, name: str, scope: Scope, present: Present, most: int = -1) -> Scope:
    """The frames taken near here or near a taught place, on the map that the robot is on.

    `most` keeps only so many of the newest in each square metre.
    """
    if place := places.place(store, name):
        if doubt := present.doubt(place):
            raise InputError(f"{place.name} can't be located. {doubt}")
    elif name != HERE:
        return scope
    if (pose := place.pose if place else present.here.pose) is None:
        raise InputError("The robot's pose is unknown, so nothing is known to be near it; check tf.")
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
    if not (frames := [frame for frame in frames if not older or frame.order > older[-1].order]):
        return None
    return replace(
        scope, clip_ids=frozenset(f.clip_id for f in frames), frame_ids=frozenset(f.id for f in frames)
    )
