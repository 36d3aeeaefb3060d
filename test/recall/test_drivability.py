from dataclasses import replace

import pytest
from recordings import drive, memory_of

from focusgraph_ros.core.answers import Answer, Goal, Here, Pose, Status
from focusgraph_ros.core.records import PoseEpoch
from focusgraph_ros.recall.drivability import Refusal, against_answer, against_epoch, against_going_on
from focusgraph_ros.store import places
from focusgraph_ros.store.forgetting import forget

GOAL = Goal("box", 2, 1, 0, 0, Pose("map", 1.0, 0.0, 0.0), drivable=True, confidence=0.9)
SOUND = Answer(Status.ANSWERED, confidence=0.9, goals=(GOAL,), plan={"may_drive": True})
HERE = Here(1, "hall", None)


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"status": Status.TIMEOUT}, "no goal"),
        ({"goals": ()}, "no goal"),
        ({"plan": {}}, "does not ask"),
        ({"degraded": True}, "degraded"),
        ({"confidence": 0.7}, "doubtful"),
        ({"confidence": float("nan")}, "doubtful"),
        ({"goals": (GOAL, replace(GOAL, confidence=0.7))}, "doubtful"),
        ({"goals": (GOAL, replace(GOAL, drivable=False, message="Another map."))}, "Another map."),
    ],
)
def test_one_flaw_in_an_answer_refuses_the_whole_drive(changes, reason):
    assert not against_answer(SOUND, 0.8, is_late=False)
    assert reason in against_answer(replace(SOUND, **changes), 0.8, is_late=False)


@pytest.mark.parametrize(
    ("epoch", "here", "reason"),
    [
        (PoseEpoch(1, "hall", False, None), HERE, ""),
        (PoseEpoch(1, "hall", True, None), HERE, ""),
        (PoseEpoch(None, "hall", False, None), HERE, ""),
        (PoseEpoch(1, None, False, None), Here(1, None, None), ""),
        (PoseEpoch(None, None, False, None), Here(None, None, None), Refusal.UNKNOWN_MAP.said()),
        (PoseEpoch(1, None, False, None), HERE, Refusal.UNKNOWN_MAP.said()),
        (PoseEpoch(2, "hall", False, None), Here(1, None, None), Refusal.UNKNOWN_MAP.said()),
        (PoseEpoch(1, "attic", False, None), HERE, Refusal.OTHER_MAP.said("attic", "hall")),
        (PoseEpoch(2, "hall", True, None), HERE, Refusal.OLD_ODOMETRY.said()),
        (PoseEpoch(1, "hall", True, 3.0, error_m=3.0), HERE, Refusal.RESET.said()),
        (PoseEpoch(2, "hall", False, 41.0, error_m=41.0), HERE, Refusal.JUMP.said(41)),
        (PoseEpoch(1, "hall", False, 1.2, error_m=0.7), HERE, ""),
        (PoseEpoch(1, "hall", False, None, True), Here(1, "hall", None, True), Refusal.UNSAVED_JUMP.said()),
        (PoseEpoch(1, "hall", False, None, False), Here(2, "hall", None, True), ""),
        (None, HERE, Refusal.UNCHECKED.said()),
    ],
)
def test_an_epoch_holds_only_on_its_map_and_until_a_large_jump(epoch, here, reason):
    assert against_epoch(epoch, here) == reason


def test_a_goal_that_has_moved_or_been_erased_since_the_answer_is_refused(tmp_path):
    store = memory_of(tmp_path / "memory.db", drive(4), map_id="hall")
    places.name_place_of(store, "dock", 2)
    goals = (GOAL, replace(GOAL, target="dock", image_id=0))
    assert not against_going_on(store, goals, HERE)
    places.name_place_of(store, "dock", 4)
    assert against_going_on(store, goals, HERE).endswith(Refusal.MOVED.said(2))
    forget(store, session_id=1)
    assert against_going_on(store, goals, HERE).endswith(Refusal.GONE.said())
