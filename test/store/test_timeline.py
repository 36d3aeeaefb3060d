import random
import shutil
from pathlib import Path

import pytest
from recordings import SECOND_NS, START_NS, drive, record

from focusgraph_ros.core import times
from focusgraph_ros.search.scope import Scope
from focusgraph_ros.store import files, reads
from focusgraph_ros.store.clip_table import ClipTable
from focusgraph_ros.store.database import Store

HOUR_NS = 3600 * SECOND_NS
EIGHT, NINE, TEN = (START_NS + hours * HOUR_NS for hours in range(3))
FAR_FUTURE = 2 * START_NS


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "memory.db", create=True)


def add(store, *sessions, frames=2):
    """Each session is its start and its recording's fingerprint, which is None for a live one."""
    for start_ns, fingerprint in sessions:
        record(store, drive(frames, start_ns=start_ns), {"recording.clip_frames": 2}, fingerprint=fingerprint)


def order_of_sessions(store):
    frames = reads.all_frames(store)
    assert frames == sorted(frames, key=lambda frame: frame.order)
    assert reads.newest_frame(store) == frames[-1]
    return list(dict.fromkeys(frame.session_id for frame in frames))


@pytest.mark.parametrize(
    ("sessions", "order"),
    [
        ([(TEN, "a"), (EIGHT, "b"), (NINE, "c")], [2, 3, 1]),
        ([(9 * SECOND_NS, "a"), (0, "b"), (EIGHT, "c")], [1, 2, 3]),
        ([(EIGHT, None), (0, None), (NINE, None)], [1, 2, 3]),
        ([(NINE, None), (EIGHT, None), (TEN, None)], [1, 2, 3]),
        ([(FAR_FUTURE, "a"), (EIGHT, None)], [1, 2]),
    ],
    ids=["dates", "simulations", "an unset clock", "a clock that went back", "live after a wrong date"],
)
def test_sessions_go_by_their_stamps_only_where_those_can_be_trusted(store, sessions, order):
    add(store, *sessions)
    assert order_of_sessions(store) == order


def test_a_video_without_a_time_follows_what_was_there(store):
    add(store, (TEN, "a"))
    record(store, drive(2, start_ns=EIGHT), clock="none", fingerprint="video")
    assert order_of_sessions(store) == [1, 2]


def test_a_bag_whose_clock_is_set_midway_goes_whole_to_its_date(store):
    add(store, (TEN, "a"))
    frames = drive(2, start_ns=0) + drive(4, start_ns=EIGHT)[2:]
    record(store, frames, clock="simulated", fingerprint="b")
    assert order_of_sessions(store) == [2, 3, 1]


def test_a_synchronised_clock_moves_a_wrong_date_back(store, monkeypatch):
    monkeypatch.setattr(times, "synchronised_ns", lambda: EIGHT)
    add(store, (FAR_FUTURE, None), (EIGHT, None), (NINE, "another robot"))
    assert order_of_sessions(store) == [1, 2, 3]


def test_sessions_that_overlap_are_interleaved(store):
    add(store, (EIGHT + SECOND_NS // 4, "a"), (EIGHT, "b"), frames=4)
    assert [frame.session_id for frame in reads.all_frames(store)] == [2, 1] * 4
    assert ClipTable(store, "").whole()["session_id"].tolist() == [2, 1, 2, 1]
    assert reads.newest_frame(store, EIGHT + SECOND_NS).stamp_ns == EIGHT + SECOND_NS
    assert reads.newest_frame(store, EIGHT - 1) is None


def test_a_scope_admits_the_clips_of_its_frames_and_hardly_any_other(store):
    chance = random.Random(0)
    starts = [chance.choice([0, EIGHT]) + chance.randrange(8) * SECOND_NS // 4 for _ in range(8)]
    add(store, *((start, chance.choice([None, str(n)])) for n, start in enumerate(starts)), frames=4)
    frames, clips = reads.all_frames(store), ClipTable(store, "").whole()
    for bound in frames:
        for scope in (Scope(after=bound), Scope(before=bound)):
            needed = {frame.clip_id for frame in frames if scope.admits(frame)}
            assert needed <= set(clips["id"][scope.admitted(clips)]) <= needed | {bound.clip_id}


def test_the_sessions_of_an_old_memory_get_their_places(tmp_path):
    path = Path(shutil.copy(Path(__file__).with_name("format1.db"), tmp_path))
    with files.connect(path) as old:
        for id_, (start_ns, fingerprint) in enumerate([(TEN, "a"), (0, None), (NINE, "b"), (NINE, None)], 2):
            old.execute(
                """INSERT INTO sessions (source, fingerprint, clock, utc_offset_s, start_ns)
                VALUES ('', ?, 'wall', 0, ?)""",
                [fingerprint, start_ns],
            )
            old.execute(
                "INSERT INTO clips (session_id, start_ns, end_ns) VALUES (?, ?, ?)", [id_, start_ns, start_ns]
            )
    assert [clip.session_id for clip in reads.clips(Store(path))] == [1, 4, 2, 3, 5]
