"""Why each question got its answer, as plain data. questions.js and targets.js draw it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from focusgraph_ros.core.answers import Answer, Goal, Question
from focusgraph_ros.core.boxes import Box
from focusgraph_ros.core.things import Thing
from focusgraph_ros.recall.drivability import against_answer
from focusgraph_ros.recall.operators import Finding
from focusgraph_ros.search.sightings import Sighting

CANDIDATES = 6  # shown for each target


@dataclass(frozen=True)
class Explained:
    question: Question
    answer: Answer
    findings: Sequence[Finding] = ()


def explanation(asked: Explained, things: Sequence[Thing], min_confidence: float) -> dict[str, Any]:
    question, answer = asked.question, asked.answer
    targets = [target for finding in asked.findings for target in _targets(finding)]
    shown = answer.to_dict()
    for goal, entry in zip(answer.goals, shown["goals"], strict=True):
        alone = replace(answer, goals=(goal,), confidence=goal.confidence)
        entry |= {"box": _box_of(goal, asked.findings, things), "refusal": _refusal(alone, min_confidence)}
    return shown | {
        "question": question.text,
        "choices": question.options,
        "askedAtMs": None if question.asked_at_ns is None else question.asked_at_ns // 10**6,
        "refusal": _refusal(answer, min_confidence),
        "targets": targets,
    }


def _refusal(answer: Answer, min_confidence: float) -> str:
    return against_answer(answer, min_confidence, is_late=False)


def _box_of(goal: Goal, findings: Sequence[Finding], things: Sequence[Thing]) -> Box | None:
    """Two stops of a tour may be in one frame, so the name decides between them."""
    named_first = sorted(findings, key=lambda finding: finding.label != goal.target)
    sightings = (finding.sighting for finding in named_first if finding.sighting)
    boxes = [(one.best, one.box) for one in sightings]
    boxes += [(view.frame, view.box) for one in things if one.position == goal.position for view in one.seen]
    return next((box for frame, box in boxes if frame.id == goal.image_id), None)


def _targets(finding: Finding, anchor_of: str | None = None) -> list[dict[str, Any]]:
    """The things that it was seen before or after, and then itself."""
    searched = finding.searched
    chances = zip(searched.trace.frames, searched.chances.tolist(), strict=True) if searched else ()
    candidates = _ranked(finding)
    target = {
        "label": finding.label,
        "anchorOf": anchor_of,
        "isPlace": finding.place is not None,
        "rule": finding.rule,
        "doubt": finding.doubt,
        "confidence": finding.confidence,
        "candidates": [_candidate(one, finding) for one in candidates[:CANDIDATES]],
        "candidateCount": len(candidates),
        "curve": [(frame.id, round(chance, 3)) for frame, chance in chances if math.isfinite(chance)],
    }
    return [*(each for anchor in finding.anchors for each in _targets(anchor, finding.label)), target]


def _ranked(finding: Finding) -> list[Sighting]:
    """The chosen one, those that were checked or that hold, and then the likeliest."""
    others = finding.searched.all if finding.searched else []
    ranked = sorted(others, key=lambda one: (not (one.is_checked or one.holds), -one.confidence))
    by_frame: dict[int, Sighting] = {}
    for one in filter(None, [finding.sighting, finding.instead, *ranked]):
        by_frame.setdefault(one.best.id, one)
    return list(by_frame.values())


def _candidate(one: Sighting, finding: Finding) -> dict[str, Any]:
    return {
        "image_id": one.best.id,
        "box": one.box,
        "ends": [one.frames[0].id, one.frames[-1].id],
        "name": one.name or finding.label,
        "confidence": one.confidence,
        "outcome": _outcome(one, finding),
        "isChecked": one.is_checked,
        "clues": {name: value for name, value in one.clues.items() if math.isfinite(value)},
        "words": one.words,
        "flaw": one.flaw,
    }


def _outcome(one: Sighting, finding: Finding) -> str:
    if one is finding.sighting:
        return "chosen"
    if one is finding.instead or one.flaw:
        return "different"
    return "seen" if one.holds else "rejected" if one.is_checked else "unlikely"
