"""The frames given as evidence."""

from __future__ import annotations

from collections.abc import Sequence

from focusgraph_ros.answers import Evidence
from focusgraph_ros.forte import selection
from focusgraph_ros.forte.acquisition import normalise
from focusgraph_ros.recall.finder import Finding
from focusgraph_ros.recall.scope import order
from focusgraph_ros.recall.sightings import chances
from focusgraph_ros.recall.trace import end_to_end_s
from focusgraph_ros.settings import Settings
from focusgraph_ros.store.records import StoredFrame


def evidence_at(frame: StoredFrame, score: float) -> Evidence:
    return Evidence(frame.id, frame.session_id, frame.source_index, frame.stamp_ns, score)


def keyframes(asked: Sequence[Finding], everything: Sequence[Finding], settings: Settings) -> list[Evidence]:
    """The best view of each sighting asked for, then FORTE's exact choice by relevance and coverage."""
    count = settings.recall.keyframes
    chosen = {f.sighting.best.id: evidence_at(f.sighting.best, f.confidence) for f in asked if f.sighting}
    relevant: dict[int, tuple[float, float, StoredFrame]] = {}
    for trace in (finding.trace for finding in everything if finding.trace and finding.trace.frames):
        for frame, relevance, chance in zip(
            trace.frames, normalise(trace.scores), chances(trace), strict=True
        ):
            if frame.id not in chosen and relevance >= relevant.get(frame.id, (0,))[0]:
                relevant[frame.id] = (relevance, chance, frame)
    if relevant and len(chosen) < count:
        pool = sorted(relevant.values(), key=lambda entry: order(entry[2]))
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
