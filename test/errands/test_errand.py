"""Errands in the painted house. Its rooms' middles are at ±1.7 m, and a tour ends in the one at -x, -y."""

from contextlib import ExitStack
from dataclasses import replace

import pytest
from houses import HouseModels, away_m, box, painted_house, shift

from focusgraph_ros.core.answers import Pose, Question, Status
from focusgraph_ros.core.boxes import Box
from focusgraph_ros.core.errors import ModelError
from focusgraph_ros.core.ticket import Effort, Priority, Ticket
from focusgraph_ros.errands.request import carry_out, chosen
from focusgraph_ros.errands.robot import Outcome
from focusgraph_ros.evaluation.simulator.robot import recording
from focusgraph_ros.index.embedding import embed_backlog
from focusgraph_ros.recall.method import Recall
from focusgraph_ros.settings import Settings
from focusgraph_ros.store import forgetting, places
from focusgraph_ros.store.database import Store
from focusgraph_ros.world.marks import Marker

RED = "Go to the red box."
SEEN_AT, NEXT_ROOM, FAR_ROOM = (-3.2, -2.0), (-2.5, 3.2), (3.2, 2.5)
SETTINGS = Settings().changed({"recording.fps": 1.0})
with_or_without_depth = pytest.mark.parametrize("has_depth", [True, False], ids=["depth", "no depth"])


class Scene(ExitStack):
    def __init__(self, path):
        super().__init__()
        self.store, self.models, self.told = self.enter_context(Store(path, create=True)), HouseModels(), []
        self.callback(self.models.close)
        self.recall = Recall(self.store, self.models, SETTINGS)

    def toured(self, has_depth=True, has_map=True, **boxes):
        self.house = painted_house(**boxes or {"red": SEEN_AT})
        self.house.has_depth = has_depth
        self.robot = self.enter_context(recording(self.house, self.store, SETTINGS))
        self.robot.tour()
        if not has_map:
            self.store.db.execute("DELETE FROM maps")
        embed_backlog(self.store, self.models, Ticket(Priority.EMBEDDING), 1000)
        return self

    def ask(self, request=RED):
        return self.recall.ask(Question(request, here=self.robot.here()), Ticket())

    def finder(self, ticket=None):
        inquiry = self.recall.inquiry(Question("", here=self.robot.here()), Effort(ticket or Ticket()))
        return inquiry.operations().finder

    def errand(
        self, request=RED, *, search=True, most_m=200, ticket=None, then=lambda progress: None, answer=None
    ):
        def on_progress(progress):
            self.told.append(progress)
            then(progress)

        given = (answer or self.ask(request), self.finder(ticket), self.robot)
        return carry_out(*given, may_search=search, max_distance_m=most_m, on_progress=on_progress)


@pytest.fixture
def scene(tmp_path):
    with Scene(tmp_path / "memory.db") as scene:
        yield scene


def position(goal):
    return pytest.approx((goal.position.x, goal.position.y), abs=0.5)


def test_a_thing_that_is_where_it_was_seen_is_found_in_a_fresh_picture(scene):
    before_ns = scene.toured(red=FAR_ROOM).robot.now_ns
    report = scene.errand(search=False)
    assert (report.outcome, report.message) == (Outcome.FOUND, "I found the red box.")
    assert report.goal.stamp_ns > before_ns and position(report.goal) == FAR_ROOM
    assert away_m(scene.house, "red") < 2
    assert {one.message for one in scene.told if one.pose} == {"Going to where I saw it."}


def test_a_known_thing_is_found_though_depth_outlines_only_a_piece_that_looks_like_nothing(
    scene, monkeypatch
):
    answer, marks = scene.toured(red=FAR_ROOM).ask(), Marker.marks

    def pieces(*given, **options):
        return [replace(mark, box=Box(0, 0, 0.05, 0.05)) for mark in marks(*given, **options)]

    monkeypatch.setattr(Marker, "marks", pieces)
    assert position(scene.errand(search=False, answer=answer).goal) == FAR_ROOM


