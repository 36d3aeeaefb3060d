import importlib
import time

import pytest
import slam
from fakes import paint
from focusgraph_ros.action import Ask
from focusgraph_ros.srv import NamePlace
from geometry_msgs.msg import PoseStamped
from messages import TYPES
from nav_msgs.msg import Path
from navigation import Nav2
from rclpy.serialization import deserialize_message
from robots import until
from sites import Site
from std_msgs.msg import Header

from focusgraph_ros.core.geometry import Transform
from focusgraph_ros.nodes import names, psfr
from focusgraph_ros.nodes.conversions import time_message, time_ns
from focusgraph_ros.nodes.lifecycle import LATCHED, OK
from focusgraph_ros.store import places
from focusgraph_ros.store.database import Store

pytestmark = pytest.mark.ros

RED, DOCK = "Go to the red box.", "Go to the dock."


def path_message(steps):
    path = Path(header=Header(frame_id="map"))
    for stamp_ns, x in steps:
        path.poses.append(PoseStamped(header=Header(stamp=time_message(stamp_ns), frame_id="map")))
        path.poses[-1].pose.position.x = x
    return path


def publish_until(robot, steps, is_heard):
    publisher = robot.node.create_publisher(Path, "slam_path", 1)
    until(publisher.get_subscription_count)
    until(
        lambda: (
            publisher.publish(path_message(steps))
            or ((said := robot.health("psfr: path")) and is_heard(said))
        )
    )
    robot.node.destroy_publisher(publisher)


def test_after_a_loop_closes_things_and_places_are_driven_to_where_they_really_are(robot):
    site = Site(robot, {"camera.path_topic": "slam_path"})
    steps = site.walk(*["grey"] * 16, *["red"] * 4, *["grey"] * 4, drift=0.125)
    site.name("dock")
    site.jump(0.0)
    steps += site.walk(*["grey"] * 4)
    assert "jumped 3.0 m" in site.refusal(RED)
    publish_until(robot, [(at_ns, x + 3) for at_ns, x in steps], lambda said: "ends 3.0 m" in said.message)
    publish_until(robot, steps[1::2], lambda said: said.level == OK)
    assert 8.5 - 0.15 <= site.arrival(RED) <= 10 + 0.15
    assert site.arrival(DOCK) == pytest.approx(12, abs=0.15)


def test_a_correction_that_moves_the_goal_ends_the_drive_to_it(robot):
    site = Site(robot, {"camera.path_topic": "slam_path"})
    steps = site.walk(*["grey"] * 4, *["red"] * 4, *["grey"] * 12)
    site.nav2.arrives_at_once = False
    handle, _ = robot.send(RED, drive=True)
    until(lambda: site.nav2.poses)
    publish_until(robot, [(stamp_ns, 1.2 * x - 2) for stamp_ns, x in steps], lambda said: said.level == OK)
    result = robot.result(handle).result
    assert (result.drive_status, site.nav2.cancelled) == (Ask.Result.REFUSED, 1)
    assert "has changed by" in result.drive_message


class Day:
    """The nodes with their default settings, and the publishers of a robot's other software."""

    def __init__(self, robot, steps):
        self.robot, self.steps, self._publishers = robot, list(steps), {}
        self.heard = robot.start({"driving.enabled": True}).nodes[1]._recorder
        for topic, _, message in (record for step in self.steps for record in step):
            if topic not in self._publishers:
                package, _, name = message.__msgtype__.split("/")
                kind = getattr(importlib.import_module(f"{package}.msg"), name)
                where = names.TF if topic == "/tf" else topic[1:]
                self._publishers[topic] = robot.node.create_publisher(
                    kind, where, LATCHED if topic == "/map" else 200
                )
        until(lambda: all(one.get_subscription_count() for one in self._publishers.values()))
        time.sleep(0.5)  # the subscribers' side of discovery

    def go(self, start, end):
        for topic, _, message in (record for step in self.steps[start:end] for record in step):
            publisher, cdr = self._publishers[topic], TYPES.serialize_cdr(message, message.__msgtype__)
            publisher.publish(deserialize_message(bytes(cdr), publisher.msg_type))
            if topic == "/image":
                self._until_taken(time_ns(message.header.stamp))

    def end(self):
        self.robot.stop()
        for publisher in self._publishers.values():
            self.robot.node.destroy_publisher(publisher)

    def _until_taken(self, stamp_ns):
        until(
            lambda: time_ns(self.heard.state.newest_stamp) >= stamp_ns and not self.heard.state.frames_waiting
        )


def test_a_thing_and_a_place_of_the_day_of_mapping_are_driven_to_on_the_saved_map(robot, monkeypatch):
    def picture_at(step):
        return paint("red" if 44 <= step < 48 else "grey")

    def slips(step):
        return Transform.planar(0.2 * (10 <= step < 22), 0, 0.0005)

    def stop_for(request):
        result = robot.result(robot.send(request, drive=True)[0]).result
        assert result.drive_status == Ask.Result.ARRIVED, (result.drive_message, result.result.message)
        return slam.place(nav2.poses[-1].pose.position)

    monkeypatch.setattr(psfr, "TICK_S", 0.03)
    nav2, start_s = Nav2(robot, arrives_at_once=True), robot.clock_ns // 10**9
    day = Day(robot, slam.mapping(start_s, slam.floor(0), slips, picture_at=picture_at))
    day.go(0, 31)
    until(lambda: robot.call(NamePlace, names.NAME_PLACE, name="dock").success)
    day.go(31, None)
    with Store(robot.memory) as store:
        until(lambda: places.place(store, "dock").pose.x < 15.3)  # only the graph puts it there
    day.end()
    saved = slam.saved([message for step in day.steps for topic, _, message in step if topic == "/map"][-1])
    Day(robot, slam.localising(start_s + 600, saved, [(0, 0.3)] * 6, picture_at)).go(0, None)
    assert abs(stop_for(DOCK) - slam.place(slam.truth(30))) < 0.3
    stop = stop_for(RED)
    assert min(abs(stop - slam.place(slam.truth(step))) for step in range(44, 48)) < 0.3
