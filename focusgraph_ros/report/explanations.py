"""Why each question got its answer, as plain data. questions.js and targets.js draw it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from focusgraph_ros.core.answers import Answer, Question
from focusgraph_ros.core.things import Thing
from focusgraph_ros.recall.drivability import against_answer
from focusgraph_ros.recall.results import Found, Result

CANDIDATES = 6  # shown for each target


@dataclass(frozen=True)
class Explained:
    question: Question
    answer: Answer
    results: Sequence[Result[Any]] = ()


def explanation(asked: Explained, min_confidence: float) -> dict[str, Any]:
    question, answer = asked.question, asked.answer
    targets = [target for one in asked.results if isinstance(one, Found) for target in _targets(one)]
    shown = answer.to_dict()
    for goal, entry in zip(answer.goals, shown["goals"], strict=True):
        alone = replace(answer, goals=(goal,), confidence=goal.confidence)
        entry["refusal"] = against_answer(alone, min_confidence, is_late=False)
    return shown | {
        "question": question.text,
        "choices": question.options,
        "askedAtMs": None if question.asked_at_ns is None else question.asked_at_ns // 10**6,
        "refusal": against_answer(answer, min_confidence, is_late=False),
        "targets": targets,
    }


def _targets(found: Found, anchor_of: str | None = None) -> list[dict[str, Any]]:
    """The things that it was seen before or after, and then itself."""
    frames, chances = (
        found.trace.frames if found.trace else [],
        [] if found.chances is None else found.chances,
    )
    others = (one for one in found.candidates if one is not found.thing)
    candidates = [
        *found.value[:1],
        *sorted(others, key=lambda one: (not one.verdict.is_settled, -one.confidence)),
    ]
    target = {
        "label": found.label,
        "anchorOf": anchor_of,
        "isPlace": found.place is not None,
        "doubt": found.doubt,
        "confidence": found.confidence if found.is_found else 1 - found.confidence,
        "candidates": [_candidate(one, found) for one in candidates[:CANDIDATES]],
        "candidateCount": len(candidates),
        "curve": [(frame.id, round(float(chance), 3)) for frame, chance in zip(frames, chances, strict=True)],
    }
    return [*(each for anchor in found.anchors for each in _targets(anchor, found.label)), target]


def _candidate(one: Thing, found: Found) -> dict[str, Any]:
    verdict, is_checked = one.verdict, "mllm" in one.verdict.clues or one.verdict.is_settled
    outcome = "seen" if one.holds else "rejected" if is_checked else "unlikely"
    return {
        "image_id": one.best.frame.id,
        "box": one.best.box,
        "ends": [one.first_seen.id, one.last_seen.id],
        "name": one.name or found.label,
        "confidence": one.confidence,
        "outcome": "chosen" if one is found.thing else "different" if verdict.flaw else outcome,
        "isChecked": is_checked,
        "clues": {name: value for name, value in verdict.clues.items() if math.isfinite(value)},
        "words": verdict.words,
        "flaw": verdict.flaw,
    }
