"""Frames that show what a frame of an earlier visit showed."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from itertools import product

import cv2

from focusgraph_ros.core.frames import Picture
from focusgraph_ros.core.records import StoredFrame
from focusgraph_ros.store.database import LISTED, Store, id_list
from focusgraph_ros.store.reads import LARGEST_ID

OTHER_VISIT_NS = 20 * 10**9  # frames of one session that are closer in time are of one visit
NEWEST_IN_A_SQUARE = 256  # frames that are looked through, so that the cost does not grow with the visits
COARSE_JPEG_QUALITY = 30


def originals(store: Store, frame_ids: Sequence[int]) -> dict[int, int]:
    """For each of these frames that is a repeat, the earlier frame that shows the same."""
    return dict(store.rows(f"SELECT * FROM repeats WHERE frame_id {LISTED}", [id_list(frame_ids)]))


def originals_near(store: Store, frame: StoredFrame, reach_m: float) -> list[int]:
    """The frames of earlier visits that its camera took about there, and that are no repeats themselves."""
    return _near(store, frame, reach_m, frame.id, "id NOT IN (SELECT frame_id FROM repeats)")


def captioned_near(store: Store, frame: StoredFrame, reach_m: float) -> list[int]:
    """The frames of other visits that its camera took about there, and that a graph was made from."""
    has_graph = "(SELECT state = 'captioned' AND NOT thinned FROM clips WHERE clips.id = clip_id)"
    return _near(store, frame, reach_m, LARGEST_ID, f"is_captioned AND {has_graph}")


def captioned_in(store: Store, clip_id: int) -> list[int]:
    return [
        id_ for (id_,) in store.rows("SELECT id FROM frames WHERE clip_id = ? AND is_captioned", [clip_id])
    ]


def _near(store: Store, frame: StoredFrame, reach_m: float, before_id: int, condition: str) -> list[int]:
    if frame.pose is None:
        return []
    here = frame.pose.frame_from_base
    squares = ({math.floor(at + 0.5 + side) for side in (-reach_m, reach_m)} for at in (here.x, here.y))
    sql = f"""SELECT id FROM (
            SELECT * FROM frames WHERE x NOT NULL AND round(x) = ? AND round(y) = ? AND id < ?
            ORDER BY id DESC LIMIT {NEWEST_IN_A_SQUARE})
        WHERE camera = ? AND pose_frame = ? AND (session_id != ? OR abs(stamp_ns - ?) > {OTHER_VISIT_NS})
        AND NOT is_damaged AND {condition}"""
    visit = [frame.camera, frame.pose.frame, frame.session_id, frame.stamp_ns]
    return [id_ for square in product(*squares) for (id_,) in store.rows(sql, [*square, before_id, *visit])]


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
