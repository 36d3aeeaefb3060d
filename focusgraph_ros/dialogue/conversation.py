"""What one caller and the robot have said, and what "it" and "there" stand for."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from focusgraph_ros.core.records import StoredFrame
from focusgraph_ros.core.things import SURE, Thing
from focusgraph_ros.language.plan import Plan, Target
from focusgraph_ros.recall.results import Found
from focusgraph_ros.search import vocabulary
from focusgraph_ros.store import lessons, places, reads, things
from focusgraph_ros.store.database import Store
from focusgraph_ros.world.grouping import are_one

REMEMBERED_LINES = 4


@dataclass(frozen=True)
class Topic:
    """A thing or a taught place that was spoken of. With neither, it was asked for and not found."""

    target: Target  # the words that find its like
    label: str = ""
    thing: Thing | None = None
    is_place: bool = False

    @classmethod
    def all_of(cls, plan: Plan, subjects: Sequence[Found]) -> tuple[Topic, ...]:
        """Of a reply. With one subject, the others that fit its words come after it."""
        targets = [
            one.model_copy(update={"is_referent": False, "occurrence": 0}) if one.is_referent else one
            for one in plan.things_to_find
        ]
        if len(subjects) == 1:
            first, *others = cls.all_in(subjects[0], targets)  # of which some were never judged
            return (first, *(one for one in others if one.thing and one.thing.confidence >= SURE))
        if not subjects:
            named = [one for one in plan.things_to_find if (one.label or one.text) and not one.is_referent]
            return tuple(cls(one, one.label) for one in named) if named == targets else ()
        each = [[one] for one in targets] if len(targets) == len(subjects) else [targets] * len(subjects)
        return tuple(cls.all_in(*pair)[0] for pair in zip(subjects, each, strict=True))

    @classmethod
    def all_in(cls, found: Found, targets: Sequence[Target]) -> list[Topic]:
        """The reply's own thing, and then the others that fit. It came from one of the `targets`."""
        asked = next((one for one in targets if one.name in found.label and (one.name or one.text)), None)
        target = asked or Target(name=found.label)
        if not (first := found.thing):
            return [cls(target, found.label, is_place=bool(found.place))]
        others = [one for one in found.value[1:] if one.placed or not first.placed]
        return [cls(target, found.label, one if one.holds else None) for one in (first, *others)]

    @property
    def words(self) -> Target:
        """Without what picks one of several."""
        return Target(
            **self.target.model_dump(include={"name", "setting", "text", "alternatives", "purpose"})
        )

    def is_same(self, other: Topic) -> bool:
        if not ((mine := self.thing) and (theirs := other.thing)):
            return False
        if mine.placed and theirs.placed:
            return mine.id == theirs.id if mine.id and theirs.id else are_one(mine, theirs)
        return bool({view.frame.id for view in mine.seen} & {view.frame.id for view in theirs.seen})

    def found(self, store: Store) -> Found | None:
        """As the memory has it now. None if it has since been erased or denied, or was never found."""
        if self.is_place and (place := places.place(store, self.label)):
            return Found([], label=place.name, place=place)
        if not (thing := self.thing and _as_now(store, self.thing)):
            return None
        there, gone = ([], (thing,)) if thing.is_gone else ([thing], ())
        evidence = (thing.best, *(view for view in thing.views if not view.is_seen))
        confidence = min(thing.confidence, thing.views[-1].confidence) if gone else thing.confidence
        return Found(there, confidence, evidence, label=self.label, gone=gone)


@dataclass(frozen=True)
class Line:
    request: str
    reply: str
    image_ids: frozenset[int]  # that the reply rests on


@dataclass(frozen=True)
class Conversation:
    plan: Plan | None = None  # the last that was about a thing
    topics: tuple[Topic, ...] = ()  # the stops of its tour, or else all that fit it, in the order told
    at: int | None = 0  # which of them is meant; None while several are and none has been picked
    is_tour: bool = False
    is_fresh: bool = False  # nothing else has been said since
    has_asked: bool = False  # the last reply asked whether to go
    origins: tuple[StoredFrame, ...] = ()  # the last two places at which the robot was told to go
    lines: tuple[Line, ...] = ()

    @property
    def meant(self) -> tuple[Topic, ...]:
        return self.topics if self.is_tour else self.topics[self.at or 0 :][:1]

    def interrupted(self) -> Conversation:
        """After a request that was about something else, or that failed."""
        return replace(self, is_fresh=False, has_asked=False)

    def with_line(self, line: Line) -> Conversation:
        return replace(self, lines=(*self.lines, line)[-REMEMBERED_LINES:])

    def unerased_lines(self, store: Store) -> list[Line]:
        return [
            line
            for line in self.lines
            if len(reads.frames_by_id(store, sorted(line.image_ids))) == len(line.image_ids)
        ]


def _as_now(store: Store, thing: Thing) -> Thing | None:
    frames = {frame.id: frame for frame in reads.frames_by_id(store, [one.frame.id for one in thing.views])}
    is_denied = any(
        not one.is_shown and one.image_id in frames and vocabulary.is_kind_of(thing.name, one.name)
        for one in lessons.lessons(store)
    )
    if is_denied or thing.best.frame.id not in frames:
        return None
    stored = things.thing(store, thing.id)
    # A position that was measured from a pose that has since been corrected no longer holds.
    views = [
        replace(view, frame=frame, extent=view.extent if frame.pose == view.frame.pose else None)
        for view in thing.views
        if (frame := frames.get(view.frame.id))
    ]
    now = replace(thing, id=thing.id if stored else 0, views=tuple(views))
    return stored.with_views([one for one in views if one.extent]).rated(thing.confidence) if stored else now
