"""The inventory: with no question asked, the things that the robot passes are judged and put on the map."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from focusgraph_ros.core.records import StoredFrame
from focusgraph_ros.core.things import Thing, ThingView
from focusgraph_ros.core.ticket import Effort, Priority, Ticket
from focusgraph_ros.models.faults import ModelUnavailableError
from focusgraph_ros.search import vocabulary
from focusgraph_ros.search.candidates import AS_AMONG_SCENES, Search
from focusgraph_ros.search.clip_index import ClipIndex
from focusgraph_ros.search.judge import Judge
from focusgraph_ros.search.looks import Looks
from focusgraph_ros.search.probes import Query, everyday_vectors
from focusgraph_ros.search.scope import Scope
from focusgraph_ros.settings import Settings
from focusgraph_ros.store import epochs, graphs, lessons, reads, repeats, things, vectors
from focusgraph_ros.world.cloud import MAX_RANGE_M
from focusgraph_ros.world.grouping import MARGIN_M, are_one
from focusgraph_ros.world.marks import DETECTED, Marker
from focusgraph_ros.world.survey import Survey

CLIPS_AT_ONCE = 32
SUGGESTED = 0.5  # a name is looked for if it fits some view best, and is this likely there
MAPPED = 0.7  # the least probability of a thing on the map
KEPT_VIEWS = 8  # of a thing: the clearest so many, beside its first, its last and its misses


class Inventory:
    def __init__(self, looks: Looks, settings: Settings) -> None:
        self._looks, self._store, self._settings = looks, looks.store, settings
        self._index = ClipIndex(looks.store, looks.models)
        self._work: Iterator[int] = iter(())

    def step(self) -> int:
        """Do one short piece of work, and say how many that was. After a failure the batch begins again."""
        if not self._settings.recording.map_things:
            return 0
        if not next(self._work, 0):
            needs_depth = not self._settings.recall.field_of_view_deg
            self._work = self._survey(things.to_survey(self._store, CLIPS_AT_ONCE, needs_depth))
            return next(self._work, 0)
        return 1

    def _survey(self, clip_ids: list[int]) -> Iterator[int]:
        store, effort = self._store, Effort(Ticket(Priority.CAPTION))
        if not clip_ids:
            return
        frames = [frame for frame in reads.frames_of(store, clip_ids) if frame.pose]
        # What repeats an earlier visit has nothing new, so it only tells that the known things are there.
        repeated = repeats.originals(store, [frame.id for frame in frames])
        new = [frame for frame in frames if frame.id not in repeated]
        names: dict[str, float] = {}
        for frame in new:
            for name, chance in self._suggested(frame, effort.ticket).items():
                names[name] = max(chance, names.get(name, 0.0))
            yield 1
        known = self._known_near(frames)
        marker = Marker(self._looks, partial(epochs.ground_of, known=epochs.epochs(store)), effort.ticket)
        for name in dict.fromkeys([*self._told(frames), *sorted(names, key=lambda one: -names[one]), *known]):
            shown = new if name in names or name not in known else []
            scope = Scope(clip_ids=frozenset(clip_ids), frame_ids=frozenset(frame.id for frame in shown))
            judge = Judge.of(self._looks, Query(name, scope=scope, wants_all=True), effort.ticket)
            search = Search(self._looks, self._settings, self._index, effort.ticket)
            survey = Survey(judge, search, marker, self._index, self._settings.recall, effort, math.inf)
            found = survey.run()
            if effort.fault:
                raise ModelUnavailableError(effort.fault)
            saved: set[int | None] = set()
            for thing in found:
                if thing.placed and (thing.id or thing.confidence >= MAPPED):
                    saved.add(self._save(thing, saved))
            yield 1
        things.note_surveyed(store, clip_ids)
        yield 1

    def _suggested(self, frame: StoredFrame, ticket: Ticket) -> dict[str, float]:
        """The names of things that the frame's stored views or the detector suggest, with their chances."""
        embedder, listed = self._looks.embedder, set(vocabulary.everyday("things"))
        if (views := vectors.frame_views(self._store, embedder.name, [frame.id]).get(frame.id)) is None:
            return {}
        everyday = everyday_vectors(embedder, ticket)
        names, matches = list(everyday), views @ np.array(list(everyday.values())).T
        found = {}
        for name in listed & {names[at] for at in matches.argmax(axis=1)}:
            judge = Judge.of(self._looks, Query(name), ticket)
            found[name] = judge.chance(judge.candidate(ThingView(frame), ticket, math.log(AS_AMONG_SCENES)))
        if vectors.with_depth(self._store, [frame.id]):
            detected = (one for one in self._looks.outlines(frame, ticket) if one.chance >= DETECTED)
            found |= {vocabulary.usual(one.name): one.chance for one in detected}
        return {name: chance for name, chance in found.items() if name in listed and chance >= SUGGESTED}

    def _told(self, frames: Sequence[StoredFrame]) -> list[str]:
        """The names that users have taught there, and those in the scene graphs that are not of rivals."""
        ids, rivals = {frame.id for frame in frames}, vocabulary.everyday("rivals")
        taught = [one.name for one in lessons.lessons(self._store) if one.is_shown and one.image_id in ids]
        found = graphs.graphs(self._store, list({frame.clip_id for frame in frames})).values()
        named = [
            vocabulary.usual(one.name) for graph in found for one in graph.objects if one.kind == "object"
        ]
        if not self._looks.models.capable:  # a small model's nouns are too often no thing's name
            named = [name for name in named if name in vocabulary.synonyms()]
        return [*map(vocabulary.usual, taught), *(name for name in named if name not in rivals)]

    def _known_near(self, frames: Sequence[StoredFrame]) -> list[str]:
        if not (places := [f.pose.frame_from_base.translation[:2] for f in frames if f.pose]):
            return []
        middle = np.mean(places, axis=0)
        reach_m = np.linalg.norm(places - middle, axis=1).max() + MAX_RANGE_M
        return list(
            dict.fromkeys(one.name for one in things.near(self._store, middle[0], middle[1], reach_m))
        )

    def _save(self, thing: Thing, told_apart: set[int | None]) -> int | None:
        """One object has one entry: of two in the same place at the same time, the surer stays."""
        at = thing.position
        around = [
            one
            for one in things.near(self._store, at.x, at.y, 2 * MAX_RANGE_M)
            if one.id not in {thing.id, *told_apart}
        ]
        twins = [one for one in around if not one.is_gone and not thing.is_gone and _are_twins(thing, one)]
        if not thing.id and any(one.confidence >= thing.confidence for one in twins):
            return None
        misses = [view for view in thing.views if not view.is_seen]
        kept = [*thing.clearest[:KEPT_VIEWS], thing.seen[0], thing.seen[-1], *misses[:1], *misses[-1:]]
        views = {view.frame.id: replace(view, extent=view.extent or thing.extent) for view in kept}
        things.remove(self._store, [one.id for one in twins if not thing.id or one.name == thing.name])
        return things.save(self._store, thing.name, views.values(), thing.id)


def _are_twins(one: Thing, other: Thing) -> bool:
    if one.name == other.name or one.ground != other.ground:
        return are_one(one, other)
    a, b = one.extent, other.extent
    return min(a.shared(b, MARGIN_M), b.shared(a, MARGIN_M)) > 1 / 3
