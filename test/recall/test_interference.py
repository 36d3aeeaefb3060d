"""Questions that meet a `forget`, a damaged picture or a writer that never lets go."""

import sqlite3
from contextlib import closing

import pytest
from tours import Robot, stretches_of, tour

from focusgraph_ros import Status
from focusgraph_ros.recall.method import Inquiry
from focusgraph_ros.store import files, forgetting, vectors

pytestmark = pytest.mark.models
FRAMES = tour("red", "grey", "green", "grey", "red", "blue")


def test_a_question_whose_evidence_is_forgotten_meanwhile_is_answered_from_what_is_left(
    tmp_path, monkeypatch
):
    robot, answer_of = Robot(tmp_path, FRAMES), Inquiry.answer

    def answer_then_forget(*given):
        result = answer_of(*given)
        forgetting.erase(robot.store, since_ns=FRAMES[24].stamp_ns)
        return result

    monkeypatch.setattr(Inquiry, "answer", answer_then_forget)
    answer = robot.ask("Where did you last see the red box?")
    assert (answer.status, stretches_of(answer)) == (Status.ANSWERED, [0])


def test_a_question_does_not_wait_for_a_writer_that_has_stopped(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "LOCK_WAIT_S", 3600)  # a question that waited would never return
    robot = Robot(tmp_path, FRAMES, worked_off=False)
    with closing(sqlite3.connect(robot.store.path)) as writer:
        writer.execute("BEGIN IMMEDIATE")
        assert stretches_of(robot.ask("Where is the green plant?")) == [2]
    assert vectors.count_unembedded(robot.store) == len(FRAMES)


def test_a_damaged_picture_fails_no_question(tmp_path):
    robot = Robot(tmp_path, FRAMES, worked_off=False)
    robot.store.rows("UPDATE pictures SET jpeg = x'00' WHERE frame_id IN (18, 48)")
    assert stretches_of(robot.ask("Where is the green plant?")) == [2]
