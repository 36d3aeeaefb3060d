"""Choosing the thing to go to, where the map knows more than a sighting does."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

from focusgraph_ros.core.things import Thing
from focusgraph_ros.language.plan import LAST, UNSAID, Plan, Target
from focusgraph_ros.recall.operators import Finding
from focusgraph_ros.recall.present import Present
from focusgraph_ros.recall.things.atlas import Atlas, sighted, sighting_of
from focusgraph_ros.recall.things.relations import distance_m
from focusgraph_ros.search.scope import Scope
from focusgraph_ros.search.sightings import SEEN, SURE

WITH_GOALS = ("goal", "exists", "when")
Find = Callable[[Target, Scope], Finding]


def chosen(target: Target, plan: Plan, scope: Scope, atlas: Atlas, present: Present, find: Find) -> Finding:
    """`find` is the search by sightings. With no depth it is all there is, and nothing is added to it."""
    is_of_now = plan.intent in WITH_GOALS and target.occurrence in (UNSAID, LAST) and not target.anchors
    is_placed = target.placement and target.placement[0] != "in"
    if target.nearest_to or target.outside or (is_placed and is_of_now and atlas.can_miss):
        found = atlas.matching(target, scope).things if atlas.can_tell(target) else []
        if finding := _among(found, target, plan, atlas, present):
            return finding
        if target.nearest_to:
            return Finding(target.label, doubt=f"I could not place both that and the {target.nearest_to}.")
    finding = find(target, _outside(target.outside, scope, atlas) if target.outside else scope)
    sighting, searched = finding.sighting, finding.searched
    if not (is_of_now and sighting and sighting.name and searched and atlas.can_miss):
        return finding
    if not atlas.may_be_gone(sighting, searched):
        return _with_its_row(finding, target, scope, atlas)
    known = atlas.matching(Target(name=sighting.name), scope).things
    found = sighted(known, sighting)
    if not any(thing.is_gone for thing in found):
        return _with_its_row(finding, target, scope, atlas)
    if not plan.is_of_past:  # another will do, if the same words were checked of it
        held = [frame.id for one in finding.sightings for frame in one.frames]
        is_bare = not (target.setting or target.text)
        others = [one for one in known if atlas.is_within(one, target)] if is_bare else _shown_by(known, held)
        found = [thing for thing in others if not thing.is_gone] or found
    revised = _among(found, target, plan, atlas, present)
    return replace(revised, label=finding.label, searched=searched) if revised else finding


def _with_its_row(finding: Finding, target: Target, scope: Scope, atlas: Atlas) -> Finding:
    """If the thing was placed before, by all its views, that position is better than a sighting's."""
    assert finding.sighting
    rows = atlas.stored(finding.sighting)
    rows = [row for row in rows if scope.admits(row.last_seen) and not row.is_gone]
    rows = [
        row for row in rows if len(rows) == 1 or finding.sighting.best in (view.frame for view in row.seen)
    ]
    is_bare = not (target.setting or target.text)
    is_told = rows and is_bare and (len(rows) == 1 or rows[0].name == target.name)
    return replace(finding, thing=rows[0]) if is_told else finding


def _among(
    found: Sequence[Thing], target: Target, plan: Plan, atlas: Atlas, present: Present
) -> Finding | None:
    if not plan.is_of_past:
        found = [thing for thing in found if not thing.is_gone] or found
    ranked = sorted(found, key=lambda one: (one.confidence >= SURE, one.last_seen.order), reverse=True)
    confidence, doubt = 1.0, ""
    if ranked and target.nearest_to:
        census = atlas.matching(Target(name=target.nearest_to), atlas.ever)
        others = [other for other in census.things if not other.is_gone]
        away_m = {
            one.id: min((distance_m(one, other) for other in others), default=math.inf) for one in ranked
        }
        ranked = sorted((one for one in ranked if away_m[one.id] < math.inf), key=lambda one: away_m[one.id])
        confidence = min((other.confidence for other in others), default=0.0)
    elif target.nearest:
        ranked.sort(key=lambda thing: distance_from(present, thing))
        if ranked and distance_from(present, ranked[0]) == math.inf:
            confidence, doubt = SEEN, "Its distance from here is unknown, so it may not be the nearest."
    if not ranked:
        return None
    thing = ranked[0]
    sighting, confidence = sighting_of(thing), min(confidence, thing.confidence)
    return Finding(target.label, sighting, confidence, None, [sighting], doubt=doubt, thing=thing)


def distance_from(present: Present, thing: Thing) -> float:
    here, there = present.here.pose, thing.position
    if not here or here.frame != there.frame or present.doubt(thing.last_seen):
        return math.inf
    return math.hypot(there.x - here.x, there.y - here.y)


def _shown_by(known: Sequence[Thing], frame_ids: Sequence[int]) -> list[Thing]:
    return [thing for thing in known if {view.frame.id for view in thing.seen}.intersection(frame_ids)]


def _outside(name: str, scope: Scope, atlas: Atlas) -> Scope:
    """The frames that are known to have been taken elsewhere."""
    along = atlas.rooms.along(scope)[0]
    is_taught = any(room and room.is_taught and room.is_called(name) for _, room in along)
    frames = [f for f, room in along if (not room.is_called(name) if room else is_taught and f.pose)]
    return replace(
        scope, clip_ids=frozenset(f.clip_id for f in frames), frame_ids=frozenset(f.id for f in frames)
    )
