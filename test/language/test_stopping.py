import pytest

from focusgraph_ros.language.stopping import says_stop


@pytest.mark.parametrize(
    "words",
    ["stop", "STOP STOP!", "Robot, please stop moving.", "No, cancel that", "Stop and go to the dock"],
)
def test_an_order_to_stop_is_told_with_no_model(words):
    assert says_stop(words)


@pytest.mark.parametrize(
    "words",
    [
        "",
        "Stop watching for people",
        "Where is the stop sign?",
        "Don't stop",
        "Stop at the door",
        "Did you stop?",
    ],
)
def test_other_uses_of_the_word_stop_nothing(words):
    assert not says_stop(words)
