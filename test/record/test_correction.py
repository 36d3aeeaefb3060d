"""The robot drives round a circle while its localisation drifts, and a better trajectory comes later."""

import math
from dataclasses import astuple, replace

import numpy as np
import pytest
from recordings import SECOND_NS, START_NS, frames_from, memory_of, record, scene
from typer.testing import CliRunner

from focusgraph_ros.cli.main import app
from focusgraph_ros.core.answers import Here, Pose
from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.frames import Depth, Origin
from focusgraph_ros.core.geometry import BasePose, Transform
from focusgraph_ros.core.jumps import Jump
from focusgraph_ros.core.trajectory import Trajectory
from focusgraph_ros.recall.drivability import against_pose
from focusgraph_ros.record.correction import correct_from_file, follow
from focusgraph_ros.record.recorder import Recorder
from focusgraph_ros.settings import Settings
from focusgraph_ros.store import corrections, epochs, places, reads
from focusgraph_ros.store.database import Store
from focusgraph_ros.store.forgetting import thin_clip

SECONDS = np.arange(60) / 2
BASE_FROM_CAMERA = Transform(0.2, 0, 0.5, -0.5, 0.5, -0.5, 0.5)
DEPTH = Depth(np.full((4, 4), 1000, np.uint16), (4, 4, 2, 2), BASE_FROM_CAMERA)


def truth(time_s):
    """At 1 m/s."""
    return Transform.planar(6 * math.sin(time_s / 6), 6 - 6 * math.cos(time_s / 6), time_s / 6)


def drifted(time_s):
    return Transform.planar(0.1 * time_s, 0, 0.01 * time_s) @ truth(time_s)


def lap(seconds=SECONDS, pose_at=drifted, frame="map"):
    frames = frames_from([scene(index, 32, 24) for index in range(len(seconds))])
    return [
        replace(
            one,
            stamp_ns=stamp(time_s),
            pose=BasePose(frame, pose_at(time_s), frame == "odom"),
            depth=replace(DEPTH, frame_from_camera=pose_at(time_s) @ BASE_FROM_CAMERA),
        )
        for one, time_s in zip(frames, seconds, strict=True)
    ]


def stamp(time_s):
    return START_NS + round(time_s * SECOND_NS)


def trajectory(seconds, pose_at=truth):
    return Trajectory.of({stamp(time_s): pose_at(time_s) for time_s in seconds}, "map")


def tum(folder, seconds, start_s=START_NS / SECOND_NS, pose_at=truth):
    lines = (" ".join(f"{value:.6f}" for value in (start_s + s, *astuple(pose_at(s)))) for s in seconds)
    (folder / "poses.txt").write_text("\n".join(lines))
    return folder / "poses.txt"


def errors_m(store):
    frames = reads.frames_by_id(store, range(200))
    seconds = [(frame.stamp_ns - START_NS) / SECOND_NS for frame in frames]
    pairs = zip(frames, map(truth, seconds), strict=True)
    return [math.dist(frame.pose.frame_from_base.translation, true.translation) for frame, true in pairs]


def doubts(store, things=None, here=Here(1, "hall", None)):  # noqa: B008
    things = things or reads.frames_by_id(store, range(200))
    return [against_pose(epochs.epoch(store, one.epoch_id), one.error_m, here) for one in things]


@pytest.fixture
def store(tmp_path):
    return memory_of(tmp_path / "memory.db", lap(), map_id="hall")


def test_the_command_moves_frames_depth_and_places_and_may_be_run_twice(store, tmp_path):
    places.name_place_of(store, "dock", 41)
    command = ["correct", str(tum(tmp_path, np.arange(0, 30, 0.1))), "--memory", str(store.path)]
    assert max(errors_m(store)) > 2
    assert CliRunner().invoke(app, command).output.startswith("Corrected 60 of 60 frames.")
    assert CliRunner().invoke(app, command).output.endswith("The largest move was 0.00 m.\n")
    assert max(errors_m(store)) < 1e-4
    true, [dock] = truth(20), places.places(store)
    assert astuple(dock.pose)[1:] == pytest.approx((true.x, true.y, true.yaw), abs=1e-4)
    camera = reads.depth(store, 41).frame_from_camera
    assert camera.apply([1, 2, 3]) == pytest.approx((true @ BASE_FROM_CAMERA).apply([1, 2, 3]), abs=1e-4)
    assert not any(doubts(store) + doubts(store, [dock]))


def test_between_keyframes_the_path_keeps_its_shape(store, tmp_path):
    """Straight lines between keyframes 5 m apart would cut 0.5 m off the circle."""
    correct_from_file(store, tum(tmp_path, np.arange(2.2, 30, 5)), Settings())
    assert max(errors_m(store)) < 0.35
    assert np.mean(errors_m(store)) < 0.15


def test_thinned_clips_are_corrected_with_the_places_whose_frames_are_gone(store, tmp_path):
    places.name_place_of(store, "dock", 19)
    for clip in reads.clips(store):
        thin_clip(store, clip.id, range(1, 61, 4))
    correct_from_file(store, tum(tmp_path, np.arange(-0.7, 30, 1.5)), Settings())
    assert max(errors_m(store)) < 0.1
    dock = places.place(store, "dock").pose
    assert (dock.x, dock.y) == pytest.approx((truth(9).x, truth(9).y), abs=0.2)


