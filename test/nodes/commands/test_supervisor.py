"""The commands as a user runs them, in processes of their own."""

import math
import os
import random
import re
import shutil
import signal
import sys
import time
from itertools import islice
from pathlib import Path

import pytest
from focusgraph_ros.msg import Answer
from focusgraph_ros.srv import AskMemory
from robots import child_of, command, replace_library, until
from shared_data import HOLOLENS, needs_shared

from focusgraph_ros.cli.demo import SEED, THING
from focusgraph_ros.evaluation.simulator.home import Home
from focusgraph_ros.nodes import names
from focusgraph_ros.settings.camera import CameraSettings
from focusgraph_ros.sources.opening import open_source
from focusgraph_ros.store import reads
from focusgraph_ros.store.database import Store

pytestmark = pytest.mark.ros
COLOURS = ["red", "green", "blue"]


def up(robot, **options):
    """With an embedder that isn't there, so that no weights are loaded."""
    missing = f"models.embedder={robot.memory.parent}"
    return robot.run("up", "--memory", robot.memory, "--set", missing, **options)


def test_ctrl_c_closes_the_open_clip_and_exits_cleanly(robot):
    robot.memory = robot.memory.with_name('my "robot": é #1.db')
    nodes = up(robot)
    robot.show(COLOURS)
    assert "libtorch" not in Path(f"/proc/{child_of(nodes, 'psfr_process').pid}/maps").read_text()
    assert child_of(nodes, "model_process").nice() > child_of(nodes, "psfr_process").nice()
    nodes.send_signal(signal.SIGINT)
    output = nodes.communicate()[0]
    assert (nodes.returncode, "Traceback" in output) == (0, False), output
    with Store(robot.memory) as store:
        assert [clip.state for clip in reads.clips(store)] == ["closed"]
    assert robot.summary()["frames"] == 3


@pytest.mark.soak
def test_a_killed_process_is_started_again_and_nothing_stored_is_lost(robot):
    nodes = up(robot, stdout=None)  # its log would fill a pipe
    kills = int(os.environ.get("FOCUSGRAPH_KILLS", 5))
    for kill in range(kills):
        robot.show(COLOURS)
        until(lambda kill=kill: robot.summary()["frames"] == 3 * (kill + 1))
        victim = until(lambda kill=kill: child_of(nodes, ("psfr_process", "model_process")[kill % 2]))
        victim.kill()
        until(lambda victim=victim: not victim.is_running())
        if kill % 2 == 0:
            until(lambda: robot.states[-1].frames_received == 0)
    requests = []

    def reply():
        """DDS lists a killed server for a while, and a request that reaches only that one is lost."""
        requests.append(robot.request(AskMemory, names.ASK_SERVICE, question=""))
        time.sleep(1)
        return next((request.result() for request in requests if request.done()), None)

    assert until(reply).result.status == Answer.INVALID_REQUEST
    assert robot.summary()["frames"] == 3 * kills


def test_the_nodes_do_not_outlive_a_killed_up(robot):
    nodes = up(robot)
    robot.show(COLOURS)
    nodes.kill()
    nodes.communicate(timeout=60)  # the pipe closes when its last writer has gone
    assert robot.summary()["session_list"][0]["finished"]


def test_a_second_recorder_is_refused_and_the_first_goes_on(robot):
    robot.start(answers=False)
    second = robot.enter_context(command("up", "--memory", robot.memory))
    output = second.communicate()[0]
    assert (second.returncode, "Traceback" in output) == (2, False), output
    assert "record" in output
    until(lambda: robot.show(COLOURS).summary()["frames"] >= 3)


@pytest.mark.parametrize(
    "arguments", [["--memroy", "x"], ["--ros-args", "-p", "recording.fps:=0"], ["--ros-args", "--nonsense"]]
)
def test_a_mistake_exits_2_without_a_traceback(tmp_path, arguments):
    with command("up", "--memory", tmp_path / "memory.db", *arguments) as nodes:
        output = nodes.communicate()[0]
    assert (nodes.returncode, "Traceback" in output) == (2, False), output


@pytest.mark.parametrize(("library", "error"), [("sqlite_utils", "ValueError"), ("rclpy", "ImportError")])
def test_a_node_that_cannot_import_stops_everything_with_the_cause(robot, monkeypatch, library, error):
    replace_library(library, f"raise {error}('built for NumPy 1')", robot.memory.parent, monkeypatch)
    nodes = up(robot)
    output = nodes.communicate(timeout=90)[0]
    assert (nodes.returncode, "starting it again" in output) == (2, False), output
    assert f"({error}: built for NumPy 1)" in output


HANG = "print('hanging', flush=True) or __import__('time').sleep(1000)"


def model_process(robot, before=""):
    program = f"{before}\nfrom focusgraph_ros.nodes.model_process import main\nmain()"
    settings = ["-p", f"memory:={robot.memory}", "-p", "lifecycle.autostart:=false"]
    arguments = ["--ros-args", "-r", f"__ns:={robot.namespace}", *settings]
    return robot.enter_context(command("-c", program, *arguments, program=sys.executable))


def test_ctrl_c_does_not_wait_for_the_imports(robot, monkeypatch):
    replace_library("rclpy", HANG, robot.memory.parent, monkeypatch)
    process = model_process(robot)
    assert process.stdout.readline() == "hanging\n"
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 0


def test_ctrl_c_ends_the_model_process_even_if_its_shutdown_hangs(robot):
    process = model_process(robot, f"import rclpy\nrclpy.shutdown = lambda: {HANG}")
    assert robot.ask("Where is the box?").status == Answer.BUSY
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 0


@pytest.mark.models
def test_in_the_demo_the_real_models_find_a_moved_thing_through_the_live_nodes(tmp_path):
    with command("demo", "--out", tmp_path) as demo:
        output = demo.communicate()[0]
    assert (demo.returncode, "Traceback" in output) == (0, False), output
    assert f"I found the {THING}. It was not where I had seen it." in output, output
    home = Home(SEED)
    moved = home.move(next(one for one in home.movable if one.name == THING), random.Random(SEED))
    told = re.search(r"It is at x (\S+)  y (\S+),", output).groups()
    assert tuple(map(float, told)) == pytest.approx((moved.x, moved.y), abs=0.5)
    assert (tmp_path / "report.html").exists()


@pytest.mark.models
@needs_shared
def test_on_real_footage_the_goal_is_where_the_foosball_table_was_seen_from(robot):
    frames, poses, shown = robot.memory.with_name("frames"), HOLOLENS / "poses.csv", range(72, 136)
    frames.mkdir()
    for number in shown:
        shutil.copy(HOLOLENS / f"frames/{number:06}.jpg", frames)
    robot.run("up", "--memory", robot.memory)
    assert robot.run("play", frames, "--fps", 2, "--poses", poses, "--rate", 100).wait() == 0
    until(lambda: robot.summary()["frames_to_embed"] == 0, patience_s=1200)
    answer = robot.ask("Where is the foosball table?", timeout_s=80.0)

    source = open_source(HOLOLENS / "frames", CameraSettings(), fps=2, poses=poses)
    seen_from = [frame.pose.frame_from_base for frame in islice(source, 97, 121)]
    goal = answer.goals[0].pose.pose.position
    error_m = min(math.dist((goal.x, goal.y), (place.x, place.y)) for place in seen_from)
    assert error_m <= 0.3
    assert robot.summary()["frames_read"] == len(shown)
