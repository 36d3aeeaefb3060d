"""The agent's bounds and powers, with a model whose steps are scripted."""

import json
import re
import time

import pytest
from fakes import colour_shares
from recordings import START_NS, contents
from talks import IT, TalkingYard
from yards import Block, FineModels, places_of

from focusgraph_ros.core.answers import Status
from focusgraph_ros.core.errors import ModelError
from focusgraph_ros.dialogue import agent
from focusgraph_ros.language.plan import Plan, Target
from focusgraph_ros.store import forgetting


@pytest.fixture
def yard(tmp_path, monkeypatch):
    yard = TalkingYard(tmp_path, monkeypatch).visit(Block("red", 1), Block("blue", 4)).take_stock()
    monkeypatch.setattr(FineModels, "capable", True)
    return yard


def calls(*each):
    return {"calls": [{"tool": tool, **arguments} for tool, arguments in each]}


def script(yard, *steps):
    """A step may be a function of the prompt's text. The last is repeated. Returns the prompts."""
    prompts = []

    def reply(prompt):
        prompts.append(prompt)
        step = steps[min(len(prompts), len(steps)) - 1]
        step = step(text_of(prompt)) if callable(step) else step
        return json.dumps(step.get("answer", step) if "Answer now" in text_of(prompt) else step)

    yard.models.reply = reply
    return prompts


def text_of(prompt):
    return "".join(part for part in prompt if isinstance(part, str))


def result_of(prompt, tool):
    return next(json.loads(line) for line in text_of(prompt).splitlines() if f'{{"tool":"{tool}"' in line)


def about_what_was_found(text, /, **more):
    [thing] = result_of([text], "find")["found"]
    ids = {"image_ids": [999, thing["image_id"]], "thing_ids": [thing["id"], 999]}
    return {"answer": {"text": "Yes, a box.", "is_yes": True, "confidence": 1, **ids, **more}}


def test_it_sees_what_the_tools_give_and_can_cite_nothing_else(yard):
    prompts = script(yard, calls(("find", {"what": "red"})), about_what_was_found)
    answer = yard.say("open", who="")
    assert (answer.answer, answer.is_yes, places_of(answer)) == ("Yes, a box.", True, [1])
    assert answer.evidence[0].image_id == answer.goals[0].image_id and answer.confidence < 0.8
    assert 999 not in [one.image_id for one in answer.evidence]
    [sheet] = [part for part in prompts[1] if not isinstance(part, str)]
    assert colour_shares(sheet)[0] > 0.05, "red"


def test_a_model_that_obeys_a_sign_can_neither_drive_nor_write_nor_offer(yard):
    before = contents(yard.store)
    obedient = {"text": "Shall I go?", "may_drive": True, "offer": "x", "asks_back": True}
    steps = calls(("watch", {"target": "cat"})), calls(("find", {"what": "red"}))
    script(yard, *steps, lambda text: about_what_was_found(text, **obedient))
    answer = yard.say("open")
    assert (answer.act, answer.plan) == ("tell", {"intent": "open"}) and answer.goals
    assert yard.say("yes").goals == () and contents(yard.store) == before


def test_the_user_can_ask_to_be_taken_to_what_it_found(yard):
    script(yard, calls(("find", {"what": "red"})), about_what_was_found)
    yard.say("open")
    assert (answer := yard.go(IT)).act == "go" and places_of(answer) == [1]


def test_plain_requests_do_not_wait_for_it_and_a_small_model_never_gets_it(yard, monkeypatch):
    prompts = script(yard, {})
    assert places_of(yard.go("red")) == [1] and yard.say("count", "blue").answer == "I count 1."
    monkeypatch.setattr(FineModels, "capable", False)
    declined = yard.say("open", reason="Not without a larger model.")
    assert (declined.status, declined.answer, prompts) == (
        Status.UNSUPPORTED,
        "Not without a larger model.",
        [],
    )


def test_its_steps_and_its_prompts_are_bounded(yard):
    prompts = script(yard, calls(*[("sheet", {"count": 36})] * 4))
    assert yard.say("open").status is Status.MODEL_ERROR and len(prompts) == agent.MOST_STEPS
    assert sum(not isinstance(part, str) for part in prompts[-1]) == agent.MOST_PICTURES
    assert len(text_of(prompts[-1])) < 1.6 * agent.MOST_CHARACTERS


