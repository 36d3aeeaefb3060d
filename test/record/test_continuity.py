from dataclasses import replace

import pytest
from recordings import START_NS, frames_from, memory_of, pose_at, record, scene
from slam import ATTIC, HALL

from focusgraph_ros.core.answers import Here, Pose
from focusgraph_ros.core.errors import MemoryFileError
from focusgraph_ros.core.frames import Frame, Origin
from focusgraph_ros.core.geometry import Transform
from focusgraph_ros.core.jumps import Jump
from focusgraph_ros.record.recorder import Recorder
from focusgraph_ros.settings import Settings
from focusgraph_ros.store import places, reads
from focusgraph_ros.store.database import Store
from focusgraph_ros.store.forgetting import forget

CAMERA = Origin("camera", "wall", map_id="hall")
JUMP = Jump("map", START_NS, Transform(), Transform(7.0))


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "memory.db", create=True) as store:
        yield store


def along(*xs, fps=2.0):
    return frames_from([scene(i) for i in range(len(xs))], poses=[pose_at(x) for x in xs], fps=fps)


def jumps_after(store, table="frames"):
    """For each row, the jump that ended its epoch."""
    sql = f"SELECT jump_m FROM {table} JOIN pose_epochs ON pose_epochs.id = epoch_id ORDER BY {table}.rowid"
    return [jump_m for (jump_m,) in store.rows(sql)]


def test_a_jump_ends_the_epoch_of_every_pose_before_it_but_not_the_session(store):
    record(store, along(0, 1, 2, 43, 44))
    assert jumps_after(store) == [41, 41, 41, None, None]
    assert store.rows("SELECT count(*) FROM sessions") == [(1,)]


def errors_after(store, *events):
    """An event is the x of a frame, or the x before and after a jump, and the error that was admitted."""
    with Recorder(store, Settings(), CAMERA) as recorder:
        for index, event in enumerate(events):
            if isinstance(event, tuple):
                recorder.note_jump(Jump("map", 0, Transform(event[0]), Transform(event[1]), *event[2:]))
            else:
                recorder.add(Frame(index, START_NS + index * 10**11, scene(index), pose_at(event)))
    return [round(frame.error_m, 1) for frame in reads.all_frames(store)]


@pytest.mark.parametrize(
    ("events", "errors_m"),
    [
        ([0, 8, 10, (10, 11.2), 12], [0.7, 0.7, 1.2, 0.1]),
        ([0, 10, (10, 13), 13], [3, 3, 0.1]),
        ([0, 10, (10, 13, 3.0), 13], [0.1, 3, 0.1]),
        ([0, (10, 10.8), (11, 11.8), (12, 12.8), 13], [2.4, 0.1]),
        ([0, (10, 10.8), (20, 20.8), (30, 30.8), 31], [0.3, 0.1]),
        ([0, (10, 30), 30, (30, 10), 10], [0.1, 20, 0.1]),
        ([0, (10, 15), 15, 30, (30, 25), 25], [5, 5, 5, 0.1]),
        ([*range(0, 1201, 200), (1200, 1209)], [0.1] * 3 + [9] * 4),
    ],
    ids=["a slip", "lost", "admitted", "in steps", "drift", "a wrong click", "lost twice", "a long day"],
)
def test_a_jump_tells_how_wrong_the_poses_before_it_may_be(store, events, errors_m):
    assert errors_after(store, *events) == errors_m


def test_a_jump_between_frames_that_are_not_due_is_found(store):
    record(store, along(0, 0, 1.25, 1.25, 1.25, 1.25, fps=10))
    assert jumps_after(store) == [1.25, None]


def test_a_robot_may_be_as_fast_as_the_setting_says(store):
    record(store, along(0, 4, 8), {"recall.max_speed_mps": 10})
    assert jumps_after(store) == [None] * 3


def test_a_jump_spares_earlier_runs_and_earlier_maps(store):
    record(store, [replace(along(0)[0], grid=HALL)])
    record(
        store,
        [replace(one, grid=grid) for one, grid in zip(along(0, 50, 57), [HALL, ATTIC, None], strict=True)],
    )
    assert jumps_after(store) == [None, None, 7, None]


def test_a_jump_reaches_back_over_a_clock_that_was_set(store):
    first, *rest = along(0, 0, 7)
    record(store, [replace(first, stamp_ns=10**9), *rest])
    assert jumps_after(store) == [7, 7, None]


def test_a_place_named_before_a_jump_is_in_doubt_and_one_named_after_is_not(store):
    before, after = along(0, 7)
    with Recorder(store, Settings(), CAMERA) as recorder:
        places.name_place(store, "early", Here(None, "hall", Pose("map", 0, 0, 0)), False)
        recorder.add(before)
        recorder.note_jump(JUMP)
        places.name_place(store, "late", Here(1, "hall", Pose("map", 7, 0, 0)), False)
        recorder.add(after)
    assert jumps_after(store, "places") == jumps_after(store) == [7, None]


def test_a_jump_that_cannot_be_written_is_kept_until_it_can(store):
    before, after, later = along(0, 7, 8)
    with Recorder(store, Settings(), CAMERA) as recorder:
        recorder.add(before)
        store.rows("PRAGMA query_only = 1")
        with pytest.raises(MemoryFileError):
            recorder.add(after)
        assert recorder.has_unsaved_jump
        store.rows("PRAGMA query_only = 0")
        recorder.add(later)
        assert not recorder.has_unsaved_jump
    assert jumps_after(store) == [7, None]


@pytest.mark.parametrize("cut", range(1, 6))
def test_a_resumed_ingest_finds_the_same_epochs(store, tmp_path, cut):
    frames, origin = along(0, 1, 9, 10, 30, 31), Origin("synthetic", "wall", "tour")
    with pytest.raises(KeyboardInterrupt), Recorder(store, Settings(), origin) as recorder:
        for frame in frames[:cut]:
            recorder.add(frame)
        raise KeyboardInterrupt
    record(store, frames, fingerprint="tour")
    assert jumps_after(store) == [8, 8, 20, 20, None, None]
    sql = "SELECT id, session_id, is_open, jump_m, error_m > 1 FROM pose_epochs"
    assert store.rows(sql) == memory_of(tmp_path / "whole.db", frames, fingerprint="tour").rows(sql)


def test_forgetting_a_session_keeps_only_the_epochs_of_its_places(store):
    places.name_place_of(record(store, along(0, 7)), "dock", 1)
    forget(store, session_id=1)
    assert store.rows("SELECT session_id, jump_m FROM pose_epochs") == [(None, 7)]
