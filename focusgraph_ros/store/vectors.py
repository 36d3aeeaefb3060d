"""Embeddings of frames and of captions. Each carries its model's name, so that two models never meet.

A frame has several views: the whole picture, then windows of it. A clip's sketch is a few of its frames'
views, small enough that a week of them can be searched in memory.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from focusgraph_ros.core.vectors import Vectors, quantised, unit
from focusgraph_ros.store.database import LISTED, Store, id_list
from focusgraph_ros.store.timeline import NUMBER, order_by

_UNSKETCHED = "SELECT id FROM clips WHERE NOT EXISTS (SELECT 1 FROM clip_sketches WHERE clip_id = clips.id)"
_NO_VECTOR = "NOT EXISTS (SELECT 1 FROM frame_vectors WHERE frame_id = frames.id)"
_UNEMBEDDED = f"FROM frames WHERE clip_id IN ({_UNSKETCHED}) AND {_NO_VECTOR}"
_IS_EMBEDDER = "? = (SELECT value FROM properties WHERE name = 'embedder')"


def memory_embedder(store: Store) -> str | None:
    """The model whose frame vectors this memory holds."""
    rows = store.rows("SELECT value FROM properties WHERE name = 'embedder'")
    return rows[0][0] if rows else None


def switch_embedder(store: Store, model: str) -> None:
    """Make `model` the memory's embedder, and drop what any other made."""
    if model != memory_embedder(store):
        with store.write() as db:
            db.execute("INSERT OR REPLACE INTO properties VALUES ('embedder', ?)", [model])
            db.execute("DELETE FROM frame_vectors")
            db.execute("DELETE FROM clip_sketches")


def add_frame_views(store: Store, model: str, frame_ids: Sequence[int], views: Vectors) -> None:
    """Nothing is stored for a frame that was forgotten, or in a memory that was reindexed, meanwhile."""
    with store.write() as db:
        db.execute("INSERT OR IGNORE INTO properties VALUES ('embedder', ?)", [model])
        db.conn.executemany(
            f"""INSERT OR IGNORE INTO frame_vectors (frame_id, model, views, vectors)
            SELECT id, ?, ?, ? FROM frames WHERE id = ? AND {_IS_EMBEDDER}""",
            [
                (model, len(v), quantised(v).tobytes(), int(id_), model)
                for id_, v in zip(frame_ids, views, strict=True)
            ],
        )


def frame_views(store: Store, model: str, frame_ids: Sequence[int]) -> dict[int, Vectors]:
    rows = store.rows(
        f"SELECT frame_id, views, vectors FROM frame_vectors WHERE frame_id {LISTED} AND model = ?",
        [id_list(frame_ids), model],
    )
    return {id_: unit(codes(count, blob)) for id_, count, blob in rows}


def unembedded(store: Store, limit: int) -> list[int]:
    """The newest frames that have no vectors yet."""
    return [id_ for (id_,) in store.rows(f"SELECT id {_UNEMBEDDED} ORDER BY id DESC LIMIT ?", [limit])]


def count_unembedded(store: Store) -> int:
    return store.rows(f"SELECT count(*) {_UNEMBEDDED}")[0][0]


def clips_to_sketch(store: Store, limit: int) -> list[int]:
    """Closed clips that have all their frames' vectors, and no sketch."""
    rows = store.rows(
        f"""{_UNSKETCHED} AND state != 'open' AND EXISTS (SELECT 1 FROM frames WHERE clip_id = clips.id)
        AND NOT EXISTS (SELECT 1 FROM frames WHERE clip_id = clips.id AND {_NO_VECTOR})
        ORDER BY id DESC LIMIT ?""",
        [limit],
    )
    return [id_ for (id_,) in rows]


def add_sketch(store: Store, model: str, clip_id: int, frame_count: int, views: Vectors) -> None:
    """Store a sketch made from `frame_count` frames, unless the clip has changed since."""
    with store.write() as db:
        db.execute(
            f"""INSERT OR IGNORE INTO clip_sketches (clip_id, views, vectors) SELECT ?, ?, ?
            WHERE {_IS_EMBEDDER} AND ? = (SELECT count(*) FROM frames WHERE clip_id = ?)""",
            [clip_id, len(views), quantised(views).tobytes(), model, frame_count, clip_id],
        )


def add_clip_vectors(store: Store, model: str, clip_ids: Sequence[int], vectors: Vectors) -> None:
    with store.write() as db:
        db.conn.executemany(
            """INSERT OR REPLACE INTO clip_vectors (clip_id, model, vector)
            SELECT id, ?, ? FROM clips WHERE id = ? AND state = 'captioned'""",
            [(model, v.astype("<f2").tobytes(), int(id_)) for id_, v in zip(clip_ids, vectors, strict=True)],
        )


def clip_vectors(store: Store, model: str, clip_ids: Sequence[int]) -> dict[int, Vectors]:
    rows = store.rows(
        f"SELECT clip_id, vector FROM clip_vectors WHERE clip_id {LISTED} AND model = ?",
        [id_list(clip_ids), model],
    )
    return {id_: np.frombuffer(vector, "<f2").astype(np.float32) for id_, vector in rows}


def clips_without_vector(store: Store, model: str, limit: int) -> list[int]:
    """The newest captioned clips whose caption `model` has not embedded."""
    rows = store.rows(
        """SELECT id FROM clips WHERE state = 'captioned'
        AND NOT EXISTS (SELECT 1 FROM clip_vectors WHERE clip_id = clips.id AND model = ?)
        ORDER BY id DESC LIMIT ?""",
        [model, limit],
    )
    return [id_ for (id_,) in rows]


def codes(count: int, blob: bytes) -> NDArray[np.int8]:
    """Stored views, whose directions are right and whose lengths are not."""
    return np.frombuffer(blob, np.int8).reshape(count, -1)


# A clip that has no sketch or no caption vector has 0 for that id.
CLIP_COLUMNS = (
    *("id", "session_id", "start_ns", "end_ns", "sketch_id", "vector_id"),
    *("first_moment_ns", "last_moment_ns", "session_number"),
)
Entry = tuple[int, NDArray[np.int8]]


def clip_table(store: Store, sentence_model: str) -> NDArray[np.void]:
    """Every clip, in the timeline's order of their first frames."""
    rows = store.rows(
        f"""SELECT clips.id, session_id, clips.start_ns, end_ns, coalesce(s.id, 0), coalesce(v.id, 0),
        coalesce(pinned_ns, clips.start_ns), coalesce(pinned_ns, end_ns), {NUMBER}
        FROM clips CROSS JOIN sessions ON sessions.id = session_id
        LEFT JOIN clip_sketches s ON s.clip_id = clips.id
        LEFT JOIN clip_vectors v ON v.clip_id = clips.id AND v.model = ?
        ORDER BY {order_by("clips.start_ns")}, clips.id""",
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
