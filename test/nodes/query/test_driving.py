import time
from dataclasses import replace
from types import SimpleNamespace

import pytest
import rclpy
from action_msgs.msg import GoalStatus
from focusgraph_ros.action import Ask
from navigation import Nav2, NavigateToPose
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from robots import TOUR, until

from focusgraph_ros.core.answers import Pose
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.nodes.conversions import time_ns
from focusgraph_ros.nodes.query.driving import failure_cause
from focusgraph_ros.recall.method import Recall

pytestmark = pytest.mark.ros

TWO_STOPS = "Go to the blue box, then to the red box."


@pytest.fixture
def nav2(robot):
    return Nav2(robot)


def start(robot):
    return robot.start({"driving.enabled": True})


def alter_answers(monkeypatch, alter):
    ask = Recall.ask
    monkeypatch.setattr(Recall, "ask", lambda *arguments: alter(ask(*arguments)))


def refusal(robot, question=TWO_STOPS, **fields):
    ended = robot.result(robot.send(question, drive=True, **fields)[0])
    assert (ended.status, ended.result.drive_status) == (GoalStatus.STATUS_ABORTED, Ask.Result.REFUSED)
    return ended.result.drive_message


def test_two_goals_are_driven_one_at_a_time_in_order_with_fresh_stamps(robot, nav2):
    handle, feedback = start(robot).show().send(TWO_STOPS, drive=True)
    until(lambda: any(one.distance_remaining_m == 4 for one in feedback))
    assert "Another drive" in refusal(robot)
    assert len(nav2.poses) == 1
    arrived_ns = time.time_ns()
    nav2.end()
    until(lambda: len(nav2.poses) == 2 and feedback[-1].goal_index == 1)
    nav2.end()
    ended = robot.result(handle)
    assert (ended.status, ended.result.drive_status) == (GoalStatus.STATUS_SUCCEEDED, Ask.Result.ARRIVED)
    assert ended.result.goals_reached == 2
    assert [TOUR[round(one.pose.position.x)] for one in nav2.poses] == ["blue", "red"]
    assert time_ns(nav2.poses[1].header.stamp) > arrived_ns


def test_cancelling_the_action_cancels_the_drive(robot, nav2):
    handle, _ = start(robot).show().send(TWO_STOPS, drive=True)
    until(lambda: nav2.poses)
    robot.do(handle.cancel_goal_async)
    ended = robot.result(handle)
    assert (ended.status, ended.result.drive_status) == (GoalStatus.STATUS_CANCELED, Ask.Result.CANCELLED)
    assert (nav2.cancelled, len(nav2.poses)) == (1, 1)


def test_stopping_the_nodes_cancels_the_drive(robot, nav2):
    start(robot).show().send(TWO_STOPS, drive=True)
    until(lambda: nav2.poses)
    robot.stop()
    until(lambda: nav2.cancelled)


def test_after_a_goal_that_fails_the_next_is_not_sent(robot, nav2):
    handle, _ = start(robot).show().send(TWO_STOPS, drive=True)
    until(lambda: nav2.poses)
    nav2.end("abort")
    result = robot.result(handle).result
    assert (result.drive_status, result.goals_reached, len(nav2.poses)) == (Ask.Result.FAILED, 0, 1)


@pytest.mark.skipif(not hasattr(NavigateToPose.Result, "error_code"), reason="Humble's result has no code")
def test_a_failed_drive_names_nav2s_error_code(robot, nav2):
    handle, _ = start(robot).show().send(TWO_STOPS, drive=True)
    until(lambda: nav2.poses)
    nav2.end("abort", error_code=208)
    assert robot.result(handle).result.drive_message.endswith("Its planner reported NO_VALID_PATH (208).")


@pytest.mark.parametrize(
    ("result", "cause"),
    [
        ({"error_code": 105, "error_msg": ""}, "Its controller reported FAILED_TO_MAKE_PROGRESS (105)."),
        ({"error_code": 206, "error_msg": "A wall."}, "Its planner reported GOAL_OCCUPIED (206). A wall."),
        ({"error_code": 12345, "error_msg": ""}, "Its error code is 12345."),
        ({}, "It gave no cause; see its log."),
    ],
)
def test_whatever_nav2_says_of_a_failure_is_passed_on(result, cause):
    assert failure_cause(SimpleNamespace(**result)) == cause


