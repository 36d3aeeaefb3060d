import os
import signal
import time
from dataclasses import astuple, replace

import pytest
from recordings import scene, write_folder
from robots import until
from sensor_msgs.msg import Image
from tf2_msgs.msg import TFMessage

from focusgraph_ros.evaluation.simulator.episode import simulate
from focusgraph_ros.ingest import ingest
from focusgraph_ros.nodes import environment, names
from focusgraph_ros.settings import Settings
from focusgraph_ros.sources.opening import open_source
from focusgraph_ros.store import reads
from focusgraph_ros.store.database import Store

pytestmark = pytest.mark.ros


@pytest.fixture(scope="module")
def bag(tmp_path_factory):
    return simulate(0, tmp_path_factory.mktemp("episode"), tours=1)[0]


def test_a_bag_gives_the_same_frames_clips_and_poses_live_as_through_ingest(robot, bag, tmp_path):
    player = robot.run("play", bag, "--rate", 1000)
    assert "Waiting for a subscriber" in player.stdout.readline()
    robot.start({"camera.depth_topic": names.PLAYED_DEPTH}, answers=False)
    assert player.wait() == 0
    until(lambda: robot.states[-1].is_replay)
    robot.stop()

    settings = Settings().changed({"recording.clip_frames": 8})
    with Store(robot.memory) as live, Store(tmp_path / "offline.db", create=True) as offline:
        ingest(open_source(bag, settings.camera), offline, settings, None)
        assert reads.clips(live) == reads.clips(offline)
        clip_ids = [clip.id for clip in reads.clips(offline)]
        frames = reads.frames_of(offline, clip_ids)
        assert len(frames) > 50
        assert all(frame.pose for frame in frames)
        for played, frame in zip(reads.frames_of(live, clip_ids), frames, strict=True):
            # A camera is named by its topic, and a replay has a topic of its own.
            assert replace(played, pose=frame.pose, camera=frame.camera, camera_yaw=frame.camera_yaw) == frame
            assert played.camera_yaw == pytest.approx(frame.camera_yaw, abs=1e-6)
            assert (played.pose.frame, played.pose.is_odometry) == (frame.pose.frame, frame.pose.is_odometry)
            assert astuple(played.pose.frame_from_base) == pytest.approx(astuple(frame.pose.frame_from_base))
            assert reads.jpeg(live, frame.id) == reads.jpeg(offline, frame.id)
            seen, expected = reads.depth(live, frame.id), reads.depth(offline, frame.id)
            assert (seen.millimetres == expected.millimetres).all()
            assert seen.intrinsics == pytest.approx(expected.intrinsics)
            point = [0.3, 0.2, 1.0]
            assert seen.frame_from_camera.apply(point) == pytest.approx(
                expected.frame_from_camera.apply(point)
            )


def test_no_frame_is_lost_however_fast_the_replay(robot, tmp_path):
    folder = write_folder(tmp_path / "frames", [scene(seed, 640, 480) for seed in range(150)])
    robot.start(answers=False)
    assert robot.run("play", folder, "--rate", "inf").communicate()[0].endswith("Played 150 frames.\n")
    robot.stop()
    assert (robot.summary()["frames_read"], robot.summary()["frames"]) == (150, 150)


def test_a_session_stays_a_replay_when_a_camera_continues_it(robot, tmp_path):
    robot.start(answers=False)
    assert robot.run("play", write_folder(tmp_path / "frames", [scene(0), scene(1)])).wait() == 0
    until(lambda: robot.states[-1].session_id and not robot.node.count_publishers(f"{robot.namespace}/image"))
    robot.clock_ns = time.time_ns()
    state = robot.show(["red"] * 4).states[-1]
    assert (state.session_id, state.is_replay) == (1, True)
    robot.clock_ns += 3600 * 10**9
    robot.show(["red"] * 4)
    until(lambda: (robot.states[-1].session_id, robot.states[-1].is_replay) == (2, False))


def test_any_subscriber_will_do_and_ctrl_c_is_clean(robot, tmp_path):
    folder = write_folder(tmp_path / "frames", [scene(seed) for seed in range(500)])
    images = robot.listen(Image, "image")
    player = robot.run("play", folder, "--fps", 5)
    until(lambda: len(images) >= 2)
    player.send_signal(signal.SIGINT)
    assert ("Traceback" in player.communicate()[0], player.returncode) == (False, 0)
    assert bytes(images[0].data) == scene(0).tobytes()


def test_old_transforms_are_not_sent_beside_a_robots_own(robot, bag):
    robot.node.create_publisher(TFMessage, names.TF, 10)
    transforms = robot.listen(TFMessage, names.TF)
    robot.start(answers=False)
    player = robot.run("play", bag)
    assert "ROS_DOMAIN_ID" in player.communicate()[0]
    assert (player.returncode, transforms) == (2, [])


def test_staying_on_localhost_overrules_a_robots_network_settings(monkeypatch):
    monkeypatch.setattr(os, "environ", {"ROS_DISCOVERY_SERVER": "127.0.0.1:11811"})
    environment.stay_on_localhost()
    assert not os.environ["ROS_DISCOVERY_SERVER"]
    assert {"LOCALHOST", "1"} & set(os.environ.values())


def test_a_replay_is_refused_on_zenoh_which_cannot_be_kept_to_this_machine(robot, tmp_path, monkeypatch):
    monkeypatch.setenv("RMW_IMPLEMENTATION", "rmw_zenoh_cpp")
    player = robot.run("play", write_folder(tmp_path / "frames", [scene(0), scene(1)]))
    (line,) = player.communicate()[0].splitlines()
    assert (player.returncode, "can't be kept to this machine" in line) == (2, True)
