"""Goals whose coordinates no longer hold never reach Nav2."""

import random

import numpy as np
import pytest
from focusgraph_ros.action import Ask
from focusgraph_ros.srv import NamePlace
from navigation import floor_plan
from robots import until
from sites import STEP_NS, Site

from focusgraph_ros.core.errors import MemoryFileError
from focusgraph_ros.nodes import names, psfr
from focusgraph_ros.nodes.lifecycle import OK, WARN
from focusgraph_ros.store import files
from focusgraph_ros.store.database import Store

pytestmark = pytest.mark.ros

RED, BLUE, DOCK = "Go to the red box.", "Go to the blue box.", "Go to the dock."


@pytest.fixture(autouse=True)
def quick_ticks(monkeypatch):
    monkeypatch.setattr(psfr, "TICK_S", 0.05)


def taught(robot, **options):
    """It has seen a red box and been shown the dock, and both are drivable."""
    site = Site(robot, **options)
    low, high = site.pass_by("red")
    site.name("dock")
    assert low <= site.arrival(RED) <= high
    assert site.arrival(DOCK) == site.x
    return site


@pytest.mark.parametrize("trouble", ["paused", "camera down", "disk full"])
def test_a_map_that_changes_while_nothing_is_stored_refuses_things_and_places(robot, monkeypatch, trouble):
    site = taught(robot)
    site.pause(trouble == "paused")
    site.has_camera = trouble != "camera down"
    if trouble == "disk full":
        monkeypatch.setattr(files, "room_bytes", lambda path: 0)
    site.change_map(floor_plan(2))
    site.walk("grey", "grey")
    assert robot.summary()["sessions"] == 1
    assert "another map" in site.refusal(RED)
    assert "another map" in site.refusal(DOCK)
    site.change_map(floor_plan(1))
    assert site.arrival(DOCK) == 4


@pytest.mark.parametrize(
    ("change", "reason"),
    [(lambda site: site.change_map(floor_plan(2)), "another map"), (lambda site: site.jump(5.0), "jumped")],
    ids=["map", "jump"],
)
def test_a_change_during_a_tour_cancels_the_leg_and_refuses_the_rest(robot, change, reason):
    site = Site(robot)
    site.pass_by("red")
    site.pass_by("blue")
    site.nav2.arrives_at_once = False
    handle, _ = robot.send("Go to the blue box, then to the red box.", drive=True)
    until(lambda: site.nav2.poses)
    change(site)
    result = robot.result(handle).result
    assert (result.drive_status, result.goals_reached) == (Ask.Result.REFUSED, 0)
    assert reason in result.drive_message
    assert (site.nav2.cancelled, len(site.nav2.poses)) == (1, 1)


def test_a_pause_outlasts_a_restart_and_shows_in_diagnostics(robot):
    site = Site(robot)
    site.pause()
    stored = until(lambda: robot.summary()["frames"])
    robot.stop()
    site.start()
    site.pass_by("red")
    assert robot.summary()["frames"] == stored
    assert until(lambda: robot.health("psfr: recording")).message == "Paused."
    site.pause(False)
    robot.stop()
    site.start()
    site.pass_by("red")
    assert robot.summary()["frames"] > stored


def test_after_odometry_resets_no_earlier_pose_in_odom_is_drivable(robot):
    site = taught(robot, is_localised=False)
    site.reset_odometry()
    low, high = site.pass_by("blue")
    assert "reset" in site.refusal(RED)
    assert "reset" in site.refusal(DOCK)
    assert low <= site.arrival(BLUE) <= high


def test_a_jump_12_s_after_the_sighting_is_refused_even_after_thinning_and_a_restart(robot):
    site = taught(robot)
    site.walk(*["grey"] * 22)
    site.jump(41.0)
    low, high = site.pass_by("blue")
    assert "jumped 41.0 m" in site.refusal(RED)
    robot.stop()
    site.thin()
    site.start()
    assert "jumped 41.0 m" in site.refusal(DOCK)
    assert "jumped 41.0 m" in site.refusal(RED)
    assert low <= site.arrival(BLUE) <= high


