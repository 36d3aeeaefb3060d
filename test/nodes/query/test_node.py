import json
import threading
import time

import cv2
import numpy as np
import pytest
from action_msgs.msg import GoalStatus
from diagnostic_msgs.msg import DiagnosticStatus
from fakes import paint
from focusgraph_ros.msg import Answer, Caption
from focusgraph_ros.srv import AddNote, AskMemory, Forget, GetPicture, NamePlace
from robots import TOUR, Robot, outcome, until
from sensor_msgs.msg import Image
from visualization_msgs.msg import MarkerArray

from focusgraph_ros.core.answers import STAGES, Question, Status
from focusgraph_ros.core.errors import InputError, ModelError
from focusgraph_ros.nodes import names
from focusgraph_ros.nodes.commands import client
from focusgraph_ros.nodes.conversions import compressed_message, time_message
from focusgraph_ros.nodes.lifecycle import LATCHED

pytestmark = pytest.mark.ros
RED, GREEN = "Where is the red box?", "Where is the green box?"
DESCRIBE = "What is next to the red box?"  # needs the MLLM to write


def colour_at(goal):
    return TOUR[round(goal.pose.pose.position.x)]


def captioned(robot):
    until(lambda: robot.summary()["clips_to_caption"] == 0)
    return robot


@pytest.fixture(scope="module")
def toured(tmp_path_factory):
    with Robot(tmp_path_factory.mktemp("toured") / "memory.db") as robot:
        robot.captions = robot.listen(Caption, names.CAPTIONS)
        yield captioned(robot.start().show())


def test_the_goal_is_where_the_thing_was_seen_from_and_has_a_fresh_stamp(toured):
    asked_s = int(time.time())
    answer = toured.ask(GREEN)
    (goal,) = answer.goals
    assert (answer.status, goal.has_pose, goal.drivable) == (Answer.ANSWERED, True, True)
    assert (colour_at(goal), goal.pose.header.frame_id) == ("green", "map")
    assert goal.pose.header.stamp.sec >= asked_s > goal.stamp.sec
    assert json.loads(answer.plan)


def test_evidence_is_fetched_by_its_id(toured):
    (goal,) = toured.ask(RED).goals
    picture = toured.call(GetPicture, names.GET_PICTURE, image_id=goal.image_id).picture
    pixels = cv2.imdecode(np.frombuffer(picture.data, np.uint8), cv2.IMREAD_COLOR)
    assert pixels == pytest.approx(paint("red"), abs=3)
    assert picture.header.stamp == goal.stamp
    missing = toured.call(GetPicture, names.GET_PICTURE, image_id=10**6)
    assert not missing.success
    assert "no frame" in missing.message


def test_since_and_until_limit_the_search(toured):
    (green,) = toured.ask(GREEN).goals
    assert toured.ask(RED, since=green.stamp).status == Answer.NOT_SEEN
    assert toured.ask(RED, until=green.stamp).status == Answer.ANSWERED


def test_an_example_picture_finds_its_like(toured):
    example = compressed_message(cv2.imencode(".png", paint("blue"))[1].tobytes(), "png")
    assert colour_at(toured.ask("Where is this?", picture=example).goals[0]) == "blue"


@pytest.mark.parametrize(
    "fields",
    [
        {"question": ""},
        {"question": "red " * 10**5},
        {"question": RED, "timeout_s": -1.0},
        {"question": RED, "timeout_s": float("nan")},
        {"question": RED, "picture": compressed_message(b"no picture", "jpeg")},
    ],
    ids=["empty", "huge", "negative timeout", "no number", "corrupt picture"],
)
def test_a_bad_request_gets_a_named_status_and_a_reason(toured, fields):
    answer = toured.ask(**fields)
    assert answer.status == Answer.INVALID_REQUEST
    assert answer.message


def test_captions_and_diagnostics_are_published(toured):
    until(lambda: toured.captions)
    assert all(json.loads(caption.graph)["description"] == caption.description for caption in toured.captions)
    until(lambda: (backlog := toured.health("caption: backlog")) and backlog.message == "0 clips to caption.")
    assert toured.health("caption: models").level == DiagnosticStatus.OK
    assert "GB are free" in toured.health("caption: disk").message


def test_rviz_gets_the_path_the_sightings_the_goal_and_the_evidence(toured):
    arrays = toured.listen(MarkerArray, names.MARKERS, LATCHED)
    sheets = toured.listen(Image, names.EVIDENCE, LATCHED)
    (goal,) = toured.ask("Where is the blue box?").goals

    def shown():
        markers = {(one.ns, one.text): one for one in arrays[-1].markers} if arrays else {}
        return {("path", ""), ("goals", goal.target)} <= markers.keys() and markers

    markers = until(shown)
    assert markers["goals", ""].pose == goal.pose.pose
    assert [point.x for point in markers["path", ""].points] == list(range(len(TOUR)))
    assert goal.pose.pose.position.x in [point.x for point in markers["sightings", ""].points]
    until(lambda: sheets and (np.reshape(sheets[-1].data, (-1, 3))[:, 0] > 250).mean() > 0.1)


