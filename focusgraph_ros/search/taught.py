"""Applying users' lessons to the candidates of a search, for other views of the same thing too."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from focusgraph_ros.core.boxes import WHOLE
from focusgraph_ros.core.things import UNCHECKED, Thing, ThingView
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.search import vocabulary
from focusgraph_ros.search.candidates import SAME_SCENE, Proposal
from focusgraph_ros.search.deciding import touches
from focusgraph_ros.search.judge import Judge
from focusgraph_ros.search.probes import Probe, example_probe
from focusgraph_ros.search.trace import Glance, spot
from focusgraph_ros.store import lessons, reads, things
from focusgraph_ros.store.lessons import Lesson

# Cosines of two parts of pictures. A name needs the same part, and the same scene too.
# A denial reaches further, since a wrong goal costs more than a miss.
SAME_PART = 0.85
LIKE_PART = 0.78  # in the same scene, this is enough for a denial
CLEAR_MATCH = 4.0  # with a lower score, a name does not say which part of its picture is meant


@dataclass(frozen=True)
class Taught:
    """What users have said that bears on one query."""

    judge: Judge
    ticket: Ticket

    @property
    def is_unique(self) -> bool:
        """Whether only what a user has shown has the name."""
        wanted = vocabulary.usual(self.judge.query.label)
        return any(one.is_only and vocabulary.usual(one.name) == wanted for one in self._naming)

    def shown(self, search: Callable[[Probe], Proposal]) -> list[Thing]:
        """The pictures that were named, and those that show the same part in the same surroundings.

        A user's word is certain. What only looks like it is too unsure to drive to.
        """
        query, found = self.judge.query, []
        for lesson in self._naming:
            for frame in reads.frames_by_id(self.judge.looks.store, [lesson.image_id]):
                view, own = ThingView(frame, confidence=1.0), self._glance(ThingView(frame))
                if own.score >= CLEAR_MATCH:
                    view = replace(view, box=spot(self.judge.looks.embedder.windows, own.matches))
                part = own.part if view.box != WHOLE else own.scene
                named = Thing(0, query.name, (view,))
                same = [replace(one, name=query.name).rated(1.0) for one in self._on_map(lesson)]
                found += [
                    one for one in same or [named] if any(query.scope.admits(v.frame) for v in one.seen)
                ]
                for one in search(probe := example_probe(part)).candidates:
                    its = self._glance(one.best, probe)
                    if its.part @ part >= SAME_PART and its.scene @ own.scene >= SAME_SCENE:
                        found.append(Thing(0, query.name, one.views).rated(UNCHECKED))
        return self.undenied(found, by_look=False)

    def undenied(self, among: Sequence[Thing], by_look: bool = True) -> list[Thing]:
        """Without those that have a denied picture, are its thing on the map, or look just like it."""
        store, wrong = self.judge.looks.store, []
        for lesson in (one for one in lessons.lessons(store) if not one.is_shown):
            suspects = [one for one in among if self._denies(lesson.name, one.name)]
            ids = {lesson.image_id, *(view.frame.id for one in self._on_map(lesson) for view in one.seen)}
            wrong += [one for one in suspects if any(view.frame.id in ids for view in one.seen)]
            for frame in reads.frames_by_id(store, [lesson.image_id]) if by_look and suspects else ():
                own = self._glance(ThingView(frame))
                for one in (one for one in suspects if not one.placed):  # a place tells like things apart
                    its = self._glance(one.best)
                    if its.part @ own.part >= (
                        LIKE_PART if its.scene @ own.scene >= SAME_SCENE else SAME_PART
                    ):
                        wrong.append(one)
        # The weaker views of it, as it comes into sight and leaves, are candidates of their own.
        return [
            one
            for one in among
            if not any(
                one is w or (touches(one, w) and not one.placed and one.best.score < w.best.score)
                for w in wrong
            )
        ]

    @property
    def _naming(self) -> list[Lesson]:
        taught = lessons.lessons(self.judge.looks.store)
        return [
            one for one in taught if one.is_shown and vocabulary.is_kind_of(one.name, self.judge.query.label)
        ]

    def _denies(self, denied: str, name: str) -> bool:
        """What is not a sofa is no red sofa, and no couch. What is not a red sofa may be a sofa."""
        query = self.judge.query
        return any(vocabulary.is_kind_of(one, denied) for one in (name, query.label_of(name), query.text))

    def _on_map(self, lesson: Lesson) -> list[Thing]:
        """A "box" is the lesson's "red box" only if the picture has no other."""
        shown = things.shown_in(self.judge.looks.store, lesson.image_id)
        wider = [thing for thing in shown if vocabulary.is_kind_of(lesson.name, thing.name)]
        return wider if len(wider) == 1 else []

    def _glance(self, view: ThingView, probe: Probe | None = None) -> Glance:
        return Glance.of(probe or self.judge.probe, self.judge.looks.views(view.frame, WHOLE, self.ticket))
