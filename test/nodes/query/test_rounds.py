"""Rounds through rclpy, with the real nodes and the simulator's, in the painted house."""

import json

import pytest
from action_msgs.msg import GoalStatus
from focusgraph_ros.action import DoRound
from focusgraph_ros.msg import Finding
from focusgraph_ros.srv import Converse, GetPicture, NamePlace
from houses import HouseModels, painted_house, shift
from rclpy.action import ActionClient
from robots import command, outcome, until

from focusgraph_ros.nodes import names
from focusgraph_ros.nodes.simulator import Simulator

pytestmark = pytest.mark.ros


def test_a_round_is_driven_reported_refused_and_stopped(robot, tmp_path):
    def send(checklist):
        return outcome(
            robot.do(lambda: client.send_goal_async(DoRound.Goal(checklist=checklist), told.append))
        )

    simulation, told = painted_house(red=(1.0, -3.5)), []
    robot.start({"driving.enabled": True, "camera.depth_topic": "depth"}, make_models=HouseModels)
    robot.do(lambda: Simulator(robot.node, simulation, rate=4.0))
    until(lambda: robot.states[-1].map_id and robot.ask("Go to the red box.").goals)
    taught = robot.ask("Go to the red box.").goals[0].image_id
    assert robot.call(NamePlace, names.NAME_PLACE, name="hall").success
    client = robot.do(lambda: ActionClient(robot.node, DoRound, names.ROUND))
    until(client.server_is_ready)
    checklist = f"[{{absent: blue box, at: hall}}, {{unchanged: red box, picture: {taught}}}]"
    (tmp_path / "list.yaml").write_text(checklist)
    with command("round", tmp_path / "list.yaml", "--drive", "--json", "--namespace", robot.namespace) as run:
        assert json.loads(run.communicate()[0].splitlines()[-1])["passed"] and run.returncode == 0

    robot.do(lambda: shift(simulation, "red", paint="blue"))
    ended = robot.result(send(checklist))
    findings = ended.result.round.findings
    assert (ended.status, ended.result.round.passed) == (GoalStatus.STATUS_SUCCEEDED, False)
    assert [(one.outcome, one.reference_id) for one in findings] == [
        (Finding.FAILED, 0),
        (Finding.FAILED, taught),
    ]
    assert robot.call(GetPicture, names.GET_PICTURE, image_id=findings[1].image_id).success
    assert told[0].feedback.check == "blue box is absent at hall"

    refused = robot.result(send("- closed: door"))
    assert refused.status == GoalStatus.STATUS_ABORTED and "needs a `picture`" in refused.result.message

    simulation.step = lambda _: None
    handle = send(checklist)
    until(lambda: simulation.goal)
    assert "Another drive" in robot.result(send(checklist)).result.message
    robot.request(Converse, names.CONVERSE, question="Stop!")
    stopped = robot.result(handle).result
    assert "cancelled" in stopped.message and simulation.goal is None
    assert [one.outcome for one in stopped.round.findings] == [Finding.NOT_SEEN] * 2
