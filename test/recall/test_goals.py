import math
from dataclasses import replace

import numpy as np
import pytest
from fakes import COLOURS, paint
from recordings import SECOND_NS, START_NS, frames_from, pose_at, record
from tours import EVERY_FRAME, STEP_M, Robot, tour

from focusgraph_ros import Pose
from focusgraph_ros.core.answers import Here
from focusgraph_ros.core.frames import Depth
from focusgraph_ros.core.geometry import Transform

pytestmark = pytest.mark.models
BASE_FROM_CAMERA = Transform(0, 0, 0.5, -0.5, 0.5, -0.5, 0.5)
WHERE = "Where is the red box?"


def test_the_goal_is_the_base_s_pose_at_the_frame(tmp_path):
    [goal] = Robot(tmp_path, tour("grey", "red")).ask(WHERE).goals
    assert (goal.pose, goal.drivable) == (Pose("map", STEP_M * goal.source_index, 0, 0), True)


def test_with_no_pose_the_goal_says_so(tmp_path):
    answer = Robot(tmp_path, frames_from([paint("red")] * 4)).ask(WHERE)
    assert (answer.goals[0].pose, answer.goals[0].drivable) == (None, False)
    assert "No pose" in answer.message


@pytest.mark.parametrize(
    ("frame", "then", "now", "reason"),
    [
        ("map", "office", "office", ""),
        ("map", "office", "warehouse", "another map"),
        ("map", None, "office", "unknown"),
        ("map", None, None, "unknown"),
        ("odom", "office", "office", "odometry"),
    ],
)
def test_an_earlier_session_is_drivable_only_on_the_same_map(tmp_path, frame, then, now, reason):
    robot = Robot(tmp_path, tour("red", frame=frame), map_id=then)
    assert robot.ask(WHERE).goals[0].drivable
    [after_restart] = robot.ask(WHERE, here=Here(None, now, None)).goals
    record(
        robot.store, tour("grey", start_ns=START_NS + 60 * SECOND_NS, frame=frame), EVERY_FRAME, map_id=now
    )
    for goal in (after_restart, robot.ask(WHERE).goals[0]):
        assert goal.drivable == (not reason)
        assert reason in goal.message


def test_a_pose_from_before_a_jump_is_not_drivable(tmp_path):
    frames = tour("green", "grey", "grey", "grey", "red", "grey", "blue")
    frames[44:] = [replace(frame, pose=pose_at(STEP_M * frame.index, 5.0)) for frame in frames[44:]]
    robot = Robot(tmp_path, frames)
    answer = robot.ask("Go to the green plant, then the red box, then the blue door.")
    assert [goal.drivable for goal in answer.goals] == [False, False, True]
    assert "jumped 5.0 m" in answer.message


def test_depth_gives_the_position_and_a_driven_pose_that_faces_it(tmp_path):
    frames = []
    for frame in frames_from([paint("grey")] * 8, poses=[pose_at(0.25 * index) for index in range(8)]):
        range_m = 3.0 - frame.pose.frame_from_base.x
        picture, millimetres = frame.picture.copy(), np.full((48, 64), 9000, np.uint16)
        picture[:, :32] = COLOURS["red"]
        left, right = (round(32 - 32 * y / range_m) for y in (0.7, 0.3))  # the box is at (3, 0.5)
        millimetres[:, left:right] = range_m * 1000
        millimetres[:, 30:] = 600  # a door frame, mostly in the other window
        depth = Depth(millimetres, (32, 32, 32, 24), frame.pose.frame_from_base @ BASE_FROM_CAMERA)
        frames.append(replace(frame, picture=picture, depth=depth))
    [goal] = Robot(tmp_path, frames, {"recall.stand_off_m": 1.6}).ask(WHERE).goals
    assert (goal.position.x, goal.position.y) == pytest.approx((3.0, 0.5), abs=0.15)
    assert (goal.approach.x, goal.approach.y) == (1.5, 0.0)
    assert goal.approach.yaw == pytest.approx(math.atan2(0.5, 1.5), abs=0.1)
