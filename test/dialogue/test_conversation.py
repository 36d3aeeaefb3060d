"""Following up, asking back, and what may never drive."""

import pytest
from fakes import words_in
from talks import IT, TalkingYard
from yards import WAY, Block, places_of

from focusgraph_ros.core.answers import Status
from focusgraph_ros.dialogue import dialogue
from focusgraph_ros.language.plan import Plan, Target
from focusgraph_ros.recall.drivability import against_answer, against_going_on
from focusgraph_ros.recall.present import Present
from focusgraph_ros.store import forgetting, lessons
from focusgraph_ros.store.lessons import Lesson

RED, OTHER_RED, BLUE = Block("red", 1), Block("red", 5.5), Block("blue", 3.5)
CARRY = "I can't bring things"


@pytest.fixture
def yard(tmp_path, monkeypatch):
    return TalkingYard(tmp_path, monkeypatch).visit(RED, OTHER_RED, BLUE)


def driven_to(answer):
    """Where the robot would go, in order."""
    may_drive = not against_answer(answer, 0.8, False)
    assert may_drive == (answer.act == "go"), against_answer(answer, 0.8, False)
    return [round(2 * goal.position.x) / 2 for goal in answer.goals] if may_drive else []


def test_it_and_there_are_the_thing_that_was_spoken_of(yard):
    seen = yard.say("exists", "blue")
    assert seen.is_yes and seen.act == "tell"
    yard.models.calls.clear()
    assert yard.say("distance", IT).answer.startswith("3.")
    assert driven_to(yard.go(IT)) == [3.5]
    assert not yard.models.calls["phrases"], "nothing is searched for again"
    described = yard.say("describe", IT, words="What colour is it?")
    assert yard.models.calls["generate"][0][1] == "What colour is the blue?"
    assert described.subjects == seen.subjects and seen.subjects[0].box


def test_each_caller_has_a_conversation_of_their_own_which_expires(yard):
    yard.say("exists", "blue")
    yard.say("exists", "blue", who="")
    assert {yard.go(IT, who=who).status for who in ("bob", "")} == {Status.UNSUPPORTED}
    assert driven_to(yard.go(IT)) == [3.5]
    held = yard.dialogue._conversations
    held.expire(held.timer() + dialogue.EXPIRY_S)
    assert yard.go(IT).answer == "I can't tell which thing you mean."
    assert yard.go("blue", who="x" * 101).status is Status.INVALID_REQUEST and list(held) == ["ann"]


def test_within_one_request_it_is_the_thing_of_the_part_before(yard):
    answer = yard.say("exists", "blue", who="", then=[Plan(intent="size", targets=[IT])])
    assert answer.answer.startswith("Yes.") and answer.answer.endswith("m tall.")


def test_an_offer_is_taken_by_one_yes(yard):
    alone, offer = (yard.say("goal", "blue", offer=CARRY, who=who) for who in ("", "ann"))
    assert (alone.answer, alone.act) == (f"{CARRY}, but I can take you to the blue.", "tell")
    assert (offer.answer, offer.act, driven_to(offer)) == (f"{alone.answer} Shall I?", "ask", [])
    assert driven_to(yard.say("yes", who="bob")) == []
    assert driven_to(yard.say("yes")) == [3.5]
    assert yard.say("yes").status is Status.UNSUPPORTED


@pytest.mark.parametrize(
    "between",
    [{"intent": "no"}, {"intent": "stop"}, {"intent": "unsupported"}, {"intent": "help", "timeout_s": -1}],
)
def test_any_other_request_ends_an_offer_and_there_is_then_asked_back(yard, between):
    yard.say("goal", "blue", offer=CARRY)
    yard.say(**between)
    assert driven_to(yard.say("yes")) == []
    assert (
        yard.go(IT).answer == "I am not sure which place you mean, but I can take you to the blue. Shall I?"
    )
    assert driven_to(yard.say("yes")) == [3.5]


def test_after_a_thing_that_was_not_seen_there_is_not_an_earlier_one(yard):
    yard.go("blue")
    yard.go("green")
    assert (answer := yard.go(IT)).status is Status.NOT_SEEN and "green" in answer.answer


