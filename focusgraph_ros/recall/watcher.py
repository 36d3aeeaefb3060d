"""Watching: each new frame is scored for each watch, and a likely one gets the checks of a question."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from focusgraph_ros.core.answers import Goal, Question
from focusgraph_ros.core.records import StoredFrame
from focusgraph_ros.core.ticket import Effort, Priority, Ticket
from focusgraph_ros.models.hub import Models
from focusgraph_ros.recall.goals import goal_at
from focusgraph_ros.recall.present import Present
from focusgraph_ros.search.candidates import Search
from focusgraph_ros.search.checks import Checker
from focusgraph_ros.search.clip_index import ClipIndex
from focusgraph_ros.search.looks import Looks
from focusgraph_ros.search.probes import Probe, Query, probe_for
from focusgraph_ros.search.scope import Scope
from focusgraph_ros.search.sightings import RUN_DROP, SEEN, SURE, Sighting
from focusgraph_ros.settings import Settings
from focusgraph_ros.store import reads, watches
from focusgraph_ros.store.database import Store
from focusgraph_ros.store.lost_frames import despite_lost_frames
from focusgraph_ros.store.watches import Alert, Watch

FRAMES_A_STEP = 8
LEAD_IN = 2  # earlier frames, which count as neighbours in a new frame's score
AS_AMONG_SCENES = 12  # a watch meets lookalikes as a question about a memory this varied does
WORTH_ENLARGING, WORTH_JUDGING = 0.05, 0.4  # higher than a question's, since a watch meets every frame
OUT_OF_SIGHT_S = 10.0  # after so long, a thing appears anew
RECHECK_S, RECHECK_GAIN = 15.0, 1.0  # what failed a check is checked again so much later, or so much better


class Watcher:
    """For one thread. Frames wait in the memory until every watch has seen them, so a restart loses none."""

    def __init__(
        self,
        store: Store,
        models: Models,
        settings: Settings,
        ticket: Ticket,
        on_alert: Callable[[Alert], None] = lambda _: None,
    ) -> None:
        self._store, self._ticket, self._on_alert = store, ticket, on_alert
        self._looks = Looks(store, models)
        self._search = Search(store, models, settings, ClipIndex(store, models), ticket)
        self._checker = Checker(self._looks, settings, Effort(ticket))
        self._probes: dict[tuple[int, str], Probe] = {}
        self._failed: dict[int, Sighting] = {}  # each watch's last candidate that did not hold

    def step(self) -> int:
        """Look at some of the embedded frames that wait, and say how many that was."""
        return despite_lost_frames(self._store, self._step)

    def _step(self) -> int:
        if not (ids := watches.waiting(self._store, FRAMES_A_STEP)):
            return 0
        frames = reads.frames_by_id(self._store, [*range(ids[0] - LEAD_IN, ids[0]), *ids])
        scope = Scope(
            clip_ids=frozenset(f.clip_id for f in frames), frame_ids=frozenset(f.id for f in frames)
        )
        for watch in watches.watches(self._store):
            new = replace(scope, frame_ids=frozenset(id_ for id_ in ids if id_ > watch.after_frame_id))
            self._look(watch, Query(watch.name, watch.setting, scope, new, 1))
        watches.looked_at(self._store, ids)
        return len(ids)

    def _look(self, watch: Watch, query: Query) -> None:
        embedder = self._looks.embedder
        if (key := (watch.id, embedder.name)) not in self._probes:
            self._probes[key] = probe_for(query, embedder, self._ticket)
        found = self._search.candidates(query, self._probes[key], AS_AMONG_SCENES)
        for one in query.in_order(found.all, lambda one: one.best):
            if one.confidence < WORTH_ENLARGING:
                continue
            ids = [frame.id for frame in one.frames]
            alert_score = watches.alert_score_near(self._store, watch, one.frames, OUT_OF_SIGHT_S)
            if alert_score is not None:
                if one.confidence >= SEEN or one.scores.max() >= alert_score - RUN_DROP:
                    watches.add_in_sight(self._store, watch, ids, alert_score)
            elif (seen := self._checked(watch, one, query, found.trace.probe)).confidence >= SURE:
                alert = Alert(watch.target, seen.best.id, float(seen.confidence), seen.box)
                if watches.add_alert(self._store, watch, alert, ids, float(seen.scores.max())):
                    self._on_alert(alert)

    def _checked(self, watch: Watch, one: Sighting, query: Query, probe: Probe) -> Sighting:
        if one.is_checked:
            return one
        if (failed := self._failed.get(watch.id)) and _is_no_better(one, failed):
            return failed
        one = self._checker.enlarged(one, probe)
        if one.confidence >= WORTH_JUDGING:
            one = self._checker.judged(one, query, self._ticket, SURE)
        if one.confidence < SURE:
            self._failed[watch.id] = one
        return one


def _is_no_better(one: Sighting, failed: Sighting) -> bool:
    is_soon = one.best.stream == failed.best.stream and _apart_s(one.best, failed.best) < RECHECK_S
    return is_soon and one.scores.max() < failed.scores.max() + RECHECK_GAIN


def _apart_s(one: StoredFrame, other: StoredFrame) -> float:
    return abs(one.stamp_ns - other.stamp_ns) / 1e9


def goals_of(
    store: Store, alerts: Sequence[Alert], settings: Settings, asked: Question | None = None
) -> list[Goal]:
    """Where each was seen from. `asked` says when and where a live robot is."""
    with store.read():
        frames = {frame.id: frame for frame in reads.frames_by_id(store, [one.frame_id for one in alerts])}
        if not frames:
            return []
        present = Present.of(store, asked or Question(""))
        return [
            goal_at(store, frames[one.frame_id], one.target, one.confidence, present, settings.recall)
            for one in alerts
            if one.frame_id in frames
        ]


def catch_up(store: Store, models: Models, settings: Settings) -> None:
    """After an ingest: raise the alerts that the recording would have raised live."""
    watcher = Watcher(store, models, settings, Ticket(Priority.EMBEDDING))
    while watcher.step():
        pass
