import socket
import time
from itertools import islice

import numpy as np
import pytest
import rclpy
from fakes import FakeModels
from model_server import ModelServer
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import QoSProfile, ReliabilityPolicy
from recordings import scene
from robots import command, link, picture_message, until
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Image
from tf2_msgs.msg import TFMessage

from focusgraph_ros.nodes import camera as subscriptions
from focusgraph_ros.nodes import names
from focusgraph_ros.nodes.commands import doctor
from focusgraph_ros.nodes.conversions import image_message
from focusgraph_ros.settings.models import ModelSettings

pytestmark = pytest.mark.ros
BEST_EFFORT = QoSProfile(depth=10, reliability=ReliabilityPolicy.BEST_EFFORT)


def drive(robot, topic="image", parent="map", tf=names.TF):
    """A camera and its transform, ten times a second."""
    camera, transforms = (
        robot.node.create_publisher(Image, topic, 10),
        robot.node.create_publisher(TFMessage, tf, 10),
    )

    def publish():
        now_ns = time.time_ns()
        transforms.publish(link(parent, "base_link", now_ns))
        camera.publish(picture_message(scene(0), now_ns))

    robot.do(lambda: robot.node.create_timer(0.1, publish))
    return robot


def findings(robot, changes=None):
    """What the doctor says, by subject. It shares the robot's context, which spares it discovery."""
    robot.start(changes, answers=False)
    node = rclpy.create_node("doctor", namespace=robot.namespace, context=robot.context)
    robot.callback(node.destroy_node)
    executor = SingleThreadedExecutor(context=robot.context)
    executor.add_node(node)
    settings, use_sim_time = until(lambda: doctor.running_settings(node))
    return {one.subject: one for one in doctor.examine(node, settings.camera, use_sim_time, 1.5)}


def faults(robot, changes=None):
    return {subject: str(one) for subject, one in findings(robot, changes).items() if one.remedy}


def test_a_healthy_robot_has_no_fault_at_the_topic_that_its_node_was_given(robot):
    drive(robot, "front/image").start({"camera.image_topic": "front/image"}, answers=False)
    found = {one.subject: one.remedy for one in islice(doctor.findings(None, robot.namespace, 2), 6)}
    assert [found[subject] for subject in ("nodes", "images", "qos", "transform", "time", "transport")] == [
        ""
    ] * 6


def test_no_images_names_the_topics_that_have_some(robot):
    found = faults(drive(robot, "front/image"))
    assert list(found) == ["images"]
    assert f"{robot.namespace}/front/image" in found["images"]


def test_a_silent_camera_is_told_from_a_missing_one(robot):
    robot.node.create_publisher(Image, "image", 10)
    assert "though it has a publisher" in faults(robot)["images"]


def test_depth_mistaken_for_colour(robot):
    camera, depth = robot.node.create_publisher(Image, "image", 10), np.ones((48, 64), np.float32)
    robot.do(
        lambda: robot.node.create_timer(
            0.1, lambda: camera.publish(image_message(depth, "32FC1", Image().header))
        )
    )
    assert "not to depth" in faults(robot)["images"]


def test_a_qos_mismatch_in_durability(robot):
    robot.node.create_publisher(TFMessage, names.TF_STATIC, 10)
    assert "robot offers volatile, and psfr needs transient_local" in faults(drive(robot))["qos"]


def test_a_qos_mismatch_in_reliability(robot):
    robot.node.create_publisher(Image, "image", BEST_EFFORT)
    robot.listen(Image, "image")
    assert "robot offers best_effort, and robot needs reliable" in faults(robot)["qos"]


def test_a_missing_transform_to_the_map(robot):
    assert "No transform links odom to map" in faults(drive(robot, parent="odom"))["transform"]


def test_tf_outside_the_namespace(robot):
    assert "global_tf" in faults(drive(robot, tf="/tf"))["transform"]


def test_use_sim_time_without_a_simulator(robot):
    assert "use_sim_time:=false" in faults(drive(robot), {"use_sim_time": True})["time"]


def test_a_simulator_without_use_sim_time(robot):
    robot.node.create_publisher(Clock, "/clock", 10)
    assert "use_sim_time:=true" in faults(drive(robot))["time"]


