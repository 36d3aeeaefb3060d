import pytest
from fakes import paint, words_in
from tours import Robot, stretches_of, tour

from focusgraph_ros import Status
from focusgraph_ros.search.vocabulary import is_kind_of, qualities


@pytest.mark.parametrize(
    ("name", "parts"),
    [
        ("dark red wooden chair", (["red", "wooden"], "chair")),
        ("black and white cat", (["black", "white"], "cat")),
        ("orange", ([], "orange")),
        ("light switch", ([], "light switch")),
    ],
)
def test_a_name_is_split_into_its_qualifiers_and_the_rest(name, parts):
    assert qualities(name) == parts


@pytest.mark.parametrize(
    ("narrow", "wide", "holds"),
    [
        ("spare batteries", "battery", True),
        ("red couch", "sofas", True),
        ("box", "red box", False),
        ("battery charger", "battery", False),
        ("blue trash can", "can", False),
        ("box", "", False),
    ],
)
def test_a_narrow_name_is_a_kind_of_a_wide_one(narrow, wide, holds):
    assert is_kind_of(narrow, wide) == holds


@pytest.fixture
def robot(tmp_path):
    """Its MLLM says yes to all, as a small one does."""
    robot = Robot(tmp_path, tour("grey", "red", "grey"))
    robot.models.choice = lambda prompt, _: (0.98, 0.02)
    return robot


@pytest.mark.models
def test_a_thing_of_another_material_is_not_seen_and_the_reply_says_what_was(robot):
    robot.models.reply = lambda prompt: "Metal." if "made" in words_in(prompt) else "Red."
    robot.models.choice = lambda prompt, _: (0.1, 0.9) if "box wooden?" in prompt[-1] else (0.98, 0.02)
    answer = robot.ask("Go to the red wooden box")
    assert (answer.status, answer.goals) == (Status.NOT_SEEN, ())
    assert answer.answer.endswith("I saw a box, but it is metal.")
    assert stretches_of(robot.ask("Go to the red steel box")) == [1]


@pytest.mark.models
def test_a_colour_that_is_named_wrongly_once_is_not_held_against_the_thing(robot):
    robot.models.reply = lambda prompt: "Blue."
    assert stretches_of(robot.ask("Go to the red box")) == [1]


@pytest.mark.models
def test_a_landmark_must_be_in_the_picture(robot):
    robot.models.choice = lambda prompt, _: (0.02, 0.98) if "a green" in prompt[-1] else (0.98, 0.02)
    answer = robot.ask("Go to the red box on the green table")
    assert answer.status is Status.NOT_SEEN and answer.answer.endswith("but it is not on the green table.")


@pytest.mark.models
def test_a_relation_must_beat_its_opposite(tmp_path):
    frames = tour("red", "grey")
    for frame in frames[:8]:
        frame.picture[:, 32:] = paint("green")[:, 32:]
    robot = Robot(tmp_path, frames)
    robot.models.choice = lambda prompt, _: (0.5, 0.5) if "Is the box under" in prompt[-1] else (0.9, 0.1)
    assert stretches_of(robot.ask("Go to the red box on the green table")) == [0]
    assert robot.ask("Go to the red box under the green table").status is Status.NOT_SEEN
