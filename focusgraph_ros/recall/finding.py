"""The operation `find`: from a target's words to the things that fit them."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy.special import expit

from focusgraph_ros.core.frames import Picture
from focusgraph_ros.core.things import SEEN, SURE, Thing, ThingView
from focusgraph_ros.core.ticket import Effort, Ticket
from focusgraph_ros.core.times import EARLIEST_NS, SECOND_NS
from focusgraph_ros.core.vectors import spread
from focusgraph_ros.language.plan import FIRST, LAST, Target
from focusgraph_ros.recall import scopes
from focusgraph_ros.recall.notes import noted
from focusgraph_ros.recall.present import Present
from focusgraph_ros.recall.results import Found
from focusgraph_ros.recall.rooms import NEAR_M, Rooms
from focusgraph_ros.search import signs, vocabulary
from focusgraph_ros.search.candidates import Search
from focusgraph_ros.search.clip_index import ClipIndex
from focusgraph_ros.search.coverage import Coverage, coverage_of
from focusgraph_ros.search.deciding import MLLM_SHARE, choose, clues_of_none, real_before
from focusgraph_ros.search.judge import Judge
from focusgraph_ros.search.looks import Looks
from focusgraph_ros.search.probes import Query
from focusgraph_ros.search.scope import Scope
from focusgraph_ros.search.spelling import respelt
from focusgraph_ros.settings import Settings
from focusgraph_ros.store import places, things
from focusgraph_ros.world import relations
from focusgraph_ros.world.marks import Marker
from focusgraph_ros.world.survey import Survey

CHECKING_SHARE = 0.7  # of the time left, shared among the things still to find
MOST_CLIPS = 256  # whose rooms are told; a longer stretch is sampled
MOMENT_NS = 2 * SECOND_NS  # "just before" and "just after"


@dataclass
class Finder:
    """For one question."""

    looks: Looks
    settings: Settings
    index: ClipIndex
    present: Present
    effort: Effort
    example: Picture | None = None
    to_find: int = 1  # things that the question has yet to look for
    survey: type[Survey] = field(default=Survey, repr=False)

    @cached_property
    def rooms(self) -> Rooms:
        return Rooms(self.looks, self.present, self.effort)

    @cached_property
    def can_place(self) -> bool:
        return things.has_depth(self.looks.store)

    def find(self, target: Target, scope: Scope, *, wants_all: bool = False, by_time: bool = False) -> Found:
        """With `by_time`, each time that a thing came into sight counts by itself."""
        store = self.looks.store
        is_plain = not (target.anchors or target.occurrence or target.text or by_time)
        if is_plain and (place := places.place(store, target.name)):
            return Found([], label=place.name, place=place)
        anchors: list[Found] = []
        for anchor in target.anchors:
            named = Target(**anchor.model_dump(exclude={"relation"}))
            order = named.model_copy(update={"occurrence": anchor.occurrence or FIRST})
            if not (seen := self.find(order, scope)).thing:
                return replace(seen, anchors=tuple(anchors))
            anchors.append(seen if anchor.occurrence else replace(seen, confidence=seen.thing.confidence))
        for anchor, thing in zip(target.anchors, (one.value[0] for one in anchors), strict=True):
            bound = {"after": thing.last_seen} if anchor.relation == "after" else {"before": thing.first_seen}
            scope = replace(scope, **bound)  # type: ignore[arg-type]
        query = Query(
            target.name,
            target.setting,
            scope,
            target.occurrence or target.usual_occurrence,
            bool(target.occurrence or target.anchors or by_time),
            self.present.distance_m if target.nearest else None,
            wants_all,
            tuple(target.alternatives or filter(None, [target.purpose])),
            target.text,
            self.example,
        )
        found = self._by_position(target, query) or self._by_pictures(target, query)
        confidence = min([found.confidence, *(one.confidence for one in anchors)])
        return replace(found, anchors=tuple(anchors), confidence=confidence)

    def coverage(self, scope: Scope, waiting: dict[int, float]) -> Coverage:
        present = self.present
        is_live = present.here.session_id == present.session.id and scope.until_ns >= present.now_ns
        has_now = scope.since_ns > EARLIEST_NS or is_live
        return coverage_of(self.index, scope, waiting, present.now_ns if has_now else None)

    def distance_m(self, thing: Thing) -> float:
        """From the robot. Infinite if they are not known to share a map."""
        here, away_m = self.present.here.pose, self.present.distance_m(thing.best.frame)
        if here and thing.placed and away_m < math.inf:
            return math.dist((here.x, here.y), thing.extent.middle[:2])
        return away_m

    def is_within(self, thing: Thing, target: Target) -> bool:
        """As to the places and rooms that the target names. What can't be told does not count."""
        if thing.placed and (pose := scopes.pose_of(self.looks.store, target.near, self.present)):
            away_m = math.dist((pose.x, pose.y), thing.extent.middle[:2])
            if self.present.doubt(thing.best.frame) or away_m > NEAR_M:
                return False
        inside = self._room_in(target)
        if not (inside or target.outside):
            return True
        if not (room := self.rooms.of_thing(thing)):
            return not inside and bool(places.place(self.looks.store, target.outside))
        return room.is_called(inside) if inside else not room.is_called(target.outside)

    def _room_in(self, target: Target) -> str:
        relation, name = target.placement or ("", "")
        return name if relation == "in" and self.can_place and self.rooms.knows(name) else ""

    def _by_position(self, target: Target, query: Query) -> Found | None:
        """Where depth places things, "on the table" and "nearest the door" are measured, not guessed."""
        relation, name = target.placement or ("", "")
        is_measured = relation in relations.RELATIONS or self._room_in(target) or target.nearest_to
        if not (is_measured and query.label) or (query.is_ordinal and not target.nearest_to):
            return None
        unplaced = Found(
            [], 0.0, label=target.label, doubt=f"I could not place that and the {target.nearest_to}."
        )
        if not self.can_place:
            return unplaced if target.nearest_to else None
        self.to_find += 1
        found = self._surveyed(target, replace(query, setting="", wants_all=True, is_ordinal=False))
        fitting, coverage = [one for one in (*found.value, *found.gone) if one.placed], found.coverage
        if fitting and not self._room_in(target):
            ever = Scope(until_ns=query.scope.until_ns)
            others = self.find(Target(name=target.nearest_to or name), ever, wants_all=True)
            landmarks, coverage = (
                [*others.value, *(() if target.nearest_to else others.gone)],
                coverage & others.coverage,
            )
            if target.nearest_to:
                away_m = [
                    min((one.distance_m(other) for other in landmarks), default=math.inf) for one in fitting
                ]
                fitting = [fitting[at] for at in np.argsort(away_m) if away_m[at] < math.inf]
            else:
                fitting = [a for a in fitting if any(relations.holds(relation, a, b) for b in landmarks)]
        there, gone = (
            [one for one in fitting if not one.is_gone],
            tuple(one for one in fitting if one.is_gone),
        )
        if not fitting:
            return unplaced if target.nearest_to else None
        confidence = (
            found.confidence if query.wants_all else min(one.confidence for one in (there or gone)[:1])
        )
        return replace(
            found,
            value=there,
            gone=gone,
            label=target.label,
            confidence=confidence,
            evidence=_evidence(there or gone, query),
            coverage=coverage,
            needs_all=query.wants_all or bool(target.nearest_to),
        )

    def _by_pictures(self, target: Target, query: Query) -> Found:
        store, present, scope = self.looks.store, self.present, query.scope
        # A sure sighting on the last visits to a place saves reading all the others.
        wants_last = query.label and query.occurrence == LAST and not (query.is_strict or query.wants_all)
        if wants_last and (recent := scopes.last_visits(store, target.near, scope, present)):
            self.to_find += 1
            found = self._surveyed(target, replace(query, scope=recent))
            if found.thing and found.confidence >= SURE:
                return found
        scope = scopes.around(store, target.near, scope, present)
        if target.outside:
            frames = scope.frames_of(store, spread(self.index.clips(scope)["id"].tolist(), MOST_CLIPS))
            is_taught = places.place(store, target.outside)
            along = self.rooms.along(frames)
            scope = scopes.only(
                (f for f, room in along if (not room.is_called(target.outside) if room else is_taught)), scope
            )
        query = replace(query, scope=scope)
        if not query.label and query.example is None:
            return self._whereabouts(query)
        found = self._surveyed(target, query)
        if found.value or found.gone or found.instead or query.text:
            return found
        if (name := respelt(query.name, list(vocabulary.synonyms()))) != query.name:
            return self._surveyed(target, replace(query, name=name))
        return replace(found, instead=self._instead(query, found))

    def _surveyed(self, target: Target, query: Query) -> Found:
        looks, effort = self.looks, self.effort
        share, self.to_find = CHECKING_SHARE / self.to_find, max(self.to_find - 1, 1)
        until = time.monotonic() + share * effort.ticket.remaining_s
        judge = Judge.of(looks, query, effort.ticket)
        survey = self.survey(
            judge, self._search, self._marker, self.index, self.settings.recall, effort, until
        )
        candidates = survey.run([*noted(looks.store, query.name, query.scope), *self._named_on_signs(query)])
        in_time = replace(query.scope, clip_ids=None, frame_ids=None)
        ranked = [
            one
            for one in query.ranked(candidates)
            if any(in_time.admits(view.frame) for view in one.seen)
            and (not (one.holds and one.placed) or self.is_within(one, target))
        ]
        if query.distance_m:
            ranked.sort(key=self.distance_m)
        # Positions on different maps can't be told apart, so the map that the robot is on counts, if any is.
        placed = [one for one in ranked if one.holds and one.placed]
        newest = max(
            placed,
            key=lambda one: (not self.present.doubt(one.best.frame), one.last_seen.order),
            default=None,
        )
        if newest and not query.is_ordinal:
            ranked = [one for one in ranked if one not in placed or one.ground == newest.ground]
        gone = (
            ()
            if query.is_ordinal and query.occurrence != LAST
            else tuple(one for one in ranked if one.holds and one.is_gone)
        )
        there = ranked if query.is_ordinal else [one for one in ranked if one not in gone]
        coverage = self.coverage(query.scope, survey.waiting)
        is_checked = survey.is_checked and not (query.wants_all and survey.proposal.left_out)
        found = Found(
            [],
            coverage=replace(coverage, is_checked=is_checked),
            needs_all=True,
            label=query.label or "thing in the picture",
            gone=gone,
            candidates=tuple(ranked),
            trace=survey.proposal.trace,
            chances=survey.proposal.chances,
        )
        return self._chosen(found, query, there, survey)

    def _chosen(self, found: Found, query: Query, ranked: Sequence[Thing], survey: Survey) -> Found:
        chosen, confidence = choose(query, ranked)
        chances, held = [one.confidence for one in ranked], [one for one in ranked if one.holds]
        if not chosen:
            odds = self.looks.embedder.calibration.odds("none", clues_of_none(query, ranked))
            misses = [min(one.confidence, one.views[-1].confidence) for one in found.gone]
            flawed = (one for one in ranked if one.verdict.flaw)
            instead = next((replace(one, name=vocabulary.qualities(one.name)[1]) for one in flawed), None)
            confidence = min(misses, default=float(expit(odds)))
            evidence = _evidence(found.gone, query)
            return replace(
                found, confidence=confidence, instead=instead, evidence=evidence, needs_all=not found.gone
            )
        doubt, value = "", [chosen, *(one for one in held if one is not chosen)]
        if query.wants_all:
            confidence = float(real_before([*chances, 0], len(held))[-1, len(held)])
        elif query.distance_m and self.distance_m(chosen) == math.inf:
            confidence, doubt = SEEN, "Its distance from here is unknown, so it may not be the nearest."
        elif query.is_strict:
            frames = query.in_order([chosen.best.frame, *survey.proposal.left_out], lambda frame: frame)
            end = {"before": chosen.first_seen} if query.occurrence > 0 else {"after": chosen.last_seen}
            rest = replace(query.scope, **end)  # type: ignore[arg-type]
            waits = query.distance_m or self.index.clips(rest)["id"].size
            bound = (
                self.coverage(query.scope if query.distance_m else rest, survey.waiting)
                if waits
                else Coverage()
            )
            is_checked = found.coverage.is_checked and frames[0] is chosen.best.frame
            found = replace(
                found,
                coverage=replace(found.coverage, indexed=bound.indexed, recorded=1.0, is_checked=is_checked),
            )
            if confidence < SURE <= chosen.confidence:
                doubt = "A doubtful sighting may be the one that you mean."
        return replace(
            found,
            value=value,
            confidence=confidence,
            evidence=_evidence(value, query),
            needs_all=query.wants_all or query.is_strict,
            label=query.label_of(chosen.name if query.alternatives else query.name) or found.label,
            doubt=doubt,
        )

    def _named_on_signs(self, query: Query) -> list[Thing]:
        """A name that is not an everyday one may be written on its thing, as a shop's is."""
        if (
            query.text
            or query.setting
            or not query.name
            or vocabulary.usual(query.name.split()[-1]) in vocabulary.synonyms()
        ):
            return []
        clip_ids = self.index.clips(query.scope)["id"].tolist()
        written = signs.stored_signs(self.looks, replace(query, name="", text=query.name), clip_ids)
        return [
            replace(one, name=query.name) for one in written if one.confidence >= SURE and " " in query.name
        ]

    def _instead(self, query: Query, found: Found) -> Thing | None:
        """The bare thing, if the likeliest candidate is one, with what is wrong about the other words."""
        bare = replace(query, name=vocabulary.qualities(query.name)[1], setting="")
        if not (query.name and bare.label != query.label and (likeliest := found.likeliest)):
            return None

        def judged(ticket: Ticket) -> Thing | None:
            judge = Judge.of(self.looks, bare, ticket)
            thing = judge.settled(
                judge.candidate(likeliest.best, ticket, likeliest.verdict.clues.get("lookalikes", 0)),
                ticket,
                SEEN / 2,
            )
            if thing.confidence < SURE:
                return None
            asked = Judge.of(self.looks, query, ticket).qualified(replace(thing, name=query.name), ticket)
            return thing.rated(thing.confidence, flaw=asked.verdict.flaw)

        return self.effort.attempt(judged, MLLM_SHARE) if found.coverage.is_checked else None

    def _whereabouts(self, query: Query) -> Found:
        """Where the robot was at the start or the end of the scope, a moment away from any anchor."""
        scope, is_first = query.scope, query.occurrence > 0
        clip_ids = self.index.clips(scope)["id"].tolist()
        if not (frames := scope.frames_of(self.looks.store, clip_ids[:2] if is_first else clip_ids[-2:])):
            return Found([])
        edge, anchor = (frames[0], scope.after) if is_first else (frames[-1], scope.before)
        wanted_ns = anchor.stamp_ns + (MOMENT_NS if is_first else -MOMENT_NS) if anchor else edge.stamp_ns
        frame = min(frames, key=lambda f: (f.session_id != edge.session_id, abs(f.stamp_ns - wanted_ns)))
        return Found([thing := Thing.certain("", frame)], evidence=thing.views)

    @cached_property
    def _search(self) -> Search:
        return Search(self.looks, self.settings, self.index, self.effort.ticket)

    @cached_property
    def _marker(self) -> Marker:
        return Marker(self.looks, self.present.ground, self.effort.ticket)


def _evidence(found: Sequence[Thing], query: Query) -> tuple[ThingView, ...]:
    """Each one's best picture, then the pictures of their empty places."""
    found = found if query.wants_all else found[:1]
    return (*(one.best for one in found), *(view for one in found for view in one.views if not view.is_seen))
