import time

import cv2
import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from focusgraph_ros.msg import Retention
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState
from rclpy.qos import QoSProfile, ReliabilityPolicy
from recordings import scene
from robots import picture_message, until
from sensor_msgs.msg import CompressedImage, Image
from std_srvs.srv import Trigger

from focusgraph_ros.nodes import names
from focusgraph_ros.nodes.conversions import compressed_message, time_message
from focusgraph_ros.store import reads
from focusgraph_ros.store.database import Store

pytestmark = pytest.mark.ros
COLOURS = ["red", "green", "blue"]


def stored(robot):
    with Store(robot.memory) as store:
        clips = reads.clips(store)
        return clips, reads.frames_of(store, [clip.id for clip in clips])


def values(health):
    return {pair.key: pair.value for pair in health.values}


@pytest.mark.parametrize("reliability", [ReliabilityPolicy.RELIABLE, ReliabilityPolicy.BEST_EFFORT])
@pytest.mark.parametrize(
    ("kind", "topic"), [(Image, "image"), (CompressedImage, "image"), (CompressedImage, "image/compressed")]
)
def test_any_kind_of_camera_is_recorded_unasked(robot, kind, topic, reliability):
    robot.start(answers=False)
    camera = robot.node.create_publisher(kind, topic, QoSProfile(depth=10, reliability=reliability))

    def is_recorded():
        message = picture_message(scene(len(robot.states)), time.time_ns())
        if kind is CompressedImage:
            message = compressed_message(cv2.imencode(".jpg", scene(1))[1].tobytes(), "jpeg")
            message.header.stamp = time_message(time.time_ns())
        camera.publish(message)
        time.sleep(0.1)
        return robot.states[-1].frames_received

    until(is_recorded)
    robot.stop()
    assert robot.summary()["frames"] >= 1
    assert robot.summary()["frames_rejected"] == 0


def test_each_frame_gets_its_pose_and_its_statistics_and_stopping_closes_the_clip(robot):
    statistics = robot.listen(Retention, names.RETENTION)
    robot.start(answers=False).show(COLOURS)
    until(lambda: len(statistics) == 3)
    robot.stop()
    clips, frames = stored(robot)
    assert [one.source_index for one in statistics] == [0, 1, 2]
    assert statistics[0].is_event
    assert [(frame.source_index, frame.pose.frame_from_base.x) for frame in frames] == [
        (0, 0),
        (1, 1),
        (2, 2),
    ]
    assert [clip.state for clip in clips] == ["closed"]


def test_a_corrupt_image_is_counted_and_the_next_is_stored(robot):
    robot.start(answers=False)
    camera = robot.node.create_publisher(Image, "image", 10)
    until(camera.get_subscription_count)
    camera.publish(Image(height=480, width=640, step=1920, encoding="bgr8", data=b"short"))
    camera.publish(picture_message(scene(0), time.time_ns()))
    until(lambda: robot.states[-1].frames_received == 2)
    robot.stop()
    assert [frame.source_index for frame in stored(robot)[1]] == [1]
    assert robot.summary()["frames_rejected"] == 1


def test_a_camera_that_stops_and_returns_is_reported_and_loses_nothing(robot):
    robot.start(answers=False).show(COLOURS)
    until(lambda: [clip.state for clip in stored(robot)[0]] == ["closed"])
    until(lambda: robot.health("psfr: camera").level == DiagnosticStatus.ERROR)
    assert "doctor" in robot.health("psfr: camera").message
    assert float(values(robot.health("psfr: pose"))["age_s"]) > 2

    robot.clock_ns += 30 * 10**9
    robot.show(COLOURS)
    until(lambda: values(robot.health("psfr: camera"))["received"] == "6")
    assert robot.health("psfr: camera").level == DiagnosticStatus.OK
    robot.stop()
    clips, frames = stored(robot)
    assert [frame.source_index for frame in frames] == list(range(6))
    assert [clip.session_id for clip in clips] == [1, 1]


def test_nothing_seen_during_a_pause_is_stored(robot):
    robot.start(answers=False).show(COLOURS, frame=None)  # with no pose, frames wait before they are stored
    assert robot.call(Trigger, names.PAUSE).success
    robot.show(COLOURS, frame=None)
    assert robot.states[-1].paused
    assert robot.call(Trigger, names.RESUME).success
    robot.show(COLOURS, frame=None)
    robot.stop()
    assert [frame.source_index for frame in stored(robot)[1]] == [0, 1, 2, 6, 7, 8]


def test_under_a_lifecycle_manager_it_records_only_while_active(robot):
    def change(transition):
        return robot.call(ChangeState, "psfr/change_state", transition=Transition(id=transition)).success

    robot.start({"lifecycle.autostart": False}, answers=False)
    assert robot.call(GetState, "psfr/get_state").current_state.label == "unconfigured"
    assert not robot.call(Trigger, names.PAUSE).success
    robot.request(ChangeState, "psfr/change_state", transition=Transition(id=Transition.TRANSITION_CLEANUP))
    assert change(Transition.TRANSITION_CONFIGURE), "a transition that isn't allowed must not end the node"
    assert not robot.memory.exists()
    assert change(Transition.TRANSITION_ACTIVATE)
    robot.show(COLOURS)
    assert change(Transition.TRANSITION_DEACTIVATE)
    assert [clip.state for clip in stored(robot)[0]] == ["closed"]
    until(lambda: not robot.node.count_subscribers(f"{robot.namespace}/image"))
    assert change(Transition.TRANSITION_ACTIVATE)
