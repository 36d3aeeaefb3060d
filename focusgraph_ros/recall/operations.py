"""The few operations that every question, tool and errand is made of."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby
from typing import Any, TypeVar

from focusgraph_ros.core.answers import Pose, Question, on_the_ground
from focusgraph_ros.core.records import SceneGraph, StoredFrame
from focusgraph_ros.core.things import SEEN, UNCHECKED, Thing, ThingView
from focusgraph_ros.core.times import EARLIEST_NS
from focusgraph_ros.core.vectors import spread
from focusgraph_ros.language.plan import Target
from focusgraph_ros.recall import looking, scopes
from focusgraph_ros.recall.finding import MOST_CLIPS, Finder
from focusgraph_ros.recall.results import Found, Result
from focusgraph_ros.recall.rooms import Room
from focusgraph_ros.search import signs
from focusgraph_ros.search.deciding import MLLM_SHARE
from focusgraph_ros.search.judge import Claim, weigh
from focusgraph_ros.search.scope import Scope
from focusgraph_ros.search.trace import CUT_S
from focusgraph_ros.store import graphs, things, trips
from focusgraph_ros.store.places import Place
from focusgraph_ros.world import relations
from focusgraph_ros.world.relations import Change

R = TypeVar("R", bound=Result[Any])
End = Thing | Place | None  # of a measure; None is the robot


@dataclass(frozen=True)
class Measure:
    distance_m: float  # on the ground, from middle to middle
    bearing_rad: float | None  # to the left of straight ahead, if it is from the robot
    is_rough: bool  # an end has no position, so it is where the robot stood to see it
    relations: tuple[str, ...] = ()  # in which the first stands to the second, such as "on"


@dataclass(frozen=True)
class Stay:
    room: Room
    frames: list[StoredFrame]
    length_s: float


@dataclass
class Operations:
    """For one question. Each result is noted in `results`, so that the reply can't claim more."""

    finder: Finder
    results: list[Result[Any]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.store, self.present = self.finder.looks.store, self.finder.present

    def find(self, target: Target, scope: Scope, *, wants_all: bool = False, by_time: bool = False) -> Found:
        """The things that fit. With `by_time`, each time that one came into sight."""
        return self._noted(self.finder.find(target, scope, wants_all=wants_all, by_time=by_time))

    def things(self, scope: Scope, where: Target | None = None) -> Result[list[Thing]]:
        """What the inventory has put on the map there, with what is gone. No model is needed."""
        stored = (one for thing in things.things(self.store) if (one := thing.as_of(scope.until_ns)))
        found = [one for one in stored if one.views[-1].frame.until_ns >= scope.since_ns]
        found = [one for one in found if not where or self.finder.is_within(one, where)]
        coverage = self.finder.coverage(scope, dict.fromkeys(things.unsurveyed(self.store), 1.0))
        return self._noted(Result(found, UNCHECKED, (), coverage, needs_all=True))

    def captions(self, scope: Scope) -> Result[list[tuple[int, SceneGraph]]]:
        """The scene graphs, each after its time. None is read whose clip ends past the question's horizon."""
        clips, count = self.finder.index.clips(scope), self.finder.settings.recall.keyframes
        frames = spread(scope.frames_of(self.store, spread(clips["id"].tolist(), count)), count)
        told = dict(
            spread(clips[["id", "start_ns"]][clips["end_ns"] <= self.present.horizon_ns].tolist(), MOST_CLIPS)
        )
        found = graphs.graphs(self.store, list(told))
        coverage = replace(self.finder.coverage(scope, {}), indexed=len(found) / max(len(told), 1))
        value = [(start_ns, found[id_]) for id_, start_ns in told.items() if id_ in found]
        return self._noted(
            Result(value, UNCHECKED, tuple(map(ThingView, frames)), coverage, needs_all=bool(value))
        )

    def look(self, views: Sequence[ThingView], question: Question) -> Result[str]:
        """What the pictures show, in the MLLM's words or as one of the choices. Best view first."""
        looks, effort = self.finder.looks, self.finder.effort
        if question.choices:
            chances = looking.pick(looks, question, views, effort)
            text, confidence = question.options[int(chances.argmax())], float(chances.max())
        else:
            text, confidence = looking.describe(looks, question, views, effort)
        return self._noted(Result(text, confidence, tuple(views[:1])))

    def check(
        self, views: Sequence[ThingView], question: Question, claims: Sequence[Claim] = ()
    ) -> Result[bool]:
        """Yes or no. With `claims`, whether the first holds and not the second."""
        looks, effort = self.finder.looks, self.finder.effort
        if claims:
            chances = effort.attempt(lambda ticket: weigh(looks, views[0], claims, ticket), MLLM_SHARE)
            chance = SEEN if chances is None else float(chances[0])
        else:
            chance = looking.affirm(looks, question, views, effort)
        confidence = min(max(chance, 1 - chance), 1.0 if looks.models.capable else UNCHECKED)
        return self._noted(Result(chance > SEEN, confidence, tuple(views[:1])))

    def read(self, thing: Thing) -> Result[str]:
        """From the reader alone: a small MLLM makes up what it can't read."""
        text, chance = signs.writing_on(self.finder.looks, thing, self.finder.effort.ticket)
        return self._noted(Result(text, chance, (thing.best,)))

    def measure(self, first: End, second: End) -> Result[Measure | None]:
        """Nothing if the two are not known to be on one map."""
        both = [one for one in (first, second) if isinstance(one, Thing)]
        start, end = self._point(first), self._point(second)
        is_placed = len(both) == 2 and both[0].distance_m(both[1]) < math.inf
        if is_placed:
            stands = tuple(one for one in relations.RELATIONS if relations.holds(one, *both))
            measure: Measure | None = Measure(both[0].distance_m(both[1]), None, False, stands)
        elif start and end and start.frame == end.frame:
            turn = math.atan2(end.y - start.y, end.x - start.x) - start.yaw
            bearing = math.remainder(turn, math.tau) if first is None else None
            measure = Measure(
                math.dist((start.x, start.y), (end.x, end.y)), bearing, not all(one.placed for one in both)
            )
        else:
            measure = None
        return self._noted(Result(measure, SEEN if measure and measure.is_rough else 1.0))

    def changes(self, scope: Scope, among: Sequence[Thing] | None = None) -> Result[list[Change]]:
        """What has gone, moved and come, among these things or all on the map.

        With no time given, that is what the newest session noticed.
        """
        known = self.things(Scope(until_ns=scope.until_ns)).value if among is None else among
        found = [
            change
            for change in relations.changes_in(
                [one for one in known if one.placed], partial(relations.look_alike, self.store)
            )
            if scope.admits(change.noticed)
            and (
                among or scope.since_ns > EARLIEST_NS or change.noticed.session_id == self.present.session.id
            )
        ]
        shown = [one for change in found for one in change.things]
        evidence = (*(one.best for one in shown), *(v for one in shown for v in one.views if not v.is_seen))
        return self._noted(Result(found, min((one.confidence for one in found), default=UNCHECKED), evidence))

    def trip(self, scope: Scope) -> Result[list[Stay]]:
        """The rooms that the robot was in, in the order of their first visits. They are not judged yet."""
        clip_ids = self.finder.index.clips(scope)["id"].tolist()
        by_name: dict[str, list[tuple[StoredFrame, Room]]] = {}
        for frame, room in self.finder.rooms.along(scope.frames_of(self.store, spread(clip_ids, MOST_CLIPS))):
            if room:
                by_name.setdefault(room.name, []).append((frame, room))
        stays = []
        for frames, rooms in (map(list, zip(*pairs, strict=True)) for pairs in by_name.values()):
            stays.append(Stay(max(rooms, key=lambda room: room.confidence), frames, length_s(frames, scope)))
        coverage = replace(self.finder.coverage(scope, {}), is_checked=len(clip_ids) <= MOST_CLIPS)
        return self._noted(Result(stays, 1.0, (), coverage, needs_all=True))

    def driven_m(self, scope: Scope) -> Result[float | None]:
        """Nothing if no poses were recorded."""
        clip_ids = self.finder.index.clips(scope)["id"].tolist()
        length_m, is_whole = trips.driven_m(self.store, clip_ids, scope.since_ns, scope.until_ns)
        coverage = replace(self.finder.coverage(scope, {}), is_checked=is_whole or length_m is None)
        return self._noted(Result(length_m, 1.0, (), coverage, needs_all=True))

    def rest_on(self, found: Found) -> None:
        """The reply is about this alone, and claims nothing of what was not looked at."""
        self.results[:] = [replace(found, needs_all=False)]

    def around(self, name: str, scope: Scope, most: int = -1) -> Scope:
        return scopes.around(self.store, name, scope, self.present, most)

    def _point(self, end: End) -> Pose | None:
        if not isinstance(end, Thing):
            return self.present.here.pose if end is None else None if self.present.doubt(end) else end.pose
        if self.present.doubt(end.best.frame):
            return None
        at = end.position if end.placed else None
        return Pose(at.frame, at.x, at.y, 0.0) if at else on_the_ground(end.best.frame.pose)

    def _noted(self, result: R) -> R:
        self.results.append(result)
        return result


def length_s(frames: Sequence[StoredFrame], scope: Scope) -> float:
    """The time that the frames cover, with the steps between them. Two cameras don't double it."""
    total_ns = 0.0
    in_order = sorted(frames, key=lambda frame: (frame.session_id, frame.stamp_ns))
    for _, session in groupby(in_order, key=lambda frame: frame.session_id):
        reached_ns = -math.inf
        for frame in session:
            start_ns = reached_ns if frame.stamp_ns - reached_ns <= CUT_S * 1e9 else frame.stamp_ns
            reached_ns = max(reached_ns, frame.until_ns)
            total_ns += max(min(reached_ns, scope.until_ns) - max(start_ns, scope.since_ns), 0)
    return total_ns / 1e9
