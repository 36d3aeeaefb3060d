"""The marks that one prediction earns. A prediction is what `focusgraph ask --json` prints."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from focusgraph_ros.core.records import StoredFrame
from focusgraph_ros.core.things import SURE
from focusgraph_ros.evaluation import metrics
from focusgraph_ros.evaluation.cases import Case, TrueGoal

Prediction = dict[str, Any]
Marks = dict[str, float]
Key = tuple[int | None, int]  # a frame's session and source index

NO_FRAME = -1  # FindingDory's "no frame satisfies this goal"
NOWHERE = ((NO_FRAME, NO_FRAME),)
SLACK_FRAMES = 1  # labels are seldom sure to the frame
SLACK_NS = 250_000_000  # so that a moment between two stored frames has one
ARRIVED_M = 1.0  # where a position is the only truth, a goal this near it is right
MAX_ANSWER_WORDS = 12  # a longer reply could list every guess


@dataclass(frozen=True)
class FrameSet:
    spans: tuple[tuple[int | None, int, int], ...]  # session (None: any), first and last index

    def __contains__(self, key: Any) -> bool:
        return any(
            session in (None, key[0]) and first <= key[1] <= last for session, first, last in self.spans
        )

    def __len__(self) -> int:
        reached: dict[int | None, int] = {}
        total = 0
        for session, first, last in sorted(self.spans, key=lambda span: span[1]):
            end = reached.get(session, first - 1)
            total += max(0, last - max(first - 1, end))
            reached[session] = max(end, last)
        return total

    def widened(self, frames: int) -> FrameSet:
        return FrameSet(tuple((s, max(first - frames, 0), last + frames) for s, first, last in self.spans))


def judge(
    case: Case, prediction: Prediction, stored: Sequence[StoredFrame] = (), *, is_benchmark: bool = False
) -> Marks:
    """Only the metrics that apply to the case. `stored`, the memory's frames, turns times into frames."""
    has_frames = all(target.frames is not None or target.times_ns for target in case.targets)
    truth = [frames_of(target, stored) for target in case.targets] if has_frames else []
    near = truth if is_benchmark else [frames.widened(SLACK_FRAMES) for frames in truth]
    marks: Marks = {}
    if truth and not any(target.frames in ((), NOWHERE) for target in case.targets):
        marks |= _evidence_marks(prediction, near)
    if case.answers:
        return marks | _answer_marks(case, prediction)
    if has_frames:
        marks |= _relaxed_marks(prediction, truth, is_benchmark)
    if all(target.frames == NOWHERE for target in case.targets):
        marks |= _absence_marks(prediction)
    else:
        marks |= _goal_marks(prediction, case.targets, near)
    return marks | _trust_marks(prediction, marks)


def costs(prediction: Prediction) -> Marks:
    """Seconds and tokens, for each stage and in all."""
    marks: Marks = {}
    for field, unit in (("timings_s", "s"), ("tokens", "tokens")):
        stages = prediction.get(field, {})
        marks |= {f"{stage}_{unit}": value for stage, value in stages.items()}
        marks[f"total_{unit}"] = sum(stages.values())
    return marks


def _evidence_marks(prediction: Prediction, truth: list[FrameSet]) -> Marks:
    evidence = {_key(frame) for frame in prediction.get("evidence", [])}
    return {
        "inclusion": metrics.inclusion(evidence, truth),
        "intersection": metrics.intersection(evidence, truth),
        "f_sqrt2": metrics.f_beta(evidence, truth),
    }


def _answer_marks(case: Case, prediction: Prediction) -> Marks:
    names = ("answer", "choice") if case.question.choices or case.choice_pictures else ("answer",)
    return dict.fromkeys(names, float(_answer_is_right(case, prediction.get("answer") or "")))


def _relaxed_marks(prediction: Prediction, truth: list[FrameSet], is_benchmark: bool) -> Marks:
    """Only a benchmark is given its official figure, which rewards an empty list."""
    said: list[list[Key]] = [[_key(goal)] for goal in prediction.get("goals", [])]
    if prediction.get("status") == "not_seen":
        said = [[(None, NO_FRAME)]]
    wanted = truth or [FrameSet(((None, NO_FRAME, NO_FRAME),))]
    official, strict = (metrics.relaxed_accuracy(said, wanted, strict=flag) for flag in (False, True))
    return {"relaxed": official, "relaxed_strict": strict} if is_benchmark else {"relaxed": strict}


def _absence_marks(prediction: Prediction) -> Marks:
    has_goal = bool(prediction.get("goals"))
    is_right = prediction.get("status") == "not_seen" and not has_goal
    return {"absent": float(is_right), "false_goal": float(has_goal)}


def _goal_marks(prediction: Prediction, targets: Sequence[TrueGoal], truth: list[FrameSet]) -> Marks:
    goals = prediction.get("goals", [])
    is_complete = prediction.get("status") == "answered" and len(goals) == len(targets)
    error_m = max(map(_error_m, goals, targets)) if is_complete else math.inf
    is_right = error_m <= ARRIVED_M
    if truth:
        is_right = is_complete and all(
            _key(goal) in frames for goal, frames in zip(goals, truth, strict=True)
        )
    return {"goal": float(is_right)} | ({"goal_error_m": error_m} if targets[0].position else {})


def _trust_marks(prediction: Prediction, marks: Marks) -> Marks:
    """Whether a goal that a robot would drive to is right, and whether there is one where there should be."""
    confidence = prediction.get("confidence", 0.0) if prediction.get("goals") else 0.0
    trust = {"confidence": confidence} if confidence else {}
    if confidence >= SURE:
        trust["sure_right"] = marks.get("goal", 0.0)
    return trust | ({"sure_found": trust.get("sure_right", 0.0)} if "goal" in marks else {})


def _key(frame: dict[str, Any]) -> Key:
    return frame.get("session_id"), frame["source_index"]


def frames_of(target: TrueGoal, stored: Sequence[StoredFrame]) -> FrameSet:
    """A stored frame stands for the whole time that its view stayed the same."""
    if target.frames is not None:
        return FrameSet(tuple((target.session_id, first, last) for first, last in target.frames))
    return FrameSet(
        tuple(
            (frame.session_id, frame.source_index, frame.source_index)
            for start_ns, end_ns in target.times_ns or ()
            for frame in stored
            if frame.until_ns >= start_ns - SLACK_NS
            and frame.stamp_ns <= end_ns + SLACK_NS
            and target.session_id in (None, frame.session_id)
        )
    )


def _error_m(goal: dict[str, Any], target: TrueGoal) -> float:
    """On the ground, from the object's position or else the robot's. Another session has another map."""
    place = goal.get("position") or goal.get("pose")
    if not place or not target.position or target.session_id not in (None, goal["session_id"]):
        return math.inf
    return math.dist((place["x"], place["y"]), target.position)


def _answer_is_right(case: Case, answer: str) -> bool:
    options = [choice for choice in case.question.choices if isinstance(choice, str)]
    if case.choice_pictures or (answer in options and set(case.answers) <= set(options)):
        return answer in case.answers
    said, accepted = _words(answer), [_words(text) for text in case.answers]
    if not said:
        return False
    if options:
        return said in accepted
    if all(words in (["yes"], ["no"]) for words in accepted):
        return said[:1] in accepted
    phrase = f" {' '.join(said)} "
    return len(said) <= MAX_ANSWER_WORDS and any(f" {' '.join(words)} " in phrase for words in accepted)


def _words(text: str) -> list[str]:
    words = re.findall(r"[^\W_]+", text.casefold())
    return [word for word in words if word not in ("a", "an", "the")] or words
