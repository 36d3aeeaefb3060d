"""The same messages give the same memory, live and from a bag."""

import importlib
import math
import time

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from fakes import paint
from messages import (
    START_S,
    TYPES,
    amcl_pose,
    info,
    odometry,
    packed,
    rvl,
    video_packets,
    write_bag,
)
from navigation import Nav2
from recordings import contents
from rigs import CAMERAS, front_and_rear, mount
from robots import picture_message, until
from sensor_msgs.msg import Image

from focusgraph_ros.ingest import ingest
from focusgraph_ros.nodes.lifecycle import LATCHED
from focusgraph_ros.settings import Settings
from focusgraph_ros.sources.opening import open_source
from focusgraph_ros.store.database import Store

pytestmark = pytest.mark.ros
PATIENT = {"camera.pose_wait_s": 10.0, "recording.clip_frames": 4}


def publish(robot, records, frames):
    """In the bag's order, with a rest after each moment so that no queue overflows."""
    publishers = {}
    for topic, _, message in records:
        if topic not in publishers:
            package, _, name = message.__msgtype__.split("/")
            kind = getattr(importlib.import_module(f"{package}.msg"), name)
            qos = LATCHED if "static" in topic else 100
            publishers[topic] = robot.node.create_publisher(kind, topic[1:], qos)
    until(lambda: all(one.get_subscription_count() for one in publishers.values()))
    sent_s = None
    for topic, record_s, message in records:
        time.sleep(0.03 * (record_s != sent_s))
        publishers[topic].publish(bytes(TYPES.serialize_cdr(message, message.__msgtype__)))
        sent_s = record_s
    until(lambda: robot.states[-1].frames_received >= frames)
    heard = len(robot.states)
    until(lambda: len(robot.states) > heard + 1)


def memory(store):
    """Without the names and counts that differ between a file and a camera."""
    tables = contents(store)
    for row in tables["frames"] + tables["clips"]:
        row["camera"] = row["camera"].rsplit("/", 2)[-2]
    return {name: tables[name] for name in ("frames", "clips", "pictures", "depths", "pose_epochs")}


def live_and_from_a_bag(robot, tmp_path, records, changes, frames):
    robot.start(PATIENT | changes, answers=False)
    publish(robot, records, frames)
    robot.stop()
    topics = changes.get("camera.image_topic")
    settings = Settings().changed(PATIENT)
    with Store(tmp_path / "bag.db", create=True) as bagged, Store(robot.memory) as live:
        ingest(
            open_source(write_bag(tmp_path / "bag", records), settings.camera, topic=topics),
            bagged,
            settings,
            None,
        )
        assert memory(live) == memory(bagged)
        return memory(live)


def test_front_and_rear_cameras_give_one_memory(robot, tmp_path):
    tables = live_and_from_a_bag(robot, tmp_path, front_and_rear(), CAMERAS, 24)
    assert [row["camera"] for row in tables["frames"]] == ["front", "rear"] * 12
    assert len(tables["depths"]) == 12 and len(tables["clips"]) == 6


def test_a_rolled_video_camera_with_depth_of_its_own_and_amcl_gives_one_memory(robot, tmp_path):
    mounts = mount("r1/camera_optical", 0, roll=math.pi, base="r1/base_link")
    mounts.transforms += mount("r1/depth_optical", 0, y=0.1, base="r1/base_link").transforms
    records = [("/tf_static", START_S, mounts), ("/amcl_pose", START_S, amcl_pose(START_S, 5.0, 1.0))]
    depth = rvl(np.full((30, 40), 2000, np.uint16))
    for number, data in video_packets("libx264", 14)[8:]:
        time_s = START_S + (number - 8) / 2
        records += [
            ("/odom", time_s, odometry(time_s, (number - 8) / 2, parent="r1/odom", child="r1/base_link")),
            ("/colour/camera_info", time_s, info(time_s, 64, 64, 80.0, "r1/camera_optical")),
            ("/depth/camera_info", time_s, info(time_s, 40, 30, 30.0, "r1/depth_optical")),
            (
                "/depth/image/compressedDepth",
                time_s,
                packed(time_s, depth, "16UC1; compressedDepth rvl", "r1/depth_optical"),
            ),
            ("/colour/image/compressed", time_s + 0.1, packed(time_s, data, "h264", "r1/camera_optical")),
        ]
    changes = {"camera.image_topic": "colour/image", "camera.depth_topic": "depth/image"}
    tables = live_and_from_a_bag(robot, tmp_path, records, changes, 6)
    assert [(row["pose_frame"], row["x"]) for row in tables["frames"]] == [
        ("map", x) for x in (6, 6.5, 7, 7.5)
    ]
    assert len(tables["depths"]) == 4


def test_a_goal_from_the_rear_camera_faces_the_thing_and_a_silent_camera_is_named(robot):
    nav2 = Nav2(robot, arrives_at_once=True)
    robot.start(CAMERAS | {"camera.depth_topic": "", "driving.enabled": True})
    publish(
        robot,
        [record for record in front_and_rear() if "depth" not in record[0] and "info" not in record[0]],
        24,
    )
    for colour in ("red", "blue"):
        robot.result(robot.send(f"Go to the {colour} box.", drive=True)[0])
    red, blue = (one.pose for one in nav2.poses)
    assert (1 <= red.position.x <= 2.5, abs(red.orientation.w)) == (True, pytest.approx(1))
    assert (3.5 <= blue.position.x <= 5, abs(blue.orientation.z)) == (True, pytest.approx(1))

    def shows_the_rear_as_silent():
        front.publish(picture_message(paint("grey"), time.time_ns()))
        time.sleep(0.1)
        return (health := robot.health("psfr: camera")) and "rear/image;" in health.message and health

    front = robot.node.create_publisher(Image, "front/image", 1)
    assert until(shows_the_rear_as_silent).level == DiagnosticStatus.ERROR
