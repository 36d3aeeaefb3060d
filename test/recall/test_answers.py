import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from fakes import HANG, FakeModels
from tours import Robot, stretches_of, tour

from focusgraph_ros import Status
from focusgraph_ros.core.answers import MAX_QUESTION_CHARACTERS, Question
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.recall.method import Recall
from focusgraph_ros.settings import Settings
from focusgraph_ros.store.database import Store

pytestmark = pytest.mark.models


@pytest.fixture
def robot(tmp_path):
    robot = Robot(tmp_path, tour("red", "grey", "green", "grey", "red", "blue"))
    yield robot
    robot.models.close()


@pytest.mark.parametrize(
    ("question", "choices", "start"),
    [
        ("Did you see a green plant?", (), "Yes."),
        ("Did you see a yellow ladder?", (), "No."),
        ("Did you see the blue door before the green plant?", (), "No."),
        ("Do you remember what colour the green plant was?", (), "A green"),
        ("Was the yellow ladder folded?", (), "I have not seen"),
        ("Did you see the blue door before or after the green plant?", (), "After."),
        ("Was the green plant before or after the blue door?", ("after it", "before it"), "before it"),
        ("Was there a yellow cat on the red box?", (), "No."),
        ("How many times did you pass the red box?", (), "2 times."),
        ("Which did you see first?", ("a blue door", "The green plant"), "The green plant"),
        ("Which did you see last?", ("a blue door", "a red box"), "a blue door"),
        ("What came right after the green plant?", ("a blue door", "a red box"), "a red box"),
        ("Which came first, the blue door or the green plant?", (), "green plant"),
        ("Which of these did you see?", ("yellow ladder", "green plant"), "green plant"),
        ("Which of these did you not see?", ("red box", "yellow ladder", "green plant"), "yellow ladder"),
        ("What did you see in the last minute?", (), "I saw: "),
    ],
)
def test_questions_get_one_answer(robot, question, choices, start):
    assert robot.ask(question, *choices).answer.startswith(start)


def test_a_time_is_told_on_the_session_s_clock(robot):
    with robot.store.write() as db:
        db.execute("UPDATE sessions SET utc_offset_s = 7200")
    assert robot.ask("When did you see the green plant?").answer.startswith("At 17:06:4")


def test_before_any_caption_a_summary_tells_of_the_newest_picture(tmp_path):
    answer = Robot(tmp_path, tour("red", "green"), worked_off=False).ask("What have you seen so far?")
    assert (answer.status, answer.message) == (Status.ANSWERED, "None of these clips is captioned yet.")
    assert "green" in answer.answer


def test_the_mllm_is_shown_the_frames_that_the_question_is_about(robot):
    assert "green" in robot.ask("What is under the green plant?").answer


@pytest.mark.parametrize(
    "question",
    [
        Question(" ?"),
        Question("a" * (MAX_QUESTION_CHARACTERS + 1)),
        Question("Which?", ("a", " ")),
        Question("Which?", tuple("a" * 27)),
        Question("Where is it?", since_ns=2, until_ns=1),
    ],
)
def test_a_bad_question_is_refused_before_any_model_runs(robot, question):
    robot.models.calls.clear()
    answer = robot.recall.ask(question, Ticket())
    assert (answer.status, dict(robot.models.calls)) == (Status.INVALID_REQUEST, {})
    assert answer.message


@pytest.mark.parametrize(
    "text",
    [
        'red" OR 1=1; DROP TABLE clips; --',
        "NEAR(red {0} %s *",
        "红色的箱子在哪里",
        "after before then",
        "x 9999 weeks ago",
    ],
)
def test_odd_text_stays_text(robot, text):
    assert robot.ask(text).status in (Status.ANSWERED, Status.NOT_SEEN, Status.UNSUPPORTED)
    assert stretches_of(robot.ask("Where is the blue door?")) == [5]


def test_an_empty_memory_says_so(tmp_path):
    recall = Recall(Store(tmp_path / "empty.db", create=True), FakeModels(), Settings())
    assert recall.ask(Question("Where is the cup?"), Ticket()).status is Status.EMPTY_MEMORY


@pytest.mark.parametrize("fault", [RuntimeError("out of memory"), HANG])
def test_without_the_mllm_the_answer_comes_from_embeddings_and_says_so(robot, fault):
    robot.models.fail("choose", fault)
    robot.models._queue.patience_s = 1  # or the embedder would wait behind the hung call
    answer = robot.ask("What is on the green plant?", "a yellow pot", "green leaves", timeout_s=8)
    assert (answer.status, answer.answer, answer.degraded) == (Status.ANSWERED, "green leaves", True)


def test_without_the_embedder_there_is_no_answer(robot):
    robot.models.fail("phrases", RuntimeError("out of memory"))
    assert robot.ask("Where is the blue door?").status is Status.MODEL_ERROR


def test_twenty_questions_at_once_are_each_busy_or_timed_out(robot):
    robot.models.fail("phrases", HANG)
    with ThreadPoolExecutor(20) as pool:
        answers = list(pool.map(lambda _: robot.ask("Where is the blue door?", timeout_s=3), range(20)))
    assert {answer.status for answer in answers} == {Status.BUSY, Status.TIMEOUT}


def test_a_capable_mllm_writes_the_plan_only_where_the_tagger_cannot(tmp_path):
    robot = Robot(tmp_path, tour("red", "green", "red"), models=FakeModels(capable=True))
    plan = {"intent": "goal", "targets": [{"name": "red box", "occurrence": 1}]}
    robot.models.reply = lambda prompt: json.dumps(plan | {"english": "Where did you first see the red box?"})
    answer = robot.ask("Wo hast du die rote Kiste zuerst gesehen?")
    assert (stretches_of(answer), answer.plan, answer.degraded) == ([0], plan | {"may_drive": True}, False)

    robot.models.reply = lambda prompt: "{{{"
    answer = robot.ask("Where is the green plant?")
    assert (stretches_of(answer), answer.degraded) == ([1], False)
