"""What an answer rests on: the frames given as evidence, and what was not searched."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from focusgraph_ros.core.answers import Answer, Evidence, Span, Status
from focusgraph_ros.core.records import StoredFrame
from focusgraph_ros.forte import selection
from focusgraph_ros.forte.acquisition import normalise
from focusgraph_ros.recall.operators import Finding
from focusgraph_ros.search.clip_index import ClipIndex
from focusgraph_ros.search.sightings import Sightings
from focusgraph_ros.search.trace import by_stream, end_to_end_s
from focusgraph_ros.settings import Settings


def evidence_at(frame: StoredFrame, score: float) -> Evidence:
    return Evidence(frame.id, frame.session_id, frame.source_index, frame.stamp_ns, score)


def searches_of(findings: Sequence[Finding]) -> list[Sightings]:
    return [one.searched for finding in findings for one in (*finding.anchors, finding) if one.searched]


def keyframes(asked: Sequence[Finding], settings: Settings) -> list[Evidence]:
    """The best view of each sighting asked for, then FORTE's exact choice by relevance and coverage."""
    count = settings.recall.keyframes
    shown = [(one, finding.confidence) for finding in asked if (one := finding.instead or finding.likeliest)]
    chosen = {one.best.id: evidence_at(one.best, confidence) for one, confidence in shown}
    relevant: dict[int, tuple[float, float, StoredFrame]] = {}
    for searched in (searched for searched in searches_of(asked) if searched.trace.frames):
        trace = searched.trace
        for frame, relevance, chance in zip(
            trace.frames, normalise(trace.scores), searched.chances, strict=True
        ):
            if frame.id not in chosen and relevance >= relevant.get(frame.id, (0,))[0]:
                relevant[frame.id] = (relevance, chance, frame)
    if relevant and len(chosen) < count:
        pool = [relevant[frame.id] for frame in by_stream([frame for *_, frame in relevant.values()])]
        times_s = end_to_end_s([frame for *_, frame in pool])
        picks = selection.select(
            times_s,
            [entry[0] for entry in pool],
            count - len(chosen),
            times_s[-1],
            settings.forte.coverage_weight,
        )
        for _, chance, frame in sorted((pool[index] for index in picks), key=lambda entry: -entry[0]):
            chosen[frame.id] = evidence_at(frame, float(chance))
    return list(chosen.values())[:count]


def qualified(answer: Answer, findings: Sequence[Finding], index: ClipIndex) -> Answer:
    """The answer with what was not searched. "Not seen" is only as sure as the search was whole."""
    if not (unindexed := {id_ for one in searches_of(findings) for id_ in one.coverage.unindexed}):
        return answer
    clips = index.clips()
    spans: list[Span] = []
    rows = np.flatnonzero(np.isin(clips["id"], list(unindexed))).tolist()
    for row, previous in zip(rows, [-2, *rows], strict=False):
        _, session_id, start_ns, end_ns, *_ = clips[row].tolist()
        if row == previous + 1 and spans[-1].session_id == session_id:
            start_ns = spans.pop().start_ns
        spans.append(Span(session_id, start_ns, end_ns))
    searched = 1 - len(unindexed) / len(clips)
    return replace(
        answer,
        unsearched=tuple(spans),
        message=f"{answer.message} {len(unindexed)} clips are not fully indexed yet.".strip(),
        confidence=answer.confidence * (searched if answer.status is Status.NOT_SEEN else 1),
    )
