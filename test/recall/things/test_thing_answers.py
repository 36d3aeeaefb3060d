import math
import re

import numpy as np
import pytest
from recordings import SECOND_NS, START_NS
from yards import FIELD_OF_VIEW_DEG, WAY, Block, Yard, places_of

from focusgraph_ros.core.answers import Here, Pose, Status
from focusgraph_ros.core.errors import ModelError
from focusgraph_ros.core.times import DAY_NS
from focusgraph_ros.language.plan import Target
from focusgraph_ros.recall.drivability import Refusal, against_answer, against_going_on
from focusgraph_ros.recall.things.idle import Mapper
from focusgraph_ros.search.things.scenes import Scenes
from focusgraph_ros.store import forgetting, lessons, places, things

RED, BLUE = Block("red", 1), Block("blue", 4)
TABLE = Block("blue", 4, bottom=0.55, size=(1.0, 0.6, 0.25))


@pytest.fixture
def yard(tmp_path, monkeypatch):
    return Yard(tmp_path, monkeypatch)


def test_things_are_counted_once_over_two_visits_and_keep_their_ids(yard):
    blocks = [Block("red", x) for x in (0, 3, 3.75, 4.5)]
    assert yard.visit(*blocks).ask("count", "red").answer == "I count 4."
    ids = [thing.id for thing in things.things(yard.store)]
    answer = yard.visit(*blocks, off_m=0.15).ask("list", "red")
    assert answer.answer.startswith("I count 4: at (")
    assert sorted(goal.position.x for goal in answer.goals) == pytest.approx([0, 3, 3.75, 4.5], abs=0.2)
    assert all(goal.drivable and goal.approach for goal in answer.goals)
    assert [(thing.id, thing.last_seen.session_id) for thing in things.things(yard.store)] == [
        (id_, 2) for id_ in ids
    ]


def test_a_second_count_needs_no_mllm(yard):
    first = yard.visit(RED, Block("red", 4)).ask("count", "red")
    yard.models.fail("choose", ModelError("The MLLM is away."))
    yard.recall._looks._results.clear()
    again = yard.ask("count", "red")
    assert (again.answer, again.goals, again.degraded) == ("I count 2.", first.goals, False)


def test_nothing_is_stored_that_the_mllm_could_not_check(yard):
    yard.visit(RED).models.fail("choose", ModelError("The MLLM is away."))
    assert yard.ask("count", "red").degraded
    assert things.things(yard.store) == []
    yard.models.fail("choose", None, times=0)
    assert yard.ask("count", "red").answer == "I count 1."


def test_a_long_thing_that_is_seen_in_parts_is_one(yard):
    assert yard.visit(Block("red", 3, size=(4, 0.4, 0.7))).ask("count", "red").answer == "I count 1."


def test_a_thing_on_the_shelf_above_is_another_even_if_seen_on_another_visit(yard):
    lower, upper = (Block("red", 3, bottom=height_m, size=(0.4, 0.3, 0.2)) for height_m in (0.3, 0.65))
    yard.visit(lower).visit(upper).ask("count", "red")
    heights_m = sorted(thing.position.z for thing in things.things(yard.store))
    assert heights_m == pytest.approx([0.4, 0.75], abs=0.1)


def test_a_thing_that_was_never_there_is_not_counted(yard):
    assert yard.visit(RED).ask("count", "green").status is Status.NOT_SEEN


def test_nothing_drives_to_a_thing_that_is_gone(yard):
    answer = yard.visit(RED, BLUE).visit(BLUE).ask("goal", "red", may_drive=True)
    assert (answer.status, answer.goals) == (Status.NOT_SEEN, ())
    assert "but it was gone" in answer.answer
    assert [one.session_id for one in answer.evidence] == [1, 2]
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
    for name in ("red", "blue", "green", "cyan"):
        yard.ask("count", name)
    text = re.sub(r", 1\.\d\)", ")", yard.ask("changes").answer)
    assert "The red has moved from (1.0) to (2.5) in map." in text
    assert "I saw the blue a day ago at (4.0) in map, but it was gone" in text
    assert "The green at (4.0) in map is new." in text and "cyan" not in text
    assert yard.ask("moved", "red").answer.startswith("Yes. The red has moved")
    assert yard.ask("still", "red").answer.startswith("No. The red has moved")
    assert yard.ask("moved", "cyan").answer.startswith("No")
    assert "no change" in yard.ask("changes", asked={"since_ns": START_NS + 2 * DAY_NS}).answer


def test_a_drive_ends_when_its_thing_is_seen_to_be_gone(yard):
    [goal], here = yard.visit(RED).ask("list", "red").goals, Here(None, "yard", None)
    assert not against_going_on(yard.store, (goal,), here)
    yard.visit().ask("count", "red")
    assert against_going_on(yard.store, (goal,), here).endswith(Refusal.MISSED.said())


