import math
import multiprocessing
import os
import random
import signal
import uuid
from contextlib import closing, suppress
from pathlib import Path

import psutil
import pytest
from fakes import FakeModels
from recordings import (
    SECOND_NS,
    START_NS,
    Recording,
    contents,
    drive,
    eventful,
    ingest_eventful,
    memory_of,
    record,
)

from focusgraph_ros.core.errors import InputError, ModelError
from focusgraph_ros.core.frames import Origin
from focusgraph_ros.ingest import ingest, reindex
from focusgraph_ros.settings import Settings
from focusgraph_ros.store.database import Store
from focusgraph_ros.store.forgetting import forget
from focusgraph_ros.store.summary import summarise

SHORT_CLIPS = {"recording.clip_frames": 4}
KILLS = int(os.environ.get("FOCUSGRAPH_INGEST_KILLS", "5"))


@pytest.fixture
def models():
    with closing(FakeModels()) as models:
        yield models


def interrupted(frames, count):
    yield from frames[:count]
    raise KeyboardInterrupt


def test_an_ingest_interrupted_after_every_frame_gives_the_memory_of_one_left_alone(tmp_path):
    frames = eventful()
    whole = memory_of(tmp_path / "whole.db", frames, SHORT_CLIPS, fingerprint="tour")
    store = Store(tmp_path / "pieces.db", create=True)
    for count in range(len(frames) + 1):
        with pytest.raises(KeyboardInterrupt):
            record(store, interrupted(frames, count), SHORT_CLIPS, fingerprint="tour")
    record(store, frames, SHORT_CLIPS, fingerprint="tour")
    assert contents(store) == contents(whole)
    summary = summarise(store)
    assert (summary["sessions"], summary["frames_read"], summary["frames_rejected"]) == (3, 60, 2)


@pytest.mark.parametrize("clock", ["none", "wall"], ids=["started now", "given another start"])
def test_a_source_without_stamps_resumes_in_the_time_it_first_had(tmp_path, clock):
    origin = {"clock": clock, "fingerprint": "folder"}
    store = Store(tmp_path / "pieces.db", create=True)
    with pytest.raises(KeyboardInterrupt):
        record(store, interrupted(drive(20), 7), **origin)
    record(store, drive(20, start_ns=START_NS + 9000 * SECOND_NS), **origin)
    assert contents(store) == contents(memory_of(tmp_path / "whole.db", drive(20), **origin))


def test_an_ingest_resumes_with_its_own_stamps_after_its_first_session_was_forgotten(tmp_path):
    frames, store = eventful(), Store(tmp_path / "m.db", create=True)
    with pytest.raises(KeyboardInterrupt):
        record(store, interrupted(frames, 47), fingerprint="tour")
    forget(store, session_id=1)
    record(store, frames, fingerprint="tour")
    assert store.rows("SELECT source_index, stamp_ns FROM frames") == [
        (f.index, f.stamp_ns) for f in frames[43:]
    ]


def test_an_ingest_resumes_after_another_source_came_between(tmp_path):
    store = Store(tmp_path / "m.db", create=True)
    with pytest.raises(KeyboardInterrupt):
        record(store, interrupted(drive(6), 2), fingerprint="first")
    record(store, drive(3, seed=50), fingerprint="second")
    record(store, drive(6), fingerprint="first")
    assert store.rows("SELECT session_id, count(*) FROM frames GROUP BY clip_id") == [(1, 2), (2, 3), (1, 4)]


def test_the_same_source_twice_adds_nothing_but_the_missing_model_work(tmp_path, models):
    store = Store(tmp_path / "m.db", create=True)

    def backlog_after(models, **options):
        ingest(Recording(drive(20), Origin("bag", "wall", "bag")), store, Settings(), models, **options)
        summary = summarise(store)
        assert (summary["sessions"], summary["frames"], summary["frames_read"]) == (1, 20, 20)
        return summary["frames_to_embed"], summary["clips_to_caption"]

    assert backlog_after(None) == (20, 2)
    assert backlog_after(models, captions=False) == (0, 2)
    assert backlog_after(models) == (0, 0)
    before = contents(store)
    backlog_after(models)
    assert contents(store) == before


def test_a_source_with_no_usable_frame_is_an_error(tmp_path):
    with pytest.raises(InputError, match="None of the"):
        memory_of(tmp_path / "m.db", [])


def test_reindexing_moves_every_frame_to_the_new_embedder_and_only_once_it_works(tmp_path, models):
    store = Store(tmp_path / "m.db", create=True)
    ingest(Recording(drive(5)), store, Settings(), models)
    other, before = Settings().changed({"models.embedder": "other"}), contents(store)
    models.fail("phrases", ModelError("It is missing."), times=1)
    with pytest.raises(ModelError):
        reindex(store, other, models)
    assert contents(store) == before
    reindex(store, other, models)
    assert store.rows("SELECT model, count(*) FROM frame_vectors GROUP BY model") == [("other", 5)]


def test_reindexing_with_captions_gives_failed_clips_another_try(tmp_path, models):
    store = memory_of(tmp_path / "m.db", drive(5))
    store.rows("UPDATE clips SET state = 'failed', attempts = 9")
    reindex(store, Settings(), models, captions=True)
    assert summarise(store)["captioned_clips"] == 1


def run_ingest(path, kill_after_s=math.inf):
    """Its exit code and CPU time. The kill is timed in CPU time too, so a busy machine doesn't move it.

    Forking from a server that has done the imports makes every kill hit real work.
    """
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["warm_ingest"])
    process = context.Process(target=ingest_eventful, args=(path,))
    process.start()
    used_s = 0
    with suppress(psutil.NoSuchProcess):
        watched = psutil.Process(process.pid)
        while process.is_alive() and (used_s := sum(watched.cpu_times())) < kill_after_s:
            process.join(random.uniform(0, 0.03))
    process.kill()
    process.join()
    return process.exitcode, used_s


def comparable(path):
    """Model work may be done in another order, which only its own rows' ids show."""
    with Store(path) as store:
        assert store.rows("PRAGMA integrity_check") == [("ok",)]
        assert store.rows("PRAGMA foreign_key_check") == []
        tables = contents(store)
    for derived in ("clip_vectors", "clip_sketches"):
        tables[derived] = [row | {"id": None} for row in tables[derived]]
    return {table: sorted(map(repr, rows)) for table, rows in tables.items()}


@pytest.mark.soak
def test_ingests_killed_at_any_moment_and_run_again_give_the_memory_of_one_left_alone(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent), prepend=os.pathsep)  # for the server
    exit_code, whole_s = run_ingest(tmp_path / "whole.db")
    assert exit_code == 0
    expected, chance = comparable(tmp_path / "whole.db"), random.Random(0)
    assert "'captioned'" in expected["clips"][0]
    kills = memories = 0
    while kills < KILLS:
        path = tmp_path / f"{uuid.uuid4()}.db"
        while exit_code := run_ingest(path, chance.uniform(0, whole_s / 2) if kills < KILLS else math.inf)[0]:
            assert exit_code == -signal.SIGKILL
            kills += 1
        assert comparable(path) == expected
        memories += 1
    print(f"{kills} kills, in {memories} memories")
