import itertools
from dataclasses import replace

import cv2
import numpy as np
import pytest
from recordings import SECOND_NS, START_NS, drive, frames_from, memory_of, pose_at, record, scene
from slam import ATTIC, HALL

from focusgraph_ros.core.errors import MemoryFileError
from focusgraph_ros.core.frames import Depth, Origin
from focusgraph_ros.core.geometry import Transform
from focusgraph_ros.record.mapping import name_of
from focusgraph_ros.record.recorder import Recorder
from focusgraph_ros.settings import Settings
from focusgraph_ros.store import reads
from focusgraph_ros.store.database import Store
from focusgraph_ros.store.forgetting import forget
from focusgraph_ros.store.summary import summarise

CAMERA = Origin("camera", "wall")


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "memory.db", create=True) as store:
        yield store


def clips_of(store):
    """The source indices in each clip."""
    return [[frame.source_index for frame in reads.frames_of(store, [c.id])] for c in reads.clips(store)]


def stored(store):
    return list(itertools.chain(*clips_of(store)))


def stamped(seconds):
    frames = drive(len(seconds))
    return [replace(f, stamp_ns=round(s * SECOND_NS)) for f, s in zip(frames, seconds, strict=True)]


def with_noise(picture, sigma, seed):
    noise = np.random.default_rng(seed).standard_normal(picture.shape, np.float32) * sigma
    return np.clip(picture + noise, 0, 255).astype(np.uint8)


def test_clips_close_when_full_and_at_the_end(store):
    record(store, drive(35))
    assert [len(clip) for clip in clips_of(store)] == [16, 16, 3]
    assert {clip.state for clip in reads.clips(store)} == {"closed"}
    assert (reads.clips(store)[1].start_ns, reads.clips(store)[1].end_ns) == (
        START_NS + 8 * SECOND_NS,
        START_NS + 15_500_000_000,
    )


def test_a_frame_reads_back_with_its_stamp_pose_picture_and_cues(store):
    frames = drive(3)
    record(store, frames)
    [last] = reads.frames_by_id(store, [3])
    assert (last.source_index, last.stamp_ns, last.pose) == (2, frames[2].stamp_ns, frames[2].pose)
    assert cv2.PSNR(reads.picture(store, 3), frames[2].picture) > 22
    _, cues, histograms = reads.signals(store, [1, 2, 3])
    assert (cues[:, :4] > 0).all()
    assert np.linalg.norm(histograms, axis=1) == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("fps", [2, 3, 30])
def test_a_source_at_the_recording_rate_keeps_every_frame_despite_jitter(store, fps):
    jitter = np.random.default_rng(0).uniform(-0.19, 0.19, 100)
    record(store, stamped((np.arange(100) + jitter) / fps), {"recording.fps": fps})
    assert stored(store) == list(range(100))


@pytest.mark.parametrize("camera_hz", [2.4, 5, 29.97])
def test_a_faster_camera_is_stored_at_the_recording_rate(store, camera_hz):
    record(store, stamped(np.arange(0, 20, 1 / camera_hz)))
    assert 39 <= len(stored(store)) <= 41


def test_repeated_and_slightly_late_stamps_neither_add_frames_nor_break_the_session(store):
    record(store, stamped([10, 10, 10.5, 10.2, 11]))
    assert clips_of(store) == [[0, 2, 4]]


