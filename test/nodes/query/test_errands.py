"""Errands through rclpy, with the real nodes and the simulator's, in the painted house."""

import sys
from pathlib import Path
from unittest.mock import Mock

import pytest
from action_msgs.msg import GoalStatus
from focusgraph_ros.action import Errand
from focusgraph_ros.srv import Converse, GetPicture
from houses import HouseModels, away_m, painted_house, shift
from navigation import NavigateToPose, floor_plan
from rclpy.action import ActionClient
from robots import command, outcome, until
from tours import real_tagger
from typer.testing import CliRunner

from focusgraph_ros.cli.main import app
from focusgraph_ros.core.answers import Pose
from focusgraph_ros.core.errors import ModelError
from focusgraph_ros.core.geometry import Transform
from focusgraph_ros.core.grid import Grid
from focusgraph_ros.nodes import names
from focusgraph_ros.nodes.conversions import pose_message, time_message
from focusgraph_ros.nodes.query import driving
from focusgraph_ros.nodes.simulator import Simulator

pytestmark = pytest.mark.ros

RED, SEEN_AT, NEXT_ROOM = "Go to the red box.", (1.0, -3.5), (2.0, 2.5)
Result = Errand.Result


class House:
    """The robot has seen the red box from where it stands."""

    def __init__(self, robot):
        self.robot, self.simulation, self._clients = robot, painted_house(red=SEEN_AT), {}
        robot.start({"driving.enabled": True, "camera.depth_topic": "depth"}, make_models=HouseModels)
        self.simulator = robot.do(lambda: Simulator(robot.node, self.simulation, rate=4.0))
        until(lambda: robot.states[-1].map_id and robot.ask(RED).goals)

    def send(self, kind=Errand, name=names.ERRAND, **fields):
        robot, self.told = self.robot, []
        client = self._clients[name] = self._clients.get(name) or robot.do(
            lambda: ActionClient(robot.node, kind, name)
        )
        until(client.server_is_ready)
        heard = self.told.append if kind is Errand else None
        return outcome(robot.do(lambda: client.send_goal_async(kind.Goal(**fields), heard)))

    def under_way(self):
        """The simulated robot has a goal, and does not get on with it."""
        self.simulation.step = lambda _: None
        handle = self.send(request=RED, search=True)
        until(lambda: self.simulation.goal)
        return handle

    def end(self, handle):
        return self.robot.result(handle).result


@pytest.fixture
def house(robot):
    return House(robot)


def test_a_thing_that_has_moved_is_found_despite_a_failed_leg(house, robot):
    robot.do(lambda: shift(house.simulation, "red", NEXT_ROOM))
    house.simulation.goals_to_fail = 1
    ended = robot.result(house.send(request=RED, search=True))
    result, at = ended.result, ended.result.goal.position.point
    assert (ended.status, result.outcome) == (GoalStatus.STATUS_SUCCEEDED, Result.FOUND), result.message
    assert (at.x, at.y) == pytest.approx(NEXT_ROOM, abs=0.5) and away_m(house.simulation, "red") < 2
    assert result.driven_m == pytest.approx(house.simulation.driven_m, rel=0.3)
    assert robot.call(GetPicture, names.GET_PICTURE, image_id=result.goal.image_id).success
    assert any(one.feedback.has_pose and "Searching" in one.feedback.message for one in house.told)


def test_a_cancel_a_stop_and_another_goal_each_end_it_and_the_next_may_begin(house, robot, monkeypatch):
    handle = house.under_way()
    assert "Another drive" in house.end(house.send(request=RED)).message
    robot.do(handle.cancel_goal_async)
    assert (house.end(handle).outcome, house.simulation.goal) == (Result.CANCELLED, None)

    handle = house.under_way()
    pose = pose_message(Pose("map", -1.7, 1.7, 0.0), time_message(0))
    house.send(NavigateToPose, names.NAVIGATE, pose=pose)
    result = house.end(handle)
    assert result.outcome == Result.PREEMPTED and "preempted" in result.message
    assert house.simulation.goal.x == -1.7
    robot.do(house.simulation.stop)

    handle = house.under_way()
    monkeypatch.setattr(robot.models, "tag", Mock(side_effect=ModelError("No model can read it.")))
    robot.request(Converse, names.CONVERSE, question="Stop!", conversation="someone else")
    assert (house.end(handle).outcome, house.simulation.goal) == (Result.CANCELLED, None)


def test_a_change_of_map_ends_it(house, robot):
    handle = house.under_way()
    robot.do(lambda: house.simulator.publish_map(Grid(floor_plan(2), 0.05, Transform())))
    result = house.end(handle)
    assert (result.outcome, house.simulation.goal) == (Result.REFUSED, None)
    assert "another map" in result.message


def test_with_a_dead_camera_it_says_neither_found_nor_not_found(house, monkeypatch):
    handle = house.under_way()
    monkeypatch.setattr(driving, "PICTURE_S", 1.0)
    house.simulation.has_camera = False
    del house.simulation.step
    result = house.end(handle)
    assert result.outcome == Result.FAILED and "No fresh picture" in result.message
    for wrong in (
        {"max_time_s": -1.0},
        {"max_distance_m": float("nan")},
        {"thing_id": 99},
        {"image_id": 999},
    ):
        assert house.end(house.send(request=RED, **wrong)).outcome == Result.REFUSED


def test_the_command_and_the_behaviour_tree_find_it(house, robot):
    pytest.importorskip("py_trees")
    with command("go", RED, "--namespace", robot.namespace) as go:
        assert "I found the red box." in go.communicate()[0] and go.returncode == 0
    example = Path(__file__).parents[3] / "examples" / "errand_tree.py"
    with command(
        example, "red box", "--ros-args", "-r", f"__ns:={robot.namespace}", program=sys.executable
    ) as tree:
        assert "I found the red box." in tree.communicate()[0]


@pytest.mark.models
def test_the_chat_drives_only_when_it_is_told_to(house, robot, caplog):
    caplog.set_level("INFO", "focusgraph_ros.cli.chat")
    robot.models._tagger = lambda _: real_tagger()
    command, typed = (
        ["chat", "--live", "--namespace", robot.namespace],
        "Did you see a red box?\nTake me there\n",
    )
    for flags, finds in ([], 0), (["--drive"], 1):
        assert CliRunner().invoke(app, [*command, *flags], input=typed).stdout.startswith("Yes.")
        assert caplog.text.count("I found the red box.") == finds
