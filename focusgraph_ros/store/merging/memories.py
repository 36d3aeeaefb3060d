"""Merging a whole memory: its sessions, their clips, and its named places."""

from __future__ import annotations

import logging

from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.walls import Walls
from focusgraph_ros.store import maps, places, space, vectors
from focusgraph_ros.store.database import LISTED, Store, id_list
from focusgraph_ros.store.merging.clips import SessionMerge
from focusgraph_ros.store.merging.link import Link, Row
from focusgraph_ros.store.turns import in_turns

CLIPS_AT_ONCE = 4  # in one transaction
_PROGRESS = ("map_id", "pinned_ns", "next_index", "frames_read", "frames_rejected", "finished", "revision")

log = logging.getLogger(__name__)


def merge(target: Store, source: Store, robot: str) -> int:
    """Add what `target` has never had, and return the number of frames added. Doing it again finishes it.

    `robot` names the sessions that the source recorded itself. The source is only read, as of one moment.
    """
    if target.path.samefile(source.path):
        raise InputError(f"{source.path} can't be merged into itself; give --memory another file.")
    with source.read() as db:
        link = Link(db, target.db, _embedder(target, source))
        _merge_maps(target, source, link)
        sessions = list(map(link.on_map, db.query("SELECT * FROM sessions ORDER BY id")))
        uids = {session["uid"] for session in sessions}
        added = 0
        for session in sessions:
            sql = "SELECT uid FROM sessions WHERE fingerprint = ?"
            twins = {uid for (uid,) in target.rows(sql, [session["fingerprint"]])}
            if twins and not twins & uids:
                log.warning("%s is left out: %s has that recording already.", session["source"], target.path)
            else:
                added += _merge_session(target, link, session, robot)
        with target.write():
            _merge_places(link)
    return added


def _embedder(target: Store, source: Store) -> str | None:
    """A memory that has no embedder yet takes the source's."""
    ours, theirs = vectors.memory_embedder(target), vectors.memory_embedder(source)
    if theirs and not ours:
        vectors.switch_embedder(target, theirs)
    elif theirs and theirs != ours:
        log.warning("%s was embedded by %s; run `focusgraph reindex` to embed it anew.", source.path, theirs)
    return ours or theirs


def _merge_maps(target: Store, source: Store, link: Link) -> None:
    """Each robot may have its own name for a map. The grid with the most walls is kept."""
    for name in maps.names(source):
        if grid := maps.grid(source, name):
            walls, held = Walls(grid), maps.grid(target, name)
            map_id, ours = (name, Walls(held)) if held else maps.matching(target, walls) or (name, None)
            link.map_ids[name] = map_id
            with target.write() as db:
                maps.claim(db, name, map_id)
                if not ours or walls.length_m > ours.length_m:
                    maps.save(db, map_id, grid)


def _merge_session(target: Store, link: Link, session: Row, robot: str) -> int:
    """A clip that is still open waits for the next merge."""
    sql = "SELECT id FROM clips WHERE session_id = ? AND state != 'open' ORDER BY id"
    clip_ids, added = [id_ for (id_,) in link.source.execute(sql, [session["id"]])], 0
    for start in in_turns(range(0, len(clip_ids), CLIPS_AT_ONCE)):
        space.require_room(target)
        with target.write() as db:
            db.execute("SAVEPOINT session")
            session_id, is_new, may_update = _session(link, session, robot)
            link.session_ids[session["id"]] = session_id
            clips = SessionMerge(link, session["uid"], session_id, may_update)
            sql = f"SELECT * FROM clips WHERE id {LISTED} ORDER BY id"
            batch = list(link.source.query(sql, [id_list(clip_ids[start : start + CLIPS_AT_ONCE])]))
            added += (count := sum(map(clips.merge, batch)))
            if may_update and start + CLIPS_AT_ONCE >= len(clip_ids):
                link.update("sessions", "id", session_id, session, _PROGRESS)
            if is_new and not count:  # all of it was forgotten here
                db.execute("ROLLBACK TO session")
                del link.session_ids[session["id"]]
    return added


def _session(link: Link, session: Row, robot: str) -> tuple[int, bool, bool]:
    """Its id in the target, whether it is new there, and whether the source is the one to be believed.

    It isn't if the target recorded the session itself, or has had a later copy of it.
    """
    sql = "SELECT id, home_id NOT NULL AND (revision, next_index) <= (?, ?) FROM sessions WHERE uid = ?"
    values = [session["revision"], session["next_index"], session["uid"]]
    for id_, may_update in link.target.execute(sql, values).fetchall():
        return id_, False, bool(may_update)
    home = {"robot": session["robot"] or robot, "home_id": session["home_id"] or session["id"]}
    return link.insert("sessions", session | home), True, True


def _merge_places(link: Link) -> None:
    """A place that was named in the target stays. Between other robots' places the one named last wins."""

    def recency(place: Row) -> tuple[float, ...]:
        return place["stamp_ns"] or 0, place["x"], place["y"], place["yaw"]

    def is_better(place: Row, session_id: int | None, held: Row) -> bool:
        if (session_id or -1, place["stamp_ns"]) != (held["session_id"], held["stamp_ns"]):
            return recency(place) > recency(held)
        sql = "SELECT revision FROM sessions WHERE id = ?"  # the same naming, which may have been corrected
        theirs = link.source.execute(sql, [place["session_id"]]).fetchone()
        return theirs >= link.target.execute(sql, [session_id]).fetchone()

    sql = "SELECT * FROM places ORDER BY rowid"
    ours, theirs = (
        {places.key(one["name"]): one for one in db.query(sql)} for db in (link.target, link.source)
    )
    for name, place in theirs.items():
        held, session_id = ours.get(name), link.session_ids.get(place["session_id"])
        if held is None or (held["is_merged"] and is_better(place, session_id, held)):
            local = {"session_id": session_id, "epoch_id": link.epoch_id(place["epoch_id"]), "is_merged": 1}
            places.remove(link.target, name)
            link.insert("places", link.on_map(place) | local)
