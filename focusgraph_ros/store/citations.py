"""The pictures that replies have cited. Only those are given to the network, or ids could be counted."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress

from focusgraph_ros.core.errors import MemoryFileError
from focusgraph_ros.store.database import LISTED, Store, id_list


class Citations:
    """Any thread may use it. A citation counts at once, and outlives the process once it is saved."""

    def __init__(self) -> None:
        self._unsaved: set[int] = set()

    def add(self, image_ids: Iterable[int]) -> None:
        self._unsaved.update(list(image_ids))

    def has(self, store: Store, image_id: int) -> bool:
        sql = "SELECT 1 FROM cited_frames WHERE frame_id = ?"
        return image_id in self._unsaved or bool(store.rows(sql, [image_id]))

    def save(self, store: Store) -> None:
        """What a busy or full file can't take now waits for the next call."""
        if image_ids := self._unsaved.copy():
            sql = f"INSERT OR IGNORE INTO cited_frames SELECT id FROM frames WHERE id {LISTED}"
            with suppress(MemoryFileError), store.impatient():
                store.rows(sql, [id_list(image_ids)])
                self._unsaved -= image_ids