def test_the_live_client_gives_the_answer_as_the_library_would(toured):
    answer = client.ask_live(Question(RED), 60, toured.namespace)
    assert (answer.status, TOUR[round(answer.goals[0].pose.x)]) == (Status.ANSWERED, "red")


def test_the_live_client_says_when_nothing_runs(monkeypatch):
    monkeypatch.setattr(client, "START_UP_S", 0.1)
    with pytest.raises(InputError, match="Nothing serves /nobody/memory/converse"):
        client.ask_live(Question(RED), 60, "nobody")
    with pytest.raises(InputError, match="no namespace"):
        client.ask_live(Question(RED), 60, "two words")


def test_the_action_reports_each_stage(toured):
    handle, feedback = toured.send(DESCRIBE)
    ended = toured.result(handle)
    assert (ended.status, ended.result.result.status) == (GoalStatus.STATUS_SUCCEEDED, Answer.ANSWERED)
    until(lambda: list(dict.fromkeys(one.stage for one in feedback)) == list(STAGES))


def test_two_namespaces_keep_their_own_memories(toured, robot):
    assert robot.start().ask(RED).status == Answer.EMPTY_MEMORY
    robot.show(["grey"] * 20 + ["yellow"] * 4)
    yellow = "Where is the yellow box?"
    assert (robot.ask(yellow).status, toured.ask(yellow).status) == (Answer.ANSWERED, Answer.NOT_SEEN)
    assert (robot.ask(RED).status, toured.ask(RED).status) == (Answer.NOT_SEEN, Answer.ANSWERED)


def test_a_cancel_stops_the_model_in_mid_generation(robot):
    models = captioned(robot.start().show()).models
    generations, models.delay_s["generate"] = len(models.calls["generate"]), 3600
    handle, _ = robot.send(DESCRIBE, timeout_s=3600.0)
    until(lambda: len(models.calls["generate"]) > generations)
    robot.do(handle.cancel_goal_async)
    ended = robot.result(handle)
    assert (ended.status, ended.result.result.status) == (GoalStatus.STATUS_CANCELED, Answer.CANCELLED)
    until(lambda: not models.status()["question_jobs"])


def test_twenty_questions_at_once_all_end_while_the_model_hangs_and_recording_goes_on(robot):
    models = captioned(robot.start().show()).models
    released = threading.Event()
    robot.callback(released.set)
    models.reply = lambda _: released.wait() and "A box."
    replies = [
        robot.request(AskMemory, names.ASK_SERVICE, question=DESCRIBE, timeout_s=3.0) for _ in range(20)
    ]
    robot.show(["red", "green"])
    statuses = {outcome(reply).result.status for reply in replies}
    assert Answer.BUSY in statuses
    assert statuses <= {Answer.ANSWERED, Answer.BUSY, Answer.TIMEOUT}
    assert robot.summary()["frames"] == len(TOUR) + 2
    released.set()
    assert robot.ask(DESCRIBE).status == Answer.ANSWERED


def test_a_failing_model_shows_in_diagnostics(robot):
    robot.start().models.fail("views", ModelError("Out of memory."))
    robot.show(["red"])
    until(lambda: (models := robot.health("caption: models")) and models.level == DiagnosticStatus.ERROR)
    assert "Out of memory" in robot.health("caption: models").message


def test_stamps_ahead_of_the_clock_hide_nothing(robot):
    robot.clock_ns = time.time_ns()
    assert colour_at(robot.start().show().ask("Where is the blue box?").goals[0]) == "blue"


def test_with_a_live_camera_a_sightings_age_runs_on_after_the_last_frame(robot):
    robot.start().clock_ns = time.time_ns() - len(TOUR) * 5 * 10**8
    robot.show()
    first = robot.ask(RED).goals[0].age_s
    assert robot.ask(RED).goals[0].age_s > first > 10


def test_places_and_notes_can_be_taught(robot):
    assert not robot.start().call(NamePlace, names.NAME_PLACE, name="dock").success, "no pose is known yet"
    robot.show(TOUR[:30])
    assert robot.call(NamePlace, names.NAME_PLACE, name="dock").success
    note = robot.call(AddNote, names.ADD_NOTE, text="The spare key is under this mat.")
    robot.show(TOUR[:5])
    assert robot.ask("Go to the dock.").goals[0].pose.pose.position.x == 29
    assert robot.ask("Where is the spare key?").goals[0].image_id == note.image_id == 30


def test_what_is_forgotten_is_gone_from_answers_and_from_the_latched_picture(robot):
    sheets = robot.listen(Image, names.EVIDENCE, LATCHED)
    assert robot.start({"access.allow_forget": True}).show().ask(RED).status == Answer.ANSWERED
    until(lambda: sheets)
    assert not robot.call(Forget, names.FORGET).success, "an empty request must not forget everything"
    assert robot.call(Forget, names.FORGET, until=time_message(robot.clock_ns - 16 * 10**9)).frames == 16
    until(lambda: not any(sheets[-1].data))
    assert (robot.ask(RED).status, robot.ask(GREEN).status) == (Answer.NOT_SEEN, Answer.ANSWERED)
