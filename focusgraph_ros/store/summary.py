"""The figures of a whole memory: what `focusgraph info` and the diagnostics tell."""

from __future__ import annotations

import math
from time import monotonic
from typing import Any

from focusgraph_ros.store import files, space, vectors
from focusgraph_ros.store.database import Store

_FIGURES = {
    "format": "PRAGMA user_version",
    "sessions": "SELECT count(*) FROM sessions",
    "frames_read": "SELECT coalesce(sum(frames_read), 0) FROM sessions",
    "frames_rejected": "SELECT coalesce(sum(frames_rejected), 0) FROM sessions",
    "frames": "SELECT count(*) FROM frames",
    "frames_with_pose": "SELECT count(pose_frame) FROM frames",
    "frames_with_depth": "SELECT count(*) FROM depths",
    "damaged_frames": "SELECT count(*) FROM frames WHERE is_damaged",
    "clips": "SELECT count(*) FROM clips",
    "captioned_clips": "SELECT count(*) FROM clips WHERE state = 'captioned'",
    "failed_clips": "SELECT count(*) FROM clips WHERE state = 'failed'",
    "thinned_clips": "SELECT count(*) FROM clips WHERE thinned",
    "clips_to_caption": "SELECT count(*) FROM clips WHERE state IN ('open', 'closed')",
}
_SESSIONS = """SELECT sessions.id, source, clock, map_id, finished, min(clips.start_ns) AS start_ns,
    max(end_ns) AS end_ns, count(clips.id) AS clips
    FROM sessions LEFT JOIN clips ON session_id = sessions.id GROUP BY sessions.id"""
# The wait from one clip to the next counts as recorded, unless it is a pause. Cameras record at the same
# time, so only the one that recorded longest counts in each session.
_RECORDED_S = """WITH gaps AS (
    SELECT session_id, camera, end_ns - start_ns AS clip_ns,
        lead(start_ns) OVER (PARTITION BY session_id, camera ORDER BY id) - end_ns AS gap_ns FROM clips
), cameras AS (
    SELECT session_id, total(clip_ns + iif(gap_ns BETWEEN 0 AND 5e9, gap_ns, 0)) AS camera_ns
    FROM gaps GROUP BY session_id, camera
)
SELECT total(session_ns) / 1e9 FROM (SELECT max(camera_ns) AS session_ns FROM cameras GROUP BY session_id)"""


def summarise(store: Store) -> dict[str, Any]:
    """Counts, backlog and growth. `days_until_full` is for recording day and night at the rate so far."""
    with store.read() as db:
        figures = {name: store.rows(sql)[0][0] for name, sql in _FIGURES.items()}
        size_bytes, recorded_s = space.used_bytes(store), store.rows(_RECORDED_S)[0][0]
        room_bytes = files.room_bytes(store.path)
        bytes_per_hour = size_bytes / recorded_s * 3600 if recorded_s else None
        return {
            "memory": str(store.path),
            **figures,
            "frames_to_embed": vectors.count_unembedded(store),
            "embedder": vectors.memory_embedder(store),
            "recorded_s": recorded_s,
            "size_bytes": size_bytes,
            "room_bytes": room_bytes,
            "bytes_per_hour": bytes_per_hour and round(bytes_per_hour),
            "days_until_full": bytes_per_hour and round(room_bytes / bytes_per_hour / 24, 2),
            "session_list": [row | {"finished": bool(row["finished"])} for row in db.query(_SESSIONS)],
        }


class Survey:
    """The figures of `summarise` that diagnostics show, at a cost that doesn't grow with the memory.

    Only the rate of growth needs all the clips. It is worked out anew when a hundredth as long has passed.
    """

    def __init__(self, store: Store) -> None:
        self._store, self._bytes_per_day, self._stale_at = store, 0.0, -math.inf

    def figures(self) -> dict[str, Any]:
        store = self._store
        size_bytes, room_bytes = space.used_bytes(store), files.room_bytes(store.path)
        if monotonic() >= self._stale_at:
            recorded_s = store.rows(_RECORDED_S)[0][0]
            self._bytes_per_day = recorded_s and size_bytes / recorded_s * 86400
            self._stale_at = monotonic() + recorded_s / 100
        return {
            "frames_to_embed": vectors.count_unembedded(store),
            **{name: store.rows(_FIGURES[name])[0][0] for name in ("clips_to_caption", "failed_clips")},
            "size_bytes": size_bytes,
            "room_bytes": room_bytes,
            "days_until_full": round(room_bytes / self._bytes_per_day, 2) if self._bytes_per_day else None,
        }
