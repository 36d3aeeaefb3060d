"""The reads that keep the search index in step with the memory."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from focusgraph_ros.store.database import Store
from focusgraph_ros.store.vectors import codes, quantised

# A clip that has no sketch or no caption vector has 0 for that id.
CLIP_COLUMNS = ("id", "session_id", "start_ns", "end_ns", "sketch_id", "vector_id")
Entry = tuple[int, NDArray[np.int8]]


def clip_table(store: Store, sentence_model: str) -> NDArray[np.void]:
    """Every clip, in the order recorded."""
    rows = store.rows(
        """SELECT clips.id, session_id, start_ns, end_ns, coalesce(s.id, 0), coalesce(v.id, 0) FROM clips
        LEFT JOIN clip_sketches s ON s.clip_id = clips.id
        LEFT JOIN clip_vectors v ON v.clip_id = clips.id AND v.model = ?
        ORDER BY session_id, clips.id""",
        [sentence_model],
    )
    return np.array(rows, [(name, np.int64) for name in CLIP_COLUMNS])


def sketches_after(store: Store, last_id: int, limit: int) -> list[Entry]:
    sql = "SELECT id, views, vectors FROM clip_sketches WHERE id > ? ORDER BY id LIMIT ?"
    return [(id_, codes(count, blob)) for id_, count, blob in store.rows(sql, [last_id, limit])]


def caption_vectors_after(store: Store, model: str, last_id: int, limit: int) -> list[Entry]:
    sql = "SELECT id, vector FROM clip_vectors WHERE id > ? AND +model = ? ORDER BY id LIMIT ?"
    rows = store.rows(sql, [last_id, model, limit])
    return [(id_, quantised(np.frombuffer(blob, "<f2")[None])) for id_, blob in rows]
