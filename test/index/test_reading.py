from contextlib import closing

import cv2
import pytest
from fakes import FakeModels, paint
from recordings import SECOND_NS, START_NS, frames_from, memory_of

from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.index.backlog import Backlog
from focusgraph_ros.models.hub import Models
from focusgraph_ros.settings import Settings
from focusgraph_ros.store import forgetting, vectors, words


@pytest.fixture
def store(tmp_path):
    """A red clip and a green one, in which few frames add something."""
    pictures = [paint(colour) for colour in ("red", "green") for _ in range(16)]
    return memory_of(tmp_path / "memory.db", frames_from(pictures), {"recording.skip_unchanged": False})


def work_off(store, changes=None):
    models = FakeModels()
    models.writing = {"red": ["Radiology", "Room 214"], "green": ["口", "-.-"]}
    Backlog(store, models, Settings().changed(changes or {})).drain(captions=False)
    return models


def test_the_chosen_frames_are_read_and_the_neighbours_of_those_with_writing(store):
    assert len(words.unread_in(store, [1])) == 16
    models = work_off(store)
    red, green = (vectors.chosen_in(store, clip_id) for clip_id in (1, 2))
    near = {id_ + step for id_ in red for step in (-1, 0, 1)} & set(range(1, 17))
    assert words.texts_in(store, [1, 2]) == dict.fromkeys(near, "Radiology Room 214")
    assert len(models.calls["read"]) == len(near) + len(green) < 24
    assert not words.unread_in(store, [1, 2]) and not work_off(store).calls


def test_work_that_was_switched_off_is_done_once_it_is_on(store):
    work_off(store, {"recording.read_signs": False})
    assert words.texts_in(store, [1, 2]) == {}
    work_off(store)
    assert 1 in words.texts_in(store, [1])


def test_forgetting_erases_the_words_from_the_file(store):
    work_off(store)
    assert b"Radiology" in b"".join(path.read_bytes() for path in store.path.parent.iterdir())
    forgetting.forget(store, until_ns=START_NS + 8 * SECOND_NS)
    assert b"Radiology" not in b"".join(path.read_bytes() for path in store.path.parent.iterdir())


@pytest.mark.models
def test_the_real_reader_finds_a_sign_and_its_box():
    picture = paint("white", 360, 480)
    cv2.putText(picture, "Gate 214", (250, 100), cv2.FONT_HERSHEY_SIMPLEX, 1.2, (0, 0, 0), 3)
    with closing(Models(Settings().models)) as models:
        [line] = models.read(picture, Ticket())
        assert models.read(paint("grey"), Ticket()) == []
    assert line.text.replace(" ", "") == "Gate214"
    assert line.box.middle == pytest.approx((0.7, 0.25), abs=0.07)
