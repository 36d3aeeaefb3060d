"""A best-effort 640×480 camera at 30 Hz with tf, recorded by `focusgraph up` with the default settings.

The model process is held to one core, and gets a question each minute. The footage plays at 2 pictures a
second, and the robot never comes back to a place. It runs for 10 minutes, or for `FOCUSGRAPH_LIVE_SECONDS`.
"""

from __future__ import annotations

import os
import sqlite3
import tempfile
import time
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import psutil

from benchmarks.harness import OTHER_CHECKOUT, Row, checkouts, footage
from focusgraph_ros.nodes import names
from focusgraph_ros.nodes.commands.client import command_node, spin_for, spin_until
from focusgraph_ros.nodes.commands.supervisor import running_apart
from focusgraph_ros.settings import Settings

RATE_HZ, FOOTAGE_HZ = 30, 2
QUESTION_PERIOD_S = 60
QUESTIONS = ("Where is the {}?", "What colour is the {}?", "Go to the {}.")
THINGS = ("door", "floor", "table", "chair", "sofa", "sink", "bin", "wall", "window", "lamp")


def measure() -> list[Row]:
    ours, *others = [_rows(checkout) for checkout in checkouts()]
    for theirs in others:
        pairs = zip(ours, theirs, strict=True)
        ours = [replace(row, baseline=other.ours, against=OTHER_CHECKOUT) for row, other in pairs]
    return ours


def _rows(checkout: Path) -> list[Row]:
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(checkout), os.environ.get("PYTHONPATH")]))
    count = round(float(os.environ.get("FOCUSGRAPH_LIVE_SECONDS", 600)) * RATE_HZ)
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings(memory=str(Path(folder, "memory.db")))
        with running_apart(settings) as (namespace, _), command_node("camera", namespace) as node:
            state, answered, taken_s, waiting = _stream(node, count, settings.memory)
            peak_gb = sum(_peak_gb(child.pid) for child in psutil.Process().children(recursive=True))
    clips, waits_s = np.array(waiting).T
    early, late = (part.mean() for part in np.array_split(clips, 2))
    recorded = state.frames_received - state.frames_dropped
    unreported = count - state.frames_received - state.frames_lost
    return [
        Row(f"Frames received and tracked, of {count}", 100 * recorded / count, "%", at_least=99),
        Row("Frames missed without being reported", unreported, "frames", at_most=0),
        Row("The camera's real rate", count / taken_s, "Hz", at_least=RATE_HZ - 0.5),
        Row("The longest wait of a clip for its graph", waits_s.max(), "s", at_most=60),
        Row("Waiting clips, the second half's mean less the first's", late - early, "clips", at_most=1),
        Row("Questions answered", answered, "questions", at_least=count // (QUESTION_PERIOD_S * RATE_HZ)),
        Row("Resident memory, the sum of each process's peak", peak_gb, "GB", at_most=1.5),
    ]


def _peak_gb(pid: int) -> float:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return sum(int(line.split()[1]) for line in lines if line.startswith("VmHWM")) * 1024 / 1e9


def _hold_models_to_one_core() -> None:
    """Threads that start later inherit it."""
    [models] = [one for one in psutil.Process().children(True) if "model_process" in " ".join(one.cmdline())]
    for thread in models.threads():
        with suppress(ProcessLookupError):
            os.sched_setaffinity(thread.id, {max(os.sched_getaffinity(0))})


def _waiting(memory: str) -> tuple[int, float]:
    """The clips that wait for a graph, and the seconds since the oldest ended. Any format will do."""
    with closing(sqlite3.connect(memory)) as db:
        sql = "SELECT count(*), min(end_ns) FROM clips WHERE state IN ('closed', 'failed')"
        count, end_ns = db.execute(sql).fetchone()
    return count, time.time() - end_ns / 1e9 if count else 0.0


def _stream(node: Any, count: int, memory: str) -> tuple[Any, int, float, list[tuple[int, float]]]:
    """The psfr node's last state, the questions answered, the seconds taken, and each second's backlog."""
    from focusgraph_ros.msg import Answer, RecorderState
    from focusgraph_ros.srv import AskMemory
    from geometry_msgs.msg import TransformStamped
    from rclpy.qos import qos_profile_sensor_data
    from sensor_msgs.msg import Image
    from std_msgs.msg import Header
    from tf2_msgs.msg import TFMessage

    from focusgraph_ros.nodes.conversions import image_message

    images = [image_message(cv2.resize(picture, (640, 480)), "bgr8", Header()) for picture in footage()]
    camera = node.create_publisher(Image, "image", qos_profile_sensor_data)
    tf, ask = (
        node.create_publisher(TFMessage, names.TF, 100),
        node.create_client(AskMemory, names.ASK_SERVICE),
    )
    states: list[Any] = []
    node.create_subscription(RecorderState, names.STATE, lambda state: states.append(state), 1)
    if not spin_until(
        node, lambda: states and camera.get_subscription_count() and ask.service_is_ready(), 120
    ):
        raise SystemExit("The nodes did not start.")
    _hold_models_to_one_core()
    replies: list[Any] = []
    waiting = []
    start = time.monotonic()
    for index in range(count):
        spin_for(node, start + index / RATE_HZ - time.monotonic())
        image = images[index * FOOTAGE_HZ // RATE_HZ % len(images)]
        image.header.stamp = node.get_clock().now().to_msg()
        link = TransformStamped(
            header=Header(stamp=image.header.stamp, frame_id="map"), child_frame_id="base_link"
        )
        link.transform.translation.x = 0.3 * index / RATE_HZ
        tf.publish(TFMessage(transforms=[link]))
        camera.publish(image)
        if index % RATE_HZ == 0:
            waiting.append(_waiting(memory))
        if index % (QUESTION_PERIOD_S * RATE_HZ) == QUESTION_PERIOD_S * RATE_HZ // 2:
            question = QUESTIONS[len(replies) % len(QUESTIONS)].format(THINGS[len(replies) % len(THINGS)])
            replies.append(ask.call_async(AskMemory.Request(question=question)))
    taken_s = time.monotonic() - start
    spin_for(node, 2.0)
    statuses = [reply.result().result.status for reply in replies if reply.done()]
    answered = sum(status in (Answer.ANSWERED, Answer.NOT_SEEN) for status in statuses)
    return states[-1], answered, taken_s, waiting
