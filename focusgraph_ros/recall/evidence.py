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
from focusgraph_ros.search.scope import Clips
from focusgraph_ros.search.sightings import chances
from focusgraph_ros.search.trace import Trace, end_to_end_s
from focusgraph_ros.settings import Settings


def evidence_at(frame: StoredFrame, score: float) -> Evidence:
    return Evidence(frame.id, frame.session_id, frame.source_index, frame.stamp_ns, score)


def traces_of(findings: Sequence[Finding]) -> list[Trace]:
    return [found.trace for finding in findings for found in (*finding.anchors, finding) if found.trace]


def keyframes(asked: Sequence[Finding], settings: Settings) -> list[Evidence]:
    """The best view of each sighting asked for, then FORTE's exact choice by relevance and coverage."""
    count = settings.recall.keyframes
    chosen = {f.sighting.best.id: evidence_at(f.sighting.best, f.confidence) for f in asked if f.sighting}
    relevant: dict[int, tuple[float, float, StoredFrame]] = {}
    for trace in (trace for trace in traces_of(asked) if trace.frames):
        for frame, relevance, chance in zip(
            trace.frames, normalise(trace.scores), chances(trace), strict=True
        ):
            if frame.id not in chosen and relevance >= relevant.get(frame.id, (0,))[0]:
                relevant[frame.id] = (relevance, chance, frame)
    if relevant and len(chosen) < count:
        pool = sorted(relevant.values(), key=lambda entry: entry[2].order)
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


def qualified(answer: Answer, findings: Sequence[Finding], clips: Clips) -> Answer:
    """The answer with what was not searched. "Not seen" is only as sure as the search was whole."""
    if not (unembedded := {id_ for trace in traces_of(findings) for id_ in trace.coverage.unembedded}):
        return answer
    spans: list[Span] = []
    rows = np.flatnonzero(np.isin(clips["id"], list(unembedded))).tolist()
    for row, previous in zip(rows, [-2, *rows], strict=False):
        _, session_id, start_ns, end_ns, *_ = clips[row].tolist()
        if row == previous + 1 and spans[-1].session_id == session_id:
            start_ns = spans.pop().start_ns
        spans.append(Span(session_id, start_ns, end_ns))
    searched = 1 - len(unembedded) / len(clips)
    return replace(
        answer,
        unsearched=tuple(spans),
        message=f"{answer.message} {len(unembedded)} clips are not fully embedded yet.".strip(),
        confidence=answer.confidence * (searched if answer.status is Status.NOT_SEEN else 1),
    )
