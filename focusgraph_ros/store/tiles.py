"""The views of some frames' enlarged tiles, and the clips that wait for them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from sqlite_utils import Database

from focusgraph_ros.core.vectors import Vectors, quantised, unit
from focusgraph_ros.store.database import LISTED, Store, id_list
from focusgraph_ros.store.vectors import codes
from focusgraph_ros.store.watches import look_again


def untiled(store: Store) -> int | None:
    """The newest such clip that is closed and has all its frames' views, as its sketch shows."""
    rows = store.rows(
        """SELECT clip_id FROM untiled_clips CROSS JOIN clip_sketches USING (clip_id)
        ORDER BY untiled_clips.clip_id DESC LIMIT 1"""
    )
    return rows[0][0] if rows else None


def count_untiled(store: Store) -> int:
    return store.rows("SELECT count(*) FROM untiled_clips")[0][0]


def add_views(store: Store, model: str, views: Mapping[int, Vectors]) -> None:
    """`views` are by frame."""
    with store.write() as db:
        _insert(db, model, views)


def add_tiles(store: Store, model: str, clip_id: int, views: Mapping[int, Vectors]) -> None:
    """The clip then waits no more. Its sketch is dropped, to be made again with them."""
    with store.write() as db:
        _insert(db, model, views)
        db.execute("DELETE FROM untiled_clips WHERE clip_id = ?", [clip_id])
        if views:
            look_again(db, views)
            db.execute("DELETE FROM clip_sketches WHERE clip_id = ?", [clip_id])


def _insert(db: Database, model: str, views: Mapping[int, Vectors]) -> None:
    db.conn.executemany(
        """INSERT OR IGNORE INTO tile_vectors (frame_id, model, views, vectors)
        SELECT frame_id, model, ?, ? FROM frame_vectors WHERE frame_id = ? AND model = ?""",
        [(len(tiles), quantised(tiles).tobytes(), id_, model) for id_, tiles in views.items()],
    )


def tile_views(store: Store, model: str, frame_ids: Sequence[int]) -> dict[int, Vectors]:
    rows = store.rows(
        f"SELECT frame_id, views, vectors FROM tile_vectors WHERE frame_id {LISTED} AND model = ?",
        [id_list(frame_ids), model],
    )
    return {id_: unit(codes(count, blob)) for id_, count, blob in rows}
