"""One recorder with several cameras."""

import math

import pytest
from fakes import paint
from messages import START_S, compressed, info, write_bag
from recordings import SECOND_NS, START_NS, contents, memory_of, record, scene
from rigs import front_and_rear
from tours import Robot
from typer.testing import CliRunner

from focusgraph_ros.cli.main import app
from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.frames import Frame, Origin
from focusgraph_ros.record.recorder import Recorder
from focusgraph_ros.settings import Settings
from focusgraph_ros.settings.camera import CameraSettings
from focusgraph_ros.sources.opening import open_source
from focusgraph_ros.store import reads
from focusgraph_ros.store.database import Store
from focusgraph_ros.store.summary import summarise

BOTH = "/front/image,/rear/image"


def seen(*shots):
    """Frames from (seconds, camera) pairs. The camera `still` always shows the same."""
    return [
        Frame(
            index,
            START_NS + round(time_s * SECOND_NS),
            scene(0 if camera == "still" else index + 1),
            camera=camera,
        )
        for index, (time_s, camera) in enumerate(shots)
    ]


def both(times_s, cameras=("a", "b")):
    return [(time_s, camera) for time_s in times_s for camera in cameras]


def test_a_second_topic_adds_a_camera_to_the_one_timeline(tmp_path):
    bag, path = write_bag(tmp_path / "bag", front_and_rear()), tmp_path / "memory.db"
    for order in (("front", "rear"), ("rear", "front")):  # the second adds nothing
        topics = [word for name in order for word in ("--topic", f"/{name}/image")]
        CliRunner().invoke(
            app, ["ingest", str(bag), "--memory", str(path), "--no-models", *topics], catch_exceptions=False
        )
    with Store(path) as store:
        frames = reads.all_frames(store)
        assert [(one.source_index, one.camera) for one in frames] == list(enumerate(BOTH.split(",") * 12))
        assert [one.facing.frame_from_base.x for one in frames[:4]] == pytest.approx([0, 0.1, 0.5, 0.6])
        assert [abs(one.facing.frame_from_base.yaw) for one in frames] == pytest.approx([0, math.pi] * 12)
        assert {one.pose.frame_from_base.yaw for one in frames} == {0}
        assert len(reads.sessions(store)) == 1


def test_depth_goes_to_its_own_camera_and_a_camera_that_dies_holds_back_no_other(tmp_path):
    records = [one for one in front_and_rear() if one[0] != "/rear/image" or one[1] < START_S + 1]
    records.append(("/rear/camera_info", START_S + 9, info(START_S, 64, 48, 50.0, "rear_optical")))
    source = open_source(write_bag(tmp_path / "bag", records), CameraSettings(image_topic=BOTH))
    frames = [(frame, source.frames_read) for frame in source]
    assert [bool(frame.depth) for frame, _ in frames] == [True, False] * 2 + [True] * 10
    assert max(read - frame.index for frame, read in frames) <= 5  # a second of both


@pytest.mark.parametrize(
    ("topic", "camera", "poses", "reason"),
    [
        (None, {}, None, "--topic for each"),
        ("/front/image,/side", {}, None, "no images on /side"),
        ("/front/image,front/image", {}, None, "repeated"),
        ("/front/image,", {}, None, "empty"),
        ("/rear/image,/rear/image/compressed", {}, None, "one camera"),
        (BOTH, {"depth_topic": "a,b,c"}, None, "more depth"),
        (BOTH, {}, "frame,x,y,yaw\n0,0,0,0\n", "by time"),
    ],
)
def test_cameras_that_are_named_wrongly_are_refused(tmp_path, topic, camera, poses, reason):
    twin = ("/rear/image/compressed", START_S + 9, compressed(START_S, scene(0)))
    bag = write_bag(tmp_path / "bag", [*front_and_rear(), twin])
    (tmp_path / "poses.csv").write_text(poses or "")
    with pytest.raises(InputError, match=reason):
        open_source(bag, CameraSettings(**camera), topic=topic, poses=poses and tmp_path / "poses.csv")


def test_each_camera_has_its_own_rate_clips_and_stillness(tmp_path):
    frames = seen(*both([n / 4 for n in range(24)], ("moving", "still")))
    store = memory_of(tmp_path / "memory.db", frames, {"recording.clip_frames": 8})
    assert store.rows(
        """SELECT clips.camera, count(*), (max(until_ns) - ?) / 1e9 FROM clips JOIN frames
        ON clip_id = clips.id AND frames.camera = clips.camera GROUP BY clips.id""",
        [START_NS],
    ) == [("moving", 8, 3.5), ("still", 1, 5.5), ("moving", 4, 5.5)]


@pytest.mark.parametrize(
    ("shots", "sessions"),
    [
        ([*both([10, 11]), *both([8, 9])], [1] * 4 + [2] * 4),
        ([*both([0, 1]), *both([5000, 5001])], [1] * 4 + [2] * 4),
        ([*both([0, 1]), (400, "a"), (800, "a"), *both([801])], [1] * 8),
    ],
    ids=["back", "ahead", "one returns"],
)
def test_a_jump_of_the_clock_starts_one_session_and_a_camera_that_returns_none(tmp_path, shots, sessions):
    store = memory_of(tmp_path / "memory.db", seen(*shots))
    assert [id_ for (id_,) in store.rows("SELECT session_id FROM frames ORDER BY id")] == sessions


@pytest.mark.parametrize("cut", [1, 4, 7, 12])
def test_an_interrupted_ingest_ends_as_a_whole_one(tmp_path, cut):
    frames = seen(*both([0, 0.5, 1, 9, 9.5, 3, 3.5], ("moving", "still")))
    changes = {"recording.clip_frames": 2}
    store, origin = Store(tmp_path / "cut.db", create=True), Origin("synthetic", "wall", "tour")
    with pytest.raises(KeyboardInterrupt), Recorder(store, Settings().changed(changes), origin) as recorder:
        for frame in frames[:cut]:
            recorder.add(frame)
        raise KeyboardInterrupt
    whole = memory_of(tmp_path / "whole.db", frames, changes, fingerprint="tour")
    assert contents(record(store, frames, changes, fingerprint="tour")) == contents(whole)


def test_two_cameras_do_not_make_a_clip_age_twice_as_fast(tmp_path):
    store = memory_of(tmp_path / "memory.db", seen(*both(range(20))), {"recording.clip_frames": 5})
    assert reads.last_older_than(store, 11 * SECOND_NS, None) == 2
    assert reads.last_older_than(store, 15 * SECOND_NS, None) == 0


def test_two_cameras_do_not_double_the_recorded_time(tmp_path):
    store = memory_of(tmp_path / "memory.db", seen(*both(range(20))), {"recording.clip_frames": 5})
    assert summarise(store)["recorded_s"] == 19


@pytest.mark.models
def test_a_thing_that_passes_from_one_camera_to_the_other_was_seen_once(tmp_path):
    in_sight = {"front": [*range(4, 10), *range(34, 40)], "rear": range(11, 17)}
    frames = [
        Frame(index, START_NS + step * SECOND_NS // 2, paint(colour), camera=camera)
        for index, (step, camera) in enumerate(both(range(44), in_sight))
        for colour in ["red" if step in in_sight[camera] else "grey"]
    ]
    assert Robot(tmp_path, frames).ask("How many times did you see the red box?").answer == "2 times."
