"""In idle time, the names in the scene graphs are checked and placed, so that the graphs become a map."""

from __future__ import annotations

import math

from focusgraph_ros.core.ticket import Effort, Priority, Ticket
from focusgraph_ros.models.faults import ModelUnavailableError
from focusgraph_ros.models.hub import Models
from focusgraph_ros.search.candidates import Search
from focusgraph_ros.search.clip_index import ClipIndex
from focusgraph_ros.search.looks import Looks
from focusgraph_ros.search.probes import Query
from focusgraph_ros.search.scope import Scope
from focusgraph_ros.search.things.cloud import MAX_RANGE_M
from focusgraph_ros.search.things.scenes import Scenes
from focusgraph_ros.search.things.survey import Survey
from focusgraph_ros.settings import Settings
from focusgraph_ros.store import changes, things
from focusgraph_ros.store.database import Store

CLIPS_A_STEP = 16
RECENT_CLIPS = 2000  # at a start, older ones are left to the questions


class Mapper:
    def __init__(self, store: Store, models: Models, settings: Settings) -> None:
        self._store, self._settings = store, settings
        self._looks, self._index = Looks(store, models), ClipIndex(store, models)
        self._last_change = changes.NEVER_READ
        self._waiting: dict[str, set[int]] = {}  # clips, by name

    def step(self) -> int:
        """Survey one name in some of the clips that wait for it, and say how many clips that was."""
        if not self._settings.recording.map_things:
            return 0
        if not self._waiting:
            self._waiting = self._news()
        if not self._waiting:
            return 0
        name = max(self._waiting, key=lambda one: len(self._waiting[one]))
        clip_ids = frozenset(sorted(self._waiting[name])[-CLIPS_A_STEP:])
        effort, scope = Effort(Ticket(Priority.CAPTION)), Scope(clip_ids=clip_ids)
        search = Search(self._store, self._looks.models, self._settings, self._index, effort.ticket)
        found = search.candidates(Query(name, "", scope, scope, -1, is_counted=True))
        Survey(self._looks, Scenes(self._looks), self._settings, effort, name, found, math.inf).run()
        if effort.fault:
            raise ModelUnavailableError(effort.fault)
        self._waiting[name] -= clip_ids
        if not self._waiting[name]:
            del self._waiting[name]
        return len(clip_ids)

    def _news(self) -> dict[str, set[int]]:
        """No caption names a thing that is gone, so the things that the robot has passed wait too."""
        store = self._store
        changed, self._last_change = changes.since(store, self._last_change)
        ids = self._index.clips()["id"][-RECENT_CLIPS:].tolist() if changed is None else changed
        return things.unsurveyed(
            store, [*things.named_in(store, ids), *things.passed_in(store, ids, MAX_RANGE_M)]
        )