def test_a_goal_in_odom_has_no_stamp_that_could_leave_tfs_cache(robot, nav2):
    start(robot).show(frame="odom")
    poses = [robot.ask(TWO_STOPS).goals[0].pose]
    robot.send(TWO_STOPS, drive=True)
    poses += until(lambda: nav2.poses)
    assert [(one.header.frame_id, time_ns(one.header.stamp)) for one in poses] == [("odom", 0)] * 2


def test_the_approach_is_driven_to_where_there_is_one(robot, nav2, monkeypatch):
    approach = Pose("map", 7.0, 8.0, 0.0)
    alter_answers(monkeypatch, lambda one: replace(one, goals=(replace(one.goals[0], approach=approach),)))
    start(robot).show().send(TWO_STOPS, drive=True)
    assert until(lambda: nav2.poses)[0].pose.position.x == 7


def test_driving_is_off_unless_enabled(robot, nav2):
    assert "driving.enabled" in refusal(robot.start().show())
    assert not nav2.poses


def test_a_goal_with_no_pose_is_not_driven_to(robot, nav2):
    assert "not drivable" in refusal(start(robot).show([*TOUR, *["grey"] * 3], frame=None))
    assert not nav2.poses


def test_a_late_answer_is_not_driven_to(robot, nav2, monkeypatch):
    ask = Recall.ask
    monkeypatch.setattr(
        Recall, "ask", lambda self, question, *_: time.sleep(0.2) or ask(self, question, Ticket())
    )
    assert "deadline" in refusal(start(robot).show(), timeout_s=0.1)
    assert not nav2.poses


def test_nothing_drives_during_a_replay_and_one_that_begins_stops_the_drive(robot, nav2):
    handle, _ = start(robot).show().send(TWO_STOPS, drive=True)
    until(lambda: nav2.poses)
    robot.callback(
        rclpy.create_node("rosbag2_player", namespace=robot.namespace, context=robot.context).destroy_node
    )
    assert robot.result(handle).result.drive_status == Ask.Result.REFUSED
    assert "replay" in refusal(robot)
    assert (nav2.cancelled, len(nav2.poses)) == (1, 1)


def set_parameter(robot, name, value):
    change = Parameter(name, value=value).to_parameter_msg()
    return robot.call(SetParameters, "query/set_parameters", parameters=[change]).results[0].successful


def test_a_parameter_switches_driving_on_and_switching_it_off_cancels_the_drive(robot, nav2):
    robot.start().show()
    assert set_parameter(robot, "driving.enabled", True)
    handle, _ = robot.send(TWO_STOPS, drive=True)
    until(lambda: nav2.poses)
    assert not set_parameter(robot, "driving.enabled", "false")
    assert not set_parameter(robot, "driving.min_confidence", 0.0)
    assert set_parameter(robot, "driving.enabled", False)
    result = robot.result(handle).result
    assert (result.drive_status, result.goals_reached) == (Ask.Result.REFUSED, 0)
    assert "Driving is off" in result.drive_message and "Driving is off" in refusal(robot)
    assert (nav2.cancelled, len(nav2.poses)) == (1, 1)


def test_by_default_a_goal_needs_a_confidence_of_0_8(robot, nav2, monkeypatch):
    confidences = [0.8, 0.79]
    alter_answers(monkeypatch, lambda one: replace(one, confidence=confidences.pop()))
    assert "0.79 is below" in refusal(start(robot).show())
    assert not nav2.poses
    robot.send(TWO_STOPS, drive=True)
    until(lambda: nav2.poses)


def test_an_answer_whose_plan_may_not_drive_gives_its_goal_and_stays(robot, nav2, monkeypatch):
    alter_answers(monkeypatch, lambda one: replace(one, plan=one.plan | {"may_drive": False}))
    assert "does not ask" in refusal(start(robot).show())
    assert robot.ask(TWO_STOPS).goals[0].drivable and not nav2.poses
