"""Watches, lessons and things, through rclpy."""

import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from focusgraph_ros.msg import Answer, Goal, Lesson
from focusgraph_ros.srv import GetPicture, ListThings, SetWatch, Teach
from robots import TOUR, until
from std_srvs.srv import Trigger
from visualization_msgs.msg import MarkerArray

from focusgraph_ros.core.boxes import WHOLE
from focusgraph_ros.core.errors import ModelError
from focusgraph_ros.core.things import Extent, ThingView
from focusgraph_ros.nodes import names
from focusgraph_ros.nodes.lifecycle import LATCHED
from focusgraph_ros.nodes.query import watching
from focusgraph_ros.store import files, reads, things
from focusgraph_ros.store.database import Store

pytestmark = pytest.mark.ros
RED = "Where is the red box?"


def heard_alerts(robot):
    heard = robot.listen(Goal, names.ALERTS)
    until(lambda: robot.node.count_publishers(names.ALERTS))
    return heard


def await_watches(robot):
    with Store(robot.memory) as store:
        until(lambda: not store.rows("SELECT 1 FROM unwatched_frames"))


def test_a_watch_outlives_a_restart_and_each_appearance_is_published_once(robot):
    heard = heard_alerts(robot.start())
    answer = robot.ask("Tell me when you see a green box")
    assert (answer.status, answer.answer) == (Answer.ANSWERED, "I am watching for: green box.")
    await_watches(robot.show())
    [alert] = until(lambda: heard[:])
    assert (alert.target, TOUR[round(alert.pose.pose.position.x)]) == ("green box", "green")
    assert alert.drivable and robot.call(GetPicture, names.GET_PICTURE, image_id=alert.image_id).success

    robot.stop()
    robot.states.clear()
    robot.start()
    until(lambda: robot.states[-1].frames_received == 0)
    assert robot.call(GetPicture, names.GET_PICTURE, image_id=alert.image_id).success
    await_watches(robot.show())
    listed = robot.call(SetWatch, names.SET_WATCH)
    assert listed.targets == ["green box"] and len(listed.alerts) == 2
    until(lambda: [one.image_id for one in heard] == [one.image_id for one in listed.alerts])
    assert robot.call(SetWatch, names.SET_WATCH, stop=True).targets == []


def test_a_watch_says_that_it_watches_only_while_pictures_are_recorded(robot, monkeypatch):
    def says(words, colours=("grey", "blue")):
        until(lambda: (health := robot.show(colours).health("query: watches")) and words in health.message)
        return robot.health("query: watches").level

    robot.start().call(SetWatch, names.SET_WATCH, target="red box")
    assert says("Watching.") == DiagnosticStatus.OK
    with monkeypatch.context() as full:
        full.setattr(files, "room_bytes", lambda _: 0)
        assert says("is nearly full") == DiagnosticStatus.WARN
    says("Watching.")
    assert says("No images are coming", colours=()) == DiagnosticStatus.WARN
    robot.call(Trigger, names.PAUSE)
    assert says("Paused") == DiagnosticStatus.WARN


def test_an_alert_does_not_wait_for_a_slow_caption(robot):
    heard = heard_alerts(robot.start())
    robot.models.delay_s["generate"] = 3600
    assert robot.call(SetWatch, names.SET_WATCH, target="blue box").targets == ["blue box"]
    robot.show(TOUR[:32])
    until(lambda: robot.models.calls["generate"])
    robot.models.delay_s["generate"] = 0  # for the calls after this one
    robot.show(["blue"] * 2)
    assert until(lambda: heard)[0].target == "blue box" and not robot.summary()["captioned_clips"]


def test_a_failing_mllm_shows_in_diagnostics_and_the_alert_comes_when_it_is_back(robot, monkeypatch):
    monkeypatch.setattr(watching, "RETRY_S", 0.1)
    heard = heard_alerts(robot.start())
    robot.models.fail("choose", ModelError("It is away."))
    robot.call(SetWatch, names.SET_WATCH, target="red box")
    robot.show(TOUR[:16])
    until(lambda: (health := robot.health("query: watches")) and health.level == DiagnosticStatus.ERROR)
    assert not heard
    robot.models.fail("choose", None, times=0)
    until(lambda: heard)


def test_a_goal_that_was_denied_is_not_given_again(robot):
    [goal] = robot.start().show().ask(RED).goals
    reply = robot.call(Teach, names.TEACH, image_id=goal.image_id, text="That is not a red box")
    assert reply.lessons == [Lesson(image_id=goal.image_id, name="red box")]
    assert robot.ask(RED).status == Answer.NOT_SEEN
    refused = robot.call(Teach, names.TEACH, image_id=10**9, text="not a mop")
    assert not refused.success and "no frame" in refused.message
    assert robot.call(Teach, names.TEACH, image_id=goal.image_id, undo=True).lessons == []
    assert robot.ask(RED).goals[0].image_id == goal.image_id


def test_things_are_listed_and_drawn_with_their_names(robot):
    markers = robot.listen(MarkerArray, names.MARKERS, LATCHED)
    robot.start().show()
    extent = Extent((1.0, 2.0, 0.5), (0.3, 0.0, 1.0))
    with Store(robot.memory) as store:
        first, second = reads.frames_by_id(store, [1, 2])
        seen, missed = ThingView(first, WHOLE, extent, 0.9), ThingView(second, WHOLE, extent, 0.9, False)
        things.save(store, "ladder", [seen, missed])
        things.save(store, "bin", [seen])
    [ladder] = robot.call(ListThings, names.LIST_THINGS, name="Ladder").things
    assert (ladder.is_gone, ladder.has_last_missed, ladder.image_id) == (True, True, 1)
    assert (ladder.position.header.frame_id, ladder.position.point.y, ladder.size.z) == ("map", 2.0, 1.0)
    until(lambda: markers and {"ladder 1 (gone)", "bin 2"} <= {one.text for one in markers[-1].markers})