@pytest.mark.parametrize(
    ("intent", "target", "places"),
    [
        ("yes", None, [5.5]),
        ("other", None, [1]),
        ("goal", Target(is_referent=True, occurrence=2), [1]),
        ("goal", Target(is_referent=True, nearest=True), [5.5]),
        ("goal", Target(occurrence=1), [5.5]),
        ("no", None, []),
    ],
)
def test_with_several_fits_it_asks_which(yard, intent, target, places):
    which = yard.take_stock().go("red")
    assert (which.act, driven_to(which), places_of(which)) == ("ask", [], [1, 5.5])
    assert which.answer.startswith("I know of 2: the first is 2 m ") and which.answer.endswith("?")
    assert driven_to(yard.go(target) if target else yard.say(intent)) == places


def test_it_does_not_ask_which_if_any_will_do_or_nobody_can_reply(yard):
    yard.take_stock()
    assert driven_to(yard.go("red", words="Take me to a red.")) == driven_to(yard.go("red", who="")) == [5.5]
    yard.say("count", "red")
    assert yard.go(IT).act == "ask"


def test_the_other_one_is_offered_until_there_is_none(yard):
    assert driven_to(yard.go("red", words="Find a red")) == [5.5]
    other = yard.say("other")
    assert (other.act, places_of(other)) == ("ask", [1])
    assert driven_to(yard.say("yes")) == [1]
    assert yard.say("other").answer == "I know of no other red."


def test_the_other_one_gets_the_same_question(yard):
    yard.say("size", "red")
    other = yard.say("other")
    assert (other.act, places_of(other)) == ("tell", [1]) and other.answer.endswith("m tall.")
    yard.say("size", "red")
    assert driven_to(yard.say("other", may_drive=True)) == [1]


def test_a_referent_with_words_of_its_own_is_searched_for(yard):
    yard.say("exists", "red box")
    assert yard.go(Target(is_referent=True, setting="blue")).plan["targets"] == [{"name": "blue box"}]


def test_come_back_is_to_where_the_robot_was_told_to_go(yard):
    assert yard.say("back", may_drive=True).status is Status.UNSUPPORTED
    yard.go("blue")
    yard.visit(RED, OTHER_RED, BLUE, way=WAY[:8:-1]).go("blue")  # at 3.5, where this "where is" moves nothing
    back = yard.say("back", may_drive=True)
    assert (back.act, back.goals[0].pose.x) == ("go", 7)
    here = Present.of(yard.store, dialogue.Question("")).here
    assert not against_answer(back, 0.8, False) and not against_going_on(yard.store, back.goals, here)


def test_a_tour_can_end_where_it_began_and_there_is_all_of_it(yard):
    back = [Plan(intent="back", may_drive=True)]
    for tour in yard.go("blue", "red", then=back), yard.go(IT):
        assert tour.act == "go" and [goal.target for goal in tour.goals] == ["blue", "red", ""]
        assert tour.goals[-1].pose.x == 7
    assert yard.go("green", then=back).goals == ()


@pytest.mark.parametrize("change", ["gone", "erased", "denied"])
def test_yes_does_not_drive_to_what_the_memory_has_lost_since_the_offer(yard, change):
    [goal] = yard.take_stock().say("goal", "blue", offer=CARRY).goals
    if change == "denied":
        lessons.add(yard.store, [Lesson(goal.image_id, "blue", is_shown=False)])
    else:
        yard.visit(RED).take_stock()
    if change == "erased":
        forgetting.erase(yard.store, session_id=1)
    assert (answer := yard.say("yes")).status is Status.NOT_SEEN and not answer.goals


def test_one_look_never_passes_for_a_check_of_all(yard):
    yard.models.choice = lambda prompt, _: (0.05, 0.95) if "open" in words_in(prompt) else (0.95, 0.05)
    doors = yard.say("check", "red doors", state="closed", opposite="open")
    assert doors.is_yes is None and doors.answer.endswith("was closed. I did not check any others.")
    assert yard.say("check", words="Is it all safe?").status is Status.UNSUPPORTED
    assert yard.say("check", "corridor", words="Is anything in the corridor?").status is Status.UNSUPPORTED
    blocked = yard.say("check", "red", words="Is anything holding the red open?")
    assert blocked.is_yes is False and blocked.answer.endswith("I looked from one side only.")
    assert yard.say("size", "corridor").status is Status.UNSUPPORTED
