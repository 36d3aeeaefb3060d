import time
from dataclasses import replace

import pytest
from recordings import SECOND_NS, START_NS, drive, memory_of, pose_at

from focusgraph_ros.core.answers import Question
from focusgraph_ros.core.times import DAY_NS, parse_time
from focusgraph_ros.recall.present import Present
from focusgraph_ros.record import clock
from focusgraph_ros.store import reads
from focusgraph_ros.store.forgetting import forget


def stepping(step_ns, is_moving):
    """The first four frames have a clock that is `step_ns` behind."""
    frames = [one if is_moving else replace(one, pose=pose_at(0)) for one in drive(8)]
    return [replace(one, stamp_ns=one.stamp_ns - step_ns * (one.index < 4)) for one in frames]


def stamps(store):
    return [frame.stamp_ns for frame in reads.all_frames(store)]


@pytest.mark.parametrize("fingerprint", [None, "a bag"])
@pytest.mark.parametrize(("step_ns", "is_moving"), [(START_NS - 30 * SECOND_NS, False), (40 * DAY_NS, True)])
def test_frames_from_before_the_clock_was_set_get_their_true_time(tmp_path, step_ns, is_moving, fingerprint):
    store = memory_of(tmp_path / "memory.db", stepping(step_ns, is_moving), fingerprint=fingerprint)
    assert [frame.moment_ns for frame in reads.all_frames(store)] == [frame.stamp_ns for frame in drive(8)]
    assert forget(store, until_ns=START_NS - 30 * DAY_NS) == 0
    assert forget(store, since_ns=START_NS - 3600 * SECOND_NS) == 8


@pytest.mark.parametrize("step_ns", [DAY_NS, -DAY_NS])
def test_a_robot_at_rest_knows_it_from_its_computers_clock(tmp_path, monkeypatch, step_ns):
    boots_ns = iter([0] * 5 + [step_ns] * 4)
    monkeypatch.setattr(clock, "_booted_ns", lambda: next(boots_ns))
    store = memory_of(tmp_path / "memory.db", stepping(step_ns, is_moving=False))
    assert stamps(store) == [frame.stamp_ns for frame in drive(8)]


def test_a_night_without_pictures_stays_one(tmp_path):
    frames = stepping(DAY_NS, is_moving=False)
    assert stamps(memory_of(tmp_path / "memory.db", frames)) == [frame.stamp_ns for frame in frames]


def test_the_wall_clock_follows_summer_time(tmp_path, monkeypatch, request):
    request.addfinalizer(lambda: monkeypatch.undo() or time.tzset())
    monkeypatch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
    time.tzset()
    saturday_ns = parse_time("2025-03-29 09:00")
    present = Present.of(memory_of(tmp_path / "memory.db", drive(1, start_ns=saturday_ns)), Question(""))
    assert [present.local(saturday_ns + days * DAY_NS).hour for days in (0, 1)] == [9, 10]
