from dataclasses import replace

import pytest
from fakes import paint
from recordings import SECOND_NS, START_NS, pose_at, record
from tours import EVERY_FRAME, Robot, stretches_of, tour
from typer.testing import CliRunner

from focusgraph_ros import Status
from focusgraph_ros.cli.main import app
from focusgraph_ros.core.answers import Here, Question
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.core.times import DAY_NS
from focusgraph_ros.recall import scopes
from focusgraph_ros.store import forgetting, places

pytestmark = pytest.mark.models
COLOURS = ("red", "grey", "green", "red", "grey", "blue", "red", "grey", "green", "grey")


@pytest.fixture(scope="module")
def robot(tmp_path_factory):
    return Robot(tmp_path_factory.mktemp("tour"), tour(*COLOURS))


@pytest.mark.parametrize(
    ("question", "stretches"),
    [
        ("Where is the red box?", [6]),
        ("Where did you first see the red box?", [0]),
        ("Go to the second red box you passed.", [3]),
        ("Go to the second to last red box.", [3]),
        ("Where did you last see the red box before the blue door?", [3]),
        ("Go to the green plant you saw after the blue door.", [8]),
        ("Where was the red box after you first saw the green plant?", [3]),
        ("Where were you just before you saw the blue door?", [4]),
        ("Where did you go right after the first green plant?", [3]),
        ("Go to the green plant, then the blue door, then the red box.", [8, 5, 6]),
        ("Where was the red box thirty-two seconds ago?", [3]),
    ],
)
def test_operators_choose_the_sighting(robot, question, stretches):
    answer = robot.ask(question)
    assert (answer.status, stretches_of(answer)) == (Status.ANSWERED, stretches)
    assert [e.image_id for e in answer.evidence[: len(stretches)]] == [goal.image_id for goal in answer.goals]
    assert len(answer.evidence) == 8


@pytest.mark.parametrize(
    "question",
    [
        "Where is the yellow ladder?",
        "Go to the red box, then the yellow ladder.",
        "Where was the red box after the yellow ladder?",
        "Go to the fourth red box.",
        "Where was the blue door before you first saw the green plant?",
        "Where was the blue door in the last ten seconds?",
    ],
)
def test_what_was_not_seen_gives_no_goal(robot, question):
    answer = robot.ask(question)
    assert (answer.status, answer.goals) == (Status.NOT_SEEN, ())
    assert answer.confidence > 0.9


def test_the_answer_shows_its_plan_and_the_sighting_s_age(robot):
    answer = robot.ask("Where did you first see the blue door?")
    assert answer.plan["targets"] == [{"name": "blue door", "occurrence": 1}]
    assert answer.goals[0].age_s == pytest.approx((79 - answer.goals[0].source_index) / 2)


def test_asked_at_hides_what_came_later_except_on_a_live_robot(robot):
    then_ns = START_NS + 19 * SECOND_NS
    answer = robot.ask("Where is the red box?", asked_at_ns=then_ns)
    assert stretches_of(answer) == [3]
    assert max(frame.stamp_ns for frame in answer.evidence) <= then_ns
    assert stretches_of(
        robot.ask("Where is the red box?", asked_at_ns=then_ns, here=Here(1, None, None))
    ) == [6]


def test_since_and_until_bound_the_search(robot):
    bounds = {"since_ns": START_NS + 5 * SECOND_NS, "until_ns": START_NS + 20 * SECOND_NS}
    assert stretches_of(robot.ask("Where did you first see the red box?", **bounds)) == [3]


def test_a_setting_tells_two_things_of_one_name_apart(tmp_path):
    frames = tour("red", "grey", "red", "grey", "green")
    for frame in frames[:8]:
        frame.picture[:, 32:] = paint("green")[:, 32:]
    robot = Robot(tmp_path, frames)
    assert stretches_of(robot.ask("Where is the red box?")) == [2]
    assert stretches_of(robot.ask("Where is the red box by the green plant?")) == [0]


def test_an_example_picture_is_found(robot):
    assert stretches_of(robot.ask("", picture=paint("green"))) == [8]
    assert stretches_of(robot.ask("Where did you first see this?", picture=paint("green"))) == [2]
    assert robot.ask("", picture=paint("yellow")).status is Status.NOT_SEEN


def test_the_latest_session_wins_though_its_clock_restarted(tmp_path):
    robot = Robot(tmp_path, tour("red", "grey"))
    record(robot.store, tour("grey", "red", start_ns=SECOND_NS), EVERY_FRAME)
    robot.work_off()
    assert robot.ask("Where is the red box?").goals[0].session_id == 2
    first = robot.ask("Where did you first see the red box?").goals[0]
    assert (first.session_id, first.age_s) == (1, None)


