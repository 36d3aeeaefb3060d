"""Sets of requests that the tagger was not trained on."""

from pathlib import Path

import pytest
from tours import real_tagger

from focusgraph_ros.core.answers import Question
from focusgraph_ros.core.ticket import Effort, Ticket
from focusgraph_ros.language.planner import make_plan
from training.markup import SPAN, lines_of, parse
from training.scoring import misread

TRAINING = Path(__file__).parents[2] / "training"


def planned(text, models):
    return make_plan(Question(text), (), models, Effort(Ticket()))


def lines(*names):
    return [line for name in names for line in lines_of(Path(__file__).parent / f"requests/{name}.txt")]


def text_of(line):
    return SPAN.sub(r"\1", line.partition(": ")[2])


NO_GOAL, PLAIN = lines("no_goal", "no_goal_unseen"), lines("plain", "plain_unseen", "things_unseen")
TOURS = lines_of(TRAINING / "unseen.txt")


def test_the_sets_are_apart_from_the_training_data():
    trained_on = {parse(line).text for path in TRAINING.glob("requests/*.txt") for line in lines_of(path)}
    assert trained_on and not trained_on & {*NO_GOAL, *map(text_of, PLAIN + TOURS)}


@pytest.mark.models
def test_hardly_any_negation_remark_or_other_order_may_drive(models):
    plans = {text: planned(text, models) for text in NO_GOAL}
    driving = [text for text, plan in plans.items() if plan.may_drive and any(t.label for t in plan.targets)]
    assert len(driving) <= 0.01 * len(NO_GOAL), driving


@pytest.mark.models
def test_most_plain_requests_get_their_intent(models):
    wrong = [line for line in PLAIN if not line.startswith(planned(text_of(line), models).intent)]
    assert len(wrong) <= 0.05 * len(PLAIN), wrong


@pytest.mark.models
def test_most_tours_and_descriptions_get_the_right_plan():
    assert len(misread(real_tagger(), TOURS)) <= 0.08 * len(TOURS)
