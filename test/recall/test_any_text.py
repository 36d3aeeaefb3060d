import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tours import Robot, tour

from focusgraph_ros import Status

pytestmark = pytest.mark.models
WORDS = """where what which when how many times did you see the a red box first last before after then and or
, . ? that to go somewhere need near here nearest of can not is was colour 3rd 0th ago minutes 9999 weeks
between at 25:00 noon yesterday start this someone"""
sentences = st.lists(st.sampled_from(WORDS.split()), max_size=12).map(" ".join)


@pytest.fixture(scope="module")
def robot(tmp_path_factory):
    return Robot(tmp_path_factory.mktemp("tour"), tour("red", "grey", "green"))


@settings(deadline=None, max_examples=400, derandomize=True)
@given(text=sentences | st.text(max_size=30), choices=st.sampled_from([(), ("a red box", "after")]))
def test_any_text_gets_a_status_and_only_an_answer_has_goals(robot, text, choices):
    answer = robot.ask(text, *choices)
    assert answer.status in (Status.ANSWERED, Status.NOT_SEEN, Status.INVALID_REQUEST, Status.UNSUPPORTED)
    assert answer.answer or answer.message
    assert not answer.goals or answer.status is Status.ANSWERED
    if choices and answer.status is Status.ANSWERED:
        assert answer.answer in choices
