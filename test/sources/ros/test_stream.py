import math
import struct
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from messages import OPTICAL, START_S, compressed, grid, image, info, ns, odometry, tf

from focusgraph_ros.settings.camera import CameraSettings
from focusgraph_ros.sources.ros.stream import CameraStream


def run(events, **camera):
    """The frames from (kind, message) events. An image arrives at its stamp, or at a third value."""
    stream, frames = CameraStream(CameraSettings(**camera)), []
    for kind, message, *received_s in events:
        if kind == "image":
            stamp = message.header.stamp
            stream.add_image(message, ns(received_s[0] if received_s else stamp.sec + stamp.nanosec / 1e9))
        elif kind in ("tf", "static"):
            stream.add_tf(message, static=kind == "static")
        else:
            getattr(stream, f"add_{kind}")(message)
        frames += stream.ready()
    return frames + list(stream.flush())


def place(frame):
    base = frame.pose.frame_from_base
    return frame.pose.frame, frame.pose.is_odometry, pytest.approx((base.x, base.y, base.yaw), abs=1e-6)


def drive(start_s, seconds, y=0.0):
    """1 m/s along x in odom, which is 10 m from the map's origin. Each image precedes its transform."""
    for step in range(seconds * 10):
        time_s = start_s + step / 10
        yield "tf", tf(time_s, "map", "odom", x=10.0)
        yield "tf", tf(time_s, "odom", "base_link", x=step / 10, y=y)
        if step < seconds * 10 - 1:
            yield "image", image(time_s + 0.05)


def test_a_pose_is_interpolated_at_the_stamp_along_the_shorter_arc():
    (frame,) = run(
        [
            ("static", tf(0, "/map", "/odom", y=1.0)),
            ("tf", tf(1, "odom", "/base_link", x=0.0, yaw=3.0)),
            ("image", image(1.25)),
            ("tf", tf(2, "odom", "base_link", x=4.0, yaw=-3.0)),
        ]
    )
    assert place(frame) == ("map", False, (1.0, 1.0, 3.0 + (math.tau - 6.0) / 4))


def test_a_frame_leaves_as_soon_as_its_pose_has_come():
    stream = CameraStream(CameraSettings())
    stream.add_tf(tf(1, "map", "base_link"), static=False)
    stream.add_image(image(1.1), 0)
    assert not list(stream.ready())
    stream.add_tf(tf(1.2, "map", "base_link", x=2.0), static=False)
    assert [place(frame) for frame in stream.ready()] == [("map", False, (1.0, 0, 0))]
    assert stream.latest_pose().frame_from_base.x == 2.0


def test_without_poses_a_frame_waits_for_a_picture_a_second_newer():
    stream = CameraStream(CameraSettings())
    released = []
    for time_s in (1.0, 1.5, 2.0, 2.5):
        stream.add_image(image(time_s), 0)
        released.append([(frame.index, frame.pose) for frame in stream.ready()])
    assert released == [[], [], [(0, None)], [(1, None)]]
    assert stream.latest_pose() is None


@settings(max_examples=25, deadline=None)
@given(st.lists(st.floats(0, 0.7), min_size=3, max_size=3))
def test_how_topics_interleave_changes_no_frame(delays_s):
    def arrival_s(event):
        kind, message = event
        link = message.transforms[0] if kind == "tf" else message
        topic = ["map", "odom", "camera"].index(link.header.frame_id)
        return link.header.stamp.sec + link.header.stamp.nanosec / 1e9 + delays_s[topic]

    frames = run(sorted(drive(100, 3), key=arrival_s))
    assert [frame.stamp_ns for frame in frames] == [ns(100.05 + step / 10) for step in range(29)]
    assert [place(frame) for frame in frames] == [("map", False, (10.05 + n / 10, 0, 0)) for n in range(29)]


def test_a_silence_in_tf_leaves_the_pose_missing():
    events = [("tf", tf(1, "map", "base_link")), ("tf", tf(11, "map", "base_link", x=9.0))]
    frames = run([*events, *(("image", image(time_s)) for time_s in (1.1, 6, 20))])
    assert [frame.pose is not None for frame in frames] == [True, False, False]


