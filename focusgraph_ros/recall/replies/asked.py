"""One question, and the phrases that replies to many kinds have in common."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from focusgraph_ros.core.answers import Goal, Question, Status
from focusgraph_ros.core.records import StoredFrame
from focusgraph_ros.core.things import Thing
from focusgraph_ros.core.times import EARLIEST_NS
from focusgraph_ros.language.plan import Plan, Target
from focusgraph_ros.recall import goals, wording
from focusgraph_ros.recall.drivability import Refusal
from focusgraph_ros.recall.exit import Reply
from focusgraph_ros.recall.operations import Operations
from focusgraph_ros.recall.results import Found
from focusgraph_ros.search.scope import Scope
from focusgraph_ros.store import things
from focusgraph_ros.world import relations
from focusgraph_ros.world.cloud import MAX_RANGE_M

NO_POSITION = "I can't tell that, since I could not place it on the map. That takes poses and depth."


@dataclass(frozen=True)
class Asked:
    ops: Operations
    plan: Plan
    scope: Scope
    question: Question
    known: Sequence[Found] = ()  # what the plan's referents point at; a referent's `occurrence` says which
    subjects: list[Found] = field(default_factory=list)  # what the reply is about, each with its thing first

    def find(
        self,
        target: Target | None = None,
        scope: Scope | None = None,
        *,
        wants_all: bool = False,
        by_time: bool = False,
    ) -> Found:
        """By default the plan's first target, in the question's scope."""
        target = target or self.plan.targets[0]
        if not target.is_referent:
            return self.ops.find(target, scope or self.scope, wants_all=wants_all, by_time=by_time)
        found = self.known[target.occurrence]
        if by_time and (thing := found.thing):
            found = replace(found, value=[thing.rated(thing.confidence, thing.seen[-1])])
        self.ops.results.append(found)
        return found

    def find_each(self, targets: Sequence[Target] | None = None) -> list[Found]:
        targets = self.plan.targets if targets is None else targets
        self.ops.finder.to_find = sum(1 + len(target.anchors) for target in targets)
        return list(map(self.find, targets))

    def goal(self, found: Found, thing: Thing | None = None) -> Goal:
        """Of what was found, or of one of its things."""
        present, settings = self.ops.present, self.ops.finder.settings.recall
        self.about(found, thing)
        if found.place:
            return goals.goal_of(found.place, present)
        confidence = thing.confidence if thing else found.confidence
        return goals.goal_for(
            self.ops.store, thing or found.value[0], found.label, confidence, present, settings
        )

    def about(self, found: Found, thing: Thing | None = None) -> None:
        """Note what the reply is about, which a next request may call "it"."""
        others = [one for one in found.value if one is not thing]
        self.subjects.append(replace(found, value=[thing, *others] if thing else others))

    def missing(self, found: Sequence[Found], opening: str = "") -> Reply | None:
        """If any of them was not seen, or is gone. A tour with a stop missing gives no goals at all."""
        pairs = [
            (one, target) for one, target in zip(found, self.plan.targets, strict=False) if not one.is_found
        ]
        if not pairs:
            return None
        confidence, request = max(one.confidence for one, _ in pairs), self.question.text
        if gone := [(one.gone[0], one.label) for one, _ in pairs if one.gone]:
            text, message = " ".join(self.said_gone(*pair) for pair in gone), Refusal.MISSED.said()
        else:
            is_timed = self.scope.since_ns > EARLIEST_NS or self.scope.until_ns < self.ops.present.now_ns
            were_seen = any(thing.holds for one, _ in pairs for thing in one.candidates)
            text = wording.not_seen(
                [(one.label, target) for one, target in pairs], request, were_seen, is_timed
            )
            instead = (
                wording.but(other.name, other.verdict.flaw) for one, _ in pairs if (other := one.instead)
            )
            text, message = " ".join([text, *instead]), ""
        return Reply(
            f"{opening} {text}".strip(), confidence, Status.NOT_SEEN, (), False if opening else None, message
        )

    def named(self, label: str) -> str:
        return wording.named(label, self.question.text)

    def ago(self, frame: StoredFrame) -> str:
        return wording.ago(self.ops.present.age_s(frame))

    def whereabouts(self, thing: Thing) -> list[str]:
        """As far as it is known: "on the sofa in the lounge", and "3 m to your left"."""
        finder, phrases = self.ops.finder, []
        if thing.placed:
            others = things.near(self.ops.store, thing.position.x, thing.position.y, MAX_RANGE_M)
            # A landmark is larger than the thing.
            others = [
                one for one in others if not one.is_gone and max(one.extent.size_m) > max(thing.extent.size_m)
            ]
            others.sort(key=lambda one: max(thing.extent.gaps_m(one.extent)))
            stands = (
                f"{how} the {one.name}"
                for how in relations.RELATIONS
                for one in others
                if relations.holds(how, thing, one)
            )
            phrases.append(next(stands, ""))
        room = finder.rooms.taught_at(thing.best.frame, thing.position if thing.placed else None)
        measure = Operations(finder).measure(None, thing).value
        way = wording.way(measure.distance_m, measure.bearing_rad or 0.0) if measure else ""
        place = " ".join(filter(None, [*phrases, room.said if room else ""]))
        return list(
            filter(
                None,
                [
                    place,
                    f"from a spot {way}" if measure and measure.is_rough and way != wording.HERE else way,
                ],
            )
        )

    def place_of(self, thing: Thing) -> str:
        """Enough to tell it from its like."""
        return wording.listed(self.whereabouts(thing)) or f"seen {self.ago(thing.last_seen) or 'earlier'}"

    def said_gone(self, thing: Thing, label: str) -> str:
        seen = wording.listed([*self.whereabouts(thing), self.ago(thing.last_seen)])
        when = self.ago(thing.views[-1].frame) or "again"
        return f"I saw {self.named(label)} {seen}".strip() + f", but it was gone when I looked there {when}."
