"""An answer and the reasons for it, as plain data. answers.js draws it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from focusgraph_ros.core.answers import Answer, Question
from focusgraph_ros.core.things import Thing
from focusgraph_ros.recall.drivability import against_answer
from focusgraph_ros.recall.results import Found, Result
from focusgraph_ros.store import places
from focusgraph_ros.store.database import Store
from focusgraph_ros.web.floor_plan import MS, Entry, Grounds, boxed

CANDIDATES = 6  # shown for each thing that was looked for


@dataclass(frozen=True)
class Explained:
    question: Question
    answer: Answer
    results: Sequence[Result[Any]] = ()


def explanation(store: Store, asked: Explained, min_confidence: float) -> Entry:
    question, answer, grounds = asked.question, asked.answer, Grounds(store)
    shots = grounds.shots([one.image_id for one in answer.goals] + [one.image_id for one in answer.evidence])
    goals = []
    for goal in answer.goals:
        shot = shots.get(goal.image_id)
        place = None if goal.image_id else places.place(store, goal.target)
        ground = grounds.of(place.epoch_id) if place else shot and shot.get("ground")
        shot = boxed(shot and shot | {"thingId": goal.thing_id}, goal.box, goal.target)
        goals.append(asdict(goal) | {"ground": ground, "shot": shot})
    searches = [each for one in asked.results if isinstance(one, Found) for each in (*one.anchors, one)]
    return answer.to_dict() | {
        "question": question.text,
        "choices": question.options,
        "askedAtMs": None if question.asked_at_ns is None else question.asked_at_ns // MS,
        "refusal": against_answer(answer, min_confidence, is_late=False),
        "goals": goals,
        "evidence": [boxed(shots[one.image_id], one.box) for one in answer.evidence if one.image_id in shots],
        "searches": [_search(found, grounds) for found in searches if found.candidates],
    }


def _search(found: Found, grounds: Grounds) -> Entry:
    others = sorted(
        (one for one in found.candidates if one is not found.thing), key=lambda one: -one.confidence
    )
    candidates = [*found.value[:1], *others]
    return {
        "label": found.label,
        "count": len(candidates),
        "candidates": [_candidate(one, found, grounds) for one in candidates[:CANDIDATES]],
    }


def _candidate(one: Thing, found: Found, grounds: Grounds) -> Entry:
    verdict = one.verdict
    return {
        "shot": grounds.shot(one.best.frame, one.best.box) | {"name": found.label},
        "thingId": one.id,
        "confidence": one.confidence,
        "holds": one.holds,
        "isGone": one.is_gone,
        "isChecked": verdict.is_settled,
        "rival": verdict.rival,
        "words": verdict.words,
        "flaw": verdict.flaw,
    }
