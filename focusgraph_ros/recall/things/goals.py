"""The goal of a thing, and what is said of it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from focusgraph_ros.core.answers import Answer, Evidence, Goal, Status, on_the_ground
from focusgraph_ros.core.things import Thing
from focusgraph_ros.language import wording
from focusgraph_ros.recall import positions
from focusgraph_ros.recall.drivability import Refusal
from focusgraph_ros.recall.evidence import evidence_at
from focusgraph_ros.recall.operators import Finding
from focusgraph_ros.recall.present import Present
from focusgraph_ros.settings.recall import RecallSettings


def goal_for(thing: Thing, present: Present, settings: RecallSettings, label: str = "") -> Goal:
    """Its picture is the newest that was checked, and its age that of the last sighting."""
    views = [view for view in thing.seen if view.ground == thing.ground]
    frame = max(reversed(views), key=lambda view: view.confidence > 0).frame
    doubt = Refusal.MISSED.said() if thing.is_gone else present.doubt(frame)
    driven = [pose for view in views if (pose := on_the_ground(view.frame.pose))]
    goal = Goal(
        label or thing.name,
        *(frame.id, frame.session_id, frame.source_index, frame.stamp_ns),
        on_the_ground(frame.pose),
        not doubt,
        thing.confidence,
        present.age_s(thing.last_seen),
        thing.position,
    )
    approach = positions.approach(thing.position, driven, settings.stand_off_m)
    return replace(goal, approach=approach, message=doubt)


def evidence_of(things: Sequence[Thing]) -> tuple[Evidence, ...]:
    """Each one's best picture, then the pictures of their empty places."""
    views = [thing.best for thing in things] + [v for thing in things for v in thing.views if not v.is_seen]
    return tuple({view.frame.id: evidence_at(view.frame, view.confidence) for view in views}.values())


def answer_of_gone(findings: Sequence[Finding], request: str, present: Present) -> Answer | None:
    """If any of them is gone. Like a tour with a stop that was never seen, it has no goals."""
    if not (gone := {one.label: one.thing for one in findings if one.thing and one.thing.is_gone}):
        return None
    text = " ".join(said_gone(thing, wording.named(label, request), present) for label, thing in gone.items())
    confidence = min(min(thing.confidence, thing.views[-1].confidence) for thing in gone.values())
    return Answer(Status.NOT_SEEN, text, Refusal.MISSED.said(), confidence, (), evidence_of([*gone.values()]))


def said_gone(thing: Thing, named: str, present: Present) -> str:
    seen, missed = (wording.ago(present.age_s(f)) for f in (thing.last_seen, thing.views[-1].frame))
    place = wording.place("at", thing.position)
    return f"I saw {named}{seen}{place}, but it was gone when I looked there{missed or ' again'}."
