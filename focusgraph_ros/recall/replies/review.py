"""What has changed, where the robot has been, and what it saw on the way."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

import humanize

from focusgraph_ros.core.answers import Pose, Status
from focusgraph_ros.core.things import SEEN, UNCHECKED, Thing, ThingView
from focusgraph_ros.language.plan import HERE, Target
from focusgraph_ros.recall import wording
from focusgraph_ros.recall.exit import Reply
from focusgraph_ros.recall.operations import length_s
from focusgraph_ros.recall.replies.asked import NO_POSITION, Asked
from focusgraph_ros.recall.results import Found
from focusgraph_ros.search.deciding import touches
from focusgraph_ros.search.scope import Scope
from focusgraph_ros.store import places, reads
from focusgraph_ros.world import relations
from focusgraph_ros.world.relations import Change

LEAST_STAY_S, MOST_ROOMS = 4.0, 8  # for a room to count as visited; and rooms that are judged
BY_M = 2.5  # from a thing, within which the robot is by it
LISTED = 15  # names in a summary
NO_ROOM = "I can't tell which room that is. Name the rooms with `focusgraph place`, and I can."
NOTHING = Reply(wording.NOTHING_RECORDED, 0.0, Status.NOT_SEEN)


def still(asked: Asked) -> Reply:
    found, known, unplaced = _history(asked, in_sight=True)
    if unplaced:
        return unplaced
    moves = [one for one in asked.ops.changes(Scope(), known).value if one.old]
    known = [one for one in known if not any(one is move.new for move in moves)]
    there = [one for one in known if not one.is_gone]
    told, is_yes = [_told(asked, move) for move in moves], None
    if moves and there:
        told.insert(0, f"{len(there)} of {len(known)} {'is' if len(there) == 1 else 'are'} still there.")
    else:
        is_yes = bool(moves) == asked.plan.asks_if_gone
        told.insert(0, "Yes." if is_yes else "No.")
    if not moves:
        when = asked.ago(min((one.last_seen for one in there), key=lambda frame: frame.order))
        told.append(
            wording.listed([f"{'It was' if len(there) == 1 else 'They were'} there when I last looked", when])
            + "."
        )
    confidence = min(Change(one, None).confidence for one in known)
    return Reply(" ".join(told), confidence, goals=[asked.goal(found, one) for one in there], is_yes=is_yes)


def moved(asked: Asked) -> Reply:
    found, known, unplaced = _history(asked)
    if unplaced:
        return unplaced
    goals = [asked.goal(found, one) for one in known if not one.is_gone]
    if moves := [one for one in asked.ops.changes(asked.scope, known).value if one.old]:
        text = " ".join(["Yes.", *(_told(asked, move) for move in moves)])
        return Reply(text, min(move.confidence for move in moves), goals=goals, is_yes=True)
    when = asked.ago(min((one.first_seen for one in known), key=lambda frame: frame.order))
    text = wording.sentence(f"No, not that I have seen since I first saw it {when}")
    return Reply(text, min(one.confidence for one in known), goals=goals, is_yes=False)


def changes(asked: Asked) -> Reply:
    ops, place = asked.ops, next(iter(asked.plan.targets), None)
    if not ops.finder.can_place:
        return Reply.declined("I can't tell what changed. That takes poses and depth.")
    if not ops.things(Scope()).value:
        return Reply.declined("I have placed no things yet, so I can't compare. Ask about one by its name.")
    found = ops.changes(asked.scope).value
    if place and (place.near or ops.finder.rooms.knows(place.name)):
        where = place if place.near else Target(setting=f"in the {place.name}")
        found = [one for one in found if any(ops.finder.is_within(thing, where) for thing in one.things)]
    elif place:
        others = asked.find(place, wants_all=True).value
        found = [
            one for one in found if any(relations.holds("near", a, b) for a in one.things for b in others)
        ]
    if not found:
        return Reply("I saw no change in the things that I know.", SEEN)
    come = [one.new for one in found if one.new and not one.new.is_gone]
    goals = [asked.goal(Found([one], label=one.name), one) for one in come]
    return Reply(
        " ".join(_told(asked, one) for one in found), min(one.confidence for one in found), goals=goals
    )


def room(asked: Asked) -> Reply:
    if not asked.plan.targets:
        return whereabouts(asked)
    if not (thing := (found := asked.find()).thing):
        return asked.missing([found]) or Reply.declined(NO_ROOM)
    if not (its := asked.ops.finder.rooms.of_thing(thing)):
        return Reply.declined(NO_ROOM)
    return Reply(wording.sentence(its.said), min(found.confidence, its.confidence), goals=[asked.goal(found)])


def whereabouts(asked: Asked) -> Reply:
    """Where the robot is, or was at the end of the time asked about."""
    ops, present = asked.ops, asked.ops.present
    if not (frame := reads.newest_frame(ops.store, asked.scope.until_ns)):
        return NOTHING
    its = ops.finder.rooms.of_frame(
        frame, pose := present.here.pose if asked.scope.until_ns >= present.now_ns else None
    )
    near = [one for one in ops.things(Scope()).value if not one.is_gone] if pose else []
    nearest = min(near, key=ops.finder.distance_m, default=None)
    by = f"near the {nearest.name}" if nearest and ops.finder.distance_m(nearest) <= BY_M else ""
    ops.results.clear()
    if not (its or by):
        return replace(Reply.declined(NO_ROOM), evidence=[ThingView(frame)])
    text = wording.sentence(wording.listed([its.said if its else "", by]))
    return Reply(text, its.confidence if its else UNCHECKED, evidence=[ThingView(frame, confidence=1.0)])


def rooms(asked: Asked) -> Reply:
    trip, visited = asked.ops.trip(asked.scope), []
    longest = sorted(trip.value, key=lambda stay: -stay.length_s)[:MOST_ROOMS]
    for stay in trip.value:
        frame = stay.frames[len(stay.frames) // 2]  # which is furthest from the doors
        is_likely = stay.room.is_taught or (stay in longest and stay.length_s >= LEAST_STAY_S)
        if is_likely and (judged := asked.ops.finder.rooms.judged(stay.room, frame)):
            visited.append((judged, ThingView(frame, confidence=judged.confidence)))
    if not visited:
        return Reply.declined(NO_ROOM) if trip.coverage.recorded else NOTHING
    by_look = "" if all(one.is_taught for one, _ in visited) else " these, going by how they looked"
    text = f"I have been in{by_look}: {wording.listed(one.name for one, _ in visited)}."
    return Reply(text, min(one.confidence for one, _ in visited), evidence=[view for _, view in visited])


def travelled(asked: Asked) -> Reply:
    if not (driven := asked.ops.driven_m(asked.scope)).coverage.recorded:
        return NOTHING
    if (length_m := driven.value) is None:
        return Reply.declined("I can't tell how far I drove, since I recorded no poses.")
    length = f"{length_m / 1000:.1f} km" if length_m >= 1000 else f"{length_m:.0f} m"
    clips, scope = asked.ops.finder.index.clips(asked.scope), asked.scope
    text = f"{'About' if driven.coverage.is_whole else 'At least'} {length}"
    if len(set(clips["session_id"].tolist())) == 1:
        span_ns = min(clips["end_ns"].max(), scope.until_ns) - max(clips["start_ns"].min(), scope.since_ns)
        text += f", in {humanize.naturaldelta(span_ns / 1e9)}"
    return Reply(f"{text}.", 1.0)


def stayed(asked: Asked) -> Reply:
    ops, scope, target = asked.ops, asked.scope, next(iter(asked.plan.targets), Target(near=HERE))
    name, finder, confidence = target.near or target.name, ops.finder, 1.0
    if name == HERE or places.place(ops.store, name):
        near = ops.around(name, scope)
        frames = near.frames_of(ops.store, list(near.clip_ids or ()))
        frames = [
            f for f in frames if name == HERE or ((its := finder.rooms.taught_at(f)) and its.is_called(name))
        ]
    elif finder.rooms.knows(name):
        stay = next((one for one in ops.trip(scope).value if one.room.is_called(name)), None)
        if not (stay and (judged := finder.rooms.judged(stay.room, stay.frames[len(stay.frames) // 2]))):
            return Reply.declined(NO_ROOM)
        frames, confidence = stay.frames, judged.confidence
    else:
        if missing := asked.missing([found := asked.find(target)]):
            return missing
        if not ((goal := asked.goal(found)).drivable and (at := goal.position or goal.pose)):
            return Reply.declined(f"I can't tell how long I was there. {goal.message}")
        ids = ops.present.frames_near(
            ops.store, Pose(at.frame, at.x, at.y, 0), BY_M, -1, (scope.since_ns, scope.until_ns)
        )
        frames, confidence = reads.frames_by_id(ops.store, list(ids)), found.confidence
    ops.driven_m(scope)  # whose coverage is that of the way
    if not frames:
        return Reply("I have no record of being there.", confidence, Status.NOT_SEEN)
    length = humanize.precisedelta(round(length_s(frames, scope)), format="%d")
    return Reply(
        f"About {length} in all.", confidence, evidence=[ThingView(frames[0]), ThingView(frames[-1])]
    )


def nearby(asked: Asked) -> Reply:
    near = next((target.near or target.name for target in asked.plan.targets), "") or HERE
    return summary(
        replace(asked, scope=asked.ops.around(near, asked.scope, places.NEWEST)), Target(near=near)
    )


def summary(asked: Asked, where: Target | None = None) -> Reply:
    """From the map where that has things, and from the scene graphs."""
    ops, finder = asked.ops, asked.ops.finder
    mapped = (
        [one for one in ops.things(asked.scope, where).value if not one.is_gone] if finder.can_place else []
    )
    if not mapped:
        ops.results.clear()
    if not (captions := ops.captions(asked.scope)).evidence:
        return NOTHING
    if asked.question.choices or not (captions.value or mapped):
        said = ops.look(captions.evidence[::-1], asked.question)
        message = "" if captions.value else "None of these clips is captioned yet."
        return Reply(said.value or "I can't say.", said.confidence, message=message)
    seen = [graph for _, graph in captions.value]
    named = Counter(name for graph in seen for name in dict.fromkeys(one.name for one in graph.objects))
    largest = [one.name for one in sorted(mapped, key=lambda one: -sum(one.extent.size_m))]
    names = list(dict.fromkeys(largest or [name for name, _ in named.most_common()]))[:LISTED]
    doings = Counter(f"{one.actor} {one.action}" for graph in seen for one in graph.actions).most_common(3)
    going_on = f" Going on: {'; '.join(doing for doing, _ in doings)}." if doings else ""
    return Reply(f"I saw: {wording.listed(names)}.{going_on}" if names else seen[-1].description, UNCHECKED)


def _history(asked: Asked, in_sight: bool = False) -> tuple[Found, list[Thing], Reply | None]:
    """All the things of the target's kind that were ever placed, or the reply if there are none.

    With `in_sight`, one that is in the newest pictures will do, though it has no position.
    """
    ever = Scope(until_ns=asked.scope.until_ns)
    found = asked.find(scope=ever, wants_all=asked.ops.finder.can_place)
    if asked.ops.finder.can_place and (known := [one for one in (*found.value, *found.gone) if one.placed]):
        return found, known, None
    newest = reads.newest_frame(asked.ops.store, asked.scope.until_ns)
    if in_sight and newest and found.thing and touches(found.thing, Thing.certain("", newest)):
        return found, [found.thing], None
    return found, [], asked.missing([found]) or Reply.declined(NO_POSITION)


def _told(asked: Asked, change: Change) -> str:
    old, new = change.old, change.new
    if not new:
        assert old
        return asked.said_gone(old, old.name)
    place = wording.listed(asked.whereabouts(new))
    if old:
        return wording.sentence(
            f"the {old.name} has moved {old.distance_m(new):.1f} m{place and ', and is now '}{place}"
        )
    return wording.sentence(f"there is a new {new.name} {place}")
