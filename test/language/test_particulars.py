"""Questions about things: counts, distances, relations, rooms and changes."""

import json
from datetime import datetime

import pytest
from fakes import FakeModels
from tours import real_tagger

from focusgraph_ros.core.answers import Question
from focusgraph_ros.core.ticket import Effort, Ticket
from focusgraph_ros.language.particulars import ONE_AT_A_TIME
from focusgraph_ros.language.periods import find_period
from focusgraph_ros.language.plan import Thing
from focusgraph_ros.language.planner import understood

pytestmark = pytest.mark.models


@pytest.fixture(scope="module")
def models():
    models = FakeModels()
    models.tagger = real_tagger()
    return models


def shown(text, models, **question):
    text = find_period(text, datetime(2025, 3, 5, 15))[1]
    plan = understood(Question(text, **question), ["dock"], models, Effort(Ticket())).shown()
    plan.pop("confidence", None)
    return plan


def plan(intent, *targets, **fields):
    targets = [{"name": target} if isinstance(target, str) else target for target in targets]
    return {"intent": intent} | ({"targets": targets} if targets else {}) | fields


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("How many benches are there?", plan("count", "bench")),
        ("How many bins are in the kitchen?", plan("count", {"name": "bin", "setting": "in the kitchen"})),
        ("How many boxes are near the dock?", plan("count", {"name": "box", "near": "dock"})),
        ("How many chairs aren't in the kitchen?", plan("count", {"name": "chair", "outside": "kitchen"})),
        ("Where are all the shelves?", plan("list", "shelf")),
        ("Is the cup on the desk?", plan("relation", "cup", "desk", relation="on")),
        ("Is the cart beside the dock?", plan("relation", "cart", "dock", relation="next to")),
        ("Is the cup on the desk empty?", plan("check", {"name": "cup", "setting": "on the desk"})),
        ("Is there a cup on the desk?", plan("exists", {"name": "cup", "setting": "on the desk"})),
        ("What is beneath the stairs?", plan("around", "stairs", relation="under")),
        ("What is near the dock?", plan("nearby", {"near": "dock"})),
        ("How far is the oven from the sink?", plan("distance", "oven", "sink")),
        ("How far is the oven from here?", plan("distance", "oven")),
        ("How far is the dock?", plan("distance", "dock")),
        ("Is the broom still there?", plan("still", "broom")),
        ("Is the broom gone?", plan("still", "broom", asks_if_gone=True)),
        ("Is the broom no longer there?", plan("still", "broom", asks_if_gone=True)),
        ("Can you check that the broom is still in its spot?", plan("still", "broom")),
        ("What's new in the garage?", plan("changes", "garage")),
        ("What room is this?", plan("room")),
        ("Is the gate still open?", plan("check", "gate")),
        ("Has the broom moved since this morning?", plan("moved", "broom")),
        ("What changed between yesterday and today?", plan("changes")),
        ("What changed in the cellar?", plan("changes", "cellar")),
        ("What changed at the dock?", plan("changes", {"near": "dock"})),
        ("Which room is the broom in?", plan("room", "broom")),
        ("Which room are you in?", plan("room")),
        ("Which rooms were you in today?", plan("rooms")),
        ("How far did you drive yesterday?", plan("travelled")),
        ("How long were you in the cellar?", plan("stayed", "cellar")),
        ("How long did you stay at the dock?", plan("stayed", {"near": "dock"})),
        ("How long were you here?", plan("stayed", {"near": "here"})),
        ("Tell me when you see a fox", plan("watch", "fox")),
    ],
)
def test_a_question_about_things_gives_its_plan_and_does_not_drive(models, text, expected):
    assert shown(text, models) == expected


@pytest.mark.parametrize(
    ("text", "target"),
    [
        ("Go to the chair that isn't in the kitchen", {"name": "chair", "outside": "kitchen"}),
        ("Where is a bin which is not in the living room?", {"name": "bin", "outside": "living room"}),
        ("Go to the bin closest to the front door", {"name": "bin", "nearest_to": "front door"}),
        ("Find the nearest socket to the sofa, please", {"name": "socket", "nearest_to": "sofa"}),
        ("Which bin is nearest the door?", {"name": "bin", "nearest_to": "door"}),
        ("Go to the bin nearest to you", {"name": "bin", "nearest": True}),
        ("I am not in the kitchen. Go to the sofa.", {"name": "sofa"}),
    ],
)
def test_one_of_several_things_is_chosen_by_a_room_or_by_another_thing(models, text, target):
    assert shown(text, models) == plan("goal", target, may_drive=True)


@pytest.mark.parametrize(
    ("text", "is_of_past"),
    [
        ("Where is the broom?", False),
        ("Where is the broom that you saw?", False),
        ("Go to the broom you saw", False),
        ("Where did you last see the broom?", True),
        ("Where was the broom?", True),
        ("Go to where you saw the broom", True),
    ],
)
def test_where_it_is_differs_from_where_it_was(models, text, is_of_past):
    assert shown(text, models).get("is_of_past", False) is is_of_past


