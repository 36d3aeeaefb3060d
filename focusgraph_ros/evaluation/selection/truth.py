"""Which of a memory's frames show the goals of a labelled question."""

from __future__ import annotations

from collections.abc import Sequence

from focusgraph_ros.core.records import StoredFrame
from focusgraph_ros.evaluation.cases import Case, TrueGoal


def goal_frames(case: Case, frames: Sequence[StoredFrame]) -> list[list[StoredFrame]]:
    """One list for each goal. Empty if a goal has no frame, or if the question names a span of time."""
    question = case.question
    if (question.since_ns, question.until_ns, question.asked_at_ns) != (None, None, None):
        return []
    goals = [[frame for frame in frames if _shows(frame, target)] for target in case.targets]
    return goals if all(goals) else []


def _shows(frame: StoredFrame, target: TrueGoal) -> bool:
    if target.session_id not in (None, frame.session_id):
        return False
    if target.frames:
        return any(first <= frame.source_index <= last for first, last in target.frames)
    return any(start <= frame.until_ns and frame.stamp_ns <= end for start, end in target.times_ns or ())
