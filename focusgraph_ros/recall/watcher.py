"""Watching: each new frame is scored for each watch, and a likely one gets the checks of a question."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from focusgraph_ros.core.answers import Goal, Question
from focusgraph_ros.core.things import SEEN, SURE, Thing
from focusgraph_ros.core.ticket import Priority, Ticket
from focusgraph_ros.models.hub import Models
from focusgraph_ros.recall.goals import goal_at
from focusgraph_ros.recall.present import Present
from focusgraph_ros.recall.scopes import only
from focusgraph_ros.search.candidates import AS_AMONG_SCENES, Search
from focusgraph_ros.search.clip_index import ClipIndex
from focusgraph_ros.search.deciding import joined
from focusgraph_ros.search.judge import Judge
from focusgraph_ros.search.looks import Looks
from focusgraph_ros.search.probes import Probe, Query, probe_for
from focusgraph_ros.search.scope import ALL
from focusgraph_ros.search.taught import Taught
from focusgraph_ros.search.trace import SLOPE_DROPS
from focusgraph_ros.settings import Settings
from focusgraph_ros.store import reads, watches
from focusgraph_ros.store.database import Store
from focusgraph_ros.store.lost_frames import despite_lost_frames
from focusgraph_ros.store.watches import Alert, Watch

FRAMES_A_STEP = 8
LEAD_IN = 2  # earlier frames, which count as neighbours in a new frame's score
WORTH_ENLARGING, WORTH_ASKING = 0.05, 0.4  # higher than a question's, since a watch meets every frame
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
        self._search = Search(self._looks, settings, ClipIndex(store, models), ticket)
        self._probes: dict[tuple[int, str], Probe] = {}
        self._failed: dict[int, Thing] = {}  # each watch's last candidate that did not hold

    def step(self) -> int:
        """Look at some of the embedded frames that wait, and say how many that was."""
        return despite_lost_frames(self._store, self._step)

    def _step(self) -> int:
        if not (ids := watches.waiting(self._store, FRAMES_A_STEP)):
            return 0
        scope = only(reads.frames_by_id(self._store, [*range(ids[0] - LEAD_IN, ids[0]), *ids]), ALL)
        for watch in watches.watches(self._store):
            new_ids = {id_ for id_ in ids if id_ > watch.after_frame_id}
            self._look(watch, Query(watch.name, watch.setting, scope, 1), new_ids)
        watches.looked_at(self._store, ids)
        return len(ids)

    def _look(self, watch: Watch, query: Query, new_ids: set[int]) -> None:
        embedder, ticket = self._looks.embedder, self._ticket
        if (key := (watch.id, embedder.name)) not in self._probes:
            self._probes[key] = probe_for(query, embedder, ticket)
        taught = Taught(judge := Judge(self._looks, query, self._probes[key]), ticket)
        proposed = self._search.propose(query, judge.probe, scenes=AS_AMONG_SCENES).candidates
        found = [] if taught.is_unique else taught.undenied(proposed)
        for one in taught.shown(lambda probe: self._search.propose(query, probe)):
            found = joined(one, found)
        for one in query.ranked(found):
            new = tuple(view for view in one.views if view.frame.id in new_ids)
            if not new or one.confidence < WORTH_ENLARGING:
                continue
            one = replace(one, views=new).rated(one.confidence)
            frames, score = [view.frame for view in new], one.best.score
            ids = [frame.id for frame in frames]
            alert_score = watches.alert_score_near(self._store, watch, frames, OUT_OF_SIGHT_S)
            if alert_score is not None:
                if one.confidence >= SEEN or score >= alert_score - SLOPE_DROPS[-1]:
                    watches.add_in_sight(self._store, watch, ids, alert_score)
            elif self._is_alarming(seen := self._judged(watch, one, judge)):
                alert = Alert(watch.target, seen.best.frame.id, seen.confidence, seen.best.box)
                if watches.add_alert(self._store, watch, alert, ids, score):
                    self._on_alert(alert)

    def _judged(self, watch: Watch, one: Thing, judge: Judge) -> Thing:
        if one.verdict.is_settled:
            return one
        if (failed := self._failed.get(watch.id)) and _is_no_better(one, failed):
            return failed
        one = judge.settled(judge.checked(one, self._ticket), self._ticket, WORTH_ASKING)
        if one.confidence < SURE:
            self._failed[watch.id] = one
        return one

    @staticmethod
    def _is_alarming(thing: Thing) -> bool:
        """An alert moves no robot, so it is enough that a thing looks like what a user has shown."""
        return thing.confidence >= SURE or (thing.holds and not thing.verdict.clues)


def _is_no_better(one: Thing, failed: Thing) -> bool:
    new, old = one.best, failed.best
    is_soon = (
        new.frame.stream == old.frame.stream
        and abs(new.frame.stamp_ns - old.frame.stamp_ns) < RECHECK_S * 1e9
    )
    return is_soon and new.score < old.score + RECHECK_GAIN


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
            replace(goal_at(frames[one.frame_id], one.target, one.confidence, present), box=one.box)
            for one in alerts
            if one.frame_id in frames
        ]


def catch_up(store: Store, models: Models, settings: Settings) -> None:
    """After an ingest: raise the alerts that the recording would have raised live."""
    watcher = Watcher(store, models, settings, Ticket(Priority.EMBEDDING))
    while watcher.step():
        pass
