from contextlib import closing

import cv2
import numpy as np
import pytest
from fakes import FakeModels, paint
from recordings import SECOND_NS, START_NS, frames_from, memory_of

from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.index.backlog import Backlog
from focusgraph_ros.index.new_views import TILES, tile_boxes
from focusgraph_ros.models.hub import Models
from focusgraph_ros.settings import Settings
from focusgraph_ros.store import forgetting, tiles, vectors, words

EVERY_FRAME = {"recording.skip_unchanged": False}
EMBEDDER = Settings().models.embedder


@pytest.fixture
def store(tmp_path):
    """Two clips, in which each change of the picture's shape is a new view."""
    pictures = [paint(colour, height) for colour, height in [("red", 48), ("green", 40)] for _ in range(16)]
    return memory_of(tmp_path / "memory.db", frames_from(pictures), EVERY_FRAME)


def work_off(store, changes=None):
    models = FakeModels()
    models.writing = {"red": ["Radiology", "Room 214"]}
    Backlog(store, models, Settings().changed(changes or {})).drain(captions=False)
    return models


def test_only_new_views_are_read_and_tiled(store):
    models = work_off(store)
    assert len(models.calls["read"]) == 2
    assert words.texts_in(store, [1, 2]) == {1: "Radiology Room 214"}
    assert list(tiles.tile_views(store, EMBEDDER, range(40))) == [1, 17]
    assert not work_off(store).calls


def test_work_that_was_switched_off_is_done_once_it_is_on(store):
    work_off(store, {"recording.read_signs": False, "recording.tile_period_s": 0})
    assert (words.texts_in(store, [1, 2]), tiles.tile_views(store, EMBEDDER, [1])) == ({}, {})
    work_off(store)
    assert words.texts_in(store, [1]).keys() == tiles.tile_views(store, EMBEDDER, [1]).keys() == {1}


def test_forgetting_erases_the_words_from_the_file(store):
    work_off(store)
    assert b"Radiology" in b"".join(path.read_bytes() for path in store.path.parent.iterdir())
    forgetting.forget(store, until_ns=START_NS + SECOND_NS)
    assert b"Radiology" not in b"".join(path.read_bytes() for path in store.path.parent.iterdir())
    assert tiles.tile_views(store, EMBEDDER, [1]) == {}


def test_another_embedder_makes_the_tiles_again(store):
    work_off(store)
    vectors.switch_embedder(store, "other")
    work_off(store)
    assert store.rows("SELECT DISTINCT model FROM tile_vectors") == [("other",)]


def test_a_sketch_keeps_a_small_thing_that_only_a_tile_shows(tmp_path):
    picture = paint("grey")
    picture[:14, :16] = (0, 0, 255)
    store = memory_of(tmp_path / "memory.db", frames_from([picture] * 16), EVERY_FRAME)

    def reddest():
        _, [codes] = vectors.sketches(store, range(9))
        return (codes[:, 0] / np.linalg.norm(codes, axis=1)).max()

    work_off(store, {"recording.tile_period_s": 0})
    assert reddest() < 0.25
    work_off(store)
    assert reddest() > 0.5


def test_each_stored_view_has_its_box():
    windows = np.array([(0, 0, 1, 1), (0, 0, 0.5, 1), (0.25, 0, 0.75, 1), (0.5, 0, 1, 1)], np.float32)
    boxes = tile_boxes(windows)
    assert np.allclose(boxes[::3], TILES)
    assert boxes[-1] == pytest.approx((0.72, 0.44, 1, 1))


@pytest.mark.models
def test_the_real_reader_finds_a_sign_and_its_box():
    picture = paint("white", 360, 480)
    cv2.putText(picture, "Gate 214", (250, 100), cv2.FONT_HERSHEY_SIMPLEX, 1.2, (0, 0, 0), 3)
    with closing(Models(Settings().models)) as models:
        [line] = models.read(picture, Ticket())
        assert models.read(paint("grey"), Ticket()) == []
    assert line.text.replace(" ", "") == "Gate214"
    assert line.box.middle == pytest.approx((0.7, 0.25), abs=0.07)
