"""Things, their views, and the clips that have been searched for each name."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import groupby
from typing import Any

from sqlite_utils import Database

from focusgraph_ros.core.boxes import Box
from focusgraph_ros.core.geometry import Transform
from focusgraph_ros.core.records import PoseEpoch, StoredFrame
from focusgraph_ros.core.things import Extent, Thing, ThingView
from focusgraph_ros.store import epochs, reads
from focusgraph_ros.store.database import LISTED, Store, id_list

# What captions name, and a map of things has no use for.
NO_THINGS = {"wall", "floor", "ceiling", "ground", "carpet", "room", "corner", "background", "light", "sky"}
# Of `frames`: a thing's best picture, its first and last sighting, or a view of its empty place.
IS_KEPT_FOR_A_THING = """EXISTS (SELECT 1 FROM thing_views v WHERE frame_id = frames.id AND (
    NOT is_seen OR frame_id IN (
        (SELECT frame_id FROM thing_views WHERE thing_id = v.thing_id AND is_seen
            ORDER BY confidence DESC, frame_id DESC),
        (SELECT min(frame_id) FROM thing_views WHERE thing_id = v.thing_id AND is_seen),
        (SELECT max(frame_id) FROM thing_views WHERE thing_id = v.thing_id AND is_seen))))"""
_IS_DENIED = """EXISTS (SELECT 1 FROM thing_views v JOIN lessons l USING (frame_id)
    WHERE v.thing_id = things.id AND v.is_seen AND l.name = things.name
    AND NOT (l.is_shown OR l.is_undone))"""


def things(store: Store, name: str | None = None, *, with_denied: bool = False) -> list[Thing]:
    """By id, with those that are gone."""
    where = "1" if with_denied else f"NOT {_IS_DENIED}"
    if name is None:
        return _things(store, where, [])
    return _things(store, f"{where} AND name = ?", [as_name(name)])


def thing(store: Store, thing_id: int) -> Thing | None:
    return next(iter(_things(store, f"id = ? AND NOT {_IS_DENIED}", [thing_id])), None)


def denied(store: Store, name: str) -> set[int]:
    """The ids of those that a user has said are something else. Their rows stay, for an undoing."""
    sql = f"SELECT id FROM things WHERE name = ? AND {_IS_DENIED}"
    return {id_ for (id_,) in store.rows(sql, [as_name(name)])}


def has_depth(store: Store) -> bool:
    return bool(store.rows("SELECT 1 FROM depths LIMIT 1"))


def with_depth(store: Store, frame_ids: Iterable[int]) -> set[int]:
    sql = f"SELECT frame_id FROM depths WHERE frame_id {LISTED}"
    return {id_ for (id_,) in store.rows(sql, [id_list(frame_ids)])}


def shown_in(store: Store, frame_id: int) -> list[Thing]:
    return _things(
        store, "id IN (SELECT thing_id FROM thing_views WHERE frame_id = ? AND is_seen)", [frame_id]
    )


def names(store: Store) -> list[str]:
    return [name for (name,) in store.rows("SELECT DISTINCT name FROM things ORDER BY name")]


def as_name(text: str) -> str:
    return " ".join(text.casefold().split())


def ground_of(frame: StoredFrame, known: Mapping[int, PoseEpoch]) -> Hashable:
    """Equal for frames whose poses agree: those of one epoch, and of all sound epochs on one map."""
    if not (frame.pose and (epoch := known.get(frame.epoch_id or 0))):
        return None
    is_on_map = epoch.map_id and not epoch.is_odometry and epoch.jump_m is None
    return (epoch.map_id, frame.pose.frame) if is_on_map else frame.epoch_id


def save(store: Store, name: str, views: Iterable[ThingView], thing_ids: Sequence[int] = ()) -> int | None:
    """Make these all the views of one thing, which keeps the oldest of `thing_ids` and takes their place.

    A view whose frame was erased or corrected meanwhile is left out. None if no checked one is left.
    """
    with store.write() as db:
        views = list(views)
        poses = {frame.id: frame.pose for frame in reads.frames_by_id(store, [v.frame.id for v in views])}
        views = [view for view in views if poses.get(view.frame.id) == view.frame.pose]
        if not any(view.is_seen and view.confidence for view in views):
            return None
        db.execute(f"DELETE FROM things WHERE id {LISTED}", [id_list(thing_ids)])
        values = [min(thing_ids, default=None), as_name(name)]
        thing_id = db.execute("INSERT INTO things VALUES (?, ?)", values).lastrowid
        db.conn.executemany(
            f"INSERT OR REPLACE INTO thing_views VALUES ({', '.join('?' * 14)})",
            [
                (thing_id, v.frame.id, v.is_seen, v.confidence, *v.box, *v.extent.middle, *v.extent.size_m)
                for v in views
            ],
        )
    return thing_id


def reopen(store: Store, name: str) -> None:
    """Drop all that was found of a name, so that it is looked for anew."""
    with store.write() as db:
        for table in ("things", "surveyed"):
            db.execute(f"DELETE FROM {table} WHERE name = ?", [as_name(name)])


def map_again(store: Store, name: str) -> None:
    """Its things stay, and more are looked for."""
    with store.write() as db:
        db.execute("DELETE FROM surveyed WHERE name = ?", [as_name(name)])


def follow_frames(db: Database, moves: Mapping[int, Transform]) -> None:
    sql = f"SELECT thing_id, frame_id, x, y, z FROM thing_views WHERE frame_id {LISTED}"
    for thing_id, frame_id, *middle in db.execute(sql, [id_list(moves)]).fetchall():
        db.execute(
            "UPDATE thing_views SET (x, y, z) = (?, ?, ?) WHERE thing_id = ? AND frame_id = ?",
            [*moves[frame_id].apply(middle).tolist(), thing_id, frame_id],
        )


def surveyed(store: Store, name: str, clip_ids: Iterable[int]) -> set[int]:
    sql = f"SELECT clip_id FROM surveyed WHERE clip_id {LISTED} AND name = ?"
    return {id_ for (id_,) in store.rows(sql, [id_list(clip_ids), as_name(name)])}


def named_in(store: Store, clip_ids: Iterable[int]) -> list[tuple[str, int]]:
    """Each object of the graphs of those clips that have depth, with its clip."""
    sql = f"""SELECT name, clip_id FROM objects WHERE clip_id {LISTED} AND kind = 'object' AND EXISTS (
        SELECT 1 FROM frames JOIN depths ON frame_id = id WHERE frames.clip_id = objects.clip_id)"""
    return store.rows(sql, [id_list(clip_ids)])


def passed_in(store: Store, clip_ids: Iterable[int], reach_m: float) -> list[tuple[str, int]]:
    """The name of each thing near which one of those clips was taken, with the clip, once it is captioned."""
    sql = f"""SELECT clip_id, avg(frames.x), avg(frames.y) FROM clips JOIN frames ON clip_id = clips.id
        JOIN depths ON frame_id = frames.id WHERE clips.id {LISTED} AND +state = 'captioned'
        GROUP BY clip_id"""
    if not (clips := store.rows(sql, [id_list(clip_ids)])):
        return []
    found = store.rows(
        "SELECT name, avg(x), avg(y) FROM things JOIN thing_views ON thing_id = id GROUP BY id"
    )
    return [
        (name, clip_id) for name, *place in found for clip_id, *at in clips if math.dist(place, at) <= reach_m
    ]


def unsurveyed(store: Store, pairs: Iterable[tuple[str, int]]) -> dict[str, set[int]]:
    """Of pairs of a name and a clip, the clips that wait, by name."""
    named: dict[str, set[int]] = {}
    for name, clip_id in pairs:
        named.setdefault(as_name(name), set()).add(clip_id)
    left = {name: ids - surveyed(store, name, ids) for name, ids in named.items() if name not in NO_THINGS}
    return {name: ids for name, ids in left.items() if ids}


def note_surveyed(store: Store, name: str, clip_ids: Iterable[int]) -> None:
    """An open clip may still grow, so it is not noted."""
    with store.write() as db:
        db.execute(
            f"INSERT OR IGNORE INTO surveyed SELECT id, ? FROM clips WHERE id {LISTED} AND state != 'open'",
            [as_name(name), id_list(clip_ids)],
        )


def _things(store: Store, where: str, values: Sequence[Any]) -> list[Thing]:
    with store.read():
        sql = "SELECT name, thing_views.* FROM things JOIN thing_views ON thing_id = id"
        if not (rows := store.rows(f"{sql} WHERE {where} ORDER BY id", values)):
            return []
        frames = {frame.id: frame for frame in reads.frames_by_id(store, [row[2] for row in rows])}
        known = epochs.epochs(store)

    def view(row: Any) -> ThingView:
        frame, is_seen, confidence = frames[row[2]], bool(row[3]), row[4]
        extent = Extent(row[9:12], row[12:])
        return ThingView(frame, Box(*row[5:9]), extent, confidence, is_seen, ground_of(frame, known))

    return [
        Thing(id_, name, tuple(sorted(map(view, its_rows), key=lambda one: one.frame.order)))
        for (name, id_), its_rows in groupby(rows, key=lambda row: row[:2])
    ]
