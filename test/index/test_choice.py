from dataclasses import replace

import numpy as np
import pytest
from fakes import FakeModels
from recordings import SECOND_NS, START_NS, drive, frames_from, memory_of, scene

from focusgraph_ros.core.frames import Depth, Origin
from focusgraph_ros.core.geometry import Transform
from focusgraph_ros.index.backlog import Backlog
from focusgraph_ros.record.recorder import Recorder
from focusgraph_ros.settings import Settings
from focusgraph_ros.store import forgetting, vectors, watches
from focusgraph_ros.store.database import Store


def pan(count):
    wall = scene(0, 480, 120)
    return frames_from([wall[:, 3 * index : 3 * index + 160].copy() for index in range(count)])


def embedded(store, changes=None):
    Backlog(store, FakeModels(), Settings().changed(changes or {})).drain(captions=False)
    assert not store.rows("SELECT 1 FROM clips WHERE NOT has_sketch AND state != 'open'")
    return [id_ for (id_,) in store.rows("SELECT frame_id FROM frame_vectors ORDER BY frame_id")]


def test_a_slow_camera_has_few_frames_embedded_and_the_others_do_not_wait(tmp_path):
    store = memory_of(tmp_path / "memory.db", pan(32))
    assert vectors.waiting_in(store, [1]) == set(range(1, 17))
    ids = embedded(store)
    assert {1, 17} < set(ids) and len(ids) <= 12
    assert not vectors.waiting_in(store, [1, 2])


def test_the_choice_is_the_same_frame_by_frame_as_afterwards(tmp_path):
    store = Store(tmp_path / "live.db", create=True)
    with Recorder(store, Settings(), Origin("camera", "wall")) as recorder:
        for frame in pan(20):
            recorder.add(frame)
            ids = embedded(store)
    assert ids == embedded(memory_of(tmp_path / "bag.db", pan(20)))


def test_every_new_view_is_embedded(tmp_path):
    assert embedded(memory_of(tmp_path / "memory.db", drive(8))) == list(range(1, 9))


@pytest.mark.parametrize(
    "changes", [{"recording.embed_every_frame": True}, {"recording.skip_unchanged": False}]
)
def test_every_frame_can_be_asked_for(tmp_path, changes):
    assert len(embedded(memory_of(tmp_path / "memory.db", pan(8)), changes)) == 8


def test_a_watch_gets_every_frame(tmp_path):
    watches.add(Store(tmp_path / "memory.db", create=True), [("ladder", "")])
    store = memory_of(tmp_path / "memory.db", pan(8))
    assert embedded(store) == watches.waiting(store, 99) == list(range(1, 9))


def test_a_small_change_before_a_still_camera_is_embedded(tmp_path):
    pictures = [scene(0, 640, 480) for _ in range(4)]
    for picture in pictures[1:3]:
        picture[200:216, 300:316] ^= 128
    assert embedded(memory_of(tmp_path / "memory.db", frames_from(pictures))) == [1, 2, 3]


def test_a_frame_that_was_left_out_is_embedded_once_the_robot_stays_there(tmp_path):
    store = Store(tmp_path / "memory.db", create=True)
    pictures = [frame.picture for frame in pan(2)]
    seen = []
    with Recorder(store, Settings(), Origin("camera", "wall")) as recorder:
        for frame in frames_from(pictures + pictures[-1:] * 5):
            recorder.add(frame)
            seen.append(embedded(store))
    assert (seen[1], seen[-1]) == ([1], [1, 2])


def test_frames_with_depth_are_preferred(tmp_path):
    depth = Depth(np.full((12, 16), 2000, np.uint16), (10, 10, 8, 6), Transform())
    frames = [replace(frame, depth=depth if frame.index % 3 == 0 else None) for frame in pan(16)]
    ids = embedded(memory_of(tmp_path / "memory.db", frames))
    assert len(ids) > 2 and all(id_ % 3 == 1 for id_ in ids)


def test_when_a_chosen_frame_is_forgotten_another_takes_its_place(tmp_path):
    store = memory_of(tmp_path / "memory.db", pan(16))
    assert 2 not in embedded(store)
    forgetting.forget(store, until_ns=START_NS + SECOND_NS // 10)
    assert embedded(store)[0] == 2
