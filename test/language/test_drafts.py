"""When a capable model writes the plan, and what it may not decide."""

import json
from dataclasses import replace

import pytest
from fakes import FakeModels
from tours import real_tagger

from focusgraph_ros.core.answers import Question
from focusgraph_ros.core.ticket import Effort, Ticket
from focusgraph_ros.language.planner import make_plan

pytestmark = pytest.mark.models
STAIRS = {"intent": "goal", "targets": [{"name": "stairs"}]}


def planned(text, draft, confidence=None):
    """`confidence` stands in for the tagger's own."""
    models, effort = FakeModels(capable=True, reply=lambda _: json.dumps(draft)), Effort(Ticket())

    def tag(text, ticket):
        request = real_tagger().tag(text)
        return replace(request, confidence=confidence or request.confidence)

    models.tag = tag
    return make_plan(Question(text), (), models, effort), effort.fault, len(models.calls["generate"])


def test_a_plain_request_does_not_wait_for_the_model():
    plan, _, calls = planned("Go to the sink", STAIRS)
    assert (plan.targets[0].name, plan.may_drive, calls) == ("sink", True, 0)


def test_the_model_reads_what_the_tagger_is_unsure_of():
    plan, _, calls = planned("Go to the steps", STAIRS, confidence=0.6)
    assert (plan.targets[0].name, plan.may_drive, calls) == ("stairs", True, 1)


@pytest.mark.parametrize(
    ("text", "english", "may_drive"),
    [
        ("Geh zur Treppe", "Go to the stairs", True),
        ("Geh nicht zur Treppe", "Do not go to the stairs", False),
        ("别去楼梯那边", "", False),
    ],
)
def test_another_language_drives_only_if_its_english_would(text, english, may_drive):
    plan, *_ = planned(text, STAIRS | {"english": english})
    assert (plan.targets[0].name, plan.may_drive) == ("stairs", may_drive)


@pytest.mark.parametrize(
    "text",
    [
        "Stay away from the stairs",
        "The stairs are broken.",
        "Did you see the stairs?",
        "Go to the dock, not the stairs.",
        "If the alarm rings, go to the stairs.",
    ],
)
def test_the_model_cannot_give_itself_leave_to_drive(text):
    plan, _, calls = planned(text, STAIRS | {"english": "Go to the stairs"}, confidence=0.6)
    assert (plan.may_drive, calls) == (False, 1)


def test_the_model_cannot_say_yes_for_the_user():
    assert planned("The stairs are broken.", {"intent": "yes"}, confidence=0.6)[0].intent == "unsupported"


@pytest.mark.parametrize("extra", [{"targets": [{"name": "mug", "colour": "red"}]}, {"may_drive": True}])
def test_a_plan_with_an_unknown_key_is_refused_and_the_tagger_s_is_no_fault(extra):
    plan, fault, calls = planned("Find the red mug", STAIRS | extra, confidence=0.6)
    assert (plan.targets[0].name, fault, calls) == ("red mug", "", 1)


def test_a_failure_that_nothing_rescues_is_a_fault():
    plan, fault, _ = planned("Wo ist die Treppe?", "nonsense")
    assert plan.intent == "open" and "no usable plan" in fault


def test_a_place_that_was_not_taught_is_kept_as_a_setting():
    draft = {"intent": "goal", "targets": [{"name": "chair", "near": "annex"}]}
    [chair] = planned("chair by the annex", draft, confidence=0.6)[0].targets
    assert (chair.setting, chair.near) == ("near the annex", "")
