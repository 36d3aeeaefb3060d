"""What the replies say, and how sure they are."""

from dataclasses import replace
from itertools import cycle

import pytest
from fakes import words_in
from recordings import SECOND_NS
from tours import Robot, real_tagger, tour

from focusgraph_ros import Status

pytestmark = pytest.mark.models


@pytest.fixture
def robot(tmp_path):
    robot = Robot(tmp_path, tour("red", "grey", "blue"))
    yield robot
    robot.models.close()


def test_a_declined_request_has_no_goal_and_is_told_why(robot):
    answer = robot.ask("Don't go to the red box.")
    assert (answer.status, answer.goals, answer.confidence) == (Status.UNSUPPORTED, (), 0)
    assert answer.answer.startswith("I can't keep away") and "may_drive" not in answer.plan


def test_the_plan_s_confidence_bounds_the_answer_s_and_the_goal_s(robot, monkeypatch):
    tag = real_tagger().tag
    monkeypatch.setattr(real_tagger(), "tag", lambda text: replace(tag(text), confidence=0.6))
    answer = robot.ask("Where is the red box?")
    assert (answer.confidence, answer.goals[0].confidence, answer.plan["confidence"]) == (0.6, 0.6, 0.6)


def test_a_state_is_weighed_against_its_opposite(robot):
    robot.models.choice = lambda prompt, _: (0.95, 0.05) if "closed" in words_in(prompt) else (0.6, 0.4)
    asked = ("open", "closed", "shut", "open or closed")
    answers = [robot.ask(f"Is the blue door {words}?").answer for words in asked]
    assert [one.partition(", when I saw it ")[0] for one in answers] == ["No", "Yes", "Yes", "Closed"]


def test_a_model_that_says_yes_to_both_states_gives_no_answer(robot):
    robot.models.choice = lambda *_: (0.9, 0.1)
    assert robot.ask("Is the blue door blocked?").status is Status.UNSUPPORTED
    assert robot.ask("Is the yellow door open?").answer == "I have not seen the yellow door."


def test_free_text_is_surer_when_a_second_view_agrees(robot):
    agreed = robot.ask("What is on the blue door?").confidence
    replies = cycle(["A hat.", "A coat."])
    robot.models.reply = lambda prompt: next(replies)
    assert robot.ask("What is on the blue door?").confidence < 0.5 < agreed


def test_after_a_long_stop_the_time_and_the_age_agree(robot):
    with robot.store.write() as db:
        db.execute("UPDATE frames SET until_ns = stamp_ns + ? WHERE source_index >= 16", [600 * SECOND_NS])
    first, last = (robot.ask(f"When did you {word} see the blue door?").answer for word in ("first", "last"))
    assert first.startswith("At 15:06:") and first.endswith("10 minutes ago.")
    assert last.startswith("At 15:16:") and last.endswith(("seconds ago.", "second ago.", "moment ago."))


@pytest.mark.parametrize(
    ("question", "reply"),
    [
        ("Was there anyone in the kitchen?", "No. I have not seen anyone in the kitchen."),
        ("Did you see an umbrella?", "No. I have not seen an umbrella."),
        ("Did you see any puddles?", "No. I have not seen any puddles."),
        ("Where is my wallet?", "I have not seen the wallet."),
        ("Where is Amelia?", "I have not seen Amelia."),
        ("Where was the red box after the blue door?", "I have not seen the red box after the blue door."),
        ("Where was the red box in the last two seconds?", "I have not seen the red box in that time."),
    ],
)
def test_what_was_not_seen_is_told_in_good_english(robot, question, reply):
    assert robot.ask(question).answer == reply
