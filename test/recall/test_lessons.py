"""A lesson changes later answers."""

import pytest
from tours import Robot, stretches_of, tour

from focusgraph_ros.core.answers import Status
from focusgraph_ros.core.boxes import WHOLE
from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.things import Extent, ThingView
from focusgraph_ros.recall import orders
from focusgraph_ros.record.retention import enforce
from focusgraph_ros.settings.recording import RetentionSettings
from focusgraph_ros.store import lessons, places, reads, space, things
from focusgraph_ros.store.lessons import Lesson

RED = "Where is the red box?"


@pytest.fixture
def robot(tmp_path):
    return Robot(tmp_path, tour("grey", "red", "grey", "blue", "grey", "red", "grey"))


def test_a_wrong_goal_does_not_come_back_from_another_pass_until_that_is_undone(robot):
    [goal] = robot.ask(RED).goals
    orders.teach(robot.store, goal.image_id, "No, that is not a red box.")
    for request in (RED, "Where did you first see a red box?", "Where are the red boxes?"):
        assert robot.ask(request).status is Status.NOT_SEEN
    assert stretches_of(robot.ask("Where is the blue box?")) == [3]
    orders.unteach(robot.store, goal.image_id)
    assert robot.ask(RED).goals == (goal,)


def test_one_that_looks_different_is_still_found_unless_the_map_knows_it_is_the_same(tmp_path):
    frames = tour("grey", "red", "grey", "grey", "red", "grey")
    for frame in frames[8:16]:
        frame.picture[:23] = 255
    robot = Robot(tmp_path, frames)
    orders.teach(robot.store, 36, "not a red box")
    assert stretches_of(robot.ask(RED)) == [1]
    extent = Extent((1.0, 1.0, 0.2), (0.3, 0.3, 0.3))
    views = [ThingView(frame, WHOLE, extent, 0.9) for frame in reads.frames_by_id(robot.store, [12, 36])]
    things.save(robot.store, "red box", views)
    assert robot.ask(RED).status is Status.NOT_SEEN


def test_an_undone_name_leaves_the_map(robot):
    orders.teach(robot.store, 12, "This is the spare battery")
    [frame], extent = reads.frames_by_id(robot.store, [12]), Extent((1.0, 1.0, 0.2), (0.3, 0.3, 0.3))
    for name in ("spare battery", "red box"):
        things.save(robot.store, name, [ThingView(frame, WHOLE, extent, 1.0)])
    orders.unteach(robot.store, 12)
    assert things.names(robot.store) == ["red box"]


def test_it_outlasts_the_clips_around_it_and_their_gap_makes_no_answer_less_sure(tmp_path):
    robot = Robot(tmp_path, tour("red", *["grey"] * 11))
    orders.teach(robot.store, 4, "This is the spare battery")
    absent = robot.ask("Where is the green box?")
    while len(reads.clips(robot.store)) > 6:
        enforce(robot.store, RetentionSettings(max_size_gb=(space.used_bytes(robot.store) - 1) / 1e9))
    robot.work_off()
    assert robot.ask("Where is the spare battery?").goals[0].image_id == 4
    assert robot.ask("Where is the green box?").answer == absent.answer


def test_denying_a_picture_that_never_showed_it_changes_nothing(robot):
    before = robot.ask(RED).goals
    orders.teach(robot.store, 40, "not a red box")
    assert robot.ask(RED).goals == before


def test_a_note_does_not_bring_it_back(robot):
    image_id = places.add_note(robot.store, "The ladder is here.")
    assert robot.ask("Where is the ladder?").goals[0].image_id == image_id
    orders.teach(robot.store, image_id, "That isn't a ladder")
    assert robot.ask("Where is the ladder?").status is Status.NOT_SEEN


def test_a_name_that_no_model_knows_is_found_in_later_views_too(robot):
    assert robot.ask("Where is the spare battery?").status is Status.NOT_SEEN
    orders.teach(robot.store, 12, "This is the spare battery")
    assert stretches_of(robot.ask("Where did you first see the spare battery?")) == [1]
    assert stretches_of(robot.ask("Where did you last see the spare battery?")) == [5]
    assert stretches_of(robot.ask("Take me to a battery")) == [1]
    assert robot.ask("Where is the car battery?").status is Status.NOT_SEEN
    before_it = reads.frames_by_id(robot.store, [4])[0].stamp_ns
    assert robot.ask("Where is the spare battery?", until_ns=before_it).status is Status.NOT_SEEN


@pytest.mark.parametrize(("said", "stretch"), [("the red box", 3), ("a red box", 5)])
def test_the_one_and_only_takes_the_name_from_all_others(robot, said, stretch):
    orders.teach(robot.store, 28, said)
    assert stretches_of(robot.ask("Where did you last see the red box?")) == [stretch]


@pytest.mark.parametrize(
    ("text", "taught"),
    [
        ("That is not a defibrillator", [("defibrillator", False, False)]),
        ("NOT a Mop!", [("mop", False, False)]),
        (
            "that\N{RIGHT SINGLE QUOTATION MARK}s not a mop, it's the broom",
            [("mop", False, False), ("broom", True, True)],
        ),
        ("spare battery", [("spare battery", True, False)]),
        ("my cup on the desk", [("cup on the desk", True, True)]),
    ],
)
def test_what_users_say(robot, text, taught):
    orders.teach(robot.store, 1, text)
    assert lessons.lessons(robot.store) == [Lesson(1, *one) for one in taught]


@pytest.mark.parametrize("text", ["", "?", "wrong", "Is that a mop?", "no", "Watch for a cat", "x " * 5000])
def test_what_names_nothing_teaches_nothing(robot, text):
    with pytest.raises(InputError, match="Say what the picture shows"):
        orders.teach(robot.store, 1, text)


@pytest.mark.parametrize(
    ("lesson", "name", "is_found"),
    [
        ("This is the key for the forklift", "key", True),
        ("This is the key for the forklift", "forklift", False),
        ("This is a picture of a defibrillator", "defibrillator", False),
        ("This is the tap", "tape", False),
        ("This is my glasses", "glass", False),
    ],
)
def test_a_lesson_names_only_the_thing_itself(robot, lesson, name, is_found):
    orders.teach(robot.store, 28, lesson)
    assert bool(robot.ask(f"Go to the {name}.").goals) == is_found


def test_a_user_s_word_may_be_driven_to_and_what_only_looks_like_it_may_not(robot):
    orders.teach(robot.store, 12, "This is the spare battery")
    assert robot.ask("Go to the spare battery.").confidence >= 0.8
    assert robot.ask("Go to the last spare battery that you saw.").confidence < 0.8
