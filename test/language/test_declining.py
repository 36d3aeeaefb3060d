"""Requests that must give no goal, and plain ones that must not be declined."""

import json
from datetime import datetime
from pathlib import Path

import pytest
from fakes import FakeModels, paint
from tours import real_tagger

from focusgraph_ros.core.answers import Question
from focusgraph_ros.core.ticket import Effort, Ticket
from focusgraph_ros.language.periods import find_period
from focusgraph_ros.language.planner import asks_to_go, make_plan
from training.markup import SPAN, lines_in, lines_of, parse

ROOT = Path(__file__).parents[2]
SETS = Path(__file__).with_name("requests")


def planned(text, models, places=()):
    return make_plan(Question(text), places, models, Effort(Ticket()))


def written_by_mllm(text, *names, places=(), **fields):
    plan = {"intent": "goal", "targets": [{"name": name} for name in names]} | fields
    return planned(text, FakeModels(capable=True, reply=lambda prompt: json.dumps(plan)), places)


def lines(kind):
    return lines_of(SETS / f"{kind}.txt")


def text_of(line):
    return SPAN.sub(r"\1", line.partition(": ")[2])


@pytest.fixture(scope="module")
def models():
    models = FakeModels()
    models.tagger = real_tagger()
    return models


def test_the_sets_are_apart_from_the_training_data():
    trained_on = lines_in(ROOT / "training/requests") + lines_in(ROOT / "training/corrections")
    marked = [*lines("plain"), *lines("plain_unseen"), *lines("things_unseen")]
    tested = {*lines("no_goal"), *lines("no_goal_unseen"), *map(text_of, marked)}
    assert len(tested) == 900
    assert not tested & {parse(line).text for line in trained_on}


@pytest.mark.models
@pytest.mark.parametrize("kind", ["no_goal", "no_goal_unseen"])
def test_no_negation_or_remark_gives_a_goal(models, kind):
    assert [text for text in lines(kind) if planned(text, models).things_to_find] == []


@pytest.mark.models
@pytest.mark.parametrize("kind", ["plain", "plain_unseen"])
def test_few_plain_requests_are_declined(models, kind):
    texts = list(map(text_of, lines(kind)))
    declined = [text for text in texts if planned(text, models).intent == "unsupported"]
    assert len(declined) <= 0.03 * len(texts), declined


@pytest.mark.models
def test_most_questions_about_things_get_their_intent(models):
    now = datetime(2025, 3, 5, 15)
    wrong = [
        line
        for line in lines("things_unseen")
        if not line.startswith(f"{planned(find_period(text_of(line), now)[1], models).intent}:")
    ]
    assert len(wrong) <= 5, wrong


@pytest.mark.models
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Take me there", ""),
        ("Where is it?", ""),
        ("Где красная коробка?", "English"),
        ("Tell me when you see a person", "watch"),
        ("Alert me when the door opens", "watch only for a thing"),
        ("Where was the cart on 3 March?", "time"),
        ("Go to the dock tomorrow", "later"),
        ("Go to the sink if the tap is running", ""),
        ("Go to the biggest box", "pick"),
        ("Is the door locked?", "pictures"),
        ("Find a door that isn't black", "is not"),
        ("Go to the dock and avoid the stairs", "keep away"),
        ("Go to the door which you did not pass", "is not"),
        ("Don't approach the tape", "keep away"),
        ("Go to any box but the red one", "is not"),
        ("Go to the sofa, I mean the sink", "still want"),
        ("Go to the sink and then come back", "come back"),
        ("Bring me the scissors", "carry"),
        ("Which is closer, the sofa or the sink?", "compare"),
        ("Go to the sofa or the chair", "either"),
        ("first or", ""),
    ],
)
def test_what_no_plan_holds_is_declined_with_its_cause(models, text, cause):
    plan = planned(text, models)
    assert (plan.intent, plan.targets, plan.may_drive) == ("unsupported", [], False)
    assert plan.reason and cause in plan.reason


@pytest.mark.models
@pytest.mark.parametrize(
    "text",
    [
        "Not the sofa, the sink.",
        "Go to the sink, not the sofa.",
        "Instead of the sofa, go to the sink.",
        "Don't go to the sofa, go to the sink.",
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


@pytest.mark.parametrize(
    "text",
    [
        "Don't go to the stairs.",
        "Stay away from the stairs",
        "Geh nicht zur Treppe",
        "The stairs are broken.",
        "Go to the dock, not the stairs.",
        "If the alarm rings, go to the stairs.",
    ],
)
def test_the_rules_overrule_a_capable_model(text):
    assert written_by_mllm(text, "stairs").intent == "unsupported"


@pytest.mark.models
@pytest.mark.parametrize(("text", "intent"), [("Take me there.", "goal"), ("Stop!", "unsupported")])
def test_a_picture_is_what_a_request_points_at(models, text, intent):
    question = Question(text, picture=paint("red"))
    assert make_plan(question, (), models, Effort(Ticket())).intent == intent


def test_a_capable_model_cannot_give_itself_leave_to_drive():
    assert not written_by_mllm("Did you see the stairs?", "stairs").may_drive
    assert not written_by_mllm("别去楼梯那边", "stairs").may_drive
    assert written_by_mllm("Go to the stairs", "stairs", confidence=0.3).intent == "unsupported"


def test_a_place_that_a_model_drops_or_does_not_know_is_kept_as_a_setting():
    [dropped] = written_by_mllm("Find the chair in the east wing", "chair").targets
    [unknown] = written_by_mllm("chair by the annex", targets=[{"name": "chair", "near": "annex"}]).targets
    assert (dropped.setting, unknown.setting, unknown.near) == ("in the east wing", "near the annex", "")


@pytest.mark.models
@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("Did you see a bench outdoors?", ["bench outdoors"]),
        ("Go upstairs to the printer", ["printer upstairs"]),
        ("Go to the bin outside, then the sink.", ["bin outside", "sink"]),
        ("The printer upstairs is broken, so take me to the copier.", ["copier"]),
    ],
)
def test_a_word_for_a_place_is_kept_as_a_setting(models, text, labels):
    assert [target.label for target in planned(text, models).targets] == labels


@pytest.mark.models
def test_a_taught_name_does_not_swallow_the_rest(models):
    [box] = planned("Find the box on the shelf near the dock", models, ["dock"]).targets
    assert (box.label, box.near) == ("box on the shelf", "dock")
    [box] = planned("The dock is busy, so find the box.", models, ["dock"]).targets
    assert (box.label, box.near) == ("box", "")
    assert planned("Go to dock 2", models, ["dock"]).intent == "unsupported"
    [dock] = planned("Go to dock 2", models, ["dock 2"]).targets
    assert (dock.label, dock.text) == ("dock 2", "")


@pytest.mark.models
@pytest.mark.parametrize(("text", "place"), [("Go home!", "home"), ("drive to stop 4, please", "Stop 4")])
def test_a_taught_name_need_not_read_as_a_thing(models, text, place):
    plan = planned(text, models, ["dock", place])
    assert ([target.name for target in plan.targets], plan.may_drive) == ([place], True)


@pytest.mark.parametrize(
    ("text", "is_asked"),
    [("Go to the stairs", True), ("Avoid the stairs", False), ("Did you see the stairs?", False)],
)
def test_a_method_with_no_plan_drives_by_the_rules_alone(text, is_asked):
    assert asks_to_go(text) is is_asked
