"""Frames that show what a frame of an earlier visit showed, and the graphs that their clips can borrow."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from itertools import product

import cv2

from focusgraph_ros.core.frames import Picture
from focusgraph_ros.core.records import StoredFrame
from focusgraph_ros.store.database import LISTED, Store, id_list

EARLIER_VISIT_NS = 20 * 10**9  # a frame of the same session must be this much older
NEWEST_IN_A_SQUARE = 256  # frames that are looked through, so that the cost does not grow with the visits
COARSE_JPEG_QUALITY = 30


def originals(store: Store, frame_ids: Sequence[int]) -> dict[int, int]:
    """For each of these frames that is a repeat, the earlier frame that shows the same."""
    return dict(store.rows(f"SELECT * FROM repeats WHERE frame_id {LISTED}", [id_list(frame_ids)]))


def earlier_near(store: Store, frame: StoredFrame, reach_m: float) -> list[int]:
    """The frames of earlier visits that its camera took about there, and that are no repeats themselves."""
    if frame.pose is None:
        return []
    here = frame.pose.frame_from_base
    squares = ({math.floor(at + 0.5 + side) for side in (-reach_m, reach_m)} for at in (here.x, here.y))
    sql = """SELECT id FROM (
            SELECT id, session_id, stamp_ns, camera, pose_frame, is_damaged FROM frames
            WHERE x NOT NULL AND round(x) = ? AND round(y) = ? AND id < ? ORDER BY id DESC LIMIT ?)
        WHERE camera = ? AND pose_frame = ? AND (session_id != ? OR stamp_ns < ?) AND NOT is_damaged
        AND id NOT IN (SELECT frame_id FROM repeats)"""
    visit = [frame.camera, frame.pose.frame, frame.session_id, frame.stamp_ns - EARLIER_VISIT_NS]
    return [
        id_
        for square in product(*squares)
        for (id_,) in store.rows(sql, [*square, frame.id, NEWEST_IN_A_SQUARE, *visit])
    ]


def add(store: Store, found: Mapping[int, int]) -> None:
    """`found` gives each repeat's original. Nothing is stored if either was forgotten meanwhile."""
    if found:
        with store.write() as db:
            db.conn.executemany(
                """INSERT OR IGNORE INTO repeats
                SELECT new.id, old.id FROM frames new, frames old WHERE new.id = ? AND old.id = ?""",
                found.items(),
            )


def coarsen(store: Store, pictures: Mapping[int, Picture]) -> None:
    """Store these frames' pictures in about half the room."""
    quality = [cv2.IMWRITE_JPEG_QUALITY, COARSE_JPEG_QUALITY]
    if rows := [(cv2.imencode(".jpg", one, quality)[1].tobytes(), id_) for id_, one in pictures.items()]:
        with store.write() as db:
            db.conn.executemany("UPDATE pictures SET jpeg = ? WHERE frame_id = ?", rows)


def lender(store: Store, original_ids: Sequence[int]) -> tuple[int, list[int]] | None:
    """A clip whose graph was made from no other views than these, and the frames that it was made from."""
    rows = store.rows(
        f"""WITH same AS (
            SELECT value AS id FROM json_each(?1) UNION SELECT frame_id FROM repeats
            WHERE original_id {LISTED.replace("?", "?1")})
        SELECT clip_id, group_concat(frames.id) FROM same
        CROSS JOIN frames ON frames.id = same.id CROSS JOIN clips ON clips.id = clip_id
        WHERE is_captioned AND state = 'captioned' AND NOT thinned GROUP BY clip_id
        HAVING count(*) = (SELECT count(*) FROM frames WHERE clip_id = clips.id AND is_captioned)
        ORDER BY clip_id DESC LIMIT 1""",
        [id_list(original_ids)],
    )
    return next(((clip_id, [*map(int, ids.split(","))]) for clip_id, ids in rows), None)
