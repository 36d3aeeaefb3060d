"""The things on the map, their views, and the clips that the inventory has not been through."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from itertools import groupby, product
from typing import Any

from focusgraph_ros.core.answers import Point
from focusgraph_ros.core.boxes import Box
from focusgraph_ros.core.things import Extent, Thing, ThingView
from focusgraph_ros.store import epochs, reads
from focusgraph_ros.store.database import LISTED, Store, id_list

# Of `frames`: a thing's best picture, its first and last sighting, or a view of its empty place.
IS_KEPT_FOR_A_THING = """EXISTS (SELECT 1 FROM misses WHERE frame_id = frames.id
    UNION ALL SELECT 1 FROM thing_views v WHERE frame_id = frames.id AND (
    NOT is_seen OR frame_id IN (
        (SELECT frame_id FROM thing_views WHERE thing_id = v.thing_id AND is_seen
            ORDER BY confidence DESC, frame_id DESC),
        (SELECT min(frame_id) FROM thing_views WHERE thing_id = v.thing_id AND is_seen),
        (SELECT max(frame_id) FROM thing_views WHERE thing_id = v.thing_id AND is_seen))))"""
_IS_DENIED = """EXISTS (SELECT 1 FROM thing_views v JOIN lessons l USING (frame_id)
    WHERE v.thing_id = things.id AND v.is_seen AND l.name = things.name
    AND NOT (l.is_shown OR l.is_undone))"""


def things(store: Store, name: str | None = None, *, with_denied: bool = False) -> list[Thing]:
    """By id, with those that are gone. Those that a user has denied keep their rows, for an undoing."""
    where = "1" if with_denied else f"NOT {_IS_DENIED}"
    if name is None:
        return _things(store, where, [])
    return _things(store, f"{where} AND name = ?", [" ".join(name.casefold().split())])


def thing(store: Store, thing_id: int) -> Thing | None:
    return next(iter(_things(store, f"id = ? AND NOT {_IS_DENIED}", [thing_id])), None)


def shown_in(store: Store, frame_id: int) -> list[Thing]:
    where = "id IN (SELECT thing_id FROM thing_views WHERE frame_id = ? AND is_seen)"
    return _things(store, where, [frame_id])


def near(store: Store, x: float, y: float, radius_m: float) -> list[Thing]:
    """Those that were seen from within this distance of the point, on any map."""
    where = f"""NOT {_IS_DENIED} AND id IN (SELECT thing_id FROM thing_views JOIN frames f ON f.id = frame_id
        WHERE pow(f.x - ?, 2) + pow(f.y - ?, 2) <= ?)"""
    return _things(store, where, [x, y, radius_m**2])


def names(store: Store) -> list[str]:
    return [name for (name,) in store.rows("SELECT DISTINCT name FROM things ORDER BY name")]


def has_depth(store: Store) -> bool:
    return bool(store.rows("SELECT 1 FROM depths LIMIT 1"))


def frames_facing(store: Store, point: Point, radius_m: float, from_id: int, until_ns: int) -> list[int]:
    """Of the frames with depth from that one on, those near the point that have it in view, newest first."""
    # The camera's optical axis, on the ground, must point within half its picture's width of the point.
    sql = """SELECT frame_id FROM frames f JOIN depths d ON frame_id = f.id
        WHERE round(f.x) = ?1 AND round(f.y) = ?2 AND f.x NOT NULL AND f.id >= ?3 AND stamp_ns <= ?4
        AND 2 * (d.qx * d.qz + d.qw * d.qy) * (?5 - d.x) + 2 * (d.qy * d.qz - d.qw * d.qx) * (?6 - d.y)
            + (1 - 2 * (d.qx * d.qx + d.qy * d.qy)) * (?7 - d.z)
            > sqrt((pow(?5 - d.x, 2) + pow(?6 - d.y, 2) + pow(?7 - d.z, 2))
                / (1 + pow(cx / fx, 2) + pow(cy / fy, 2)))"""
    xs, ys = (range(math.floor(at - radius_m), math.ceil(at + radius_m) + 1) for at in (point.x, point.y))
    values = [from_id, until_ns, point.x, point.y, point.z]
    found = (store.rows(sql, [float(x), float(y), *values]) for x, y in product(xs, ys))
    return sorted((id_ for rows in found for (id_,) in rows), reverse=True)


def save(store: Store, name: str, views: Iterable[ThingView], thing_id: int = 0) -> int | None:
    """Make these all the views of a thing, which is new unless it has an id.

    A view whose frame was erased meanwhile is left out. None if no judged one is left.
    """
    with store.write() as db:
        views = list(views)
        kept = {frame.id for frame in reads.frames_by_id(store, [view.frame.id for view in views])}
        rows = [
            (view.frame.id, view.is_seen, view.confidence, *view.box, *middle.tolist(), *view.extent.size_m)
            for view in views
            if view.frame.id in kept and view.frame.pose and view.extent
            for middle in [view.frame.pose.frame_from_base.inverse().apply(view.extent.middle)]
        ]
        if not any(is_seen and confidence for _, is_seen, confidence, *_ in rows):
            return None
        db.execute("DELETE FROM things WHERE id = ?", [thing_id])
        new_id = db.execute("INSERT INTO things VALUES (?, ?)", [thing_id or None, name.casefold()]).lastrowid
        db.conn.executemany(f"INSERT INTO thing_views VALUES ({new_id}{', ?' * 13})", rows)
    return new_id


def remove(store: Store, thing_ids: Iterable[int]) -> None:
    with store.write() as db:
        db.execute(f"DELETE FROM things WHERE id {LISTED}", [id_list(thing_ids)])


def unsurveyed(store: Store) -> set[int]:
    return {id_ for (id_,) in store.rows("SELECT clip_id FROM unsurveyed_clips")}


def first_unsurveyed_frame(store: Store) -> int:
    """Of those with depth. With none, an id that no frame has."""
    sql = """SELECT min(id) FROM frames
        WHERE clip_id = (SELECT min(clip_id) FROM unsurveyed_clips WHERE has_depth)"""
    return store.rows(sql)[0][0] or reads.LARGEST_ID


def to_survey(store: Store, limit: int, needs_depth: bool) -> list[int]:
    """The oldest clips that wait and are embedded."""
    sql = f"""SELECT clip_id FROM unsurveyed_clips CROSS JOIN clips ON id = clip_id
        WHERE {"has_depth" if needs_depth else "1"} AND has_sketch ORDER BY clip_id LIMIT ?"""
    return [id_ for (id_,) in store.rows(sql, [limit])]


def note_surveyed(store: Store, clip_ids: Iterable[int]) -> None:
    with store.write() as db:
        db.execute(f"DELETE FROM unsurveyed_clips WHERE clip_id {LISTED}", [id_list(clip_ids)])


def _things(store: Store, where: str, values: Sequence[Any]) -> list[Thing]:
    with store.read():
        sql = "SELECT name, thing_views.* FROM things JOIN thing_views ON thing_id = id"
        if not (rows := store.rows(f"{sql} WHERE {where} ORDER BY id", values)):
            return []
        frames = {frame.id: frame for frame in reads.frames_by_id(store, [row[2] for row in rows])}
        known = epochs.epochs(store)

    def view(row: Any) -> ThingView:
        frame, is_seen, confidence = frames[row[2]], bool(row[3]), row[4]
        middle = tuple(frame.pose.frame_from_base.apply(row[9:12]).tolist()) if frame.pose else row[9:12]
        ground = epochs.ground_of(frame, known)
        return ThingView(
            frame, Box(*row[5:9]), Extent(middle, row[12:]), confidence, is_seen, ground, is_outlined=True
        )

    return [
        Thing(id_, name, tuple(sorted(map(view, its_rows), key=lambda one: one.frame.order)))
        for (name, id_), its_rows in groupby(rows, key=lambda row: row[:2])
    ]