def test_what_a_trajectory_leaves_out_is_refused_if_its_neighbours_were_far_off(store, tmp_path):
    places.name_place_of(store, "late", 60)
    outcome = correct_from_file(store, tum(tmp_path, np.arange(0, 25.05, 0.1)[:-20]), Settings())
    assert outcome.covered in range(47, 55)
    assert [bool(doubt) for doubt in doubts(store)] == [index >= outcome.covered for index in range(60)]
    assert all(doubts(store, places.places(store)))


def test_a_place_far_from_any_frame_is_refused_and_not_moved_by_guess(tmp_path):
    with Store(tmp_path / "memory.db", create=True) as store:
        with Recorder(store, Settings(), Origin("camera", "wall", map_id="hall")) as recorder:
            for frame in lap():
                recorder.add(frame)
            places.name_place(store, "far", Here(1, "hall", Pose("map", 50, 0, 0)), False)
        correct_from_file(store, tum(tmp_path, SECONDS), Settings())
        assert places.place(store, "far").pose.x == 50
        assert all(doubts(store, places.places(store)))


@pytest.mark.parametrize("has_odometry", [True, False])
def test_a_session_with_no_map_is_put_on_one(tmp_path, has_odometry):
    frames = [one if has_odometry else replace(one, pose=None, depth=None) for one in lap(frame="odom")]
    store = memory_of(tmp_path / "memory.db", frames)
    correct_from_file(store, tum(tmp_path, SECONDS, start_s=0), Settings(), map_id="hall")
    assert max(errors_m(store)) < 1e-4
    assert not any(doubts(store, here=Here(None, "hall", None)))
    assert all(doubts(store, here=Here(None, "attic", None)))


def test_a_file_may_count_frames(store, tmp_path):
    rows = (f"{index},{truth(s).x},{truth(s).y},{truth(s).yaw}" for index, s in enumerate(SECONDS))
    (tmp_path / "poses.csv").write_text("\n".join(["frame,x,y,yaw", *rows]))
    correct_from_file(store, tmp_path / "poses.csv", Settings())
    assert max(errors_m(store)) < 1e-6


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"start_s": START_NS / SECOND_NS + 3600}, "check their clocks"),
        ({"start_s": 1e9}, "one clock"),
        ({"pose_at": lambda s: Transform(x=9.0 * (s >= 10)) @ truth(s)}, "jump 10.0 s after"),
    ],
)
def test_a_file_that_does_not_fit_changes_nothing(store, tmp_path, options, cause):
    before = errors_m(store)
    with pytest.raises(InputError, match=cause):
        correct_from_file(store, tum(tmp_path, SECONDS, **options), Settings())
    assert errors_m(store) == before


def test_of_several_sessions_only_the_chosen_one_is_corrected(store, tmp_path):
    record(store, lap(), map_id="hall")
    for session_id in (None, 3):
        with pytest.raises(InputError, match="--session"):
            correct_from_file(store, tum(tmp_path, SECONDS), Settings(), session_id)
    correct_from_file(store, tum(tmp_path, SECONDS), Settings(), 2)
    assert max(errors_m(store)[60:]) < 1e-4 < errors_m(store)[59]


def test_a_correction_that_was_cut_short_is_finished_by_doing_it_again(store, tmp_path, monkeypatch):
    def stop(db, moves):
        if 50 in moves:
            raise KeyboardInterrupt

    places.name_place_of(store, "dock", 21)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(corrections, "FRAMES_AT_ONCE", 16)
        patch.setattr(corrections, "_move_depths", stop)
        correct_from_file(store, tum(tmp_path, SECONDS), Settings())
    assert errors_m(store)[20] < 1e-4 < errors_m(store)[59]
    correct_from_file(store, tum(tmp_path, SECONDS), Settings())
    assert max(errors_m(store)) < 1e-4
    assert places.place(store, "dock").pose.x == pytest.approx(truth(10).x, abs=1e-4)


@pytest.fixture
def closed(tmp_path):
    """Still recording. The loop closed at 27 s, and localisation has been right since."""
    store = Store(tmp_path / "live.db", create=True)
    with Recorder(store, Settings(), Origin("camera", "wall", map_id="hall")) as recorder:
        for frame in lap(pose_at=lambda s: drifted(s) if s < 27 else truth(s)):
            recorder.add(frame)
        assert all(doubts(store)[:54])
        yield store, recorder


def test_a_path_makes_the_poses_from_before_the_closure_drivable_until_the_next_jump(closed):
    store, recorder = closed
    assert follow(store, 1, trajectory(np.arange(0.2, 29, 1))).covered == 60
    assert max(errors_m(store)) < 0.1
    assert not any(doubts(store))
    recorder.note_jump(Jump("map", stamp(30), truth(30), Transform(5.0) @ truth(30)))
    assert all(doubts(store))


@pytest.mark.parametrize(
    ("path", "frame", "cause"),
    [
        (trajectory(SECONDS[:50], drifted), "map", "since the last jump"),
        (trajectory(SECONDS + 40), "map", "since the last jump"),
        (trajectory(SECONDS, drifted), "map", "from the recorded pose"),
        (trajectory(SECONDS, lambda s: truth(s) @ BASE_FROM_CAMERA), "map", "from the recorded pose"),
        (trajectory(SECONDS), "odom", "'odom'"),
    ],
    ids=["from before the closure", "planned", "not optimised", "a camera's", "another frame"],
)
def test_a_path_that_does_not_end_where_the_robot_is_changes_nothing(closed, path, frame, cause):
    store, _ = closed
    before = errors_m(store), doubts(store)
    with pytest.raises(InputError, match=cause):
        follow(store, 1, replace(path, frame=frame))
    assert (errors_m(store), doubts(store)) == before
