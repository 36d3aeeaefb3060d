"""The clips as one array in the order of the timeline, without reading all of them for each question."""

from __future__ import annotations

import threading
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from focusgraph_ros.store import changes
from focusgraph_ros.store.database import LISTED, Store, id_list
from focusgraph_ros.store.timeline import NUMBER
from focusgraph_ros.store.vectors import IS_FRESH_SKETCH

# A clip that has no sketch or no caption vector has 0 for that id.
_COLUMNS = {
    "id": "clips.id",
    "session_id": "sessions.id",
    "start_ns": "clips.start_ns",
    "end_ns": "end_ns",
    "sketch_id": "coalesce(clip_sketches.id, 0)",
    "vector_id": "coalesce(clip_vectors.id, 0)",
    "first_moment_ns": "coalesce(pinned_ns, clips.start_ns)",
    "last_moment_ns": "coalesce(pinned_ns, end_ns)",
    "session_number": NUMBER,
    "is_thinned": "thinned",
}
_ROW = np.dtype([(name, np.int64) for name in _COLUMNS])
_CLIPS_FIRST, _SESSIONS_FIRST = "clips CROSS JOIN sessions", "sessions CROSS JOIN clips"


class ClipTable:
    """Any thread may use it."""

    def __init__(self, store: Store, sentence_model: str) -> None:
        self._store, self._sentence_model = store, sentence_model
        self._whole = np.zeros(0, _ROW)
        self._last_change = changes.NEVER_READ
        self._stale_sketches: list[Any] = []
        self._lock = threading.Lock()

    @property
    def size_bytes(self) -> int:
        return self._whole.nbytes

    def by_id(self, clip_ids: Iterable[int]) -> NDArray[np.void]:
        with self._store.read():
            return self._ordered(self._listed(clip_ids))

    def between(self, since_ns: int, until_ns: int) -> NDArray[np.void]:
        """The clips that overlap a span of time."""
        where = """end_ns BETWEEN ?2 AND ?3 + (SELECT max(end_ns - start_ns) FROM clips)
            AND clips.start_ns <= ?3"""
        with self._store.read():
            return self._ordered(self._rows(_SESSIONS_FIRST, where, [since_ns, until_ns]))

    def whole(self) -> NDArray[np.void]:
        """It is shared, and so read-only."""
        store = self._store
        with self._lock, store.read():
            changed, last_change = changes.since(store, self._last_change)
            stale_sketches = store.rows("SELECT value FROM properties WHERE name = 'last_stale_sketch'")
            if changed is None or stale_sketches != self._stale_sketches:
                self._whole = self._ordered(self._rows(_CLIPS_FIRST, "1", []))
            elif changed:  # step by step, so that only two copies are held at once
                self._whole = self._whole[~np.isin(self._whole["id"], changed)]
                self._whole = np.concatenate([self._whole, self._listed(changed)])
                self._whole = self._ordered(self._whole)
            self._last_change, self._stale_sketches = last_change, stale_sketches
            self._whole.flags.writeable = False
            return self._whole

    def _listed(self, clip_ids: Iterable[int]) -> NDArray[np.void]:
        return self._rows(_CLIPS_FIRST, f"clips.id {LISTED}", [id_list(clip_ids)])

    def _rows(self, tables: str, where: str, values: Sequence[Any]) -> NDArray[np.void]:
        sql = f"""SELECT {", ".join(_COLUMNS.values())} FROM {tables} ON sessions.id = session_id
            LEFT JOIN clip_sketches ON clip_sketches.clip_id = clips.id AND {IS_FRESH_SKETCH}
            LEFT JOIN clip_vectors ON clip_vectors.clip_id = clips.id AND model = ?1 WHERE {where}"""
        return np.fromiter(self._store.db.execute(sql, [self._sentence_model, *values]), _ROW)

    def _ordered(self, rows: NDArray[np.void]) -> NDArray[np.void]:
        sql = f"SELECT id FROM sessions ORDER BY {NUMBER}, robot, id"
        session_ids = np.array([id_ for (id_,) in self._store.rows(sql)], np.int64)
        ranks = np.zeros(session_ids.max(initial=0) + 1, np.int64)
        ranks[session_ids] = np.arange(len(session_ids))
        keys = (rows["id"], rows["start_ns"], ranks[rows["session_id"]], rows["first_moment_ns"])
        return rows.take(np.lexsort(keys))


def thinned(store: Store, clip_ids: Sequence[int]) -> set[int]:
    sql = f"SELECT id FROM clips WHERE id {LISTED} AND thinned"
    return {id_ for (id_,) in store.rows(sql, [id_list(clip_ids)])}


def first_frame_ids(store: Store, clip_ids: Sequence[int]) -> list[int]:
    sql = f"SELECT min(id) FROM frames WHERE clip_id {LISTED} GROUP BY clip_id"
    return [id_ for (id_,) in store.rows(sql, [id_list(clip_ids)])]
