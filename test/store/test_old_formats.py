"""`format1.db` and `format2.db` hold synthetic frames and fake models' work, as those releases wrote them.

In `format2.db` the robot passes a red box at x = 1 m, in seven frames with depth.
"""

import shutil
import sqlite3
from contextlib import closing
from functools import partial
from pathlib import Path
from unittest.mock import Mock

import cv2
import pytest
from recordings import START_NS, contents, drive, pose_at, record, scene

from focusgraph_ros.core.errors import MemoryFileError
from focusgraph_ros.store import (
    files,
    forgetting,
    graphs,
    lessons,
    opening,
    places,
    reads,
    things,
    vectors,
    watches,
    words,
)
from focusgraph_ros.store.database import Store
from focusgraph_ros.store.summary import summarise

SCHEMA = "SELECT type, name, sql FROM sqlite_master ORDER BY name"
FOLDER = Path(__file__).parent


def migrated(number, folder):
    return Store(shutil.copy(FOLDER / f"format{number}.db", folder))


@pytest.fixture(params=["upgraded", "on a read-only disk"])
def opened(request, tmp_path, monkeypatch):
    if request.param != "upgraded":
        monkeypatch.setattr(opening, "_migrate", Mock(side_effect=sqlite3.OperationalError("readonly")))
    return partial(migrated, folder=tmp_path)


@pytest.mark.parametrize(("number", "frames"), [(1, 3), (2, 7)])
def test_an_old_memory_gets_the_schema_of_a_new_one_and_recording_goes_on(tmp_path, number, frames):
    store = migrated(number, tmp_path)
    assert store.rows(SCHEMA) == Store(tmp_path / "new.db", create=True).rows(SCHEMA)
    assert store.rows("PRAGMA foreign_key_check") == []
    summary = summarise(record(store, drive(2)))
    assert (summary["sessions"], summary["frames"], summary["captioned_clips"]) == (2, frames + 2, 1)


def test_all_that_a_memory_of_format_1_holds_is_read(opened):
    store = opened(1)
    first, _, last = reads.frames_by_id(store, [1, 2, 3])
    assert (first.stamp_ns, last.pose, reads.sessions(store)[0].map_id) == (START_NS, pose_at(2.0), "hall")
    assert cv2.PSNR(reads.picture(store, 3), scene(2)) > 22
    assert (reads.depth(store, 1).millimetres == 1500).all()
    assert vectors.frame_views(store, vectors.memory_embedder(store), [1])[1].shape == (3, 64)
    assert graphs.graphs(store, [1])[1].objects[0].name == "ladder"
    assert [clip_id for clip_id, _ in graphs.search(store, "ladders", 5)] == [1]
    assert [place.name for place in places.places(store)] == ["dock"]
    assert places.notes(store) == [(3, "Wet floor.")]


def test_a_memory_of_format_2_keeps_what_was_recorded_and_indexed(opened):
    store = opened(2)
    with closing(files.connect_frozen(FOLDER / "format2.db")) as old:
        for columns in ("frame_id, jpeg FROM pictures", "frame_id, png FROM depths", "id, x, y FROM frames"):
            assert store.rows(f"SELECT {columns}") == old.execute(f"SELECT {columns}").fetchall()
    assert reads.sessions(store)[0].map_id == "yard"
    assert vectors.frame_views(store, vectors.memory_embedder(store), [4])[4].shape[1] == 64
    assert [clip_id for clip_id, _ in graphs.search(store, "red", 5)] == [1]
    assert [line.text for line in words.lines(store, 7)] == ["ROOM 214"]


def test_a_memory_of_format_2_keeps_what_users_taught_it_and_its_things(opened):
    store = opened(2)
    assert [(place.name, place.pose.x) for place in places.places(store)] == [("dock", -0.5)]
    assert places.notes(store) == [(7, "Wet floor.")]
    assert [(one.image_id, one.name) for one in lessons.lessons(store)] == [(4, "spare battery")]
    assert [(alert.target, alert.frame_id) for alert in watches.alerts(store)] == [("red box", 4)]
    [thing] = things.things(store, "red")
    assert (thing.id, thing.position.x) == (1, pytest.approx(1, abs=0.1))


@pytest.mark.parametrize("number", [1, 2])
def test_one_that_cannot_be_written_reads_as_if_upgraded_until_it_is(tmp_path, monkeypatch, number):
    with monkeypatch.context() as patch:
        patch.setattr(opening, "_migrate", Mock(side_effect=sqlite3.OperationalError("disk is full")))
        store = migrated(number, tmp_path)
    with pytest.raises(MemoryFileError):
        places.add_note(store, "Dry.")
    assert store.path.read_bytes() == (FOLDER / f"format{number}.db").read_bytes()
    (tmp_path / "other").mkdir()
    tables = contents(upgraded := migrated(number, tmp_path / "other"))
    for sql in (f"SELECT * FROM {table}" for table in tables):
        assert store.rows(sql) == upgraded.rows(sql)
    Store(store.path)
    assert places.add_note(store, "Dry.")


def test_an_upgrade_drops_undone_words_and_needs_no_room_for_the_tiles_which_forget_still_erases(tmp_path):
    path = shutil.copy(FOLDER / "format2.db", tmp_path)
    with closing(sqlite3.connect(path)) as old:
        old.executescript(
            """INSERT INTO lessons VALUES (4, 'insulin pen', 1, 0, 1, 2); DELETE FROM tile_vectors;
            INSERT INTO tile_vectors SELECT frame_id, model, 1, printf('%.2000000c', '~')
            FROM frame_vectors"""
        )
        old.executescript("PRAGMA wal_checkpoint(TRUNCATE); BEGIN; SELECT * FROM frames")  # it keeps the log
        store = Store(path)
        assert 0 < files.beside(store.path, "-wal").stat().st_size < 10**6
    assert [one.name for one in lessons.lessons(store)] == ["spare battery"]
    forgetting.forget(store, until_ns=START_NS)
    assert not any(scrap in store.path.read_bytes() for scrap in (b"insulin", b"~" * 16))
