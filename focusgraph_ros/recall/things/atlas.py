"""The things that a question's words pick out."""

from __future__ import annotations

import math
import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import numpy as np

from focusgraph_ros.core.errors import MemoryFileError
from focusgraph_ros.core.things import Thing
from focusgraph_ros.core.ticket import Effort
from focusgraph_ros.index.new_views import tile_now
from focusgraph_ros.language.plan import HERE, Target
from focusgraph_ros.recall.present import Present
from focusgraph_ros.recall.queries import NEAR_M
from focusgraph_ros.recall.things import relations
from focusgraph_ros.recall.things.rooms import Rooms
from focusgraph_ros.search import qualifiers
from focusgraph_ros.search.candidates import Search
from focusgraph_ros.search.checks import COUNTED_BUDGET, Checker
from focusgraph_ros.search.clip_index import ClipIndex
from focusgraph_ros.search.looks import Looks
from focusgraph_ros.search.probes import Query
from focusgraph_ros.search.scope import Scope
from focusgraph_ros.search.sightings import SEEN, Sighting, Sightings
from focusgraph_ros.search.things import bearings
from focusgraph_ros.search.things.scenes import Scenes
from focusgraph_ros.search.things.survey import Census, Survey
from focusgraph_ros.search.things.tracks import looks_alike
from focusgraph_ros.settings import Settings
from focusgraph_ros.store import places, things

SURVEY_SHARE = 0.6  # of the time left, for each name
MLLM_SHARE = 0.5
CLEAREST = 2  # other sightings, whose places are looked at before a drive
GRAPHS_READ, MOST_NEW_NAMES = 500, 12  # where a question names nothing


