import math
from threading import Barrier

import numpy as np
import pytest
from fakes import FakeModels, colours_in, paint, words_in
from model_server import ModelServer, TetheredFakes, says
from scipy.special import expit
from tours import Robot, stretches_of, tour

from focusgraph_ros import Status
from focusgraph_ros.core.answers import Question
from focusgraph_ros.core.things import SURE
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.record import retention
from focusgraph_ros.search.trace import Trace

pytestmark = pytest.mark.models


def with_lookalike(*stretches):
    """In a stretch named "lookalike", the embedder sees red, and a white edge tells the MLLM otherwise."""
    frames = tour(*(name.replace("lookalike", "red") for name in stretches))
    for index, frame in enumerate(frames):
        if stretches[index // 8] == "lookalike":
            frame.picture[:8] = paint("white", 8)
    return frames


def is_not_fooled(prompt, labels):
    is_real = colours_in(prompt) == ["red"] and "red" in words_in(prompt)
    return (0.99, 0.01) if is_real else (0.01, 0.99)


def judged(robot):
    return sum({"there", "red"} <= set(words_in(prompt)) for prompt in robot.models.calls["choose"])


def doubting(calibrated):
    calibrated.calibration.weights["mllm"]["mllm"] = 4.0
    return calibrated


def test_last_is_checked_from_the_newest_back_until_one_holds(tmp_path):
    frames = with_lookalike("red", "grey", "red", "grey", "lookalike")
    robot = Robot(tmp_path, frames, models=doubting(FakeModels(choice=is_not_fooled)))
    answer = robot.ask("Where did you last see the red box?")
    assert (stretches_of(answer), judged(robot)) == ([2], 2) and answer.confidence > SURE


def test_a_lookalike_alone_gives_no_goal(tmp_path):
    robot = Robot(
        tmp_path, with_lookalike("grey", "lookalike"), models=doubting(FakeModels(choice=is_not_fooled))
    )
    assert robot.ask("Where is the red box?").status is Status.NOT_SEEN


def test_a_clearer_old_view_does_not_hide_a_newer_sighting(tmp_path):
    frames = tour("red", "grey", "red")
    for frame in frames[16:]:
        frame.picture[30:] = paint("grey")[30:]
    assert stretches_of(Robot(tmp_path, frames).ask("Where did you last see the red box?")) == [2]


def test_a_second_question_reuses_the_checks(tmp_path):
    robot = Robot(tmp_path, tour("red", "grey"))
    robot.ask("Where is the red box?")
    robot.models.calls.clear()
    assert stretches_of(robot.ask("Take me to the red box.")) == [0]
    assert not robot.models.calls.keys() & {"views", "choose", "generate"}


def test_the_mllm_judges_no_more_than_the_budget(tmp_path):
    models = doubting(FakeModels(choice=is_not_fooled))
    robot = Robot(tmp_path, with_lookalike(*["lookalike", "grey"] * 5), {"recall.checks": 2}, models=models)
    answer = robot.ask("Where is the red box?")
    assert judged(robot) == 2 and not (answer.goals and answer.confidence >= SURE)


def test_a_goal_that_the_mllm_could_not_judge_is_never_sure(tmp_path):
    robot = Robot(tmp_path, tour("red", "grey"))
    robot.models.fail("choose", RuntimeError("out of memory"))
    answer = robot.ask("Where is the red box?")
    assert (stretches_of(answer), answer.degraded) == ([0], True) and answer.confidence < SURE


def test_a_server_judges_several_candidates_at_once(tmp_path):
    together = Barrier(3, timeout=20)

    def respond(body):
        if "Is there a red box" in str(body):
            together.wait()
        return says("Yes")

    with ModelServer() as server:
        server.respond = respond
        models = TetheredFakes(server.url, "served-100M")
        robot = Robot(tmp_path, tour(*["red", "grey"] * 3), models=models, worked_off=False)
        assert robot.ask("How many times did you see the red box?").answer == "3 times."
        assert not together.broken


def test_thinning_keeps_the_count_of_sightings(tmp_path):
    robot = Robot(tmp_path, tour("grey", *["red"] * 6, "grey"))
    for clip_id in range(1, 9):
        retention._thin(robot.store, clip_id)
    robot.work_off()
    assert robot.ask("How many times did you see the red box?").answer == "1 time."


def test_the_nth_of_a_memory_that_was_searched_in_part_is_not_sure(tmp_path):
    robot = Robot(tmp_path, tour(*["red", "grey"] * 12), {"recall.clips": 4})
    assert robot.ask("Go to the second red box you passed.").confidence >= SURE
    answer = robot.ask("Go to the fourth red box you passed.")
    assert stretches_of(answer) == [6] or answer.confidence < SURE


def test_lookalikes_grow_with_new_scenes_and_not_with_the_same_ones_again(tmp_path_factory):
    def scenes(*stretches):
        robot = Robot(tmp_path_factory.mktemp("tour"), tour(*stretches))
        [finding] = robot.recall.explain(Question("Where is the red box?"), Ticket())[1]
        return math.exp(finding.thing.verdict.clues["lookalikes"])

    counts = [scenes("red", "grey"), scenes(*["red", "grey"] * 3), scenes("red", "grey", "blue", "green")]
    assert counts == pytest.approx([2, 2, 4])


def test_a_doubtful_stretch_does_not_join_two_sightings():
    scores = np.array([9.0] * 2 + [-1.0] * 8 + [2.0] + [-1.0] * 8 + [9.0] * 2)
    found = [
        run for _, run in Trace(list(scores), np.arange(len(scores)) / 2, scores, []).runs(expit(scores - 1))
    ]
    assert found == [slice(0, 2), slice(19, 21), slice(10, 11)]


def test_a_faint_peak_does_not_hide_the_others():
    scores = np.array([-4.0, -1.0, *[-4.0] * 6, -1.5, -4.0])
    runs = Trace(list(scores), np.arange(len(scores)) / 2, scores, []).runs(expit(scores - 2))
    assert [peak for peak, _ in runs][:2] == [1, 8]


def test_the_models_look_for_a_person_when_asked_for_anyone(tmp_path):
    robot = Robot(tmp_path, tour("red", "grey"))
    robot.ask("Did you see anyone?")
    assert "a photo of a person." in [text for call in robot.models.calls["phrases"] for text in call]
