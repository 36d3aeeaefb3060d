import math
from types import SimpleNamespace

import numpy as np
import pytest
from recordings import SECOND_NS, START_NS
from yards import FIELD_OF_VIEW_DEG, WAY, Block, Yard, places_of

from focusgraph_ros.core.answers import Here, Pose, Status
from focusgraph_ros.core.geometry import Transform
from focusgraph_ros.core.grid import Grid
from focusgraph_ros.core.times import DAY_NS
from focusgraph_ros.language.plan import Target
from focusgraph_ros.recall.drivability import Refusal, against_answer, against_going_on
from focusgraph_ros.store import forgetting, lessons, maps, places, things
from focusgraph_ros.world import absence

RED, BLUE = Block("red", 1), Block("blue", 4)
TABLE = Block("blue", 4, bottom=0.55, size=(1.0, 0.6, 0.25))


@pytest.fixture
def yard(tmp_path, monkeypatch):
    return Yard(tmp_path, monkeypatch)


def test_things_are_counted_once_over_two_visits(yard):
    blocks = [Block("red", x) for x in (0, 3, 3.75, 4.5)]
    assert yard.visit(*blocks).ask("count", "red").answer == "I count 4."
    answer = yard.visit(*blocks, off_m=0.15).ask("list", "red")
    assert answer.answer.startswith("I count 4: ")
    assert sorted(goal.position.x for goal in answer.goals) == pytest.approx([0, 3, 3.75, 4.5], abs=0.2)
    assert all(goal.drivable and goal.approach for goal in answer.goals)


def test_a_long_thing_that_is_seen_in_parts_is_one(yard):
    assert yard.visit(Block("red", 3, size=(4, 0.4, 0.7))).ask("count", "red").answer == "I count 1."


def test_a_thing_on_the_shelf_above_is_another_even_if_seen_on_another_visit(yard):
    lower, upper = (Block("red", 3, 0.9, height_m, (0.4, 0.3, 0.2)) for height_m in (0.3, 0.65))
    yard.visit(lower).visit(upper).take_stock()
    heights_m = sorted(thing.position.z for thing in things.things(yard.store))
    assert heights_m == pytest.approx([0.4, 0.75], abs=0.1)


def test_a_thing_that_was_never_there_is_not_counted(yard):
    assert yard.visit(RED).ask("count", "green").status is Status.NOT_SEEN


def test_nothing_drives_to_a_thing_that_is_gone(yard):
    answer = yard.visit(RED, BLUE).visit(BLUE).ask("goal", "red", may_drive=True)
    assert (answer.status, answer.goals) == (Status.NOT_SEEN, ())
    assert "but it was gone" in answer.answer
    assert [one.session_id for one in answer.evidence[:2]] == [1, 2]
    past = yard.ask("goal", "red", may_drive=True, is_of_past=True)
    assert (past.status, places_of(past)) == (Status.ANSWERED, [1])
    assert against_answer(past, 0.8, False).endswith(Refusal.MISSED.said())
    assert yard.ask("still", "red").answer.startswith("No. I saw the red")
    assert yard.ask("still", "red", asks_if_gone=True).answer.startswith("Yes.")
    assert yard.ask("still", "blue").answer.startswith("Yes.")
    assert yard.ask("count", "red").answer == "None are left."


def test_what_came_later_is_hidden_from_an_earlier_question(yard):
    yard.visit(RED).visit().ask("count", "red")
    then = {"asked_at_ns": START_NS + 60 * SECOND_NS}
    assert yard.ask("goal", "red", asked=then).goals[0].drivable
    assert yard.ask("count", "red", asked={"until_ns": then["asked_at_ns"]}).answer == "I count 1."


def test_another_of_the_kind_is_the_goal_in_place_of_one_that_is_gone(yard):
    answer = yard.visit(RED, Block("red", 5)).visit(way=WAY[9:]).ask("goal", "red")
    assert (places_of(answer), answer.goals[0].drivable) == ([1], True)


def test_a_last_glimpse_from_afar_does_not_hide_that_it_is_gone(yard):
    near, far = [(1.0, -1.0, math.pi / 2)] * 4, [(1.0, -4.0, math.pi / 2)] * 4
    away = [(1.0, -1 - step / 3, -math.pi / 2) for step in range(10)]
    yard.visit(Block("red", 1, size=(3.2, 0.4, 0.9)), way=near + away + far).visit(way=near)
    assert "but it was gone" in yard.ask("goal", "red").answer


