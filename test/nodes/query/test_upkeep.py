"""The query node under a burst of requests, a `forget` that can't finish, and a memory that is taken away."""

import sqlite3
from contextlib import closing

import cv2
import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from focusgraph_ros.msg import Answer
from focusgraph_ros.srv import AskMemory, Forget
from rclpy.qos import QoSProfile
from robots import TOUR, outcome, until
from sensor_msgs.msg import Image

from focusgraph_ros.nodes import conversions, names
from focusgraph_ros.nodes.conversions import compressed_message, time_message
from focusgraph_ros.nodes.lifecycle import LATCHED
from focusgraph_ros.store import copies, files
from focusgraph_ros.store.database import Store

pytestmark = pytest.mark.ros
RED = "Where is the red box?"


def test_each_of_sixty_questions_sent_at_once_gets_a_reply(robot):
    robot.start().show()
    deep = QoSProfile(depth=100)
    client = robot.do(lambda: robot.node.create_client(AskMemory, names.ASK_SERVICE, qos_profile=deep))
    until(client.service_is_ready)
    outcome(robot.do(lambda: client.call_async(AskMemory.Request())))
    replies = robot.do(lambda: [client.call_async(AskMemory.Request(question=RED)) for _ in range(60)])
    assert {outcome(reply).result.status for reply in replies} <= {Answer.ANSWERED, Answer.BUSY}


def test_huge_pictures_in_small_files_are_refused_before_any_is_decoded(robot, monkeypatch):
    monkeypatch.setattr(conversions, "decode", lambda _: pytest.fail("decoded"))
    png = cv2.imencode(".png", np.zeros((8000, 8000), np.uint8), [cv2.IMWRITE_PNG_BILEVEL, 1])[1]
    answer = robot.start().ask("Which?", picture_choices=[compressed_message(png.tobytes(), "png")] * 12)
    assert answer.status == Answer.INVALID_REQUEST and "megapixels together" in answer.message


def test_a_forget_that_a_backup_holds_up_clears_the_evidence_and_says_what_is_left(robot, monkeypatch):
    sheets = robot.listen(Image, names.EVIDENCE, LATCHED)
    robot.start({"access.allow_forget": True}).show().ask(RED)
    until(lambda: sheets and any(sheets[-1].data))
    monkeypatch.setattr(files, "LOCK_WAIT_S", 1)
    until_red = time_message(robot.clock_ns - 16 * 10**9)
    with closing(sqlite3.connect(robot.memory)) as backup:
        backup.executescript("BEGIN; SELECT count(*) FROM frames")
        reply = robot.call(Forget, names.FORGET, until=until_red)
    assert (reply.success, reply.frames) == (False, 16) and "such as a backup" in reply.message
    until(lambda: not any(sheets[-1].data))
    monkeypatch.setattr(files, "LOCK_WAIT_S", 30)
    reply = robot.call(Forget, names.FORGET, until=until_red)
    assert reply.success


@pytest.mark.parametrize("is_replaced", [False, True])
def test_a_memory_that_is_deleted_or_replaced_shows_in_diagnostics(robot, tmp_path, is_replaced):
    robot.start().show()
    with Store(robot.memory) as store:
        copies.backup(store, tmp_path / "backup.db")
    robot.show()
    (tmp_path / "backup.db").replace(robot.memory) if is_replaced else robot.memory.unlink()
    robot.show(["red", "green"])
    until(lambda: (health := robot.health("psfr: recording")) and health.level == DiagnosticStatus.ERROR)
    assert "deleted or replaced" in robot.health("psfr: recording").message
    assert robot.ask(RED).status == Answer.MEMORY_ERROR
    robot.stop()
    if is_replaced:
        assert Store(robot.memory).rows("PRAGMA integrity_check") == [("ok",)]
        assert robot.summary()["frames"] == len(TOUR)
