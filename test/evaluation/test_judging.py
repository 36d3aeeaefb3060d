import json
import math
import random
import subprocess
import sys

import pytest
from shared_data import SHARED, needs_shared

from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.records import StoredFrame
from focusgraph_ros.evaluation.cases import case_of, read_cases
from focusgraph_ros.evaluation.judging import FrameSet, judge
from focusgraph_ros.evaluation.scores import ALL, Marked, summarise


def case(**truth):
    return case_of({"id": "1", "question": "Where?"} | truth)


def goal(index, session=1, **places):
    return {"source_index": index, "session_id": session} | places


def answered(*goals):
    return {"status": "answered", "goals": list(goals), "evidence": list(goals)}


def guess(rng, question):
    """A prediction near the edges of the truth, so that about half are right."""
    frames = [rng.choice(rng.choice(ranges)) + rng.randint(-2, 2) for ranges in question["goals"]]
    frames = [max(frame, 0) for frame in rng.choice([frames, frames, frames[::-1], [*frames, 3]])]
    right = rng.choice(question.get("answers", [""]))
    wordy = f"{right} " + "word " * 12
    texts = [right, f"The {right.upper()}.", f"It is {right}", wordy, "", "no", *question.get("choices", [])]
    return answered(*map(goal, frames)) | {
        "id": question["id"],
        "status": rng.choice(["answered", "answered", "not_seen"]),
        "answer": rng.choice(texts),
    }


@needs_shared
@pytest.mark.parametrize("seed", range(5))
def test_scores_agree_with_the_footages_own_scorer(tmp_path, seed):
    rng, marked, arguments = random.Random(seed), [], []
    for path in sorted(SHARED.glob("data/footage/*/questions.jsonl")):
        guesses = [guess(rng, json.loads(line)) for line in path.read_text().splitlines()]
        arguments += [path, tmp_path / path.parent.name]
        arguments[-1].write_text("\n".join(map(json.dumps, guesses)))
        for each, prediction in zip(read_cases(path), guesses, strict=True):
            marked.append(Marked("m", "e", each.id, each.kind, "", judge(each, prediction)))
    theirs = json.loads(subprocess.check_output([sys.executable, SHARED / "tools/score.py", *arguments]))
    ours = summarise(marked)["m"]
    for metric in ("inclusion", "goal", "absent", "answer"):
        assert [round(ours[ALL][metric].value, 3), ours[ALL][metric].questions] == theirs[metric]
    assert round(ours["multi"]["goal"].value, 3) == theirs["goal_multi"][0]


def test_a_goal_from_the_wrong_session_is_wrong_however_near():
    truth = case(goals=[[[5, 9]]], sessions=[2], positions=[[1, 1]])
    at = {"position": {"x": 1.3, "y": 1.4}, "pose": {"x": 9, "y": 9}}
    right, wrong = (judge(truth, answered(goal(7, session, **at))) for session in (2, 1))
    assert (right["goal"], right["inclusion"], right["goal_error_m"]) == (1, 1, pytest.approx(0.5))
    assert (wrong["goal"], wrong["inclusion"], wrong["goal_error_m"]) == (0, 0, math.inf)


def test_a_position_alone_is_truth_enough():
    truth = case(positions=[[2, 0]])
    marks = judge(truth, answered(goal(0, pose={"x": 1.5, "y": 0})))
    assert marks == {"goal": 1, "goal_error_m": 0.5, "sure_found": 0}
    assert judge(truth, answered(goal(0, pose={"x": 0, "y": 0}))) == marks | {"goal": 0, "goal_error_m": 2}
    assert judge(truth, answered(goal(0, pose=None))) == marks | {"goal": 0, "goal_error_m": math.inf}


def test_a_time_range_takes_the_frame_whose_view_lasted_into_it():
    spans = {0: (0, 1), 10: (5, 60), 200: (100, 100)}
    stored = [StoredFrame(i, 1, 1, i, a * 10**9, b * 10**9, False, None) for i, (a, b) in spans.items()]
    truth = case(times=[[[30, "1970-01-01T00:00:40Z"]]])
    assert [judge(truth, answered(goal(index)), stored)["goal"] for index in spans] == [0, 1, 0]
    assert judge(case(times=[[[70, 80]]]), answered(goal(10)), stored)["relaxed"] == 0


def test_a_failure_is_neither_a_right_absence_nor_a_false_goal():
    marks = [
        judge(case(goals=[]), p) for p in ({"status": "not_seen"}, answered(goal(1)), {"status": "timeout"})
    ]
    assert [(m["absent"], m["false_goal"], m["relaxed"]) for m in marks] == [(1, 0, 1), (0, 1, 0), (0, 0, 0)]


def test_a_benchmark_gives_no_frame_of_slack():
    truth, late = case(goals=[[[5, 9]]]), answered(goal(10))
    assert [judge(truth, late, is_benchmark=flag)["goal"] for flag in (False, True)] == [1, 0]


@pytest.mark.parametrize(
    ("truth", "said", "mark"),
    [
        ({"answers": ["красный"]}, "Красный.", 1),
        ({"answers": ["красный"]}, "синий", 0),
        ({"answers": ["A"], "choices": ["A", "B"]}, "", 0),
        ({"answers": ["C++"], "choices": ["C", "C++"]}, "C", 0),
        ({"answers": ["no"]}, "Yes, no doubt.", 0),
        ({"answers": ["2", "two"]}, "12", 0),
    ],
)
def test_only_the_accepted_answer_is_right(truth, said, mark):
    assert judge(case(**truth), {"answer": said})["answer"] == mark


def test_overlapping_ranges_count_their_frames_once():
    assert len(FrameSet(((1, 0, 9), (1, 2, 3), (1, 8, 11), (2, 0, 1)))) == 14


@pytest.mark.parametrize(
    ("truth", "remedy"),
    [
        ({}, "no truth"),
        ({"goals": [[3, 9]]}, r"\[\[\[3, 9\]"),
        ({"goals": [[]]}, "`goals` must be"),
        ({"goals": [[[9, 3]]]}, "ends before it starts"),
        ({"times": [[["noon", 3]]]}, "not a time"),
        ({"positions": [[math.nan, 0]]}, "`positions` must be"),
        ({"goals": [[[1, 2]]], "positions": [[0, 0], [1, 1]]}, "one entry for each goal"),
    ],
)
def test_bad_truth_is_refused_with_its_question(tmp_path, truth, remedy):
    (tmp_path / "q.jsonl").write_text(json.dumps({"id": "q7", "question": "Where?"} | truth))
    with pytest.raises(InputError, match=f"question q7: .*{remedy}"):
        read_cases(tmp_path / "q.jsonl")


def test_a_spreadsheet_can_hold_the_truth(tmp_path):
    (tmp_path / "q.csv").write_text(
        "Question;Goals;Answers\nWhere?;[[[1,2]]];\nGone?;[];\nColour?;;red|pink\n"
    )
    assert [each.kind for each in read_cases(tmp_path / "q.csv")] == ["goal", "absent", "answer"]


@pytest.mark.parametrize(
    ("goals", "index", "confidence", "marks"),
    [
        ([[[3, 9]]], 5, 0.8, (1, 1)),
        ([[[3, 9]]], 5, 0.7, (None, 0)),
        ([[[3, 9]]], 50, 0.9, (0, 0)),
        ([], 5, 0.9, (0, None)),
    ],
)
def test_only_a_sure_goal_counts_for_trust(goals, index, confidence, marks):
    judged = judge(case(goals=goals), answered(goal(index)) | {"confidence": confidence})
    assert (judged.get("sure_right"), judged.get("sure_found")) == marks
