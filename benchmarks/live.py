"""A best-effort 640×480 camera at 30 Hz with tf, recorded by `focusgraph up` while the default models embed,
caption, and take a question every 15 s. It runs for 5 minutes, or for `FOCUSGRAPH_LIVE_SECONDS`. Then the
other checkout's nodes get the same camera and questions.
"""

from __future__ import annotations

import os
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import psutil

from benchmarks.harness import CHECKOUT, OTHER_CHECKOUT, Row, checkouts, footage
from focusgraph_ros.nodes import names
from focusgraph_ros.nodes.commands.client import command_node, spin_for, spin_until
from focusgraph_ros.nodes.commands.supervisor import running_apart
from focusgraph_ros.settings import Settings
from focusgraph_ros.store.database import Store
from focusgraph_ros.store.summary import summarise

RATE_HZ = 30
QUESTION_PERIOD_S = 15
QUESTIONS = ("Where is the door?", "What colour is the floor?", "Go to the table, then to the window.")


def measure() -> list[Row]:
    ours, *others = [_rows(checkout) for checkout in checkouts()]
    for theirs in others:
        pairs = zip(ours, theirs, strict=True)
        ours = [replace(row, baseline=other.ours, against=OTHER_CHECKOUT) for row, other in pairs]
    return ours


def _rows(checkout: Path) -> list[Row]:
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(checkout), os.environ.get("PYTHONPATH")]))
    count = round(float(os.environ.get("FOCUSGRAPH_LIVE_SECONDS", 300)) * RATE_HZ)
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings(memory=str(Path(folder, "memory.db")))
        with running_apart(settings) as (namespace, _), command_node("camera", namespace) as node:
            state, answered, taken_s = _stream(node, count)
            peak_gb = sum(_peak_gb(child.pid) for child in psutil.Process().children(recursive=True))
        with Store(settings.memory) as store:
            captions = summarise(store)["captioned_clips"]
    if checkout != CHECKOUT and not captions and not answered:
        raise SystemExit(
            f"The models did no work in {checkout}. Either it needs `focusgraph models pull`, "
            "or this CPU needs more FOCUSGRAPH_LIVE_SECONDS."
        )
    recorded = state.frames_received - state.frames_dropped
    unreported = count - state.frames_received - state.frames_lost
    return [
        Row(f"Frames received and tracked, of {count}", 100 * recorded / count, "%", at_least=99),
        Row("Frames missed without being reported", unreported, "frames", at_most=0),
        Row("The camera's real rate", count / taken_s, "Hz", at_least=RATE_HZ - 0.5),
        Row("Clips captioned meanwhile", captions, "clips", at_least=1),
        Row("Questions answered meanwhile", answered, "questions", at_least=1),
        Row("Resident memory, the sum of each process's peak", peak_gb, "GB", at_most=2),
    ]


def _peak_gb(pid: int) -> float:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return sum(int(line.split()[1]) for line in lines if line.startswith("VmHWM")) * 1024 / 1e9


def _stream(node: Any, count: int) -> tuple[Any, int, float]:
    """The psfr node's last state, how many questions it answered, and the seconds that it took."""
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
    replies: list[Any] = []
    start = time.monotonic()
    for index in range(count):
        spin_for(node, start + index / RATE_HZ - time.monotonic())
        image = images[index % len(images)]
        image.header.stamp = node.get_clock().now().to_msg()
        link = TransformStamped(
            header=Header(stamp=image.header.stamp, frame_id="map"), child_frame_id="base_link"
        )
        link.transform.translation.x = 0.3 * index / RATE_HZ
        tf.publish(TFMessage(transforms=[link]))
        camera.publish(image)
        if (index + 1) % (QUESTION_PERIOD_S * RATE_HZ) == 0:
            replies.append(
                ask.call_async(AskMemory.Request(question=QUESTIONS[len(replies) % len(QUESTIONS)]))
            )
    taken_s = time.monotonic() - start
    spin_for(node, 2.0)
    statuses = [reply.result().result.status for reply in replies if reply.done()]
    return states[-1], sum(status in (Answer.ANSWERED, Answer.NOT_SEEN) for status in statuses), taken_s