@pytest.mark.parametrize(("has_depth", "has_map"), [(True, True), (False, True), (True, False)])
def test_a_thing_that_has_moved_is_found_and_the_next_answer_has_its_new_place(scene, has_depth, has_map):
    shift(scene.toured(has_depth, has_map).house, "red", FAR_ROOM)
    report = scene.errand()
    assert report.message == "I found the red box. It was not where I had seen it."
    assert scene.house.home.shows(scene.house.true_pose, box(scene.house, "red"))
    assert not has_depth or (position(report.goal) == FAR_ROOM and away_m(scene.house, "red") < 2)
    assert min(scene.ask().goals[0].pose.x, scene.ask().goals[0].pose.y) > -1


@with_or_without_depth
def test_a_miss_counts_against_the_place_until_its_picture_is_erased(scene, has_depth):
    shift(scene.toured(has_depth).house, "red")
    before_ns = scene.robot.now_ns
    report = scene.errand(search=False)
    assert (report.outcome, report.goal) == (Outcome.NOT_FOUND, None)
    assert report.looked and all(one.pose.x < 0 and one.pose.y < 0 for one in report.looked)
    assert scene.ask().status is Status.NOT_SEEN and "gone" in scene.ask().answer
    assert scene.errand(search=False).outcome is Outcome.REFUSED
    forgetting.erase(scene.store, since_ns=before_ns + 1)
    assert scene.ask().goals[0].drivable and not scene.store.rows("SELECT * FROM misses")


@with_or_without_depth
def test_a_thing_that_comes_back_to_where_it_was_missed_is_believed(scene, has_depth):
    shift(scene.toured(has_depth).house, "red", (3, -3))
    assert scene.errand(search=False).outcome is Outcome.NOT_FOUND
    shift(scene.house, "red", SEEN_AT)
    scene.robot.tour()
    assert scene.ask().goals[0].drivable


@with_or_without_depth
def test_a_lookalike_is_not_offered_again_though_the_robot_passes_it_again(scene, has_depth):
    answer = scene.toured(has_depth).ask()
    scene.models.choice = lambda *_: (0.01, 0.99)  # from close by, the MLLM sees that it is none
    scene.recall = Recall(scene.store, scene.models, SETTINGS)
    assert scene.errand(search=False, answer=answer).outcome is Outcome.NOT_FOUND
    scene.models.choice = None
    scene.robot.tour()
    scene.recall = Recall(scene.store, scene.models, SETTINGS)
    assert scene.ask().status is Status.NOT_SEEN


def test_after_a_miss_another_sure_candidate_is_tried_with_no_search(scene):
    scene.toured(red=FAR_ROOM, blue=SEEN_AT)
    shift(scene.house, "blue", paint="red")
    scene.robot.drive(Pose("map", -1.7, -1.7, 3.0))
    scene.house.home.things.pop()
    assert position(scene.ask().goals[0]) == SEEN_AT
    assert position(scene.errand(search=False).goal) == FAR_ROOM


def test_a_search_for_what_is_gone_looks_in_every_room_and_ends(scene):
    shift(scene.toured().house, "red")
    report = scene.errand()
    assert (report.outcome, report.looked_everywhere) == (Outcome.NOT_FOUND, True)
    assert len({scene.house.home.room_at(one.pose.x, one.pose.y).name for one in report.looked}) == 4


def test_what_was_never_seen_is_searched_for_only_if_that_is_allowed(scene):
    scene.toured().house.home.put("cardboard box", *NEXT_ROOM, colour="blue")
    refused = scene.errand("Go to the blue box.", search=False)
    assert (refused.outcome, refused.driven_m) == (Outcome.REFUSED, 0)
    assert position(scene.errand("Go to the blue box.").goal) == NEXT_ROOM


