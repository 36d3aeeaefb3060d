"""The launch file, where ROS has `ros2 launch` and the package was built with colcon."""

import shutil
import signal
from pathlib import Path

import httpx
import pytest
from focusgraph_ros.msg import Answer
from recordings import scene, write_folder
from robots import child_of, command, replace_library, until

pytestmark = [pytest.mark.ros, pytest.mark.skipif(not shutil.which("ros2"), reason="needs `ros2 launch`")]
COLOURS = ["red", "green", "blue"]


def launch(robot, *arguments):
    parameters = robot.memory.with_name("parameters.yaml")
    parameters.write_text(
        f"/**: {{ros__parameters: {{web.port: 0, models.embedder: '{robot.memory.parent}'}}}}"
    )  # loads nothing
    words = ["launch", "focusgraph_ros", "memory.launch.py", f"namespace:={robot.namespace}", *arguments]
    return robot.enter_context(command(*words, f"params_file:={parameters}", program="ros2"))


def test_killed_processes_come_back_and_ctrl_c_is_clean(robot):
    launched = launch(robot, f"memory:={robot.memory}")
    robot.show(COLOURS)
    until(lambda: robot.summary()["frames"] == 3)
    for name in ("psfr_process", "model_process"):
        child_of(launched, name).kill()
    until(lambda: robot.states[-1].frames_received == 0)
    assert robot.show(COLOURS).ask("").status == Answer.INVALID_REQUEST
    launched.send_signal(signal.SIGINT)
    output = launched.communicate()[0]
    assert (output.count("finished cleanly"), "Traceback" in output) == (2, False), output
    assert robot.summary()["frames"] == 6


def test_web_prints_the_link_of_the_nodes_page(robot):
    launched = launch(robot, f"memory:={robot.memory}", "web:=true")
    link = next(line for line in launched.stdout if "Open http" in line).split()[-1]
    assert httpx.get(link + "overview", trust_env=False, timeout=60).json()["name"] == robot.memory.name


def test_a_second_recorder_ends_the_launch(robot):
    robot.start(answers=False)
    assert "record" in launch(robot, f"memory:={robot.memory}").communicate(timeout=60)[0]


def test_a_node_that_cannot_import_ends_the_launch_with_the_cause(robot, tmp_path, monkeypatch):
    replace_library("sqlite_utils", "raise ValueError('numpy.dtype size changed')", tmp_path, monkeypatch)
    output = launch(robot, f"memory:={robot.memory}").communicate(timeout=90)[0]
    assert "(ValueError: numpy.dtype size changed)" in output


def test_a_bag_is_replayed_on_localhost_into_a_memory_of_its_own(robot, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("ROS_STATIC_PEERS", "127.0.0.1")
    folder = write_folder(tmp_path / "tour", [scene(seed) for seed in range(10)])
    launched = launch(robot, f"bag:={folder}", "rate:=10", "use_sim_time:=true")
    until(lambda: robot.states and robot.states[-1].frames_received == 10)
    assert robot.states[-1].is_replay
    assert not child_of(launched, "psfr_process").environ().get("ROS_STATIC_PEERS")
    assert [path.parent.name for path in Path(tmp_path, ".ros/focusgraph").rglob("*.db")] == ["replays"]