def test_a_jump_that_the_disk_cannot_take_is_refused_until_it_is_stored(robot, monkeypatch):
    def fail(_):
        raise MemoryFileError("The disk is full.")

    site = taught(robot)
    with monkeypatch.context() as patch:
        patch.setattr(Store, "write", fail)
        site.jump(3.0)
        assert "not stored" in site.refusal(DOCK)
    site.walk("grey", "grey")
    until(lambda: "jumped 3.0 m" in site.refusal(DOCK))


@pytest.mark.parametrize("going_on", [("base_link", "wheel"), ("odom", "base_link")], ids="/".join)
def test_a_pose_that_stops_while_other_tf_goes_on_is_reported_and_names_no_place(robot, going_on):
    def has_level(level):
        return (health := robot.health("psfr: pose")) and health.level == level and health

    def go_on():
        robot.clock_ns += STEP_NS
        site.send_links((*going_on, site.x))

    site = Site(robot)
    until(lambda: site.stand() or has_level(OK))
    assert "has stopped" in until(lambda: go_on() or has_level(WARN)).message
    reply = until(lambda: go_on() or robot.call(NamePlace, names.NAME_PLACE, name="dock").message)
    assert "check tf" in reply


def test_a_floor_with_the_same_outer_walls_and_more_partitions_is_another_map(robot):
    shell = np.pad(np.zeros((198, 198), np.int8), 1, constant_values=100)
    offices = shell.copy()
    offices[::40] = 100
    site = taught(robot, cells=shell)
    site.change_map(offices)
    assert "another map" in site.refusal(RED)


class Shift:
    """Random events, and the truth about all that the robot has passed or been shown."""

    def __init__(self, robot, seed):
        self.chance, self.floor, self.is_paused = random.Random(seed), 1, False
        self.site = Site(robot, is_localised=seed % 3 != 0)
        self.colours = ["red", "green", "blue", "yellow", "cyan", "magenta", "white", "black"]
        self.names = ["dock", "gate", "lab", "ramp", "kitchen", "office", "garage", "lobby"]
        self.truth = {}  # by request: the floor, and the least and greatest x

    def see(self):
        if self.colours:
            colour = self.colours.pop()
            self.truth[f"Go to the {colour} box."] = self.floor, *self.site.pass_by(colour)

    def teach(self):
        if self.names:
            self.site.name(name := self.names.pop())
            self.truth[f"Go to the {name}."] = self.floor, self.site.x, self.site.x

    def change_floor(self):
        self.floor = 3 - self.floor
        self.site.change_map(floor_plan(self.floor))

    def get_lost(self):
        """Localisation is wrong for a while, and then right again."""
        self.site.jump(self.chance.choice([-1, 1]) * self.chance.uniform(1.5, 50))
        self.chance.choice([self.see, self.teach])()
        self.site.jump(0.0)

    def reset(self):
        self.site.walk(*["grey"] * 4)
        self.site.reset_odometry()

    def pause(self):
        self.is_paused = not self.is_paused
        self.site.pause(self.is_paused)

    def lose_camera(self):
        self.site.has_camera = not self.site.has_camera

    def restart(self):
        """The robot boots with new odometry, and its first guess of where it is may be wrong."""
        self.site.robot.stop()
        self.site.odometry_origin, self.site.error = self.site.x, self.chance.choice([0.0, 7.0])
        self.site.has_camera = True
        self.site.start()
        self.see()
        self.site.jump(0.0)

    def thin(self):
        self.site.thin()


@pytest.mark.parametrize("seed", range(3))
def test_whatever_happens_every_goal_that_reaches_nav2_is_where_the_truth_says(robot, seed):
    shift, arrivals, refusals = Shift(robot, seed), 0, 0
    events = [shift.change_floor, shift.pause, shift.lose_camera] * 2
    events += [shift.get_lost, shift.reset, shift.restart, shift.thin]
    shift.chance.shuffle(events)
    for event in events:
        shift.chance.choice([shift.see, shift.teach])()
        event()
        *older, newest = shift.truth
        for request in [newest, *shift.chance.sample(older, min(2, len(older)))]:
            floor, low, high = shift.truth[request]
            _, stops = shift.site.drive(request)
            for stop in stops:
                assert floor == shift.floor and low - 1e-3 <= stop <= high + 1e-3, (event.__name__, request)
            arrivals, refusals = arrivals + len(stops), refusals + (not stops)
    assert arrivals >= 3 and refusals >= 3
