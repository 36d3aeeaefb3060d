"""Embeddings of frames and of captions. Each carries its model's name, so that two models never meet."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from focusgraph_ros.store.database import Store, id_list

Vectors = NDArray[np.float32]
_UNEMBEDDED = """FROM frames WHERE NOT EXISTS (SELECT 1 FROM frame_vectors WHERE frame_id = frames.id
    AND model = (SELECT value FROM properties WHERE name = 'embedder'))"""


def memory_embedder(store: Store) -> str | None:
    """The model whose frame vectors this memory holds."""
    rows = store.rows("SELECT value FROM properties WHERE name = 'embedder'")
    return rows[0][0] if rows else None


def switch_embedder(store: Store, model: str) -> None:
    """Make `model` the memory's embedder, and drop the frame vectors of any other."""
    with store.write() as db:
        db.execute("INSERT OR REPLACE INTO properties VALUES ('embedder', ?)", [model])
        db.execute("DELETE FROM frame_vectors WHERE model != ?", [model])


def add_frame_vectors(store: Store, model: str, frame_ids: Sequence[int], vectors: Vectors) -> None:
    """Frames that have been forgotten meanwhile are passed over."""
    with store.write() as db:
        db.execute("INSERT OR IGNORE INTO properties VALUES ('embedder', ?)", [model])
        db.conn.executemany(
            """INSERT OR IGNORE INTO frame_vectors (frame_id, model, vector)
            SELECT id, ?, ? FROM frames WHERE id = ?""",
            [(model, _packed(vector), int(id_)) for id_, vector in zip(frame_ids, vectors, strict=True)],
        )


def frame_vectors(store: Store, model: str, frame_ids: Sequence[int]) -> dict[int, Vectors]:
    rows = store.rows(
        """SELECT frame_id, vector FROM frame_vectors
        WHERE frame_id IN (SELECT value FROM json_each(?)) AND model = ?""",
        [id_list(frame_ids), model],
    )
    return {id_: _unpacked(vector) for id_, vector in rows}


def unembedded(store: Store, limit: int) -> list[int]:
    """The newest frames that have no vector yet."""
    return [id_ for (id_,) in store.rows(f"SELECT id {_UNEMBEDDED} ORDER BY id DESC LIMIT ?", [limit])]


def count_unembedded(store: Store) -> int:
    return store.rows(f"SELECT count(*) {_UNEMBEDDED}")[0][0]


def add_clip_vectors(store: Store, model: str, clip_ids: Sequence[int], vectors: Vectors) -> None:
    with store.write() as db:
        db.conn.executemany(
            """INSERT OR REPLACE INTO clip_vectors (clip_id, model, vector)
            SELECT id, ?, ? FROM clips WHERE id = ?""",
            [(model, _packed(vector), int(id_)) for id_, vector in zip(clip_ids, vectors, strict=True)],
        )


def clip_vectors(store: Store, model: str, clip_ids: Sequence[int]) -> dict[int, Vectors]:
    rows = store.rows(
        """SELECT clip_id, vector FROM clip_vectors
        WHERE clip_id IN (SELECT value FROM json_each(?)) AND model = ?""",
        [id_list(clip_ids), model],
    )
    return {id_: _unpacked(vector) for id_, vector in rows}


def clips_without_vector(store: Store, model: str, limit: int) -> list[int]:
    """The newest captioned clips whose caption `model` has not embedded."""
    rows = store.rows(
        """SELECT id FROM clips WHERE state = 'captioned'
        AND NOT EXISTS (SELECT 1 FROM clip_vectors WHERE clip_id = clips.id AND model = ?)
        ORDER BY id DESC LIMIT ?""",
        [model, limit],
    )
    return [id_ for (id_,) in rows]


def _packed(vector: Vectors) -> bytes:
    return np.asarray(vector, "<f2").tobytes()


def _unpacked(blob: bytes) -> Vectors:
    return np.frombuffer(blob, "<f2").astype(np.float32)
