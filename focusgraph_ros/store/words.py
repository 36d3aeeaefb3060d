"""The writing that was read in frames, and the frames that wait to be read."""

from __future__ import annotations

from collections.abc import Sequence

from focusgraph_ros.core.boxes import Box, TextLine
from focusgraph_ros.store.database import LISTED, Store, id_list


def unread(store: Store, limit: int, oldest_first: bool = False) -> list[int]:
    """Only those of clips that have their sketch, since until then a frame may still be left out."""
    sql = f"""SELECT frame_id FROM unread_frames CROSS JOIN frames ON frames.id = frame_id
        CROSS JOIN clips ON clips.id = clip_id WHERE has_sketch
        ORDER BY frame_id {"ASC" if oldest_first else "DESC"} LIMIT ?"""
    return [id_ for (id_,) in store.rows(sql, [limit])]


def is_known_to_have_none(store: Store, frame_id: int) -> bool:
    """Whether the frame repeats one of a clip that has been read, and in which nothing was written."""
    sql = """SELECT 1 FROM repeats JOIN frames original ON original.id = original_id
        WHERE repeats.frame_id = ? AND NOT EXISTS (
            SELECT 1 FROM frames WHERE clip_id = original.clip_id AND (
                EXISTS (SELECT 1 FROM words WHERE frame_id = frames.id)
                OR EXISTS (SELECT 1 FROM unread_frames WHERE frame_id = frames.id)))"""
    return bool(store.rows(sql, [frame_id]))


def count_unread(store: Store) -> int:
    return store.rows("SELECT count(*) FROM unread_frames")[0][0]


def unread_in(store: Store, clip_ids: Sequence[int]) -> dict[int, int]:
    """The clip of each frame that waits."""
    sql = f"SELECT id, clip_id FROM frames JOIN unread_frames ON frame_id = id WHERE clip_id {LISTED}"
    return dict(store.rows(sql, [id_list(clip_ids)]))


def add_lines(store: Store, frame_id: int, lines: Sequence[TextLine]) -> None:
    """Nothing is stored for a frame that was forgotten meanwhile."""
    with store.write() as db:
        db.execute("DELETE FROM unread_frames WHERE frame_id = ?", [frame_id])
        db.execute("DELETE FROM words WHERE frame_id = ?", [frame_id])
        db.conn.executemany(
            """INSERT INTO words (frame_id, text, score, box_left, box_top, box_right, box_bottom)
            SELECT id, ?, ?, ?, ?, ?, ? FROM frames WHERE id = ?""",
            [(line.text, line.score, *line.box, frame_id) for line in lines],
        )


def texts_in(store: Store, clip_ids: Sequence[int]) -> dict[int, str]:
    """All the writing of each frame that has some."""
    sql = f"""SELECT frame_id, group_concat(text, ' ') FROM frames JOIN words ON frame_id = frames.id
        WHERE clip_id {LISTED} GROUP BY frame_id"""
    return dict(store.rows(sql, [id_list(clip_ids)]))


def lines(store: Store, frame_id: int) -> list[TextLine]:
    """In the order of reading."""
    sql = """SELECT text, score, box_left, box_top, box_right, box_bottom FROM words
        WHERE frame_id = ? ORDER BY rowid"""
    return [TextLine(text, Box(*box), score) for text, score, *box in store.rows(sql, [frame_id])]
