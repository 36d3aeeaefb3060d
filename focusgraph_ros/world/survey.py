"""Finding the things of one name. Questions and the inventory both do it here, and only the latter stores."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain, product

import numpy as np

from focusgraph_ros.core.boxes import WHOLE
from focusgraph_ros.core.records import StoredFrame
from focusgraph_ros.core.things import SEEN, Thing, ThingView
from focusgraph_ros.core.ticket import Effort, Priority
from focusgraph_ros.core.times import EARLIEST_NS
from focusgraph_ros.search import lineup, signs, vocabulary
from focusgraph_ros.search.candidates import AS_AMONG_SCENES, Proposal, Search
from focusgraph_ros.search.clip_index import ClipIndex
from focusgraph_ros.search.deciding import MLLM_SHARE, WORTH, FollowUp, decide, joined
from focusgraph_ros.search.judge import DOUBTFUL, Judge, close_up
from focusgraph_ros.search.taught import Taught
from focusgraph_ros.settings.recall import RecallSettings
from focusgraph_ros.store import things, vectors
from focusgraph_ros.world.absence import Absence
from focusgraph_ros.world.bearings import extent_by_bearings
from focusgraph_ros.world.cloud import projected
from focusgraph_ros.world.grouping import are_alike, are_one, grouped, is_part_of, merged, without_false_moves
from focusgraph_ros.world.marks import Marker
from focusgraph_ros.world.missing import Missing

FOR_ALL = 4  # times the checks, and the marked frames, where every thing is wanted
MARKED_FRAMES, MARKED_A_RUN = 8, 3
FEW_VIEWS = 3  # times fewer than another thing has
LONE_VIEW_M = 2.5  # from farther, the position that a single view gives is in doubt


class Survey:
    """Of one query."""

    def __init__(
        self,
        judge: Judge,
        search: Search,
        marker: Marker,
        index: ClipIndex,
        settings: RecallSettings,
        effort: Effort,
        until: float,
    ) -> None:
        self._judge, self._query, self._store = judge, judge.query, judge.looks.store
        self._search, self._marker, self._index, self._settings = search, marker, index, settings
        self._effort, self._until, self._taught = effort, until, Taught(judge, effort.ticket)
        self._absence = Absence(judge, marker, effort, until, self._query.scope.until_ns)
        self._missing = Missing(judge, marker.ground, effort.ticket)
        self.is_checked = True  # nothing that could change the result was left undone
        self.waiting: dict[int, float] = {}  # the share of each clip that could not be searched

    def run(self, told: Sequence[Thing] = ()) -> list[Thing]:
        """All candidates, with those that don't hold or are gone. `told` are known from users' notes."""
        query, ticket, taught = self._query, self._effort.ticket, self._taught
        mapped = [] if taught.is_unique or query.is_ordinal or not self._is_bare else self._on_the_map
        proposal = self.proposal = self._proposed(mapped)
        self.waiting, candidates = proposal.waiting, [] if taught.is_unique else proposal.candidates
        if query.text:
            clip_ids = self._index.clips(query.scope)["id"].tolist()
            candidates, self.waiting = signs.signs(
                self._judge.looks, query, proposal, clip_ids, ticket, self._until
            )
        sure = [
            *taught.shown(lambda probe: self._search.propose(query, probe)),
            *taught.undenied(told, False),
        ]
        found, candidates = list[Thing](), taught.undenied(candidates, by_look=not query.text)
        if not (query.is_ordinal or query.text or query.example is not None):
            found, candidates = self._by_place(mapped, candidates, proposal)
        for one in sure:
            candidates = joined(one, candidates)
        weighed = self._by_time(found, candidates)
        return [*weighed, *self._from_a_lineup(weighed)]

    def _from_a_lineup(self, weighed: Sequence[Thing]) -> list[Thing]:
        is_wanted = self._judge.looks.models.capable and not any(one.holds for one in weighed)
        if not is_wanted or self._is_idle or self._taught.is_unique or self._query.example is not None:
            return []
        if time.monotonic() > self._until or self._effort.fault:
            return []
        picked = self._effort.attempt(partial(lineup.picked, self._judge, self.proposal, weighed), MLLM_SHARE)
        return [
            self._located(one) for one in self._taught.undenied(picked or [], by_look=not self._query.text)
        ]

    @property
    def _is_idle(self) -> bool:
        """The inventory has time for every frame, but it asks the MLLM only about what is likely."""
        return self._effort.ticket.priority is not Priority.QUESTION

    @property
    def _is_bare(self) -> bool:
        return not (self._query.setting or self._query.text or self._query.example is not None)

    @cached_property
    def _on_the_map(self) -> list[Thing]:
        """As they were at the end of the time asked about."""
        names = [
            n
            for n in things.names(self._store)
            if any(vocabulary.is_kind_of(n, one) for one in self._query.names)
        ]
        stored = (thing for name in names for thing in things.things(self._store, name, with_denied=True))
        return [one for thing in stored if (one := thing.as_of(self._query.scope.until_ns))]

    def _proposed(self, mapped: Sequence[Thing]) -> Proposal:
        """The map holds what is in the clips that the inventory has been through, so they are not read."""
        query, scope = self._query, self._query.scope
        is_of_now = scope.since_ns == EARLIEST_NS and not (scope.after or scope.before or scope.session_id)
        if is_of_now and any(not one.is_gone for one in self._taught.undenied(mapped)):
            new = things.unsurveyed(self._store)
            query = replace(
                query,
                scope=replace(
                    scope, clip_ids=frozenset(new if scope.clip_ids is None else new & scope.clip_ids)
                ),
            )
        if self._is_idle:
            return self._search.propose(query, self._judge.probe, scenes=AS_AMONG_SCENES)
        return self._search.propose(query, self._judge.probe, fills_in=query.scope is scope)

    def _by_place(
        self, mapped: list[Thing], candidates: list[Thing], proposal: Proposal
    ) -> tuple[list[Thing], list[Thing]]:
        """The things that depth places, and the candidates that it says nothing of."""
        judge, query = self._judge, self._query
        with_depth = vectors.with_depth(self._store, [frame.id for frame in proposal.trace.frames])
        frames, detects = self._to_mark(candidates, proposal, with_depth), judge.can_detect or self._is_idle
        marks = [self._marker.marks(f, judge, detects) for f in frames if time.monotonic() < self._until]
        self.is_checked &= len(marks) == len(frames)
        groups = [
            one if one.id else judge.proposed(self._named(one, proposal), proposal.lookalikes)
            for one in grouped(query.names[0], marks, mapped)
        ]
        from_id = things.first_unsurveyed_frame(self._store) if mapped else 0
        groups = [self._followed(one, from_id) if one.id else one for one in self._taught.undenied(groups)]
        for one in [one for one in groups if one.id]:
            groups = [other for other in groups if other is one or not self._explains(one, other)]
        groups = self._decided(groups, self._placed_holds)
        held = [one for one in groups if one.holds]
        found = [*without_false_moves(held), *(one for one in groups if not one.holds)]
        # A glimpse from afar adds nothing to a thing that is placed, nor an old one to a thing that is gone.
        is_enough = query.wants_all or any(not one.is_gone for one in held)
        missed = max((one.views[-1].frame.order for one in held), default=())
        clips = {frame.clip_id for frame in proposal.trace.frames if frame.id in with_depth}

        def is_dealt_with(one: Thing) -> bool:
            is_old = one.last_seen.order <= missed and any(view.frame in frames for view in one.views)
            return one.best.frame.clip_id in clips and (is_enough or is_old)

        return found, [one for one in candidates if not is_dealt_with(one)]

    def _to_mark(
        self, candidates: Sequence[Thing], proposal: Proposal, with_depth: set[int]
    ) -> list[StoredFrame]:
        """For one thing, the best few frames of the most wanted sightings and of the likeliest."""
        if self._query.wants_all:
            trace, least = proposal.trace, 0 if self._judge.can_detect else WORTH["enlarged"]
            ranked = [trace.frames[at] for at in np.argsort(-trace.scores) if proposal.chances[at] > least]
            frames = [frame for frame in ranked if frame.id in with_depth and candidates]
            return frames[: None if self._is_idle else FOR_ALL * MARKED_FRAMES]
        likely = [one for one in candidates if self._judge.chance(one) >= WORTH["mllm"]] or candidates[:1]
        runs = [*self._query.ranked(likely)[:1], *likely]
        best = ([v.frame for v in one.clearest if v.frame.id in with_depth][:MARKED_A_RUN] for one in runs)
        return list(dict.fromkeys(chain.from_iterable(best)))[:MARKED_FRAMES]

    def _by_time(self, found: list[Thing], candidates: list[Thing]) -> list[Thing]:
        """Each sighting that holds is then placed, if it can be."""
        for one in [one for one in candidates if one.verdict.is_settled and one.holds and not one.placed]:
            candidates = [self._located(one) if other is one else other for other in candidates]

        def follow_up(thing: Thing, others: list[Thing]) -> list[Thing]:
            placed = [one for one in others if one.placed and not self._query.is_ordinal]
            thing, *rest = joined(thing, [one for one in others if one not in placed])
            thing = self._located(thing)
            same = [
                one for one in placed if thing.placed and thing.holds and one.holds and are_one(thing, one)
            ]
            for one in same:
                thing = merged(thing, one)
            return [thing, *rest, *(one for one in placed if one not in same)]

        settled = [
            one if one.verdict.is_settled else one.rated(one.confidence, is_settled=True) for one in found
        ]
        return self._decided([*settled, *candidates], follow_up)

    def _decided(self, candidates: list[Thing], follow_up: FollowUp) -> list[Thing]:
        checks, least = self._settings.checks * (FOR_ALL if self._query.wants_all else 1), WORTH["mllm"]
        if self._is_idle:
            checks, least = len(candidates), DOUBTFUL[0]
        found, is_done = decide(candidates, self._judge, self._effort, checks, self._until, follow_up, least)
        self.is_checked &= is_done
        return found

    def _placed_holds(self, thing: Thing, others: list[Thing]) -> list[Thing]:
        parts = [one for one in others if self._is_part(one, thing)]
        for one in (one for one in parts if self._judge.chance(one) >= SEEN):
            thing = merged(thing, one)
        others = [one for one in others if one not in parts]
        if any(one.holds and one.verdict.is_settled and self._explains(one, thing) for one in others):
            return others
        thing = self._followed(thing)
        if self._query.wants_all:
            thing = self._absence.before(thing)
        return [thing, *(one for one in others if not self._explains(thing, one))]

    def _followed(self, thing: Thing, from_id: int = 0) -> Thing:
        """To the last view of its place. It is sure only if that was done, and if its position is sure."""
        thing = self._missing.applied(thing)
        if not any(self._marker.cloud(view.frame) for view in thing.placed):
            return thing
        if (followed := self._absence.afterwards(thing, from_id)) is None:
            self.is_checked = False
            return thing.doubted()
        view, cloud = thing.placed[0], self._marker.cloud(thing.placed[0].frame) if not thing.id else None
        if cloud and len(followed.placed) == 1 and not view.is_outlined:
            range_m = math.dist(cloud.depth.frame_from_camera.translation, thing.extent.middle)
            return followed.doubted() if range_m > LONE_VIEW_M else followed
        return followed

    def _located(self, thing: Thing) -> Thing:
        """A sighting with the position of its clearest marks, or of the thing on the map that they show."""
        query, marker, judge = self._query, self._marker, self._judge
        views = [view for view in thing.clearest if marker.cloud(view.frame)][:MARKED_A_RUN]
        if "match" in thing.verdict.clues:
            marks = [marker.marks(view.frame, judge, judge.can_detect) for view in views]
        else:  # a sign's box is its own, and a user's word about a whole picture does not say where in it
            marks = [[mark] for view in views if view.box != WHOLE and (mark := marker.placed(view))]
        groups = grouped(thing.name, marks)
        group = max(groups, key=lambda one: one.best.score + one.best.clarity + len(one.seen), default=None)
        if not group:
            angle_rad, best = math.radians(self._settings.field_of_view_deg), thing.best
            extent = (
                extent_by_bearings(thing, angle_rad) if angle_rad and "match" in thing.verdict.clues else None
            )
            thing = _with_marks(thing, [replace(best, extent=extent, ground=marker.ground(best.frame))])
        elif known := next((one for one in self._on_the_map if self._explains(one, group)), None):
            thing = _with_marks(thing, [replace(view, extent=known.extent) for view in group.views])
            thing = replace(thing, id=known.id)
        else:
            thing = _with_marks(thing, group.views)
        return (
            self._followed(thing)
            if not query.is_ordinal or (query.occurrence, query.wants_all) == (-1, False)
            else thing
        )

    def _is_part(self, one: Thing, whole: Thing) -> bool:
        """Only the detector can tell like things apart that touch."""
        these, those = ({view.frame.id for view in each.seen if view.detected} for each in (one, whole))
        is_apart = min(len(these), len(those)) > 1 or these & those or one.is_gone or whole.is_gone
        return not (one.id or is_apart) and one.name == whole.name and is_part_of(one, whole)

    def _explains(self, thing: Thing, other: Thing) -> bool:
        """Whether the other is the thing, or owes its score to it: a part, or what is behind or beside it.

        A thing with far more views explains more, since depth goes wrong in a view now and then.
        """
        view, is_slight = other.best, FEW_VIEWS * len(other.seen) <= len(thing.seen)
        if other.id or other.ground != thing.ground or ("mllm" in other.verdict.clues and not is_slight):
            return False
        if are_one(thing, other) or self._is_part(other, thing):
            return True
        is_its_like = view.detected or (view.is_outlined and are_alike(thing.extent, other.extent))
        was_there = not thing.is_gone or view.frame.order < thing.views[-1].frame.order
        if not (was_there and (cloud := self._marker.cloud(view.frame))) or (is_its_like and not is_slight):
            return False
        corners = product(*zip(thing.extent.low, thing.extent.high, strict=True))
        points = [thing.extent.middle, *(corners if is_slight and not is_its_like else ())]
        box = view.box if is_its_like else close_up(view.box)
        shown = zip(*projected(cloud.depth, np.array(points)), strict=True)
        return any(range_m > 0 and box.holds(at) for at, range_m in shown)

    def _named(self, thing: Thing, proposal: Proposal) -> Thing:
        """Where several names will do, the one that its best frame matches."""
        glance = proposal.trace.glances[proposal.trace.frames.index(thing.best.frame)]
        return replace(thing, name=self._query.names[glance.alternative])


def _with_marks(thing: Thing, marks: Sequence[ThingView]) -> Thing:
    by_frame = {mark.frame.id: mark for mark in marks}
    views = (replace(by_frame.get(view.frame.id, view), confidence=view.confidence) for view in thing.views)
    return replace(thing, views=tuple(views))