@pytest.mark.parametrize("prefix", ["", "robot1/"])
def test_a_rare_correction_holds_until_the_next_and_is_never_blended(prefix):
    events = [("tf", tf(time_s, "map", f"{prefix}odom", x=x)) for time_s, x in ((1, 5.0), (9, 50.0))]
    for time_s in (8, 10):
        events += [("tf", tf(time_s, f"{prefix}odom", f"{prefix}base_link", x=1.0)), ("image", image(time_s))]
    assert [place(frame) for frame in run(events)] == [("map", False, (6, 0, 0)), ("map", False, (51, 0, 0))]


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        ([("tf", tf(1, "odom", "base_link", x=2.0))], ("odom", True, (2, 0, 0))),
        ([("tf", tf(1, "map", "base_footprint", x=2.0))], ("map", False, (2, 0, 0))),
        ([("tf", tf(1, "world", "base_link", x=2.0))], ("world", True, (2, 0, 0))),
        ([("odometry", odometry(1, x=2.0, child="chassis"))], ("odom", True, (2, 0, 0))),
        ([("odometry", odometry(1, x=2.0, parent="/map"))], ("map", False, (2, 0, 0))),
        ([("odometry", odometry(1, x=2.0)), ("tf", tf(1, "map", "odom", y=3.0))], ("map", False, (2, 3, 0))),
        (
            [("odometry", odometry(1, x=2.0)), ("tf", tf(1, "odom", "base_link", x=7.0))],
            ("odom", True, (7, 0, 0)),
        ),
        (
            [("odometry", odometry(1, x=2.0, child="imu")), ("static", tf(0, "base_link", "imu", x=0.5))],
            ("odom", True, (1.5, 0, 0)),
        ),
        (
            [
                ("tf", tf(1, "map", "rig", x=2.0, yaw=1.0)),
                ("static", tf(0, "rig", "camera", rotation=OPTICAL)),
            ],
            ("map", False, (2, 0, 1)),
        ),
    ],
)
def test_the_best_pose_there_is_stands_in_for_a_missing_one(events, expected):
    (frame,) = run([("image", image(1)), *events])
    assert place(frame) == expected


@pytest.mark.parametrize(
    "events",
    [
        [("static", tf(0, "base_link", "camera"))],
        [("static", tf(0, "base_footprint", "base_link", z=0.1))],
        [("tf", tf(1, "map", "base_link", x=math.nan))],
        [("tf", tf(1, "map", "base_link", rotation=(0.0, 0.0, 0.0, 0.0)))],
        [("static", tf(0, "wheel", "base_link")), ("static", tf(0, "base_link", "wheel"))],
    ],
)
def test_a_missing_pose_stays_missing(events):
    (frame,) = run([*events, ("image", image(1))])
    assert frame.pose is None


@pytest.mark.parametrize("restart_s", [1, 98])
@pytest.mark.parametrize("first", ["tf", "image"])
def test_after_time_jumps_back_each_frame_has_the_pose_of_its_own_run(restart_s, first):
    again = list(drive(restart_s, 4, y=5.0))
    if first == "image":
        again.insert(0, again.pop(2))
    frames = run([*drive(100, 4), *again])
    expected = [("map", False, (10.05 + step / 10, y, 0)) for y in (0, 5) for step in range(39)]
    assert [place(frame) for frame in frames] == expected
    assert frames[39].stamp_ns == ns(restart_s + 0.05)


def test_another_frame_s_erratic_stamps_cost_the_base_no_pose():
    noise = [("tf", tf(500, "camera", "marker")), ("tf", tf(3, "camera", "marker"))]
    frames = run(event for step in drive(100, 2) for event in (step, *noise))
    assert [place(frame) for frame in frames] == [("map", False, (10.05 + n / 10, 0, 0)) for n in range(19)]


@pytest.mark.parametrize(
    ("headers_s", "expected_ns"),
    [
        ([0, 0, 0], [ns(500), ns(500.6), ns(501.2)]),
        ([7, 0, 8], [ns(7), ns(7.6), ns(8)]),
        ([7, 7, 7], [ns(7), ns(7) + 1, ns(8.2)]),
        ([7, 6.9, 7.1], [ns(7), ns(7) + 1, ns(7.1)]),
        ([7, 3, 4], [ns(7), ns(3), ns(4)]),
    ],
)
def test_stamps_that_are_zero_stuck_or_out_of_order_are_made_to_rise(headers_s, expected_ns):
    frames = run(("image", image(time_s), 500 + 0.6 * n) for n, time_s in enumerate(headers_s))
    assert [frame.stamp_ns for frame in frames] == expected_ns


