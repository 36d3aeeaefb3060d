import pytest
from recordings import SECOND_NS, START_NS, contents, drive, memory_of, record

from focusgraph_ros.core import times
from focusgraph_ros.core.times import DAY_NS
from focusgraph_ros.psfr import cues, keyframes
from focusgraph_ros.record.retention import enforce
from focusgraph_ros.settings.recording import RetentionSettings
from focusgraph_ros.store import reads
from focusgraph_ros.store.database import Store
from focusgraph_ros.store.summary import summarise


@pytest.fixture
def set_clock(monkeypatch):
    """The time of a synchronised clock, or None for one that isn't."""
    return lambda now_ns: monkeypatch.setattr(times, "synchronised_ns", lambda: now_ns)


@pytest.fixture
def store(tmp_path):
    return memory_of(tmp_path / "memory.db", drive(160))


def lengths(store):
    return dict(store.rows("SELECT clip_id, count(*) FROM frames GROUP BY clip_id"))


def limit_to(store, share):
    limit_bytes = summarise(store)["size_bytes"] * share
    enforce(store, RetentionSettings(max_size_gb=limit_bytes / 1e9))
    assert store.path.stat().st_size <= limit_bytes


def test_nothing_is_deleted_unasked_or_within_the_limits(store):
    before = contents(store)
    enforce(store, RetentionSettings())
    enforce(store, RetentionSettings(max_size_gb=1, max_age_days=1))
    assert contents(store) == before


def test_a_memory_past_its_size_thins_its_oldest_clips_to_their_keyframes_and_shrinks(store):
    _, raw, histograms = reads.signals(store, range(1, 17))
    clips = reads.clips(store)
    limit_to(store, 0.8)
    kept = list(lengths(store).values())
    assert kept == sorted(kept) and set(kept) == {4, 16}
    assert reads.clips(store) == clips
    chosen = keyframes.select(cues.scale(raw), histograms, range(16), 4)
    assert [frame.source_index for frame in reads.frames_of(store, [1])] == chosen


def test_clips_are_deleted_oldest_first_and_only_when_thinning_is_not_enough(store):
    limit_to(store, 0.35)
    oldest = min(lengths(store))
    assert 1 < oldest < 10
    assert lengths(store) == dict.fromkeys(range(oldest, 10), 4) | {10: 16}


def test_a_frame_with_a_note_survives_thinning(store):
    store.rows("INSERT INTO notes (frame_id, text) SELECT id, 'my keys' FROM frames WHERE clip_id = 1")
    limit_to(store, 0.8)
    assert (lengths(store)[1], lengths(store)[2]) == (16, 4)


def test_an_ingest_keeps_within_the_size_and_is_still_known_when_it_comes_again(tmp_path):
    changes = {"retention.max_size_gb": 0.0005}
    store = memory_of(tmp_path / "m.db", drive(100), changes, fingerprint="bag")
    assert store.path.stat().st_size <= 500_000
    before = contents(store)
    assert contents(record(store, drive(100), changes, fingerprint="bag")) == before


def test_age_by_recorded_time_thins_at_half_and_deletes_past_it(store, set_clock):
    set_clock(None)
    enforce(store, RetentionSettings(max_age_days=40 * SECOND_NS / DAY_NS))  # a clip spans 7.5 s
    assert lengths(store) == {5: 4, 6: 4, 7: 4, 8: 16, 9: 16, 10: 16}


def test_a_synchronised_clock_counts_the_days_that_the_robot_was_off(tmp_path, set_clock):
    store = Store(tmp_path / "m.db", create=True)
    for day in (0, 20, 39):
        set_clock(START_NS + day * DAY_NS)
        record(store, drive(16, start_ns=START_NS + day * DAY_NS))
    enforce(store, RetentionSettings(max_age_days=30))
    assert lengths(store) == {2: 4, 3: 16}


@pytest.mark.parametrize(
    "stamps_and_clocks",
    [
        [(0, None), (START_NS, START_NS)],
        [(START_NS, START_NS), (0, None)],
        [(START_NS, START_NS), (2 * START_NS, None)],
        [(START_NS - 90 * DAY_NS, None), (START_NS, START_NS)],
        [(START_NS - 90 * DAY_NS, START_NS), (START_NS, START_NS)],
    ],
    ids=["unset, then set", "set, then unset", "jumps ahead", "stale, then set", "an old bag"],
)
def test_a_wrong_clock_never_makes_good_data_old(tmp_path, set_clock, stamps_and_clocks):
    store = Store(tmp_path / "m.db", create=True)
    for start_ns, now_ns in stamps_and_clocks:
        set_clock(now_ns)
        record(store, drive(16, start_ns=start_ns), {"retention.max_age_days": 1})
    assert lengths(store) == {1: 16, 2: 16}