@pytest.mark.parametrize(
    "second",
    [
        {"blocks": [Block("green", 1, 0.7, size=(5, 0.1, 2))]},
        {"way": [(x, y, -yaw) for x, y, yaw in WAY]},
        {"way": [(x, -3.0, yaw) for x, _, yaw in WAY]},
        {"has_depth": False},
        {"map_id": "another"},
        {"blocks": [RED], "light": 0.05},
    ],
    ids=["hidden", "behind the robot", "too far", "no depth", "another map", "in the dark"],
)
def test_a_view_that_could_not_show_it_does_not_count_against_it(yard, second):
    second = dict(second)
    yard.visit(RED).visit(*second.pop("blocks", []), **second)
    assert yard.ask("count", "red").answer == "I count 1."


def test_changes_tell_what_moved_went_and_came(yard):
    yard.visit(RED, BLUE, Block("cyan", 6)).visit(Block("red", 2.5), Block("green", 4), Block("cyan", 6))
    assert yard.ask("changes").status is Status.UNSUPPORTED
    text = yard.take_stock().ask("changes").answer
    assert "The red has moved 1.5 m" in text and "There is a new green" in text
    assert "I saw the blue" in text and "a day ago, but it was gone" in text and "cyan has" not in text
    assert yard.ask("moved", "red").answer.startswith("Yes. The red has moved")
    assert yard.ask("still", "red").answer.startswith("No. The red has moved")
    assert yard.ask("moved", "cyan").answer.startswith("No")
    assert "no change" in yard.ask("changes", asked={"since_ns": START_NS + 2 * DAY_NS}).answer


def test_a_drive_ends_when_its_thing_is_seen_to_be_gone(yard):
    [goal], here = yard.visit(RED).take_stock().ask("list", "red").goals, Here(None, "yard", None)
    assert not against_going_on(yard.store, (goal,), here)
    yard.visit().take_stock()
    assert against_going_on(yard.store, (goal,), here).endswith(Refusal.MISSED.said())


def test_relations_and_distances_are_measured(yard):
    small = (0.45, 0.3, 0.35)
    on, under = Block("red", 4, 1.45, 0.8, small), Block("green", 4, 1.45, 0, small)
    yard.visit(TABLE, on, under, RED, Block("cyan", 5.1)).take_stock()

    def said(first, relation):
        return yard.ask("relation", first, "blue", relation=relation).is_yes

    assert [said("red", "on"), said("green", "under"), said("cyan", "next to")] == [True] * 3
    assert [said("green", "on"), said("red", "under"), said("green", "next to")] == [False] * 3
    assert yard.ask("around", "blue", relation="under").answer == "Under the blue I know of: green."
    assert places_of(yard.ask("goal", Target(name="red", setting="on the blue"))) == [4]
    assert yard.ask("count", Target(name="red", setting="on the blue")).answer == "I count 1."
    assert places_of(yard.ask("goal", Target(name="red", nearest_to="cyan"))) == [4]
    assert yard.ask("distance", "green", "cyan").answer == "1.1 m in a straight line."
    here = {"here": Here(1, "yard", Pose("map", 5.1, -0.6, 0))}
    assert yard.ask("distance", "cyan", asked=here).answer == "2.1 m in a straight line."
    assert yard.ask("direction", "cyan", asked=here).answer == "2 m to your left."
    assert yard.ask("size", "cyan", dimension="height").answer == "What I saw of it is about 0.6 m tall."
    assert yard.ask("goal", "green", asked=here).answer.startswith(
        "Under the red, 2 m behind you to the left, "
    )


def test_taught_places_are_the_rooms(yard):
    yard.visit(Block("red", 0), Block("red", 6))
    places.name_place_of(yard.store, "kitchen", 3)
    places.name_place_of(yard.store, "office", 15)
    assert places_of(yard.ask("goal", Target(name="red", outside="office"))) == [0]
    assert places_of(yard.ask("goal", Target(name="red", outside="kitchen"))) == [6]
    assert yard.ask("room", "red").answer == yard.ask("room").answer == "In the office."
    assert yard.ask("rooms").answer == "I have been in: kitchen, office."
    assert yard.ask("stayed", Target(near="kitchen")).answer == "About 4 seconds in all."
    assert yard.ask("distance", "kitchen", "office").answer == "6.0 m in a straight line."