def test_frames_lost_in_transport_are_named_and_counted(robot):
    camera, image = robot.node.create_publisher(Image, "image", BEST_EFFORT), picture_message(scene(0), 0)
    burst = robot.do(
        lambda: robot.node.create_timer(0.3, lambda: [camera.publish(image) for _ in range(200)])
    )
    assert "lost in transport" in faults(robot)["transport"]
    burst.cancel()
    until(lambda: robot.states[-1].frames_lost > 0)


@pytest.mark.parametrize("middleware", ["humble", "cyclone"])
def test_loss_that_cannot_be_measured_is_not_called_none(robot, monkeypatch, middleware):
    take, unnumbered = subscriptions.Follower._take, {"publication_sequence_number": None}
    if middleware == "humble":
        monkeypatch.setattr(subscriptions, "HAS_MESSAGE_INFO", False)
    else:
        monkeypatch.setattr(subscriptions.Follower, "_take", lambda self, one, _: take(self, one, unnumbered))
    finding = findings(drive(robot))["transport"]
    assert ("can't be measured" in finding.observation, finding.remedy) == (True, "")


@pytest.mark.parametrize("call", ["views", "phrases", "sentences", "generate"])
def test_a_model_that_loads_but_cannot_work_is_a_fault(monkeypatch, call):
    models = FakeModels()
    models.fail(call, ImportError("jinja2 is too old"))
    monkeypatch.setattr(doctor, "Models", lambda _: models)
    monkeypatch.setattr(doctor.downloads, "missing", lambda _: [])
    finding = doctor.local_models(ModelSettings(profile="cpu"))
    assert "jinja2 is too old" in finding.observation
    assert finding.remedy


def test_no_second_copy_of_the_models_is_put_on_the_gpu_beside_the_nodes(monkeypatch):
    monkeypatch.setattr(doctor, "Models", lambda _: pytest.fail("The models were loaded."))
    monkeypatch.setattr(doctor.downloads, "missing", lambda _: [])
    monkeypatch.setattr(doctor.profiles, "device", lambda _: "cuda")
    assert "stop the nodes" in doctor.local_models(ModelSettings(), beside_nodes=True).observation


def test_a_model_that_is_not_downloaded():
    assert "nobody/nothing" in str(finding := doctor.local_models(ModelSettings(embedder="nobody/nothing")))
    assert "models pull" in finding.remedy


@pytest.mark.models
def test_the_default_models_are_found_and_work():
    assert not doctor.local_models(ModelSettings(profile="cpu")).remedy


def test_a_server_out_of_reach():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        finding = doctor.server(ModelSettings(url=f"http://127.0.0.1:{closed.getsockname()[1]}/v1"))
    assert "can't be reached" in finding.observation
    assert finding.remedy


def test_a_server_that_ignores_pictures():
    with ModelServer() as server:
        assert not doctor.server(ModelSettings(url=server.url)).remedy
        server.sees = False
        finding = doctor.server(ModelSettings(url=server.url))
    assert "does not see pictures" in finding.observation
    assert finding.remedy


def test_torch_without_cuda_beside_a_gpu(monkeypatch):
    monkeypatch.setattr(doctor.devices, "cuda_fault", lambda: "torch can't use CUDA")
    monkeypatch.setattr(doctor.devices, "has_nvidia_gpu", lambda: False)
    assert not doctor.gpu(ModelSettings()).remedy
    monkeypatch.setattr(doctor.devices, "has_nvidia_gpu", lambda: True)
    assert "FAIL" in str(finding := doctor.gpu(ModelSettings())) and "can't use CUDA" in finding.observation
    assert "needs CUDA" in doctor.local_models(ModelSettings(profile="gpu")).observation


def test_a_namespace_that_ros_forbids_is_refused_in_one_line():
    with command("doctor", "--namespace", "robot-1") as run:
        (line,) = run.communicate()[0].splitlines()
    assert (run.returncode, "is no namespace" in line) == (2, True)


def test_the_command_exits_1_and_says_what_to_start(robot):
    with command(
        "doctor",
        "--namespace",
        robot.namespace,
        "--listen",
        0.5,
        "--set",
        "models.profile=cpu",
        "--set",
        "models.embedder=nobody/nothing",
    ) as run:
        output = run.communicate()[0]
    assert run.returncode == 1
    assert "FAIL  nodes" in output
    assert "focusgraph up" in output
