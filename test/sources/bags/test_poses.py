"""Poses on the map, from whatever a robot recorded."""

import math

import numpy as np
import pytest
from messages import OPTICAL, amcl_pose, gps_fix, image, odometry, pose_stamped, tf, write_bag

from focusgraph_ros.settings.camera import CameraSettings
from focusgraph_ros.sources.opening import open_source

LEFT = math.pi / 2


def poses_of(tmp_path, records, times_s, topic="/image", frame="camera", **camera):
    records = [*records, *((topic, time_s, image(time_s, frame=frame)) for time_s in times_s)]
    bag = write_bag(tmp_path / "bag", sorted(records, key=lambda record: record[1]))
    return [described(frame.pose) for frame in open_source(bag, CameraSettings(**camera))]


def described(pose):
    base = pose and pose.frame_from_base
    return pose and (pose.frame, pose.is_odometry, pytest.approx((base.x, base.y, base.yaw), abs=0.01))


@pytest.mark.parametrize("by_tf", [False, True])
def test_odometry_carries_a_localiser_s_pose_on_until_the_next(tmp_path, by_tf, caplog):
    """The robot drives for 4 s and stands for a minute."""
    records = [("/amcl_pose", t, amcl_pose(t, 4.0, 3.0 + t, LEFT)) for t in (1, 3.75)]
    for t in np.arange(1, 64, 0.5).tolist():
        x = min(t, 4.0)
        records.append(("/tf", t, tf(t, "odom", "base_link", x)) if by_tf else ("/odom", t, odometry(t, x)))
    poses = poses_of(tmp_path, records, (1, 2.5, 4, 6, 8, 60))
    assert poses == [("map", False, (4, y, LEFT)) for y in (4, 5.5, 7, 7, 7, 7)] and not caplog.records


def test_after_its_localiser_has_died_a_moving_robot_has_odometry_only(tmp_path, caplog):
    records = [("/odom", t, odometry(t, float(t))) for t in range(1, 50)]
    poses = poses_of(tmp_path, [("/amcl_pose", 1, amcl_pose(1, 4.0)), *records], (1, 3, 45))
    assert poses == [("map", False, (4, 0, 0)), ("map", False, (6, 0, 0)), ("odom", True, (45, 0, 0))]
    assert "1 of 3 frames of bag have poses from odometry only" in caplog.text


def test_a_gap_in_odometry_is_not_taken_for_standing_still(tmp_path):
    records = [("/odom", t, odometry(t, float(t))) for t in (1, 2, 8, 9)]
    poses = poses_of(tmp_path, [("/amcl_pose", 1, amcl_pose(1, 4.0)), *records], (1, 5, 9))
    assert poses == [("map", False, (4, 0, 0)), None, ("map", False, (12, 0, 0))]


def test_a_latched_pose_from_before_the_recording_places_a_standing_robot(tmp_path):
    records = [("/odom", t, odometry(t, 7.0)) for t in range(500, 504)]
    poses = poses_of(tmp_path, [("/amcl_pose", 500, amcl_pose(20, 4.0)), *records], (501, 502))
    assert poses == [("map", False, (4, 0, 0))] * 2


@pytest.mark.parametrize("camera", [{}, {"odom_topic": "amcl_pose"}])
def test_amcl_alone_is_silent_while_the_robot_stands(tmp_path, camera, caplog):
    records = [("/amcl_pose", t, amcl_pose(t, x)) for t, x in ((1, 1.0), (2, 1.3), (50, 1.6))]
    poses = poses_of(tmp_path, records, (1.5, 5, 45, 50), **camera)
    assert poses == [("map", False, (x, 0, 0)) for x in (1.15, 1.3, 1.3, 1.6)]
    assert "stand still" in caplog.text


def test_any_other_localiser_s_silence_leaves_the_pose_missing(tmp_path, caplog):
    records = [("/slam/pose", t, pose_stamped(t, "map", x)) for t, x in ((1, 1.0), (50, 9.0))]
    assert poses_of(tmp_path, records, (1, 20)) == [("map", False, (1, 0, 0)), None]
    assert "1 of 2 frames of bag have no pose" in caplog.text


def test_a_pose_that_may_be_anything_s_does_not_overrule_odometry(tmp_path, caplog):
    records = [("/odom", 1, odometry(1, 2.0)), ("/person", 1, pose_stamped(1, "map", 9.0))]
    assert poses_of(tmp_path, records, [1]) == [("odom", True, (2, 0, 0))] and "pose_topic" in caplog.text


@pytest.mark.parametrize(
    ("prefixes", "world", "topic", "is_mounted"),
    [
        (["robot2/"], "{}map", "/image", True),
        (["robot1/", "robot2/", "robot3/"], "{}map", "/image", True),
        (["", "robot2/"], "map", "/image", True),
        (["red_", "blue_"], "map", "/image", True),
        (["robot1/", "robot2/"], "map", "/robot2/image", False),
    ],
)
def test_the_pose_is_that_of_the_robot_that_carries_the_camera(tmp_path, prefixes, world, topic, is_mounted):
    own = prefixes[:2][-1]
    records = [("/robot1/odom", 1, odometry(1, parent="robot1/odom", child="robot1/base"))]
    for prefix in prefixes:
        records += [
            ("/tf", 1, tf(1, world.format(prefix), f"{prefix}odom", y=5.0 if prefix == own else 9.0)),
            ("/tf", 1, tf(1, f"{prefix}odom", f"{prefix}base_link", x=1.0)),
            ("/tf_static", 1, tf(0, f"{prefix}base_link", f"{prefix}eye", 0.3, rotation=OPTICAL)),
        ]
    poses = poses_of(tmp_path, records, [1], topic, f"{own}eye" if is_mounted else "camera")
    assert poses == [(world.format(own), False, (1, 5, 0))]


def test_another_robot_s_pose_is_never_borrowed(tmp_path, caplog):
    records = [("/tf", 1, tf(1, "map", "robot1/base_link")), ("/robot1/amcl_pose", 1, amcl_pose(1, 3.0))]
    assert poses_of(tmp_path, records, [1], "/robot2/image", "robot2/eye") == [None]
    assert "camera.base_frame" in caplog.text


def test_gps_alone_gives_metres_east_and_north_that_are_not_drivable(tmp_path, caplog):
    records = [("/fix", 1, gps_fix(1, 10.0, 10.0, status=-1))]
    records += [("/fix", t, gps_fix(t, 45 + (t - 1) / 111_132, 7 + (t - 1) / 78_847)) for t in range(1, 12)]
    poses = poses_of(tmp_path, records, (1, 10.5))
    assert poses == [("gps_origin", True, (x, x, LEFT / 2)) for x in (0, 9.5)] and "GPS only" in caplog.text


@pytest.mark.parametrize("topic", ["/tf", "/tf_static"])
def test_thousands_of_other_frames_cost_no_pose(tmp_path, topic):
    records = []
    for t in (1, 2):
        shelves = tf(t, "map", "shelf")
        shelves.transforms = [tf(t, "map", f"shelf_{t}_{n}").transforms[0] for n in range(2100)]
        records += [("/tf", t, tf(t, "map", "odom", y=1.0)), ("/tf", t, tf(t, "odom", "base_link", float(t)))]
        records.append((topic, t, shelves))
    assert poses_of(tmp_path, records, (1, 1.5, 2)) == [("map", False, (x, 1, 0)) for x in (1, 1.5, 2)]
