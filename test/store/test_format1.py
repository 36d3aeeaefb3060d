"""`format1.db` holds synthetic frames and the work of fake models, as the first release wrote them."""

import shutil
from pathlib import Path

import cv2
import pytest
from recordings import START_NS, drive, pose_at, record, scene

from focusgraph_ros.store import graphs, places, reads, vectors
from focusgraph_ros.store.database import Store
from focusgraph_ros.store.summary import summarise

SCHEMA = "SELECT type, name, sql FROM sqlite_master ORDER BY name"


@pytest.fixture
def store(tmp_path):
    return Store(shutil.copy(Path(__file__).with_name("format1.db"), tmp_path))


def test_a_memory_of_format_1_gets_the_schema_of_a_new_one(store, tmp_path):
    assert store.rows(SCHEMA) == Store(tmp_path / "new.db", create=True).rows(SCHEMA)


def test_all_that_a_memory_of_format_1_holds_is_read(store):
    first, _, last = reads.frames_by_id(store, [1, 2, 3])
    assert (first.stamp_ns, last.pose, reads.sessions(store)[0].map_id) == (START_NS, pose_at(2.0), "hall")
    assert cv2.PSNR(reads.picture(store, 3), scene(2)) > 22
    assert (reads.depth(store, 1).millimetres == 1500).all()
    assert vectors.frame_views(store, vectors.memory_embedder(store), [1])[1].shape == (3, 64)
    assert graphs.graphs(store, [1])[1].objects[0].name == "ladder"
    assert [clip_id for clip_id, _ in graphs.search(store, "ladders", 5)] == [1]
    assert [place.name for place in places.places(store)] == ["dock"]
    assert places.notes(store) == [(3, "Wet floor.")]


def test_recording_goes_on_in_a_memory_of_format_1(store):
    summary = summarise(record(store, drive(2)))
    assert (summary["sessions"], summary["frames"], summary["captioned_clips"]) == (2, 5, 1)