@pytest.mark.parametrize(("width", "sigma"), [(640, 3), (640, 12), (160, 3)])
def test_a_still_noisy_camera_stores_one_frame_that_lasts(store, width, sigma):
    room = scene(1, width, width * 3 // 4)
    frames = frames_from([with_noise(room, sigma, seed) for seed in range(30)])
    record(store, frames)
    [frame] = reads.frames_of(store, [1])
    assert stored(store) == [0]
    assert frame.until_ns == reads.clips(store)[0].end_ns == frames[-1].stamp_ns


def test_a_camera_that_shakes_by_a_pixel_on_a_still_robot_stores_one_frame(store):
    room = scene(1, 642, 482)
    offsets = np.random.default_rng(0).integers(0, 3, (12, 2))
    record(store, frames_from([room[y : y + 480, x : x + 640].copy() for x, y in offsets]))
    assert stored(store) == [0]


@pytest.mark.parametrize("change", [(60, 60, 60), (0, -60, 60)], ids=["brighter", "another hue"])
def test_an_object_of_ten_pixels_in_a_still_view_is_stored_as_it_comes_and_goes(store, change):
    room = scene(1, 640, 480) // 2 + 64
    with_object = room.astype(int)
    with_object[203:213, 323:333] += change
    views = [room] * 3 + [with_object] * 3 + [room] * 3
    record(store, frames_from([with_noise(view, 4, seed) for seed, view in enumerate(views)]))
    assert stored(store) == [0, 3, 6]


def test_creeping_a_pixel_a_frame_past_faint_texture_is_stored(store):
    wall = cv2.GaussianBlur(scene(2, 800, 480) // 4 + 100, (0, 0), 8)
    record(store, frames_from([wall[:, x : x + 640].copy() for x in range(60)]))
    assert np.diff([*stored(store), 60]).max() <= 10


def test_moving_along_a_blank_wall_is_stored_by_its_pose(store):
    poses = [
        None,
        pose_at(0),
        pose_at(0.1),
        None,
        pose_at(0.3),
        pose_at(0.3, yaw=0.3),
        pose_at(9, frame="odom"),
    ]
    record(store, frames_from([np.full((120, 160, 3), 200, np.uint8)] * 7, poses=poses))
    assert stored(store) == [0, 1, 4, 5]


def test_every_due_frame_is_stored_when_skipping_is_off(store):
    record(store, frames_from([scene(0)] * 5), {"recording.skip_unchanged": False})
    assert stored(store) == [0, 1, 2, 3, 4]


def test_standing_still_closes_the_clip_before_the_stream_ends(store):
    with Recorder(store, Settings(), CAMERA) as recorder:
        states = []
        for frame in frames_from([scene(0)] * 25 + [scene(1)]):
            recorder.add(frame)
            states.append(reads.clips(store)[0].state)
    assert states.index("closed") == 20
    assert clips_of(store) == [[0], [25]]


def test_a_view_does_not_last_through_a_pause(store):
    record(store, [replace(frame, picture=scene(0)) for frame in stamped([0, 0.5, 60, 60.5])])
    assert [(c.session_id, c.start_ns / 1e9, c.end_ns / 1e9) for c in reads.clips(store)] == [
        (1, 0, 0.5),
        (1, 60, 60.5),
    ]


def test_a_slow_source_is_not_taken_for_pauses(store):
    record(store, stamped(np.arange(10) * 12.0))
    assert clips_of(store) == [[0], list(range(1, 10))]


def test_a_clock_that_jumps_either_way_starts_a_session(store):
    record(store, stamped([5, 5.5, 1.75e9, 1.75e9 + 0.5, 0, 0.5, 1.76e9]))
    assert clips_of(store) == [[0, 1], [2, 3], [4, 5], [6]]
    assert [clip.session_id for clip in reads.clips(store)] == [1, 2, 3, 4]
    assert summarise(store)["frames_read"] == 7


def test_a_late_map_names_the_session_and_another_map_starts_one(store):
    with Recorder(store, Settings(), CAMERA) as recorder:
        for frame, grid in zip(drive(5), [None, HALL, None, ATTIC, ATTIC], strict=True):
            recorder.add(replace(frame, grid=grid))
    assert [session.map_id for session in reads.sessions(store)] == [name_of(HALL), name_of(ATTIC)]
    assert clips_of(store) == [[0, 1, 2], [3, 4]]


def test_a_map_that_changes_after_the_last_stored_frame_leaves_a_finished_session(store):
    with Recorder(store, Settings(), CAMERA) as recorder:
        recorder.add(replace(drive(1)[0], grid=HALL))
        recorder.note_grid(ATTIC)
    assert store.rows("SELECT map_id, finished, state FROM sessions, clips") == [(name_of(HALL), 1, "closed")]


def test_large_pictures_and_depth_are_stored_small_and_point_the_same_way(store):
    millimetres = np.full((720, 1280), 3000, np.uint16)
    millimetres[160:200, 960:1000] = 1000
    depth = Depth(millimetres, (900.0, 900.0, 639.5, 359.5), Transform(z=1.0))
    record(store, [replace(drive(1)[0], picture=scene(0, 1920, 1080), depth=depth)])
    small = reads.depth(store, 1)
    assert (reads.picture(store, 1).shape, small.millimetres.shape) == ((360, 640, 3), (90, 160))
    assert set(np.unique(small.millimetres)) == {1000, 3000}
    fx, fy, cx, cy = small.intrinsics
    v, u = np.argwhere(small.millimetres == 1000).mean(axis=0)
    assert ((u - cx) / fx, (v - cy) / fy) == pytest.approx((340 / 900, -180 / 900))
    assert small.frame_from_camera == depth.frame_from_camera


def test_a_second_recorder_is_refused_under_any_name_until_the_first_closes(store, tmp_path):
    (tmp_path / "link.db").symlink_to(store.path)
    with Recorder(store, Settings(), CAMERA) as first:
        first.add(drive(1)[0])
        with pytest.raises(MemoryFileError, match="Another recorder"):
            Recorder(Store(tmp_path / "link.db"), Settings(), CAMERA)
        assert reads.clips(store)[0].state == "open"
    record(store, drive(1))
    assert len(reads.sessions(store)) == 2


def test_the_next_recorder_closes_the_clip_that_a_crash_left_open(store):
    with pytest.raises(KeyboardInterrupt), Recorder(store, Settings(), CAMERA) as crashing:
        crashing.add(drive(1)[0])
        raise KeyboardInterrupt
    assert reads.clips(store)[0].state == "open"
    with Recorder(store, Settings(), CAMERA):
        assert reads.clips(store)[0].state == "closed"


def test_recording_goes_on_when_its_session_is_forgotten_under_it(store):
    with Recorder(store, Settings(), CAMERA) as recorder:
        for frame in frames_from([scene(0)] * 4):
            recorder.add(frame)
            if frame.index == 1:
                forget(store, session_id=1)
    [frame] = reads.all_frames(store)
    assert (frame.id, frame.session_id, frame.source_index) == (2, 2, 2)


def test_a_source_whose_name_is_not_unicode_is_recorded(tmp_path):
    store = memory_of(tmp_path / "m.db", drive(1), name=b"caf\xe9".decode(errors="surrogateescape"))
    assert reads.sessions(store)[0].source == "caf?"
