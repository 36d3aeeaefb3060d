"""Bags that others recorded."""

import re

import numpy as np
import pytest
from messages import TYPES, image, write_bag
from shared_data import BAGS, needs_shared

from focusgraph_ros.core.errors import InputError
from focusgraph_ros.settings.camera import CameraSettings
from focusgraph_ros.sources.bags.bag import Bag
from focusgraph_ros.sources.opening import open_source

pytestmark = needs_shared


@pytest.mark.parametrize(
    ("name", "topic", "images", "posed"),
    [
        ("ros2_sqlite_images", None, 3, 0),
        ("ros1_aruco_marker", None, 1, 0),
        ("ros1_robologs_svo", None, 10, 10),
        ("ros1_robologs_tiny", "/dvs/image_raw", 4, 0),
        ("ros1_robologs_tiny", "/dvs1/image_raw", 3, 0),
        ("mcap_ros1_robologs_tiny", "/dvs/image_raw", 4, 0),
        ("mcap_ros1_robologs_tiny", "/dvs1/image_raw", 3, 0),
    ],
)
def test_each_public_bag_with_a_camera_gives_all_its_images(name, topic, images, posed):
    source = open_source(BAGS / name, CameraSettings(), topic=topic)
    frames = list(source)
    assert (len(frames), source.frames_read, source.frames_rejected) == (images, images, 0)
    assert sum(frame.pose is not None for frame in frames) == posed


@pytest.mark.parametrize("pattern", ["foxy*", "humble*", "jazzy*", "mcap_split*", "sqlite*"])
def test_each_public_bag_without_a_camera_is_refused_with_its_topics(pattern, caplog):
    bags = list(BAGS.glob(pattern))
    for bag in bags:
        with pytest.raises(InputError, match="has no camera") as refusal:
            open_source(bag, CameraSettings())
        metadata = "".join(file.read_text() for file in bag.glob("metadata.yaml"))
        for name in re.findall(r"^\s+name: /?(\S+)", metadata, re.MULTILINE) or ["chatter"]:
            assert f"/{name} (" in str(refusal.value)
    assert bags and not caplog.records


def test_a_real_robot_s_tf_and_odometry_agree(tmp_path):
    recording = Bag(BAGS / "humble_tb3_tf_odom")
    records, odometries = [], []
    for record_ns, topic, data in recording.records(["/tf", "/tf_static", "/odom"]):
        message = TYPES.deserialize_cdr(data, topic.type)
        if topic.name == "/odom":
            odometries.append(message.pose.pose.position)
            time_s = message.header.stamp.sec + message.header.stamp.nanosec / 1e9
            records.append(("/image", record_ns / 1e9, image(time_s)))
        else:
            records.append((topic.name, record_ns / 1e9, message))
    frames = list(open_source(write_bag(tmp_path / "bag", records), CameraSettings()))
    assert all(frame.pose.is_odometry for frame in frames) and np.ptp([p.x for p in odometries]) > 0.5
    places = [(frame.pose.frame_from_base.x, frame.pose.frame_from_base.y) for frame in frames]
    np.testing.assert_allclose(places, [(p.x, p.y) for p in odometries], atol=0.02)