def test_a_request_that_does_not_ask_to_go_starts_no_search(scene):
    report = scene.toured().errand("What colour is the blue box?")
    assert (report.outcome, report.driven_m) == (Outcome.REFUSED, 0)


def test_it_stops_for_a_thing_that_it_sees_on_the_way(scene):
    shift(scene.toured(red=FAR_ROOM).house, "red", (1.8, 1.0))
    report = scene.errand()
    assert position(report.goal) == (1.8, 1.0) and report.message == "I found the red box."


@pytest.mark.parametrize(("most_m", "outcome"), [(0.3, Outcome.FAILED), (3.0, Outcome.NOT_FOUND)])
def test_it_drives_no_farther_than_allowed_and_says_so(scene, most_m, outcome):
    shift(scene.toured(red=(-3.3, -3.3)).house, "red", FAR_ROOM)
    report = scene.errand(most_m=most_m)
    assert (report.outcome, report.looked_everywhere) == (outcome, False)
    assert report.driven_m <= most_m and "farther than I may" in report.message


def test_a_search_ends_when_its_time_is_up(scene):
    shift(scene.toured().house, "red")
    ticket = Ticket()
    report = scene.errand(
        ticket=ticket, then=lambda now: "Searching" in now.message and setattr(ticket, "deadline", 0)
    )
    assert (report.outcome, report.looked_everywhere) == (Outcome.NOT_FOUND, False)
    assert "time" in report.message and not scene.house.goal


def test_a_place_behind_closed_doors_is_not_said_to_be_empty(scene):
    home = scene.toured(red=FAR_ROOM).house.home
    report = scene.errand(search=False, then=lambda _: [home.set_door(door, 0) for door in (0, 1)])
    assert report.outcome is Outcome.FAILED and "no way" in report.message
    assert scene.ask().goals[0].drivable


def test_a_search_goes_on_past_a_closed_room_and_says_that_it_was_closed(scene):
    shift(scene.toured().house, "red", FAR_ROOM)
    for door in (0, 1):
        scene.house.home.set_door(door, 0)
    report = scene.errand()
    assert (report.outcome, report.looked_everywhere) == (Outcome.NOT_FOUND, False), report.message
    assert len({scene.house.home.room_at(one.pose.x, one.pose.y).name for one in report.looked}) == 3


@pytest.mark.parametrize("fault", ["camera", "light", "model"])
def test_with_nothing_to_judge_by_it_says_neither_found_nor_not_found(scene, fault):
    def fail(_):
        scene.house.has_camera, scene.house.home.light = fault != "camera", float(fault != "light")
        scene.models.fail("choose", ModelError("It broke."), times=99 * (fault == "model"))

    assert scene.toured(red=FAR_ROOM).errand(then=fail).outcome is Outcome.FAILED
    assert not scene.store.rows("SELECT * FROM misses")


def test_a_place_and_a_thing_are_visited_in_turn(scene):
    scene.toured(red=NEXT_ROOM)
    places.name_place(scene.store, "dock", scene.robot.here(), is_odometry=False)
    answer, dock = scene.ask(), scene.ask("Go to the dock.")
    plan = answer.plan | {"targets": answer.plan["targets"] + dock.plan["targets"]}
    report = scene.errand(answer=replace(answer, goals=answer.goals + dock.goals, plan=plan))
    assert (report.outcome, report.targets_found) == (Outcome.FOUND, 2)
    assert scene.house.true_pose[:2] == pytest.approx((-1.7, -1.7), abs=0.3)


def test_the_caller_may_pick_which_one_by_its_picture(scene):
    first = scene.toured(red=FAR_ROOM, blue=SEEN_AT).ask().goals[0]
    shift(scene.house, "blue", paint="red")
    scene.robot.drive(Pose("map", -1.7, -1.7, 3.0))
    answer = chosen(scene.finder(), scene.ask(), 0, first.image_id)
    assert position(scene.errand(answer=answer).goal) == FAR_ROOM
