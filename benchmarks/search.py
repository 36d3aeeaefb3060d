"""Selecting clips and keyframes for a goal, with the question's phrases already embedded.

The memories are synthetic: every frame has its row, and every clip a caption, a caption vector and a sketch
of full size. A question reads the windows of its shortlisted clips' frames only, so only those are stored.
"""

from __future__ import annotations

import statistics
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.harness import Row
from focusgraph_ros.core.answers import Question
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.index.embedding import SKETCH_VIEWS
from focusgraph_ros.models.hub import Models
from focusgraph_ros.recall.method import Recall
from focusgraph_ros.search.candidates import Search
from focusgraph_ros.search.clip_index import ClipIndex
from focusgraph_ros.search.probes import phrase_probe
from focusgraph_ros.search.scope import Scope
from focusgraph_ros.settings import Settings
from focusgraph_ros.store import reads, vectors
from focusgraph_ros.store.database import Store

SIZES = {"a day": (170_000, 1.0), "a week": (1_200_000, 5.0)}  # frames, and the target in seconds
VIEWS, DIMENSIONS, CAPTION_DIMENSIONS = 26, 768, 384
THING = "ladder"
_NUMBERS = "WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i + 1 < ?1)"


def measure() -> list[Row]:
    settings, rows = Settings(), []
    models = Models(settings.models)
    for name, (frames, limit_s) in SIZES.items():
        with tempfile.TemporaryDirectory() as folder, Store(Path(folder) / "memory.db", create=True) as store:
            _fill(store, frames, settings)
            index_bytes = _store_shortlisted_views(store, models, settings)
            recall = Recall(store, models, settings)
            first_s, *later_s = (_searching_s(recall) for _ in range(6))
        rows += [
            Row(f"A question, {frames:,} frames ({name})", statistics.median(later_s), "s", at_most=limit_s),
            Row(f"The first question, which loads the index ({name})", first_s, "s"),
            Row(f"The index in memory ({name})", index_bytes / 1e9, "GB", at_most=1),
        ]
    return rows


def _searching_s(recall: Recall) -> float:
    answer = recall.ask(Question(f"Where did you last see the {THING}?"), Ticket())
    if len(answer.evidence) < 8 or answer.unsearched:
        raise RuntimeError(f"The search was not whole: {answer}")
    return answer.timings_s["select"] + answer.timings_s["keyframes"]


def _fill(store: Store, frames: int, settings: Settings) -> None:
    clip_frames = settings.recording.clip_frames
    caption_vector = np.random.default_rng(0).normal(size=CAPTION_DIMENSIONS).astype("<f2").tobytes()
    vectors.switch_embedder(store, settings.models.embedder)
    with store.write() as db:
        db.execute("INSERT INTO sessions (source, clock, utc_offset_s) VALUES ('synthetic', 'wall', 0)")
        db.execute(
            f"""{_NUMBERS} INSERT INTO clips (session_id, start_ns, end_ns, state, description)
            SELECT 1, i * ?2 * 500000000, (i + 1) * ?2 * 500000000 - 1, 'captioned',
            'A corridor with a door and a ' || iif(i % 10, 'plant.', ?3) FROM n""",
            [frames // clip_frames, clip_frames, THING],
        )
        db.execute(
            f"""{_NUMBERS} INSERT INTO frames (session_id, clip_id, source_index, stamp_ns, until_ns,
            is_event, corners, central_corners, edge_density, entropy, lost_patches, motion)
            SELECT 1, i / ?2 + 1, i, i * 500000000, i * 500000000, 0, 0, 0, 0, 0, 0, 0 FROM n""",
            [frames, clip_frames],
        )
        db.execute("INSERT INTO clip_text (rowid, description) SELECT id, description FROM clips")
        db.execute(
            "INSERT INTO clip_sketches (clip_id, views, vectors) SELECT id, ?, randomblob(?) FROM clips",
            [SKETCH_VIEWS, SKETCH_VIEWS * DIMENSIONS],
        )
        db.execute(
            "INSERT INTO clip_vectors (clip_id, model, vector) SELECT id, ?, ? FROM clips",
            [settings.models.sentence_embedder, caption_vector],
        )


def _store_shortlisted_views(store: Store, models: Models, settings: Settings) -> int:
    """Returns the size of the index that made the shortlist."""
    index, random = ClipIndex(store, models), np.random.default_rng(0)
    probe = phrase_probe(models.embedder(), [THING], Ticket())
    clip_ids, _ = Search(store, models, settings, index, Ticket()).shortlist(probe, Scope(), False)
    frame_ids = [frame.id for frame in reads.frames_of(store, clip_ids)]
    views = random.standard_normal((len(frame_ids), VIEWS, DIMENSIONS), np.float32)
    views[::50, 1] = probe.vectors[0]  # clear sightings, which need no model's closer look
    vectors.add_frame_views(store, settings.models.embedder, frame_ids, views)
    return index.size_bytes
