"""Upkeep beside a recorder. It counts locks, which a busy machine does not change."""

import sqlite3
from contextlib import closing

import numpy as np
import pytest
from recordings import drive, memory_of

from focusgraph_ros.core.errors import MemoryFileError
from focusgraph_ros.record import retention
from focusgraph_ros.settings.recording import RetentionSettings
from focusgraph_ros.store import files, forgetting, reads, scrubbing, space, turns, vectors
from focusgraph_ros.store.database import Store


@pytest.fixture
def store(tmp_path):
    return memory_of(tmp_path / "memory.db", drive(80), {"recording.clip_frames": 4})


def frames_at_each_rest(store, monkeypatch):
    """Every turn is one step long. In each rest another writer must get the lock without waiting."""
    counts = []

    def rest(duration_s):
        assert duration_s > 0.1  # the longest that SQLite sleeps between two tries
        with closing(sqlite3.connect(store.path, timeout=0)) as other:
            other.execute("BEGIN IMMEDIATE")
            counts.append(
                other.execute("SELECT count(*), (SELECT * FROM pragma_page_count) FROM frames").fetchone()
            )

    monkeypatch.setattr(turns, "TURN_S", -1)
    monkeypatch.setattr(turns, "sleep", rest)
    monkeypatch.setattr(space, "RELEASE_PAGES", 32)
    return counts


@pytest.mark.parametrize(
    "upkeep",
    [
        lambda store: retention.enforce(store, RetentionSettings(max_size_gb=space.used_bytes(store) / 2e9)),
        lambda store: forgetting.forget(store, session_id=1),
    ],
    ids=["retention", "forget"],
)
def test_upkeep_gives_way_while_it_deletes_and_while_it_shrinks_the_file(store, monkeypatch, upkeep):
    counts = frames_at_each_rest(store, monkeypatch)
    upkeep(store)
    frames, pages = map(set, zip(*counts, strict=True))
    assert len(frames) > 2 and len(pages) > 2


def test_reindex_gives_way_while_it_drops_the_old_vectors(store, monkeypatch):
    vectors.add_frame_views(store, "old", range(1, 81), np.ones((80, 1, 4), np.float32))
    rests = frames_at_each_rest(store, monkeypatch)
    monkeypatch.setattr(vectors, "DROPPED_AT_ONCE", 16)
    vectors.switch_embedder(store, "new")
    assert len(rests) == 5 and vectors.count_unembedded(store) == 80


def test_retention_leaves_the_recorder_the_room_that_it_freed_under_the_limit(store):
    limit_bytes = space.used_bytes(store) * 0.99
    retention.enforce(store, RetentionSettings(max_size_gb=limit_bytes / 1e9))
    assert store.rows("PRAGMA freelist_count")[0][0] > 0


def test_forget_leaves_the_lock_free_while_it_waits_for_a_backup(store, monkeypatch):
    waits = []

    def write_and_finish_the_backup(_):
        with store.impatient(), store.write():
            waits.append(1)
        reader.close()

    monkeypatch.setattr(scrubbing, "sleep", write_and_finish_the_backup)
    monkeypatch.setattr(files, "LOCK_WAIT_S", 3600)  # a checkpoint that waited by itself would never return
    reader = sqlite3.connect(store.path, isolation_level=None)
    reader.executescript("BEGIN; SELECT count(*) FROM frames")
    with Store(store.path) as patient:
        assert forgetting.forget(patient, session_id=1) == 80
    assert len(waits) == 1 and not files.has_log(store.path)


def test_a_text_index_merged_in_steps_under_new_captions_keeps_no_forgotten_word(store, monkeypatch):
    def caption(rowid):
        words = " ".join(f"w{rowid}x{number}y" for number in range(300))
        store.rows(
            "INSERT INTO clip_text (rowid, description) VALUES (?, ?)", [rowid, words + " zq" * (rowid > 2)]
        )

    for rowid in range(1, 21):
        caption(rowid)
    store.rows("UPDATE clip_text SET objects = 'vvsecretword' WHERE rowid = 1")
    store.rows("DELETE FROM clips WHERE id = 1")
    later = iter(range(100, 1000))
    monkeypatch.setattr(scrubbing, "MERGE_PAGES", 2)
    monkeypatch.setattr(turns, "TURN_S", -1)
    monkeypatch.setattr(turns, "sleep", lambda _: caption(next(later)))
    scrubbing.scrub(store)
    assert next(later) > 101 and b"secretword" not in store.path.read_bytes()


def test_an_impatient_writer_is_refused_and_is_patient_again_afterwards(store):
    with Store(store.path) as other, other.write(), store.impatient():
        with pytest.raises(MemoryFileError, match="Another program"), store.write():
            pass
        assert len(reads.clips(store)) == 20
    assert store.rows("PRAGMA busy_timeout") == [(files.LOCK_WAIT_S * 1000,)]
