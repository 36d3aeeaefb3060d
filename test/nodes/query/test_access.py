"""What anyone on the robot's network may do."""

import pytest
from focusgraph_ros.srv import Forget, GetPicture, Teach
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from robots import TOUR, until
from sensor_msgs.msg import Image

from focusgraph_ros.nodes import names
from focusgraph_ros.nodes.lifecycle import LATCHED
from focusgraph_ros.store import forgetting
from focusgraph_ros.store.database import Store

pytestmark = pytest.mark.ros
RED = "Where is the red box?"
IDS = range(1, len(TOUR) + 1)


def fetchable(robot):
    return {id_ for id_ in IDS if robot.call(GetPicture, names.GET_PICTURE, image_id=id_).success}


def test_only_the_robot_itself_can_forget_and_that_clears_the_latched_picture(robot):
    sheets = robot.listen(Image, names.EVIDENCE, LATCHED)
    robot.start().show().ask(RED)
    until(lambda: sheets and any(sheets[-1].data))
    allow = [Parameter("access.allow_forget", value=True).to_parameter_msg()]
    assert not robot.call(SetParameters, "query/set_parameters", parameters=allow).results[0].successful
    reply = robot.call(Forget, names.FORGET, session_id=1)
    assert not reply.success and "access.allow_forget" in reply.message
    assert robot.summary()["frames"] == len(TOUR)
    with Store(robot.memory) as store:
        assert forgetting.forget(store, session_id=1) == len(TOUR)
    until(lambda: not any(sheets[-1].data))


def test_counting_ids_gives_only_the_pictures_that_were_cited_even_after_a_restart(robot):
    assert fetchable(robot.start().show()) == set()
    answer = robot.ask(RED)
    cited = {one.image_id for one in (*answer.goals, *answer.evidence)}
    assert not robot.call(Teach, names.TEACH, image_id=max(set(IDS) - cited), text="This is the dock").success
    assert fetchable(robot) == cited != set()
    robot.stop()
    assert fetchable(robot.start()) == cited


def test_any_picture_can_be_allowed(robot):
    assert fetchable(robot.start({"access.allow_any_picture": True}).show()) == set(IDS)
