import pytest

from focusgraph_ros.core.answers import Question
from focusgraph_ros.core.ticket import Effort, Ticket
from focusgraph_ros.language.permission import permitted
from focusgraph_ros.language.plan import Plan, Target
from focusgraph_ros.language.planner import make_plan
from focusgraph_ros.models.tags import Tagged


def planned(text, models):
    return make_plan(Question(text), (), models, Effort(Ticket()))


def leave(text, driving=1.0, confidence=1.0):
    plan = Plan(intent="goal", targets=[Target(name="stairs")], confidence=confidence)
    plan = permitted(plan, Tagged(text, "goal", driving=driving))
    return plan.may_drive, bool(plan.offer)


def test_a_drive_is_offered_where_the_wish_or_the_plan_is_in_doubt():
    assert leave("Go to the stairs") == (True, False)
    assert leave("Go to the stairs", driving=0.6) == (False, True)
    assert leave("Go to the stairs", confidence=0.6) == (False, True)
    assert leave("Go to the stairs", driving=0.01) == (False, False)


@pytest.mark.parametrize("text", ["Don’t go to the stairs", "Avoid the Stairs", "The dock, not the stairs"])
def test_a_rule_stops_a_drive_to_what_is_ruled_out_however_sure_the_models_are(text):
    assert not leave(text)[0]


def test_a_clause_that_can_t_be_obeyed_stops_the_drive_of_another():
    go, keep_off = Tagged("Go to the dock", "goal"), Tagged("and keep off the ramp", "avoid")
    plan = Plan(intent="goal", targets=[Target(name="dock")])
    assert permitted(plan, go, [go, go]).may_drive
    assert not permitted(plan, go, [go, go, keep_off]).may_drive


@pytest.mark.models
@pytest.mark.parametrize(
    "text",
    [
        "Not the sofa, the sink.",
        "Go to the sink, not the sofa.",
        "Instead of the sofa, go to the sink.",
        "Don't go to the sofa, go to the sink.",
        "Go to the sofa, I mean the sink.",
        "I can't find the sink. Where is it?",
    ],
)
def test_what_is_ruled_out_is_left_out(models, text):
    plan = planned(text, models)
    assert ([target.label for target in plan.targets], plan.may_drive) == (["sink"], True)


@pytest.mark.models
@pytest.mark.parametrize(
    ("text", "may_drive"),
    [
        ("Where is the red box?", True),
        ("red box", True),
        ("somewhere to sit", True),
        ("Did you see the red box?", False),
        ("When did you last see the red box?", False),
        ("I'm thirsty.", False),
        ("Show me a picture of the red box", False),
    ],
)
def test_only_a_request_to_go_or_a_where_question_may_drive(models, text, may_drive):
    plan = planned(text, models)
    assert plan.targets and plan.may_drive is may_drive


@pytest.mark.models
@pytest.mark.parametrize(
    "text",
    [
        "Broken glass by the red door",
        "Fire at the red door!",
        "Mind the red step",
        "Can you help me pay my electricity bill",
        "Put a washed plate in the fridge.",
    ],
)
def test_a_notice_or_another_order_does_not_drive(models, text):
    assert not planned(text, models).may_drive


@pytest.mark.models
@pytest.mark.parametrize(
    ("text", "thing", "offer"),
    [
        ("Bring me the scissors", "scissors", "I can't bring things"),
        ("Go to the kitchen and wipe the table", "kitchen", "I can't do the rest of that"),
    ],
)
def test_the_part_that_can_be_done_is_offered(models, text, thing, offer):
    plan = planned(text, models)
    assert (plan.intent, plan.targets, plan.may_drive, plan.offer) == (
        "goal",
        [Target(name=thing)],
        False,
        offer,
    )
