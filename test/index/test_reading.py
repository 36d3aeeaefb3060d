from contextlib import closing

import cv2
import pytest
from fakes import FakeModels, paint
from recordings import SECOND_NS, START_NS, frames_from, memory_of, pose_at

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


def test_the_chosen_frames_are_read_and_noise_is_not_stored(store):
    assert len(words.unread_in(store, [1])) == 16
    models = work_off(store)
    red, green = (vectors.chosen_in(store, clip_id) for clip_id in (1, 2))
    assert words.texts_in(store, [1, 2]) == dict.fromkeys(red, "Radiology Room 214")
    assert len(models.calls["read"]) == len(red) + len(green) < 12
    assert not words.unread_in(store, [1, 2]) and not work_off(store).calls


@pytest.mark.parametrize("scale", [0.35, 0.6, 1.0])
def test_a_door_sign_is_read_in_a_frame_that_is_left_out(tmp_path, scale):
    pictures = [paint("grey", 480, 640) for _ in range(3)]
    for index, picture in enumerate(pictures):
        picture[:, 100 + index : 260 + index] = 220
    cv2.putText(
        pictures[1], "214", (150, 200), cv2.FONT_HERSHEY_SIMPLEX, scale, (40, 40, 40), 1 + (scale > 0.5)
    )
    poses = [pose_at(0.3 * index) for index in range(3)]
    store = memory_of(tmp_path / "memory.db", frames_from(pictures, poses=poses))
    assert len(work_off(store).calls["read"]) == 2 and vectors.chosen_in(store, 1) == [1]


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
