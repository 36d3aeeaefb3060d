"""Merging one clip. A frame is the same in every memory by its session's uid, its camera and its index."""

from __future__ import annotations

from functools import cache

from focusgraph_ros.core import times
from focusgraph_ros.store.merging import tables
from focusgraph_ros.store.merging.link import Link, Row
from focusgraph_ros.store.vectors import IS_FRESH_SKETCH

_PLACEMENT = ("x", "y", "z", "qx", "qy", "qz", "qw")
_CAN_CHANGE = (
    *("until_ns", "is_left_out", "is_captioned"),
    *("pose_frame", "is_odometry", "epoch_id", "error_m", *_PLACEMENT),
)
_UNCAPTIONED = {"state": "closed", "attempts": 0, "error": None, "captioner": None, "description": None}


class SessionMerge:
    """One session's clips, in the order recorded. Each call is part of the caller's transaction."""

    def __init__(self, link: Link, uid: str, session_id: int, may_update: bool) -> None:
        """`may_update` says that the source knows better than the target where the frames were taken."""
        self._link, self._uid, self._session_id, self._may_update = link, uid, session_id, may_update
        self._epoch_id = cache(link.epoch_id)
        self._with_model = {name for name in tables.OF_FRAMES if "model" in link.target[name].columns_dict}
        sql = "SELECT value FROM properties WHERE name = 'embedder'"
        self._shares_embedder = link.source.execute(sql).fetchone() == (link.embedder,)

    def merge(self, clip: Row) -> int:
        """Returns the number of frames added."""
        link = self._link
        sql = "SELECT * FROM frames WHERE clip_id = ? ORDER BY id"
        if not (frames := list(link.source.query(sql, [clip["id"]]))):
            return 0
        clip_id, held = self._held(clip, frames)
        is_new = clip_id is None
        if clip_id is None:
            if frames[0]["source_index"] <= self._last_index_seen(clip["camera"]):
                return 0  # it was here, and was forgotten
            local = {"session_id": self._session_id, "written_ns": times.synchronised_ns(), "has_sketch": 0}
            clip_id = link.insert("clips", clip | _UNCAPTIONED | local)
            for frame in frames:
                held[frame["source_index"]] = link.insert("frames", self._moved(frame, clip_id))
        has_grown = False
        for frame in frames:
            if frame_id := held.get(frame["source_index"]):
                if self._may_update and not is_new:
                    self._update(frame, frame_id, clip_id)
                has_grown |= self._complete(frame["id"], frame_id)
        if is_new or self._is_untouched(clip, clip_id, list(held)):
            self._add_caption(clip, clip_id)
        if self._shares_embedder and held.keys() == {frame["source_index"] for frame in frames}:
            self._add_sketch(clip["id"], clip_id, has_grown)
        return len(frames) if is_new else 0

    def _held(self, clip: Row, frames: list[Row]) -> tuple[int | None, dict[int, int]]:
        """The target's copy of the clip, and its frames' ids by their indices. Either may have lost some."""
        indices = {frame["source_index"] for frame in frames}
        for (clip_id,) in self._link.target.execute(
            """SELECT id FROM clips WHERE session_id = ?1 AND camera = ?2 AND start_ns <= ?4
            AND end_ns BETWEEN ?3 AND ?4 + (SELECT max(end_ns - start_ns) FROM clips)""",
            [self._session_id, clip["camera"], clip["start_ns"], clip["end_ns"]],
        ).fetchall():
            sql = "SELECT source_index, id FROM frames WHERE clip_id = ?"
            held = dict(self._link.target.execute(sql, [clip_id]).fetchall())
            if indices & held.keys():
                return clip_id, held
        return None, {}

    def _last_index_seen(self, camera: str) -> int:
        return self._link.target.execute(
            """SELECT max(
                (SELECT coalesce(max(last_index), -1) FROM erased WHERE uid = ?1 AND camera = ?3),
                (SELECT coalesce(max(source_index), -1) FROM frames WHERE clip_id = (
                    SELECT id FROM clips WHERE session_id = ?2 AND camera = ?3 ORDER BY id DESC LIMIT 1)))""",
            [self._uid, self._session_id, camera],
        ).fetchone()[0]

    def _moved(self, frame: Row, clip_id: int) -> Row:
        epoch_id = self._epoch_id(frame["epoch_id"])
        return frame | {"session_id": self._session_id, "clip_id": clip_id, "epoch_id": epoch_id}

    def _update(self, frame: Row, frame_id: int, clip_id: int) -> None:
        """A view may have lasted longer, and a pose may have been corrected or ended by a jump."""
        link = self._link
        link.update("frames", "id", frame_id, self._moved(frame, clip_id), _CAN_CHANGE)
        sql = "UPDATE clips SET end_ns = ?1 WHERE id = ?2 AND end_ns < ?1"
        link.target.execute(sql, [frame["until_ns"], clip_id])
        sql = f"SELECT {', '.join(_PLACEMENT)} FROM depths WHERE frame_id = ?"
        for camera in link.source.query(sql, [frame["id"]]):
            link.update("depths", "frame_id", frame_id, camera, _PLACEMENT)

    def _complete(self, source_id: int, frame_id: int) -> bool:
        """Add what was made from a frame. True if any of it was new."""
        link, has_grown = self._link, False
        for table in tables.OF_FRAMES:
            model = (link.embedder or "") if table in self._with_model else None
            has_grown |= link.copy_missing(table, "frame_id", source_id, frame_id, model)
        for queue in tables.FRAME_QUEUES:
            self._dequeue(queue, "frame_id", source_id, frame_id)
        sql = "SELECT text FROM notes WHERE frame_id = ? ORDER BY id"
        known = link.target.execute(sql, [frame_id]).fetchall()
        for note in link.source.execute(sql, [source_id]).fetchall():
            if note not in known:
                link.insert("notes", {"frame_id": frame_id, "text": note[0]})
        self._add_lessons(source_id, frame_id)
        return has_grown

    def _add_lessons(self, source_id: int, frame_id: int) -> None:
        """The copy that was changed more often wins, so an old one can't bring back what was undone."""
        link = self._link
        for lesson in list(link.source.query("SELECT * FROM lessons WHERE frame_id = ?", [source_id])):
            key, same = [frame_id, lesson["name"]], "FROM lessons WHERE frame_id = ? AND name = ?"
            link.target.execute(f"DELETE {same} AND revision < ?", [*key, lesson["revision"]])
            if not link.target.execute(f"SELECT 1 {same}", key).fetchone():
                link.insert("lessons", lesson | {"frame_id": frame_id})

    def _is_untouched(self, clip: Row, clip_id: int, indices: list[int]) -> bool:
        """Whether nothing of the clip was forgotten here, so that its caption can't tell of that."""
        sql = """SELECT (start_ns, end_ns, thinned) = (?, ?, 0) AND NOT EXISTS (
                SELECT 1 FROM erased WHERE uid = ? AND erased.camera = clips.camera
                AND first_index <= ? AND last_index >= ?)
            FROM clips WHERE id = ?"""
        values = [clip["start_ns"], clip["end_ns"], self._uid, max(indices), min(indices), clip_id]
        return self._link.target.execute(sql, values).fetchone()[0]

    def _add_caption(self, clip: Row, clip_id: int) -> None:
        link = self._link
        sql = "SELECT description FROM clips WHERE id = ?"
        [description] = link.target.execute(sql, [clip_id]).fetchone()
        if clip["state"] != "captioned" or description not in (None, clip["description"]):
            return
        if description is None:
            link.update("clips", "id", clip_id, clip, list(_UNCAPTIONED))
            link.copy_missing("clip_text", "rowid", clip["id"], clip_id)
        for table in tables.OF_CAPTIONS:
            link.copy_missing(table, "clip_id", clip["id"], clip_id)

    def _add_sketch(self, source_id: int, clip_id: int, has_grown: bool) -> None:
        link = self._link
        if has_grown:
            link.target.execute("DELETE FROM clip_sketches WHERE clip_id = ?", [clip_id])
        sql = f"SELECT 1 FROM clip_sketches WHERE clip_id = ? AND {IS_FRESH_SKETCH}"
        if link.source.execute(sql, [source_id]).fetchone():
            link.copy_missing("clip_sketches", "clip_id", source_id, clip_id)

    def _dequeue(self, queue: str, key: str, source_id: int, target_id: int) -> None:
        if not self._link.source.execute(f"SELECT 1 FROM {queue} WHERE {key} = ?", [source_id]).fetchone():
            self._link.target.execute(f"DELETE FROM {queue} WHERE {key} = ?", [target_id])
