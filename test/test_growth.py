"""Routine work on a memory and on one thirty times as long, counted in SQLite's own steps."""

import pytest
from fakes import FakeModels

from benchmarks import synthetic
from focusgraph_ros.core.answers import Here, Pose, Question
from focusgraph_ros.index.backlog import Backlog
from focusgraph_ros.language.plan import HERE
from focusgraph_ros.recall import scopes
from focusgraph_ros.recall.present import Present
from focusgraph_ros.search.clip_index import ClipIndex
from focusgraph_ros.search.scope import ALL, Scope
from focusgraph_ros.settings import Settings
from focusgraph_ros.store import places
from focusgraph_ros.store.database import Store
from focusgraph_ros.store.summary import Survey

CLIPS = 200


def routine(store):
    index, [(end_ns,)] = ClipIndex(store, FakeModels()), store.rows("SELECT max(end_ns) FROM clips")
    present = Present.of(store, Question("", here=Here(1, "m", Pose("map", 10, 0, 0))))
    return {
        "idle poll": Backlog(store, FakeModels(), Settings()).step,
        "diagnostics": Survey(store).figures,
        "all clips": index.clips,
        "last minutes": lambda: index.clips(Scope(since_ns=end_ns - 10**11)),
        "first minutes": lambda: index.clips(Scope(synthetic.START_NS, synthetic.START_NS + 10**11)),
        "nearby": lambda: places.frames_near(store, Pose("map", 10, 0, 0), 4.0, places.NEWEST),
        "last visits": lambda: scopes.last_visits(store, HERE, ALL, present),
    }


@pytest.fixture(scope="module")
def memories(tmp_path_factory):
    stores = [Store(tmp_path_factory.mktemp("growth") / "memory.db", create=True) for _ in range(2)]
    for store, clips in zip(stores, (CLIPS, 30 * CLIPS), strict=True):
        synthetic.fill(store, clips, Settings())
        store.rows("INSERT INTO clip_sketches (clip_id, views, vectors) SELECT id, 1, x'01' FROM clips")
    return [(store, routine(store)) for store in stores]


def steps(store, work):
    work()  # the first time may read everything
    counted = []
    store.db.conn.set_progress_handler(lambda: counted.append(1), 1)
    work()
    store.db.conn.set_progress_handler(None, 1)
    return len(counted)


@pytest.mark.parametrize(
    "what",
    ["idle poll", "diagnostics", "all clips", "last minutes", "first minutes", "nearby", "last visits"],
)
def test_it_costs_no_more_in_a_long_memory(memories, what, monkeypatch):
    monkeypatch.setattr(scopes, "LAST_VISITS_FRAMES", 16)
    short, long = (steps(store, works[what]) for store, works in memories)
    assert 0 < long <= 1.1 * short
