"""Embeddings of frames and of captions. Each carries its model's name, so that two models never meet.

A frame has several views: the whole picture, then windows of it. A clip's sketch is a few of its frames'
views, which stand for it in the first, fast search. A frame that adds nothing to those before it is left out:
it gets vectors only if a question or a watch needs them.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from focusgraph_ros.core.vectors import Vectors, quantised, unit
from focusgraph_ros.store.database import LISTED, Store, id_list
from focusgraph_ros.store.turns import in_turns

DROPPED_AT_ONCE = 128  # rows, in one transaction
Entries = tuple[NDArray[np.int64], NDArray[np.int8]]  # rising ids, and entries × views × dimensions

# Those of an earlier embedder are ignored from the moment of the switch, and deleted a few at a time.
IS_FRESH_SKETCH = """+clip_sketches.id
    > (SELECT coalesce(max(0 + value), 0) FROM properties WHERE name = 'last_stale_sketch')"""
_UNSKETCHED = "SELECT id FROM clips WHERE NOT has_sketch"
_HAS_VECTORS = "EXISTS (SELECT 1 FROM frame_vectors WHERE frame_id = frames.id)"
_WAITS = f"NOT is_damaged AND NOT is_left_out AND NOT {_HAS_VECTORS}"
_UNEMBEDDED = f"FROM frames WHERE clip_id IN ({_UNSKETCHED}) AND {_WAITS}"
_EMBEDDER = "(SELECT value FROM properties WHERE name = 'embedder')"
_IS_EMBEDDER = f"? = {_EMBEDDER}"


def memory_embedder(store: Store) -> str | None:
    """The model whose frame vectors this memory holds."""
    return store.rows(f"SELECT {_EMBEDDER}")[0][0]


def switch_embedder(store: Store, model: str) -> None:
    """Make `model` the memory's embedder, and drop what any other made. Doing it again finishes it."""
    if model != memory_embedder(store):
        with store.write() as db:
            db.execute("INSERT OR REPLACE INTO properties VALUES ('embedder', ?)", [model])
            db.execute(
                "INSERT OR REPLACE INTO properties SELECT 'last_stale_sketch', coalesce(max(id), 0) "
                "FROM clip_sketches"
            )
    _drop(store, "frame_vectors", f"NOT model = {_EMBEDDER}")
    _drop(store, "clip_sketches", f"NOT {IS_FRESH_SKETCH}")


def _drop(store: Store, table: str, is_stale: str) -> None:
    """The rows are looked for without the write lock."""

    def batches(last_id: int = 0) -> Iterator[list[int]]:
        sql = f"SELECT rowid FROM {table} WHERE rowid > ? AND {is_stale} ORDER BY rowid LIMIT ?"
        while ids := [id_ for (id_,) in store.rows(sql, [last_id, DROPPED_AT_ONCE])]:
            yield ids
            last_id = ids[-1]

    for ids in in_turns(batches()):
        with store.write() as db:
            db.execute(f"DELETE FROM {table} WHERE rowid {LISTED} AND {is_stale}", [id_list(ids)])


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


def clip_to_embed(store: Store, oldest_first: bool) -> int | None:
    """The newest or oldest clip with a frame that waits."""
    rows = store.rows(
        f"""{_UNSKETCHED} AND EXISTS (SELECT 1 FROM frames WHERE clip_id = clips.id AND {_WAITS})
        ORDER BY id {"ASC" if oldest_first else "DESC"} LIMIT 1"""
    )
    return rows[0][0] if rows else None


def chosen_in(store: Store, clip_id: int) -> list[int]:
    """A clip's frames that are embedded and not left out."""
    sql = f"""SELECT id FROM frames WHERE clip_id = ? AND NOT is_damaged AND NOT is_left_out
        AND {_HAS_VECTORS} ORDER BY id"""
    return [id_ for (id_,) in store.rows(sql, [clip_id])]


def leave_out(
    store: Store, frame_ids: Sequence[int], not_to_read: Iterable[int], decided_on: Sequence[int]
) -> None:
    """Nothing is left out if one of the frames that this was decided on was forgotten meanwhile."""
    with store.write() as db:
        sql = f"SELECT count(*) FROM frames WHERE id {LISTED}"
        if db.execute(sql, [id_list(decided_on)]).fetchone()[0] == len(decided_on):
            db.execute(f"UPDATE frames SET is_left_out = 1 WHERE id {LISTED}", [id_list(frame_ids)])
            db.execute(f"DELETE FROM unread_frames WHERE frame_id {LISTED}", [id_list(not_to_read)])