@pytest.mark.parametrize(
    "text",
    [
        "Is it still there?",
        "Which room is it in?",
        "How far is it from the sofa?",
        "How many chairs and how many tables are there?",
        "How many drawers does the cabinet have?",
        "How far did you drive in the cellar?",
        "What changed between Monday and Tuesday?",
        "Go to all the bins",
        "Go to the sink and then the chair that isn't in the kitchen",
        "Don't go to the chair that isn't in the kitchen",
        "Go to the sofa, not in the morning",
        "The broom is not in the kitchen.",
        "The broom is still there.",
    ],
)
def test_what_such_a_plan_cannot_hold_is_declined(models, text):
    assert shown(text, models)["intent"] == "unsupported"


@pytest.mark.parametrize("plural", ["boxes", "snowmen", "people", "geese", "kitchen knives"])
def test_a_second_thing_is_declined_after_any_plural(models, plural):
    assert shown(f"List the {plural} and whatnot", models)["reason"] == ONE_AT_A_TIME


@pytest.mark.parametrize(
    "text",
    [
        "How many boxes and chairs are there?",
        "How many red boxes and blue chairs are there?",
        "How many sheep and goats are there?",
        "How many boxes & chairs are there?",
        "How many boxes/chairs are there?",
        "How many boxes plus chairs are there?",
        "How many boxes, chairs are there?",
        "Where are all the boxes and chairs?",
        "Are the ladder and bucket still there?",
        "Which room are the boxes and chairs in?",
    ],
)
def test_two_things_are_not_taken_for_one(models, text):
    assert shown(text, models)["reason"] == ONE_AT_A_TIME


@pytest.mark.parametrize("name", ["salt and pepper shaker", "black and white cat", "i/o panel", "r&d sign"])
def test_a_name_may_join_two_words(models, name):
    assert shown(f"How many {name}s are there?", models) == plan("count", name)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("How many A/C units are there?", "a/c unit"),
        ("How many to-do lists are there?", "to-do list"),
        ("How many 2.5 inch drives are there?", "2.5 inch drive"),
        ("How many P.A. speakers are there?", "p.a. speaker"),
        ("find A/V cart", "a/v cart"),
        ("find A-frame sign", "a-frame sign"),
    ],
)
def test_a_name_does_not_begin_in_the_middle_of_a_word(models, text, name):
    assert shown(text, models)["targets"] == [{"name": name}]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Go to the kitchen-then the sofa", ["kitchen", "sofa"]),
        ("go to the sofa-please", ["sofa"]),
        ("sofa-fridge-door", ["sofa", "fridge", "door"]),
    ],
)
def test_a_hyphen_that_is_typed_for_a_dash_ends_a_name(models, text, names):
    assert shown(text, models)["targets"] == [{"name": name} for name in names]


@pytest.mark.parametrize(
    ("text", "intent"),
    [
        ("How long did you drive today?", "unsupported"),
        ("How many hours did you drive?", "unsupported"),
        ("How much time did you spend in R&D?", "unsupported"),
        ("How long was your route?", "travelled"),
    ],
)
def test_a_question_about_time_is_not_answered_in_metres(text, intent):
    assert (
        shown(text, FakeModels(capable=True, reply=lambda _: '{"intent": "travelled"}'))["intent"] == intent
    )


def test_a_count_with_choices_is_put_to_the_mllm(models):
    assert shown("How many chairs were there?", models, choices=("two", "six"))["intent"] == "describe"


@pytest.mark.parametrize(
    ("text", "written", "expected"),
    [
        ("Wie viele Stühle gibt es?", plan("count", "chairs"), plan("count", "chair")),
        ("Mileage?", plan("travelled"), plan("travelled")),
        ("Which room has the safe?", plan("goal", "safe"), plan("room", "safe")),
        ("Is the safe on it?", plan("relation", "safe", relation="on"), "unsupported"),
        ("How far is the safe?", plan("goal", "safe"), "unsupported"),
        (
            "Go to a chair that is not in the hall",
            plan("goal", "chair"),
            plan("goal", {"name": "chair", "outside": "hall"}, may_drive=True),
        ),
    ],
)
def test_a_capable_model_s_plan_is_held_to_the_same_rules(text, written, expected):
    found = shown(text, FakeModels(capable=True, reply=lambda prompt: json.dumps(written)))
    assert expected in (found, found["intent"])


@pytest.mark.parametrize(
    ("setting", "placement"),
    [
        ("lying on top of the fridge", ("on", "fridge")),
        ("close to my desk", ("near", "desk")),
        ("in front of the sofa", None),
        ("on the left", None),
        ("on the shelf by the door", None),
        ("with a red lid", None),
    ],
)
def test_a_setting_gives_its_relation(setting, placement):
    assert Thing(setting=setting).placement == placement
