from itertools import count

import pytest
from fakes import FakeModels, paint
from recordings import SECOND_NS, START_NS, frames_from
from tours import Robot, stretches_of

from focusgraph_ros import Status
from focusgraph_ros.core.boxes import WHOLE, TextLine
from focusgraph_ros.store import forgetting

pytestmark = pytest.mark.models


def corridor(folder, **options):
    """Each change of the picture's shape is a new view."""
    models = FakeModels()
    models.writing = {"red": ["RADI0LOGY"], "green": ["Room 214"], "blue": ["Room 2140"]}
    colours = ("red", "grey", "green", "blue")
    pictures = [paint(colour, 48 - 4 * n) for n, colour in enumerate(colours) for _ in range(8)]
    return Robot(folder, frames_from(pictures), models=models, **options)


@pytest.fixture(scope="module")
def robot(tmp_path_factory):
    return corridor(tmp_path_factory.mktemp("signs"))


@pytest.mark.parametrize(
    ("question", "stretch"), [('Go to the sign that says "Radiology"', 0), ("Go to room 214", 2)]
)
def test_a_sign_is_found_by_what_was_read(robot, question, stretch):
    answer = robot.ask(question)
    assert stretches_of(answer) == [stretch] and answer.confidence >= 0.8


@pytest.mark.parametrize("question", ['Go to the sign that says "Pharmacy"', "Go to room 21"])
def test_another_sign_will_not_do(robot, question):
    assert robot.ask(question).status is Status.NOT_SEEN


def test_a_sign_is_read_out_without_the_mllm_s_help(robot):
    assert robot.ask("What does the green sign say?").answer == 'It says "Room 214".'
    assert not any("say" in str(prompt[1:]) for prompt in robot.models.calls["generate"])


def test_words_that_only_one_reading_gives_are_doubtful(tmp_path):
    robot = corridor(tmp_path)
    readings = ([TextLine(f"Room 2{n}", WHOLE, 0.99)] for n in count(20))
    robot.models.read = lambda picture, ticket: next(readings)
    assert robot.ask("What does the green sign say?").confidence < 0.5


def test_a_view_that_waits_to_be_read_is_read_for_the_question(tmp_path):
    assert stretches_of(corridor(tmp_path, worked_off=False).ask("Go to room 214")) == [2]


def test_a_forgotten_sign_is_not_found(tmp_path):
    robot = corridor(tmp_path)
    assert robot.ask("Go to room 214").goals
    forgetting.forget(robot.store, since_ns=START_NS + 8 * SECOND_NS)
    assert robot.ask("Go to room 214").status is Status.NOT_SEEN
