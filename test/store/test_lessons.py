import json

import pytest
from recordings import SECOND_NS, START_NS, drive, memory_of

from focusgraph_ros.core.errors import InputError
from focusgraph_ros.store import copies, forgetting, lessons, reads
from focusgraph_ros.store.database import Store
from focusgraph_ros.store.lessons import Lesson
from focusgraph_ros.store.merging.memories import merge

NO_MOP = Lesson(3, "mop", is_shown=False)


@pytest.fixture
def store(tmp_path):
    store = memory_of(tmp_path / "memory.db", drive(8), {"recording.clip_frames": 4})
    lessons.add(store, [NO_MOP])
    return store


def test_the_last_word_on_a_name_holds(store):
    lessons.add(store, [Lesson(3, "Mop", is_shown=True)])
    assert lessons.lessons(store) == [Lesson(3, "mop", is_shown=True)]


@pytest.mark.parametrize("image_id", [0, 99, -1, 2**70])
def test_a_lesson_needs_its_picture(store, image_id):
    with pytest.raises(InputError, match="no frame"):
        lessons.add(store, [Lesson(1, "broom", True), Lesson(image_id, "mop", False)])
    with pytest.raises(InputError, match="Nothing was taught"):
        lessons.undo(store, image_id)
    assert lessons.lessons(store) == [NO_MOP]


def test_thinning_keeps_its_picture_and_forgetting_erases_it(store):
    forgetting.thin_clip(store, 1, [1])
    assert [frame.id for frame in reads.frames_of(store, [1])] == [1, 3]
    forgetting.forget(store, until_ns=START_NS + 2 * SECOND_NS)
    assert not store.rows("SELECT * FROM lessons")


def test_a_merge_carries_a_lesson_and_its_undoing_and_an_old_copy_changes_neither(store, tmp_path):
    fleet = memory_of(tmp_path / "fleet.db", drive(2, seed=50))
    merge(fleet, store, "alpha")
    assert lessons.lessons(fleet) == [Lesson(5, "mop", is_shown=False)]
    copies.backup(store, tmp_path / "old.db")
    assert lessons.undo(store, 3) == [NO_MOP]
    for source in (store, Store(tmp_path / "old.db")):
        merge(fleet, source, "alpha")
        assert lessons.lessons(fleet) == []


def test_an_undoing_keeps_no_word_and_the_picture_can_be_taught_again(store, tmp_path):
    lessons.add(store, [Lesson(3, "insulin pen", True)])
    merge(fleet := Store(tmp_path / "fleet.db", create=True), store, "alpha")
    lessons.undo(store, 3)
    lessons.add(store, [Lesson(3, "mop", True)])
    merge(fleet, store, "alpha")
    for one in (store, fleet):
        assert lessons.lessons(one) == [Lesson(3, "mop", True)]
        one.close()
        assert b"insulin" not in one.path.read_bytes()


def test_it_is_exported(store, tmp_path):
    copies.export(store, tmp_path / "out")
    exported = json.loads((tmp_path / "out/lessons.jsonl").read_text())
    assert exported == {"frame_id": 3, "name": "mop", "is_shown": 0, "is_only": 0}
