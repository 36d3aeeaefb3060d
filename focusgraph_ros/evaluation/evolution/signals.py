"""The cache that programs are scored on: each question's signals, and apart from them its truth."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from focusgraph_ros.core.errors import InputError
from focusgraph_ros.evaluation.cases import Case
from focusgraph_ros.evaluation.selection.truth import goal_frames
from focusgraph_ros.psfr import cues
from focusgraph_ros.store import reads
from focusgraph_ros.store.database import Store

SIGNALS_FILE, TRUTH_FILE = "signals.npz", "truth.json"


@dataclass(frozen=True)
class Labelled:
    store: Store
    cases: Sequence[Case]
    select_clips: Callable[[str], list[int]] | None = None  # else every frame is a candidate


def cache_signals(memories: Iterable[Labelled], folder: Path) -> int:
    """The number of instances. As in `recall.paper`, S and H hold the candidates' rows alone."""
    arrays: dict[str, np.ndarray] = {}
    instances = []
    for memory in memories:
        frames = reads.all_frames(memory.store)
        videos: dict[tuple[int, ...], int] = {}
        for case in memory.cases:
            if not (goals := goal_frames(case, frames)):
                continue
            clips = memory.select_clips(case.question.text) if memory.select_clips else None
            if not (ids := tuple(frame.id for frame in frames if clips is None or frame.clip_id in clips)):
                continue
            if ids not in videos:
                videos[ids] = video = len(arrays) // 2
                _, raw_cues, histograms = reads.signals(memory.store, ids)
                arrays |= {f"S{video}": cues.scale(raw_cues), f"H{video}": histograms}
            rows = {id_: row for row, id_ in enumerate(ids)}
            truth = [[rows[frame.id] for frame in goal if frame.id in rows] for goal in goals]
            instances.append({"video": videos[ids], "frames": len(ids), "goals": truth})
    if not instances:
        raise InputError("No question has `goals` or `times` among its memory's frames; check the pairs.")
    np.savez(folder / SIGNALS_FILE, videos=[instance["video"] for instance in instances], **arrays)  # type: ignore[arg-type]
    (folder / TRUTH_FILE).write_text(json.dumps(instances))
    return len(instances)