class Atlas:
    """For one question."""

    def __init__(
        self, looks: Looks, settings: Settings, index: ClipIndex, present: Present, effort: Effort
    ) -> None:
        self.rooms = Rooms(looks, index, present, effort)
        self._looks, self.store, self.index, self._settings = looks, looks.store, index, settings
        self._present, self._effort, self._scenes = present, effort, Scenes(looks)
        self._search = Search(looks.store, looks.models, settings, index, effort.ticket)
        self._censuses: dict[tuple[str, Scope], Census] = {}

    @cached_property
    def can_miss(self) -> bool:
        return things.has_depth(self.store)

    @property
    def can_place(self) -> bool:
        return self.can_miss or bool(self._settings.recall.field_of_view_deg)

    @property
    def ever(self) -> Scope:
        return Scope(until_ns=self._present.horizon_ns)

    def can_tell(self, target: Target) -> bool:
        """Whether the map can show all that the target's words say."""
        relation, landmark = target.placement or ("", "")
        is_known = relation != "in" or self.rooms.knows(landmark)
        is_plain = not (target.text or target.anchors or target.purpose or (target.setting and not relation))
        return bool(target.name and is_known and is_plain and self.can_place)

    def named(self, name: str, scope: Scope, closely: bool = False) -> Census:
        """Those that were seen in the scope, as they are now, on the map that the robot is on if any is.

        With `closely`, a name is not given up until its best frames have tiles, which show small things.
        """
        if (name, scope) not in self._censuses:
            query = Query(name, "", scope, scope, -1, is_counted=True)
            self._censuses[name, scope] = self._taken(query, closely)
        census = self._censuses[name, scope]
        known = [one for thing in census.things if (one := thing.as_of(self._present.horizon_ns))]
        seen = [thing for thing in known if any(scope.admits(view.frame) for view in thing.seen)]
        newest = max(
            seen,
            key=lambda thing: (not self._present.doubt(thing.last_seen), thing.last_seen.order),
            default=None,
        )
        here = [thing for thing in seen if newest and thing.ground == newest.ground]
        return replace(census, things=here, is_complete=census.is_complete and len(here) == len(seen))

    def matching(self, target: Target, scope: Scope) -> Census:
        """A thing's row has its bare name. Its colour is checked, and its place is measured."""
        said, noun = qualifiers.split(target.name)
        census = self.named(noun, scope, closely=True)
        found = [t for t in census.things if self.is_within(t, target) and not self._is_denied(t, target)]
        if found and target.placement and target.placement[0] != "in":
            relation, name = target.placement
            landmarks = self.matching(Target(name=name), self.ever)
            found = [a for a in found if any(_stood(relation, a, b) for b in landmarks.things)]
            census = replace(census, is_complete=census.is_complete and landmarks.is_complete)
        return replace(census, things=[t for t in found if not (said and self._is_other(t, target.name))])

    def everything(self, scope: Scope, clip_ids: Collection[int] | None = None) -> Census:
        """Of the names that have rows, and the commonest in the scene graphs, as far as there is time."""
        ids = self.index.clips(scope)["id"].tolist()[-GRAPHS_READ:] if clip_ids is None else list(clip_ids)
        waiting = things.unsurveyed(self.store, things.named_in(self.store, ids))
        captioned = sorted(waiting, key=lambda name: -len(waiting[name]))
        found: list[Thing] = []
        is_complete = len(captioned) <= MOST_NEW_NAMES
        until = time.monotonic() + SURVEY_SHARE * self._effort.ticket.remaining_s
        for name in dict.fromkeys([*things.names(self.store), *captioned[:MOST_NEW_NAMES]]):
            if time.monotonic() > until:
                self._censuses.setdefault((name, scope), Census(things.things(self.store, name), False))
            census = self.named(name, scope)
            found, is_complete = [*found, *census.things], is_complete and census.is_complete
        return Census(found, is_complete)

    def is_at(self, thing: Thing, place: Target) -> bool:
        """`place` is a room, a taught place or another thing."""
        if place.near:
            return self.is_within(thing, place)
        if self.rooms.knows(place.name):
            return bool((room := self.rooms.of_thing(thing)) and room.is_called(place.name))
        return any(relations.holds("near", thing, other) for other in self.matching(place, self.ever).things)

    def is_within(self, thing: Thing, target: Target) -> bool:
        """As to the rooms and places that the target names. What can't be told does not count."""
        if target.near:
            place = places.place(self.store, target.near)
            pose = place.pose if place else self._present.here.pose if target.near == HERE else None
            if not pose or self._present.doubt(thing.last_seen):
                return False
            if np.hypot(pose.x - thing.position.x, pose.y - thing.position.y) > NEAR_M:
                return False
        inside = target.placement[1] if target.placement and target.placement[0] == "in" else ""
        if not (inside or target.outside):
            return True
        room = self.rooms.of_thing(thing)
        if target.outside and places.place(self.store, target.outside):
            return not (room and room.is_called(target.outside))
        return bool(room and (room.is_called(inside) if inside else not room.is_called(target.outside)))

    def stored(self, sighting: Sighting) -> list[Thing]:
        return sighted(things.things(self.store, qualifiers.split(sighting.name)[1]), sighting)

    def may_be_gone(self, sighting: Sighting, found: Sightings) -> bool:
        """It takes no model. The sighting may be a glimpse from afar, so the clearest others count too."""
        if any(thing.is_gone for thing in self.stored(sighting)):
            return True
        others = [one for one in found.all if one is not sighting and one.confidence >= SEEN / 2]
        clearest = sorted(others, key=lambda one: -one.scores.max())[:CLEAREST]
        survey = self._survey(sighting.name, found)
        return any(survey.may_be_gone(one, sighting.frames[-1]) for one in (sighting, *clearest))

    def look_alike(self, first: Thing, second: Thing) -> bool:
        a, b = (self._scenes.mark_of(thing.best) for thing in (first, second))
        return not (a and b) or looks_alike(a, b)

    def _taken(self, query: Query, closely: bool) -> Census:
        found = self._search.candidates(query)
        if self.can_miss:
            census = self._survey(query.name, found).run()
            if closely and not census.things:
                with suppress(MemoryFileError):
                    if self._tile_the_best(found):
                        things.map_again(self.store, query.name)
                        census = self._survey(query.name, self._search.candidates(query)).run()
            return census
        checked = Checker(self._looks, self._settings, self._effort).sightings(found, query, self._until())
        windows, angle = self._looks.embedder.windows, math.radians(self._settings.recall.field_of_view_deg)
        return Census(bearings.placed(self.store, query.name, checked, windows, angle), False)

    def _tile_the_best(self, found: Sightings) -> bool:
        """Whether any frame got tiles that had none."""
        if not self._settings.recording.tile_period_s:
            return False
        trace, most = found.trace, COUNTED_BUDGET * self._settings.recall.checks
        best = [trace.frames[n].id for n in np.argsort(-trace.scores)[:most] if found.chances[n]]
        with_depth = things.with_depth(self.store, best)
        best = [id_ for id_ in best if id_ in with_depth]
        return bool(tile_now(self.store, self._looks.embedder, best, self._effort.ticket, self._until()))

    def _survey(self, name: str, found: Sightings) -> Survey:
        return Survey(self._looks, self._scenes, self._settings, self._effort, name, found, self._until())

    def _until(self) -> float:
        return time.monotonic() + SURVEY_SHARE * self._effort.ticket.remaining_s

    def _is_denied(self, thing: Thing, target: Target) -> bool:
        """By a lesson that has other words than its row: "not a red box", or "not a couch"."""
        sighting = replace(sighting_of(thing), frames=[view.frame for view in thing.seen], name=target.name)
        query = Query(target.name, target.setting, self.ever, self.ever, -1)
        return not self._search.taught.undenied(query, [sighting])

    def _is_other(self, thing: Thing, name: str) -> bool:
        sighting = replace(sighting_of(thing), name=name)
        return bool(self._effort.attempt(lambda t: qualifiers.flaw(sighting, "", self._looks, t), MLLM_SHARE))


def sighted(known: Sequence[Thing], sighting: Sighting) -> list[Thing]:
    """Those that share a frame with it. If none does, it may have been any that has gone since."""
    ids = {frame.id for frame in sighting.frames}
    return [thing for thing in known if ids & {view.frame.id for view in thing.seen}] or [
        thing for thing in known if thing.is_gone and thing.views[-1].frame.order > sighting.best.order
    ]


def sighting_of(thing: Thing) -> Sighting:
    best = thing.best
    return Sighting(
        [best.frame], np.zeros(1), best.frame, thing.confidence, thing.name, best.box, is_checked=True
    )


def _stood(relation: str, thing: Thing, landmark: Thing) -> bool:
    """Nothing stands by a landmark that had gone before it came."""
    had_gone = landmark.is_gone and landmark.last_seen.order < thing.last_seen.order and not thing.is_gone
    return not had_gone and relations.holds(relation, thing, landmark)
