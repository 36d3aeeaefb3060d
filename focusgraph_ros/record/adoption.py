"""Putting sessions whose map has no stored grid on the present map."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from focusgraph_ros.core.errors import InputError
from focusgraph_ros.store import epochs, maps, reads
from focusgraph_ros.store.database import Store

ON_FLOOR = 0.9  # of a session's way, for it to be taken for one on this map


def adopt(store: Store, session_ids: Sequence[int] = ()) -> Iterator[str]:
    """Yields a line for each session. One that is named is taken on trust, whatever map it had."""
    sessions, gridded = reads.sessions(store), maps.names(store)
    if unknown := set(session_ids) - {session.id for session in sessions}:
        raise InputError(f"{store.path} has no session {min(unknown)}; `focusgraph info` lists them.")
    mapped = sorted((one for one in sessions if one.map_id in gridded), key=lambda one: not one.is_merged)
    if not (mapped and (map_id := mapped[-1].map_id) and (grid := maps.grid(store, map_id))):
        raise InputError(f"{store.path} has no grid yet; record for a moment while the map is published.")
    chosen = list(session_ids) or [session.id for session in sessions if session.map_id not in gridded]
    for session_id in chosen:
        if not (way := epochs.way_on_map(store, session_id)):
            yield f"Session {session_id} has no poses on a map; `focusgraph correct` can give it some."
        elif not session_ids and (share := grid.is_free(way).mean()) < ON_FLOOR:
            yield f"Session {session_id} is left: {1 - share:.0%} of its way is off this map's floor."
        else:
            with store.write() as db:
                epochs.put_on_map(db, map_id, "session_id = ?", [session_id])
            yield f"Session {session_id} is now on map {map_id}."
    if not chosen:
        yield "Every session is on a map with a grid already."