def test_a_camera_on_its_own_clock_keeps_its_stamps_and_takes_the_pose_at_arrival():
    poses = [("tf", tf(START_S + n, "map", "base_link", x=float(n))) for n in (0, 1)]
    (frame,) = run([*poses, ("image", image(42), START_S + 0.5)])
    assert (frame.stamp_ns, place(frame)) == (ns(42), ("map", False, (0.5, 0, 0)))


def test_bad_images_are_counted_with_one_warning_a_cause(caplog):
    stream = CameraStream(CameraSettings())
    sizes = [np.zeros((6, 8, 3), np.uint8), np.zeros((10, 4, 3), np.uint8)]
    for n, encoding in enumerate(["bgr8", "16UC1", "hsv", "16UC1", "hsv", "bgr8"]):
        stream.add_image(image(1 + n, sizes[n % 2], encoding), 0)
    assert [(frame.index, frame.picture.shape) for frame in stream.flush()] == [
        (0, (6, 8, 3)),
        (5, (10, 4, 3)),
    ]
    assert (stream.frames_read, stream.frames_rejected, len(caplog.records)) == (6, 4, 2)


def test_memory_stays_level_while_the_stream_runs():
    stream, sizes = CameraStream(CameraSettings(depth_topic="depth")), []
    tracemalloc.start()
    for step in range(1500):
        stream.add_tf(tf(1 + step / 5, "odom", "base_link", x=step / 7), static=False)
        stream.add_odometry(odometry(1 + step / 5, x=step / 7))
        stream.add_depth(image(1 + step / 5, np.ones((30, 40), np.uint16), "16UC1"))
        stream.add_image(image(1 + step / 5), 0)
        list(stream.ready())
        if step in (500, 1499):
            sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[1] - sizes[0] < 100_000


METRES = np.full((480, 640), 2.5, np.float32)
METRES[0] = np.nan
MILLIMETRES = np.nan_to_num(METRES * 1000).astype(np.uint16)
INVERSE = np.nan_to_num(10100 / METRES - 1009).astype(np.uint16)


def with_depth(depth, mount=OPTICAL):
    events = [
        ("tf", tf(1, "map", "base_link", x=1.0, yaw=math.pi / 2)),
        ("image", image(1)),
        ("depth", depth),
        ("info", info(1, 1280, 960, focal=1000.0)),
        ("static", tf(0, "base_link", "camera", x=0.2, z=0.5, rotation=mount)),
    ]
    return run(events, depth_topic="depth")[0]


@pytest.mark.parametrize("mount", [OPTICAL, None], ids=["optical frame", "body frame"])
@pytest.mark.parametrize(
    "message",
    [
        image(1, MILLIMETRES, "16UC1", padding=4, big_endian=True),
        image(1.02, METRES, "32FC1"),
        compressed(1, MILLIMETRES, "16UC1; compressedDepth png", prefix=bytes(12)),
        compressed(1, INVERSE, "32FC1; compressedDepth", prefix=struct.pack("<iff", 0, 10100, -1009)),
        compressed(1, MILLIMETRES, "16UC1; png compressed"),
    ],
)
def test_depth_places_what_is_straight_ahead_in_the_map(message, mount):
    depth = with_depth(message, mount).depth
    assert depth.millimetres.shape == (240, 320)
    assert (depth.millimetres[0] == 0).all() and (depth.millimetres[1:] == 2500).all()
    assert depth.intrinsics == pytest.approx((250, 250, 159.75, 119.75))
    assert depth.frame_from_camera.apply([0.1, 0, 2.5]) == pytest.approx([1.1, 2.7, 0.5])


@pytest.mark.parametrize(
    "message", [image(1.2, MILLIMETRES, "16UC1"), image(1), compressed(1, np.uint8([[1]]))]
)
def test_depth_of_another_moment_or_no_depth_at_all_is_left_out(message):
    frame = with_depth(message)
    assert frame.pose is not None and frame.depth is None


def test_the_newest_grid_is_told_once_and_an_empty_one_is_none():
    stream, room = CameraStream(CameraSettings()), np.pad(np.zeros((38, 58)), 1, constant_values=100)
    for message in (grid(1, room.T), grid(2, room, x=-2.0), grid(3, room[:0])):
        stream.add_map(message)
    told = stream.take_grid()
    assert (told.origin.x, stream.take_grid()) == (-2, None) and np.array_equal(told.cells, room)