def test_the_way_driven_leaves_out_the_steps_between_sessions(yard):
    assert yard.visit().visit().ask("travelled").answer == "About 16 m."
    assert yard.ask("travelled", asked={"since_ns": START_NS + DAY_NS}).answer == "About 8 m, in 8 seconds."
    forgetting.thin_clip(yard.store, 1, [1, 8])
    assert yard.ask("travelled").answer.startswith("At least 16 m.")


def test_with_no_depth_a_count_is_a_least_and_nothing_is_gone(yard):
    yard.visit(RED, Block("red", 5), way=[(x, 0.6, yaw) for x, _, yaw in WAY], has_depth=False)
    assert yard.ask("count", "red").answer == "At least 1."
    assert yard.ask("still", "red").is_yes  # it is in the newest pictures
    yard.visit(has_depth=False)
    assert yard.ask("still", "red").status is yard.ask("changes").status is Status.UNSUPPORTED


def test_with_no_depth_bearings_place_things(tmp_path, monkeypatch):
    yard = Yard(tmp_path, monkeypatch, {"recall.field_of_view_deg": FIELD_OF_VIEW_DEG})
    way = [(x / 5, 0.0, math.pi / 2) for x in range(-5, 40)]
    answer = yard.visit(Block("red", 1), Block("red", 6), way=way, has_depth=False).ask("count", "red")
    assert (answer.answer, places_of(answer)) == ("At least 2.", [1, 6])
    assert [goal.position.y for goal in answer.goals] == pytest.approx([1.6, 1.6], abs=0.5)


@pytest.mark.parametrize("denied", ["red", "reds"])
def test_a_thing_that_a_user_denied_is_not_counted(yard, denied):
    [first, second] = yard.visit(RED, Block("red", 5)).take_stock().ask("count", "red").goals
    lessons.add(yard.store, [lessons.Lesson(first.image_id, denied, is_shown=False)])
    assert [goal.position for goal in yard.ask("list", "red").goals] == [second.position]
    lessons.undo(yard.store, first.image_id)
    assert yard.ask("count", "red").answer == "I count 2."


@pytest.mark.parametrize("rounds", [0, 4])
def test_later_passes_that_look_elsewhere_do_not_hide_that_it_is_gone(yard, rounds):
    yard.visit(RED).visit()
    for _ in range(rounds):
        yard.visit(way=[(x / 5, 0.0, yaw) for yaw in (0, math.pi) for x in range(-10, 20)])
    assert "but it was gone" in yard.ask("goal", "red", may_drive=True).answer


def test_a_place_that_there_was_no_time_to_look_at_again_is_not_driven_to(yard, monkeypatch):
    yard.visit(RED).visit()
    monkeypatch.setattr(absence, "time", SimpleNamespace(monotonic=lambda: math.inf))
    answer = yard.ask("goal", "red", may_drive=True)
    assert answer.goals and "doubtful" in against_answer(answer, 0.8, False)


@pytest.mark.parametrize("off_m", [0.5, 0.9])
def test_a_move_must_exceed_the_error_of_the_poses(yard, off_m):
    assert yard.visit(RED).visit(RED, off_m=off_m).ask("still", "red").is_yes


def test_the_approach_is_as_near_as_the_map_shows_free(yard):
    far = [(x, -1.5, yaw) for x, _, yaw in WAY]
    [goal] = yard.visit(Block("red", 1, size=(1.2, 0.4, 1.2)), way=far).ask("goal", "red").goals
    assert goal.approach.y == -1.5
    with yard.store.write() as db:
        maps.save(db, "yard", Grid(np.zeros((100, 120), np.int8), 0.1, Transform(-3, -5)))
    [goal] = yard.ask("goal", "red").goals
    away = (goal.position.x - goal.approach.x, goal.position.y - goal.approach.y)
    assert 0.9 < math.hypot(*away) < 1.4 and goal.approach.yaw == pytest.approx(math.atan2(*away[::-1]))
