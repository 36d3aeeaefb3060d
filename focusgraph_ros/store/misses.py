"""Misses: the pictures in which an errand looked for a thing at its place, and did not see it."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from focusgraph_ros.core.boxes import Box
from focusgraph_ros.core.things import Extent, ThingView
from focusgraph_ros.store import epochs, reads
from focusgraph_ros.store.database import Store


def add(store: Store, name: str, miss: ThingView) -> None:
    """Nothing is added if its frame was erased meanwhile."""
    pose, place = miss.frame.pose, [None] * 3
    if pose and miss.extent:
        place = pose.frame_from_base.inverse().apply(miss.extent.middle).tolist()
    with store.write() as db:
        sql = f"INSERT OR REPLACE INTO misses SELECT id{', ?' * 9} FROM frames WHERE id = ?"
        db.execute(sql, [name, miss.confidence, *miss.box, *place, miss.frame.id])


def misses(store: Store, is_wanted: Callable[[str], bool]) -> list[tuple[str, ThingView]]:
    """Those of the wanted names, oldest first."""
    with store.read():
        if not (rows := [row for row in store.rows("SELECT * FROM misses") if is_wanted(row[1])]):
            return []
        frames, known = reads.frames_by_id(store, [row[0] for row in rows]), epochs.epochs(store)
    found = []
    for frame in frames:
        for _, name, confidence, *box, x, y, z in (row for row in rows if row[0] == frame.id):
            at = frame.pose.frame_from_base.apply((x, y, z)) if frame.pose and x is not None else None
            extent, ground = None if at is None else Extent.between(at, at), epochs.ground_of(frame, known)
            found.append((name, ThingView(frame, Box(*box), extent, confidence, False, ground)))
    return found


def remove(store: Store, wrong: Iterable[tuple[str, ThingView]]) -> None:
    with store.write() as db:
        rows = [(view.frame.id, name) for name, view in wrong]
        db.conn.executemany("DELETE FROM misses WHERE frame_id = ? AND name = ?", rows)
