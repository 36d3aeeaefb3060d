"""No answer is surer than the looking was."""

import pytest
from fakes import FakeModels
from recordings import SECOND_NS, START_NS, record
from tours import EVERY_FRAME, Robot, tour

from focusgraph_ros import Status
from focusgraph_ros.core.times import DAY_NS
from focusgraph_ros.search import candidates

pytestmark = pytest.mark.models
RED = "Did you see a red box?"


def test_no_is_as_sure_as_the_share_of_the_time_that_was_recorded(tmp_path):
    robot = Robot(tmp_path, tour(*["grey"] * 15))
    assert robot.ask(RED).confidence > 0.9
    answer = robot.ask(RED, since_ns=START_NS, asked_at_ns=START_NS + 240 * SECOND_NS)
    assert (answer.is_yes, answer.confidence) == (False, pytest.approx(0.25, abs=0.02))
    assert answer.answer.endswith("I was recording for only 25% of that time.")


def test_the_hours_between_two_sessions_count_only_if_they_are_asked_about(tmp_path):
    robot = Robot(tmp_path, tour("grey"))
    record(robot.store, tour("grey", start_ns=START_NS + DAY_NS), EVERY_FRAME)
    robot.work_off()
    assert robot.ask(RED, since_ns=START_NS).confidence < 0.01 < 0.9 < robot.ask(RED).confidence


def test_no_is_as_sure_as_the_share_of_the_time_asked_about_that_was_read(tmp_path, monkeypatch):
    monkeypatch.setattr(candidates, "EMBEDDING_SHARE", 0)
    robot, later_ns = Robot(tmp_path, tour(*["grey"] * 9)), START_NS + 40 * SECOND_NS
    record(robot.store, tour("red", start_ns=later_ns), EVERY_FRAME)
    assert robot.ask(RED).confidence == pytest.approx(0.9, abs=0.01)
    answer = robot.ask(RED, since_ns=later_ns)
    assert answer.confidence == 0 and "not been through 100%" in answer.answer and answer.unsearched


def test_a_thing_that_was_seen_is_sure_however_little_was_recorded(tmp_path):
    answer = Robot(tmp_path, tour("red")).ask(RED, since_ns=START_NS, asked_at_ns=START_NS + DAY_NS)
    assert answer.is_yes and answer.confidence > 0.9


def test_a_state_comes_with_its_age(tmp_path):
    robot = Robot(tmp_path, tour("red", "grey"), models=FakeModels())
    robot.models.choice = lambda prompt, _: (0.05, 0.95) if "closed" in prompt[-1] else (0.95, 0.05)
    answer = robot.ask("Is the red door open?", asked_at_ns=START_NS + 21 * DAY_NS + 60 * SECOND_NS)
    assert (answer.status, answer.answer) == (Status.ANSWERED, "Yes, when I saw it 21 days ago.")