def test_a_long_memory_is_shortlisted_without_losing_its_ends(tmp_path):
    robot = Robot(tmp_path, tour(*["grey", "red"] * 20, "blue"), {"recall.clips": 8})
    assert stretches_of(robot.ask("Where did you first see the red box?")) == [1]
    assert stretches_of(robot.ask("Where is the red box?")) == [39]
    assert robot.ask("How many times did you see the red box?").answer.startswith("At least")


def test_what_is_forgotten_leaves_the_index(tmp_path):
    robot = Robot(tmp_path, tour(*["grey", "red"] * 5), {"recall.clips": 4})
    assert stretches_of(robot.ask("Where is the red box?")) == [9]
    forgetting.forget(robot.store, since_ns=START_NS + 30 * SECOND_NS)
    assert stretches_of(robot.ask("Where is the red box?")) == [7]


def test_taught_places_are_goals_and_narrow_a_search(tmp_path):
    robot = Robot(tmp_path, tour("red", "grey", "green", "grey", "red"))
    [seen] = robot.ask("Where did you first see the red box?").goals
    dock = seen.pose
    arguments = ["place", "the Loading Dock", str(seen.image_id), "--memory", str(robot.store.path)]
    assert CliRunner().invoke(app, arguments).exit_code == 0
    assert stretches_of(robot.ask("When were you last at the loading dock?")) == [1]
    [goal] = robot.ask("Take me to the loading dock").goals
    assert (goal.pose, goal.drivable, goal.target) == (dock, True, "Loading Dock")
    assert stretches_of(robot.ask("Where is the red box near the loading dock?")) == [0]
    assert robot.ask("Was there a green plant at the loading dock?").answer.startswith("No")
    around = robot.ask("What is near the loading dock?")
    assert around.plan["intent"] == "nearby"
    assert max(frame.source_index for frame in around.evidence) < 16
    assert min(frame.source_index for frame in robot.ask("What is near here?").evidence) > 24


def at_the_dock(*stretches, start_ns=START_NS):
    return [replace(frame, pose=pose_at(0.0)) for frame in tour(*stretches, start_ns=start_ns)]


@pytest.mark.parametrize(
    ("request_", "stretch", "frames_read"),
    [
        ("Where is the red box near here?", 4, 16),
        ("Where did you first see the red box near here?", 0, 48),
        ("Where is the green plant near here?", 2, 48),
    ],
)
def test_older_visits_to_a_place_are_read_only_if_needed(
    tmp_path, monkeypatch, request_, stretch, frames_read
):
    monkeypatch.setattr(scopes, "LAST_VISITS_FRAMES", 16)
    robot = Robot(tmp_path, at_the_dock("red", "grey", "green", "grey", "red", "grey"))
    answer, [finding] = robot.recall.explain(Question(request_), Ticket())
    assert (stretches_of(answer), len(finding.trace.frames)) == ([stretch], frames_read)


def test_a_recording_that_was_ingested_late_is_not_taken_for_the_last_visit(tmp_path, monkeypatch):
    monkeypatch.setattr(scopes, "LAST_VISITS_FRAMES", 16)
    robot = Robot(tmp_path, at_the_dock("red", "grey"), map_id="m", fingerprint="today")
    yesterday = at_the_dock("grey", "red", start_ns=START_NS - DAY_NS)
    record(robot.store, yesterday, EVERY_FRAME, map_id="m", fingerprint="yesterday")
    robot.work_off()
    assert [goal.session_id for goal in robot.ask("Where is the red box near here?").goals] == [1]


def test_a_note_is_a_sighting(tmp_path):
    robot = Robot(tmp_path, tour("red", "grey"))
    frame_id = places.add_note(robot.store, "Spare keys are in this drawer")
    answer = robot.ask("Where is the spare key?")
    assert [goal.image_id for goal in answer.goals] == [frame_id]
    assert "in this drawer" in answer.answer


def whole_frames_embedded(robot):
    return sum(
        picture.shape == paint("red").shape for call in robot.models.calls["views"] for picture in call
    )


def test_frames_that_lag_are_embedded_newest_first_and_the_rest_is_reported(tmp_path):
    robot = Robot(tmp_path, tour("red", *["grey"] * 20, "red", "grey"), worked_off=False)
    answer = robot.ask("Where is the red box?")
    assert stretches_of(answer) == [21]
    assert whole_frames_embedded(robot) == 32
    assert answer.unsearched[0].start_ns == START_NS

    answer = robot.ask("Where did you first see the red box?")
    assert (stretches_of(answer), answer.unsearched) == ([0], ())
    assert whole_frames_embedded(robot) == 23 * 8  # none twice
