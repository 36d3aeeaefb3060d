"""Watches, the frames that wait for them, and their alerts."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from focusgraph_ros.core.boxes import Box
from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.records import StoredFrame
from focusgraph_ros.store.database import LISTED, Store, id_list

MAX_WATCHES = 32
_IN_SIGHT = f"""INSERT OR IGNORE INTO frames_in_sight (watch_id, frame_id, alert_score)
    SELECT watches.id, frames.id, ? FROM watches, frames
    WHERE watches.id = ? AND NOT is_stopped AND frames.id {LISTED}"""


@dataclass(frozen=True)
class Watch:
    id: int
    name: str
    setting: str  # such as "on the floor"
    after_frame_id: int  # the newest frame when it was set

    @property
    def target(self) -> str:
        return f"{self.name} {self.setting}".strip()


@dataclass(frozen=True)
class Alert:
    target: str
    frame_id: int
    confidence: float
    box: Box


def add(store: Store, wanted: Sequence[tuple[str, str]]) -> None:
    """Each is a name and a setting. A watch that is set already stays as it is."""
    with store.write() as db:
        db.conn.executemany(
            """INSERT INTO watches (name, setting, after_frame_id)
            VALUES (?, ?, (SELECT coalesce(max(id), 0) FROM frames)) ON CONFLICT (name, setting)
            DO UPDATE SET is_stopped = 0, after_frame_id = excluded.after_frame_id WHERE is_stopped""",
            wanted,
        )
        if len(watches(store)) > MAX_WATCHES:
            raise InputError(f"There may be {MAX_WATCHES} watches; stop one first.")


def remove(store: Store, watch_ids: Sequence[int]) -> None:
    """Their alerts stay."""
    with store.write() as db:
        db.execute(f"UPDATE watches SET is_stopped = 1 WHERE id {LISTED}", [id_list(watch_ids)])
        db.execute(f"DELETE FROM frames_in_sight WHERE watch_id {LISTED}", [id_list(watch_ids)])
        db.execute("DELETE FROM watches WHERE is_stopped AND id NOT IN (SELECT watch_id FROM alerts)")
        if not watches(store):
            db.execute("DELETE FROM unwatched_frames")


def watches(store: Store) -> list[Watch]:
    sql = "SELECT id, name, setting, after_frame_id FROM watches WHERE NOT is_stopped ORDER BY id"
    return [Watch(*row) for row in store.rows(sql)]


def targets(store: Store) -> list[str]:
    return [watch.target for watch in watches(store)]


def waiting(store: Store, limit: int) -> list[int]:
    """The oldest frames that are embedded, and that the watches have not looked at."""
    sql = """SELECT frame_id FROM unwatched_frames AS waiting
        WHERE EXISTS (SELECT 1 FROM frame_vectors WHERE frame_id = waiting.frame_id)
        ORDER BY frame_id LIMIT ?"""
    return [id_ for (id_,) in store.rows(sql, [limit])]


def looked_at(store: Store, frame_ids: Sequence[int]) -> None:
    with store.write() as db:
        db.execute(f"DELETE FROM unwatched_frames WHERE frame_id {LISTED}", [id_list(frame_ids)])


def add_alert(store: Store, watch: Watch, alert: Alert, in_sight: Sequence[int], score: float) -> bool:
    """False if the watch was stopped, or the frame forgotten, meanwhile."""
    with store.write() as db:
        added = db.execute(
            """INSERT OR IGNORE INTO alerts
            (watch_id, frame_id, confidence, box_left, box_top, box_right, box_bottom)
            SELECT watches.id, frames.id, ?, ?, ?, ?, ? FROM watches, frames
            WHERE watches.id = ? AND NOT is_stopped AND frames.id = ?""",
            [alert.confidence, *alert.box, watch.id, alert.frame_id],
        ).rowcount
        db.execute(_IN_SIGHT, [score, watch.id, id_list(in_sight)])
    return bool(added)


def alerts(store: Store, limit: int = -1) -> list[Alert]:
    """The last so many, in the order in which they were raised."""
    rows = store.rows(
        """SELECT trim(name || ' ' || setting), frame_id, confidence, box_left, box_top, box_right, box_bottom
        FROM alerts JOIN watches ON watches.id = watch_id ORDER BY alerts.rowid DESC LIMIT ?""",
        [limit],
    )
    return [Alert(target, id_, confidence, Box(*box)) for target, id_, confidence, *box in reversed(rows)]


def add_in_sight(store: Store, watch: Watch, frame_ids: Sequence[int], alert_score: float) -> None:
    """These frames show what an alert has told of already."""
    with store.write() as db:
        db.execute(_IN_SIGHT, [alert_score, watch.id, id_list(frame_ids)])


def alert_score_near(store: Store, watch: Watch, run: Sequence[StoredFrame], gap_s: float) -> float | None:
    """The score of an alert whose thing was in sight within `gap_s` of these frames, for any camera."""
    gap_ns = round(gap_s * 1e9)
    return store.rows(
        """SELECT min(alert_score) FROM clips
        CROSS JOIN frames ON clip_id = clips.id
        CROSS JOIN frames_in_sight ON frame_id = frames.id AND watch_id = ?1
        WHERE clips.session_id = ?2 AND start_ns <= ?4
        AND end_ns BETWEEN ?3 AND ?4 + (SELECT max(end_ns - start_ns) FROM clips)
        AND until_ns >= ?3 AND stamp_ns <= ?4""",
        [watch.id, run[0].session_id, run[0].stamp_ns - gap_ns, run[-1].until_ns + gap_ns],
    )[0][0]
