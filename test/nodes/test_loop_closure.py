import pytest
from focusgraph_ros.action import Ask
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Path
from robots import until
from sites import Site
from std_msgs.msg import Header

from focusgraph_ros.nodes.conversions import time_message
from focusgraph_ros.nodes.lifecycle import OK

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
    publish_until(robot, [(steps[-1][0], x) for _, x in steps], lambda said: "stamped" in said.message)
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
