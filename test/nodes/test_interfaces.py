from dataclasses import fields as fields_of
from dataclasses import replace

import pytest
from builtin_interfaces.msg import Time
from fakes import paint
from focusgraph_ros.action import Ask
from focusgraph_ros.srv import AskMemory
from rcl_interfaces.srv import DescribeParameters
from rclpy.action import get_action_server_names_and_types_by_node
from rclpy.serialization import deserialize_message, serialize_message
from reference import ENDPOINTS
from robots import until

from focusgraph_ros import msg
from focusgraph_ros.core.answers import Answer, Evidence, Goal, Point, Pose, Question, Span, Status, Subject
from focusgraph_ros.core.errors import InputError
from focusgraph_ros.nodes.conversions import answer_from, answer_message, question_from, request_message
from focusgraph_ros.nodes.query.conversing import reply_from, reply_message
from focusgraph_ros.settings import fields

pytestmark = pytest.mark.ros


def sent(message):
    return deserialize_message(serialize_message(message), type(message))


def test_every_field_of_an_answer_survives_the_wire():
    pose, point = Pose("map", 1.0, 2.0, 0.0), Point("map", 3.0, 4.0, 0.5)
    full = Goal("mug", 7, 1, 230, 1_750_000_000_123_456_789, pose, True, 0.8, 12.5, point, pose, "why")
    bare = Goal("dock", 0, 2, 0, -5, None, False, 1.0)
    evidence, span = Evidence(7, 1, 230, 5, 0.9), Span(1, 2, 3)
    costs = {"plan": 0.1}, {"plan": 3}
    answer = Answer(
        Status.ANSWERED, "Café.", "m", 0.8, (full, bare), (evidence,), {"a": [1]}, True, (span,), *costs
    )
    assert answer_from(sent(answer_message(answer, Time(), "map"))) == answer
    box = (0.1, 0.2, 0.3, 0.4)
    full = replace(full, box=box, thing_id=5)
    subjects = (Subject("mug", 5, 7, box), Subject("dock", 0, 0, None))
    answer = replace(answer, goals=(full, bare), evidence=(replace(evidence, box=box),), subjects=subjects)
    for is_yes in None, False, True:
        answer = replace(answer, is_yes=is_yes)
        assert reply_from(sent(reply_message(answer, answer_message(answer, Time(), "map")))) == answer
    empty = [one.name for value in (answer, full) for one in fields_of(value) if not getattr(value, one.name)]
    # The types have no field for the robot, so the answer's message names it.
    assert empty == ["robot"], "give the new field a value here"


@pytest.mark.parametrize("status", Status)
def test_each_status_has_a_constant_of_its_name(status):
    assert (
        answer_message(Answer(status), Time(), "map").status
        == getattr(msg.Answer, status.name)
        != msg.Answer().status
    )


def test_a_question_survives_the_wire():
    question = Question("Which?", ("a", "b"), since_ns=1, until_ns=2, asked_at_ns=3, conversation="mine")
    assert question_from(sent(request_message(question, 1))) == question
    pictures = question_from(sent(request_message(Question("?", (paint("red"),), paint("blue")), 1)))
    assert (pictures.choices[0] == paint("red")).all()
    assert (pictures.picture == paint("blue")).all()


def test_text_that_ros_cannot_carry_is_not_cut_short():
    assert sent(answer_message(Answer(Status.ANSWERED, "a\0b\ud800c"), Time(), "map")).answer == "a b?c"


def test_the_action_takes_all_that_the_service_does():
    assert Ask.Goal.get_fields_and_field_types() == AskMemory.Request.get_fields_and_field_types() | {
        "drive": "boolean"
    }


def test_the_nodes_offer_what_the_reference_lists_and_nothing_else(robot):
    def offered(node):
        name, namespace = node.get_name(), robot.namespace
        endpoints = [
            *node.get_publisher_names_and_types_by_node(name, namespace),
            *node.get_service_names_and_types_by_node(name, namespace),
            *get_action_server_names_and_types_by_node(node, name, namespace),
        ]
        of_any_node = ("/rosout", "/parameter_events", f"{namespace}/{name}/")
        return {
            (topic.removeprefix(f"{namespace}/"), kind)
            for topic, (kind,) in endpoints
            if not topic.startswith(of_any_node) and "/_action/" not in topic
        }

    for node in robot.start().nodes:
        listed = {(name, kind) for owner, name, kind, _ in ENDPOINTS if owner in (node.get_name(), "each")}
        until(lambda node=node, listed=listed: offered(node) >= listed)
        assert offered(node) == listed


def test_every_setting_is_a_parameter_with_a_description_and_its_range(robot):
    (psfr,) = robot.start({"recording.fps": 3, "another_nodes.value": 1}, answers=False).nodes
    described = robot.call(
        DescribeParameters, "psfr/describe_parameters", names=list(dict(fields()))
    ).descriptors
    assert [(one.name, one.description) for one in described] == [(n, f.description) for n, f in fields()]
    assert all(one.description for one in described)
    by_name = {one.name: one for one in described}
    assert by_name["recording.fps"].floating_point_range[0].to_value == 60
    assert by_name["recording.clip_frames"].integer_range[0].from_value == 1
    assert "tethered" in by_name["models.profile"].additional_constraints
    assert psfr.get_parameter("recording.fps").value == 3.0


@pytest.mark.parametrize(
    "changes", [{"recording.fsp": 2.0}, {"recording.fps": -1.0}, {"recording.fps": "fast"}]
)
def test_a_misspelt_or_impossible_parameter_is_refused_by_name(robot, changes):
    with pytest.raises(InputError, match=next(iter(changes))):
        robot.start(changes)
