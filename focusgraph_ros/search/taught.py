"""Applying users' lessons to the candidates of a search, for other views of the same thing too."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from focusgraph_ros.core.things import ThingView
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.core.vectors import Vectors, unit
from focusgraph_ros.index.embedding import embedder_of, frame_views
from focusgraph_ros.models.hub import Models
from focusgraph_ros.search.probes import (
    PICTURE_OFFSET,
    PICTURE_SCALE,
    SAME_SCENE,
    Probe,
    Query,
    phrase_vectors,
)
from focusgraph_ros.search.sightings import Sighting, Sightings
from focusgraph_ros.store import lessons, reads, things
from focusgraph_ros.store.database import Store
from focusgraph_ros.store.lessons import Lesson

SYNONYM = 0.8  # the cosine of two names, measured from the average name, above which they mean the same
# Cosines of two parts of pictures. A name needs the same part, and the same scene too.
# A denial reaches further, since a wrong goal costs more than a miss.
SAME_PART = 0.85
LIKE_PART = 0.78  # in the same scene, this is enough for a denial
LIKE_CONFIDENCE = 0.85  # of a view that looks like the one that was named
CLEAR_MATCH = 4.0  # with a lower score, a name does not say which part of its picture is meant


@dataclass(frozen=True)
class Taught:
    store: Store
    models: Models
    ticket: Ticket

    def applied(self, query: Query, found: Sightings, search: Callable[[Probe], Sightings]) -> Sightings:
        """`search` finds the candidates of another probe, within the same bounds."""
        if not (taught := lessons.lessons(self.store)):
            return found
        probe = found.trace.probe
        named = [one for one in taught if one.is_shown and implies(one.name, query.label)]
        if any(one.is_only and stems(one.name) == stems(query.label) for one in named):
            found = replace(found, all=[], chances=np.zeros_like(found.chances))
        wrong = self._denied(taught, query, found.all, probe)
        shown = [view for lesson in named for view in self._views_of(lesson, query, probe, search)]
        if shown:  # what a user has named is not denied for its look alone
            wrong += self._denied(taught, query, shown)
        return _settled(found, shown, wrong)

    def undenied(self, query: Query, sightings: list[Sighting]) -> list[Sighting]:
        """For those that come from notes and signs."""
        wrong = {one.best.id for one in self._denied(lessons.lessons(self.store), query, sightings)}
        return [one for one in sightings if one.best.id not in wrong]

    def _denied(
        self, taught: Sequence[Lesson], query: Query, among: list[Sighting], probe: Probe | None = None
    ) -> list[Sighting]:
        """Those with a lesson's frame, or a frame of its thing on the map. With a `probe`, its look too."""
        wrong: list[Sighting] = []
        for lesson in (one for one in taught if not one.is_shown):
            names = {name for name in query.names if self._denies(lesson.name, name, query)}
            if not (suspects := [one for one in among if (one.name or query.name) in names]):
                continue
            ids = {lesson.image_id, *(view.frame.id for view in self._on_map(lesson))}
            wrong += [one for one in suspects if any(frame.id in ids for frame in one.frames)]
            if probe:
                wrong += self._looking_like(lesson, suspects, probe)
        # The weaker views of it, as it comes into sight and leaves, are candidates of their own.
        return wrong + [
            one for one in among if any(one.touches(w) and one.scores.max() < w.scores.max() for w in wrong)
        ]

    def _denies(self, denied: str, name: str, query: Query) -> bool:
        """What is not a sofa is no red sofa, and no couch. What is not a red sofa may be a sofa."""
        if implies(name, denied) or stems(denied) in (stems(query.label_of(name)), stems(query.text)):
            return True
        if not name or set(stems(name)) & set(stems(denied)):
            return False
        vectors = unit(phrase_vectors(embedder_of(self.store, self.models), [name, denied], self.ticket))
        return bool(vectors[0] @ vectors[1] >= SYNONYM)

    def _looking_like(self, lesson: Lesson, suspects: list[Sighting], probe: Probe) -> list[Sighting]:
        views = self._views([lesson.image_id, *(one.best.id for one in suspects)])
        parts = views[np.arange(len(views)), probe.scores(views).argmax(axis=1)]
        needed = np.where(views[1:, 0] @ views[0, 0] >= SAME_SCENE, LIKE_PART, SAME_PART)
        return list(compress(suspects, parts[1:] @ parts[0] >= needed))

    def _views_of(
        self, lesson: Lesson, query: Query, by_name: Probe, search: Callable[[Probe], Sightings]
    ) -> list[Sighting]:
        """The frame that was named, and those that show the same part in the same surroundings."""
        scores = by_name.scores(own := self._views([lesson.image_id])[0])
        whole, example = own[0], own[scores.argmax() if scores.max() >= CLEAR_MATCH else 0]
        offset = np.array([PICTURE_OFFSET], np.float32)
        found = search(Probe(PICTURE_SCALE * example[None], offset, "")).all
        views = self._views([one.best.id for one in found])
        like = [
            replace(one, confidence=LIKE_CONFIDENCE, is_checked=True, clues={})
            for one, its in zip(found, views, strict=True)
            if (its @ example).max() >= SAME_PART and its[0] @ whole >= SAME_SCENE
        ]
        named = [Sighting.certain(frame) for frame in reads.frames_by_id(self.store, [lesson.image_id])]
        mapped = [
            replace(Sighting.certain(view.frame), confidence=LIKE_CONFIDENCE, box=view.box)
            for view in self._on_map(lesson)
        ]
        every = [*like, *mapped, *named]
        return [replace(one, name=query.name) for one in every if query.bounds.admits(one.best)]

    def _on_map(self, lesson: Lesson) -> list[ThingView]:
        """All views of the thing. A "box" is the lesson's "red box" only if the picture has no other."""
        shown = things.shown_in(self.store, lesson.image_id)
        wider = [thing for thing in shown if implies(lesson.name, thing.name)]
        denied = [thing for thing in shown if implies(thing.name, lesson.name) and not lesson.is_shown]
        return [view for thing in denied or (wider if len(wider) == 1 else []) for view in thing.seen]

    def _views(self, frame_ids: Sequence[int]) -> Vectors:
        return frame_views(self.store, self.models, frame_ids, self.ticket)


def _settled(found: Sightings, shown: Sequence[Sighting], wrong: Sequence[Sighting]) -> Sightings:
    """Things are placed from the frames' chances, so those change too."""
    chance_of = {frame.id: one.confidence for one in shown for frame in one.frames}
    chance_of |= {frame.id: 0.0 for one in wrong for frame in one.frames}
    chances = [
        chance_of.get(f.id, chance) for f, chance in zip(found.trace.frames, found.chances, strict=True)
    ]
    denied = set(map(id, wrong))
    kept = [one for one in (*found.all, *shown) if id(one) not in denied]
    return replace(found, all=kept, chances=np.array(chances))


def stems(phrase: str) -> list[str]:
    """The same for "Boxes" and "the box"."""
    words = [word for word in re.findall(r"\w+", phrase.casefold()) if word not in ("a", "an", "the")]
    return [re.sub(r"(?:ies|y|es|(?<!s)s|e)$", "", word) or word for word in words]


def implies(narrow: str, wide: str) -> bool:
    """Whether every `narrow` is a `wide`: "spare battery" and "battery"."""
    mine, theirs = stems(narrow), stems(wide)
    return bool(theirs) and mine[-1:] == theirs[-1:] and set(theirs) <= set(mine)
