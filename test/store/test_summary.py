import pytest
from recordings import SECOND_NS, START_NS, drive, memory_of, record

from focusgraph_ros.store import files
from focusgraph_ros.store.database import Store
from focusgraph_ros.store.summary import summarise


def test_an_empty_memory_has_counts_of_zero_and_no_rate(tmp_path):
    summary = summarise(Store(tmp_path / "m.db", create=True))
    counts = ("frames_read", "frames_rejected", "frames", "clips", "captioned_clips", "sessions")
    assert [summary[name] for name in counts] == [0] * 6
    assert (summary["bytes_per_hour"], summary["days_until_full"]) == (None, None)


def test_growth_is_by_recorded_time_and_not_by_the_time_between_recordings(tmp_path, monkeypatch):
    store = memory_of(tmp_path / "m.db", drive(41))
    record(store, drive(21, start_ns=START_NS + 10**6 * SECOND_NS)).close()
    monkeypatch.setattr(files, "room_bytes", lambda _: 10**10)
    size_bytes = store.path.stat().st_size
    summary = summarise(store)
    assert (summary["recorded_s"], summary["size_bytes"]) == (30, size_bytes)
    assert summary["bytes_per_hour"] == size_bytes * 120
    assert summary["days_until_full"] == pytest.approx(10**10 / (size_bytes * 120 * 24), abs=0.01)
    assert [(row["id"], row["clips"]) for row in summary["session_list"]] == [(1, 3), (2, 2)]