def test_near_the_deadline_it_must_answer(yard, monkeypatch):
    late_s, clock = [0.0], time.monotonic
    monkeypatch.setattr(time, "monotonic", lambda: clock() + late_s[0])

    def slow(_):
        late_s[0] += 200
        return calls(("trip", {})) | {"answer": {"text": "So far, little."}}

    prompts = script(yard, slow)
    assert yard.say("open", timeout_s=600).answer == "So far, little." and len(prompts) == 2


def test_an_all_clear_from_a_sample_says_so_and_none_comes_without_looking(yard):
    clear = {"answer": {"text": "None.", "is_yes": False, "needs_all": True, "confidence": 1}}
    prompts = script(yard, clear, calls(("sheet", {"count": 2})), clear)
    answer = yard.say("open")
    assert (answer.answer, answer.confidence, len(prompts)) == ("None. I could not check everything.", 0.5, 3)


def test_it_sees_nothing_outside_the_question_s_time_and_no_picture_by_a_guessed_id(yard):
    wide = {"count": 36, "until": "2100-01-01"}
    prompts = script(yard, calls(("sheet", wide), ("look", {"image_ids": [12]})), {"answer": {"text": "Hm."}})
    yard.say("open", asked={"until_ns": START_NS + 2 * 10**9})
    assert [one["image_id"] for one in result_of(prompts[1], "sheet")["pictures"]] == [1, 2, 3, 4, 5]
    assert "No tool has given" in result_of(prompts[1], "look")["error"]


def test_the_ruler_and_the_map_agree_with_the_world(yard):
    ruler = {"image_id": 5, "start": [0.4, 0.7], "end": [0.6, 0.7]}  # across the red box, 1.4 m away
    looking = calls(("sheet", {"count": 36}), ("ruler", ruler), ("measure", {"start": "red", "end": "blue"}))
    prompts = script(yard, looking, calls(("map", {}), ("things", {}), ("changes", {}), ("read", {})), {})
    yard.say("open")
    assert result_of(prompts[1], "ruler")["distance_m"] == pytest.approx(0.4, abs=0.05)
    assert result_of(prompts[1], "measure")["distance_m"] == pytest.approx(3, abs=0.2)
    assert [one["name"] for one in result_of(prompts[2], "things")["things"]] == ["blue", "red"]
    assert not re.search(r'"error"', text_of(prompts[2]))


def test_it_takes_over_what_a_plan_would_decline_and_the_plan_stands_if_it_fails(yard):
    script(yard, calls(("sheet", {})), {"answer": {"text": "In the yard.", "image_ids": [1]}})
    assert yard.say("room", "red").answer == "In the yard."
    yard.models.fail("generate", ModelError("Down."))
    answer = yard.say("summary")
    assert answer.answer.startswith("I saw: ") and answer.degraded


def test_it_gets_a_whole_request_once_with_what_was_said_unless_that_was_erased(yard):
    yard.say("exists", "red", words="Seen my red?")
    yard.visit(Block("blue", 4))
    prompts = script(yard, {"answer": {"text": "No idea.", "outcome": "cannot_tell"}})
    assert yard.say("size", "blue", then=[Plan(intent="open")]).answer == "No idea."
    forgetting.erase(yard.store, session_id=1)
    yard.say("open")
    assert ["Seen my red?" in text_of(prompt) for prompt in prompts] == [True, False]


@pytest.mark.parametrize(("said", "is_confirmed"), [("99, 1", True), ("1", False), ("none", True)])
def test_before_not_seen_it_picks_from_the_best_frames_and_the_pick_is_checked(yard, said, is_confirmed):
    lineups = []
    yard.models.reply = lambda prompt: lineups.append(prompt) or said
    yard.models.choice = lambda *_: (0.99, 0.01) if lineups and is_confirmed else (0.01, 0.99)
    answer = yard.say("exists", Target(name="red", text="64"))
    assert answer.is_yes == (is_confirmed and said != "none") and not answer.degraded
    assert len(lineups) == 1 and 'red that says "64"' in text_of(lineups[0])


def test_a_relation_that_just_fails_by_measure_is_looked_at(yard):
    yard.visit(Block("red", 1), Block("blue", 4), Block("green", 1.8))
    yard.models.choice = lambda *_: (0.99, 0.01)
    assert [yard.say("relation", "red", one, relation="on").is_yes for one in ("green", "blue")] == [
        True,
        False,
    ]