def test_relations_and_distances_are_measured(yard):
    small = (0.45, 0.3, 0.35)
    on, under = Block("red", 4, 1.45, 0.8, small), Block("green", 4, 1.45, 0, small)
    yard.visit(TABLE, on, under, RED, Block("cyan", 5.1))

    def said(first, relation):
        return yard.ask("relation", first, "blue", relation=relation).answer.split(".")[0]

    assert [said("red", "on"), said("green", "under"), said("cyan", "next to")] == ["Yes"] * 3
    assert [said("green", "on"), said("red", "under"), said("green", "next to")] == ["No"] * 3
    assert yard.ask("around", "blue", relation="under").answer == "Under the blue I know of: green."
    assert places_of(yard.ask("goal", Target(name="red", setting="on the blue"))) == [4]
    assert yard.ask("count", Target(name="red", setting="on the blue")).answer == "I count 1."
    assert places_of(yard.ask("goal", Target(name="red", nearest_to="cyan"))) == [4]
    assert yard.ask("distance", "green", "cyan").answer == "1.1 m in a straight line."
    here = {"here": Here(1, "yard", Pose("map", 5.1, -0.6, 0))}
    assert yard.ask("distance", "cyan", asked=here).answer == "2.2 m in a straight line."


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
    assert yard.ask("travelled", asked={"since_ns": START_NS + DAY_NS}).answer == "About 8 m."
    forgetting.thin_clip(yard.store, 1, [1, 8])
    assert yard.ask("travelled").answer == "At least 16 m."


def test_with_no_depth_a_count_is_a_least_and_nothing_is_gone(yard):
    yard.visit(RED, Block("red", 5), way=[(x, 0.6, yaw) for x, _, yaw in WAY], has_depth=False)
    assert yard.ask("count", "red").answer == "At least 1."
    assert yard.ask("still", "red").status is yard.ask("changes").status is Status.UNSUPPORTED


def test_with_no_depth_bearings_place_things(tmp_path, monkeypatch):
    yard = Yard(tmp_path, monkeypatch, {"recall.field_of_view_deg": FIELD_OF_VIEW_DEG})
    way = [(x / 5, 0.0, math.pi / 2) for x in range(-5, 40)]
    answer = yard.visit(Block("red", 1), Block("red", 6), way=way, has_depth=False).ask("count", "red")
    assert (answer.answer, places_of(answer)) == ("At least 2.", [1, 6])
    assert [goal.position.y for goal in answer.goals] == pytest.approx([1.6, 1.6], abs=0.5)


@pytest.mark.parametrize(("tile_period_s", "count"), [(1000, 1), (0, 0)])
def test_a_name_is_not_given_up_until_its_best_frames_have_tiles(tmp_path, monkeypatch, tile_period_s, count):
    yard = Yard(tmp_path, monkeypatch, {"recording.tile_period_s": tile_period_s})
    yard.visit(RED)
    yard.store.rows("DELETE FROM tile_vectors")
    real = Scenes.heat

    def heat(scenes, scene, probe):  # as if it were too small for the windows
        has_tiles = yard.store.rows("SELECT 1 FROM tile_vectors WHERE frame_id = ?", [scene.frame.id])
        return real(scenes, scene, probe) if has_tiles else np.full(scene.cloud.shape, -np.inf)

    monkeypatch.setattr(Scenes, "heat", heat)
    yard.ask("count", "red")
    assert len(things.things(yard.store)) == count
    assert len(yard.store.rows("SELECT 1 FROM tile_vectors")) <= 16 * count


def test_a_thing_that_a_user_denied_is_not_counted(yard):
    [first, _] = yard.visit(RED, Block("red", 5)).ask("count", "red").goals
    lessons.add(yard.store, [lessons.Lesson(first.image_id, "red", is_shown=False)])
    assert len(things.things(yard.store)) == 1
    lessons.undo(yard.store, first.image_id)
    assert len(things.things(yard.store)) == 2


def test_a_denial_in_other_words_than_the_row_has_leaves_it_out_too(yard):
    [first, _] = yard.visit(RED, Block("red", 5)).ask("count", "red").goals
    lessons.add(yard.store, [lessons.Lesson(first.image_id, "reds", is_shown=False)])
    assert len(things.things(yard.store)) == 2
    assert [round(goal.position.x) for goal in yard.ask("list", "red").goals] == [6 - round(first.position.x)]


def test_in_idle_time_the_names_in_the_graphs_are_placed(yard):
    with yard.visit(RED, BLUE).store.write() as db:
        db.execute("UPDATE clips SET state = 'captioned', description = 'Boxes.'")
        db.execute("INSERT INTO objects SELECT id, 'Red', 'object', '[]' FROM clips")
        db.execute("INSERT INTO objects SELECT id, 'green', 'object', '[]' FROM clips")
    mapper = Mapper(yard.store, yard.models, yard.settings)
    assert [bool(mapper.step()) for _ in range(3)] == [True, True, False]
    assert [(one.name, round(one.position.x)) for one in things.things(yard.store)] == [("red", 1)]
    assert not Mapper(yard.store, yard.models, yard.settings).step()
    with yard.visit(BLUE).store.write() as db:
        db.execute("UPDATE clips SET state = 'captioned', description = 'Boxes.'")
    assert mapper.step() and things.things(yard.store)[0].is_gone
