import numpy as np
import pytest
from fakes import FakeModels
from recordings import drive, memory_of

from focusgraph_ros.core.errors import DeadlineError
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.core.vectors import unit
from focusgraph_ros.search import clip_index, sign_codes
from focusgraph_ros.search.clip_index import ClipIndex
from focusgraph_ros.search.probes import Probe
from focusgraph_ros.store import forgetting, vectors

CLIPS, DIMENSIONS, PLANTED = 120, 256, [7, 60, 61, 119]
RANDOM = np.random.default_rng(0)
COMMON, THING = unit(RANDOM.normal(size=(2, DIMENSIONS)))
PROBE = Probe(np.array([THING, -THING]), np.array([0, -0.5], np.float32), "")


@pytest.fixture
def store(tmp_path, monkeypatch):
    """All views are much alike, as real ones are. The first clip has no sketch."""
    monkeypatch.setattr(sign_codes, "BLOCK_IDS", 32)
    store = memory_of(tmp_path / "memory.db", drive(CLIPS), {"recording.clip_frames": 1})
    vectors.switch_embedder(store, "model")
    views = 2 * COMMON + unit(np.random.default_rng(1).normal(size=(CLIPS, 4, DIMENSIONS)))
    views[PLANTED, 2] += 0.6 * THING
    for row in range(CLIPS - 1, 0, -1):
        vectors.add_sketch(store, "model", row + 1, 1, views[row])
    return store


def scores(index):
    return index.score(index.clips(), PROBE, Ticket())


def test_estimates_find_the_best_clips_and_those_are_then_scored_exactly(store, monkeypatch):
    index = ClipIndex(store, FakeModels())
    exact = scores(index)
    monkeypatch.setattr(clip_index, "EXACT_CLIPS", 8)
    estimated = scores(index)
    assert sorted(np.argsort(-estimated)[:4]) == sorted(np.argsort(-exact)[:4]) == PLANTED
    assert estimated[PLANTED] == pytest.approx(exact[PLANTED])
    assert 0 < np.abs(estimated - exact)[1:].mean() < 0.03 and np.isnan([estimated[0], exact[0]]).all()


def test_the_index_follows_new_sketches_and_lets_go_of_forgotten_ones(store, monkeypatch):
    monkeypatch.setattr(clip_index, "EXACT_CLIPS", 8)
    index = ClipIndex(store, FakeModels())
    scores(index)
    vectors.add_sketch(store, "model", 1, 1, np.tile(THING, (4, 1)))
    assert scores(index).argmax() == 0
    full_bytes = index.size_bytes
    forgetting.erase(store, since_ns=drive(CLIPS)[20].stamp_ns)
    assert len(scores(index)) == 20 and index.size_bytes < full_bytes / 2


def test_loading_ends_at_the_deadline(store, monkeypatch):
    monkeypatch.setattr(clip_index, "EXACT_CLIPS", 8)
    with pytest.raises(DeadlineError):
        ClipIndex(store, FakeModels()).load(Ticket.within(1e-9))


def test_sketches_of_the_old_embedder_are_ignored_while_reindex_drops_them(store, monkeypatch):
    index = ClipIndex(store, FakeModels())
    assert not np.isnan(scores(index)[1:]).any()
    with monkeypatch.context() as interrupted:
        interrupted.setattr(vectors, "_drop", lambda *_: None)
        vectors.switch_embedder(store, "other")
    assert np.isnan(scores(index)).all() and not index.clips()["sketch_id"].any()
    vectors.switch_embedder(store, "other")
    assert vectors.count_unembedded(store) == CLIPS