def awaited_by_watches(store: Store, frame_ids: Sequence[int]) -> set[int]:
    sql = f"SELECT frame_id FROM unwatched_frames WHERE frame_id {LISTED}"
    return {id_ for (id_,) in store.rows(sql, [id_list(frame_ids)])}


def with_depth(store: Store, frame_ids: Sequence[int]) -> set[int]:
    sql = f"SELECT frame_id FROM depths WHERE frame_id {LISTED}"
    return {id_ for (id_,) in store.rows(sql, [id_list(frame_ids)])}


def waiting_in(store: Store, clip_ids: Sequence[int]) -> set[int]:
    """The frames that wait to be embedded. Any other frame without vectors was left out on purpose."""
    sql = f"""SELECT frames.id FROM clips CROSS JOIN frames ON clip_id = clips.id
        WHERE clips.id {LISTED} AND NOT has_sketch AND {_WAITS}"""
    return {id_ for (id_,) in store.rows(sql, [id_list(clip_ids)])}


def count_unembedded(store: Store) -> int:
    return store.rows(f"SELECT count(*) {_UNEMBEDDED}")[0][0]


def clips_to_sketch(store: Store, limit: int) -> list[int]:
    """Closed clips in which no frame waits, and that have no sketch."""
    rows = store.rows(
        f"""{_UNSKETCHED} AND +state != 'open'
        AND EXISTS (SELECT 1 FROM frames WHERE clip_id = clips.id AND NOT is_damaged)
        AND NOT EXISTS (SELECT 1 FROM frames WHERE clip_id = clips.id AND {_WAITS})
        ORDER BY id DESC LIMIT ?""",
        [limit],
    )
    return [id_ for (id_,) in rows]


def add_sketch(store: Store, model: str, clip_id: int, frame_count: int, views: Vectors) -> None:
    """Store the sketch of a clip of `frame_count` frames, unless the clip has changed since."""
    with store.write() as db:
        db.execute(
            f"""INSERT OR IGNORE INTO clip_sketches (clip_id, views, vectors) SELECT ?, ?, ?
            WHERE {_IS_EMBEDDER}
            AND ? = (SELECT count(*) FROM frames WHERE clip_id = ? AND NOT is_damaged)""",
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


def clips_without_vector(store: Store, model: str, limit: int, among: list[int] | None = None) -> list[int]:
    """The newest captioned clips whose caption `model` has not embedded."""
    rows = store.rows(
        f"""SELECT id FROM clips WHERE {"? IS NULL" if among is None else f"id {LISTED}"}
        AND +state = 'captioned'
        AND NOT EXISTS (SELECT 1 FROM clip_vectors WHERE clip_id = clips.id AND model = ?)
        ORDER BY id DESC LIMIT ?""",
        [None if among is None else id_list(among), model, limit],
    )
    return [id_ for (id_,) in rows]


def codes(count: int, blob: bytes) -> NDArray[np.int8]:
    """Stored views, whose directions are right and whose lengths are not."""
    return np.frombuffer(blob, np.int8).reshape(count, -1)


def sketches(store: Store, ids: Sequence[int]) -> Entries:
    sql = f"SELECT id, views, vectors FROM clip_sketches WHERE id {LISTED} AND {IS_FRESH_SKETCH} ORDER BY id"
    rows = store.rows(sql, [id_list(ids)])
    return np.array([row[0] for row in rows]), np.array([codes(count, blob) for _, count, blob in rows])


def caption_vectors(store: Store, model: str, ids: Sequence[int]) -> Entries:
    sql = f"SELECT id, vector FROM clip_vectors WHERE id {LISTED} AND +model = ? ORDER BY id"
    rows = store.rows(sql, [id_list(ids), model])
    found = np.array([np.frombuffer(blob, "<f2") for _, blob in rows] or [np.zeros(1)], np.float32)
    return np.array([row[0] for row in rows]), quantised(found)[: len(rows), None]
