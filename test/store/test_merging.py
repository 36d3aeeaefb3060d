import shutil
from pathlib import Path

import pytest
from fakes import FakeModels
from recordings import SECOND_NS, START_NS, contents, drive, memory_of, record

from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.frames import Origin
from focusgraph_ros.index.backlog import Backlog
from focusgraph_ros.record import retention
from focusgraph_ros.record.recorder import Recorder
from focusgraph_ros.settings import Settings
from focusgraph_ros.settings.recording import RetentionSettings
from focusgraph_ros.store import copies, forgetting, graphs, places, reads, vectors
from focusgraph_ros.store.database import Store
from focusgraph_ros.store.merging import clips, tables
from focusgraph_ros.store.merging.memories import merge

SHORT = {"recording.clip_frames": 4}
LATER_NS = START_NS + 3600 * SECOND_NS


def indexed(store):
    Backlog(store, FakeModels(), Settings()).drain()
    return store


def at(index):
    return START_NS + index * SECOND_NS // 2


def indices(store):
    return [index for (index,) in store.rows("SELECT source_index FROM frames ORDER BY id")]


@pytest.fixture
def alpha(tmp_path):
    return memory_of(tmp_path / "alpha.db", drive(16), SHORT, map_id="house")


@pytest.fixture
def fleet(tmp_path):
    return Store(tmp_path / "fleet.db", create=True)


def test_every_table_has_a_rule_and_no_plain_rule_hides_an_id(fleet):
    """A new table goes into store/merging/tables.py."""
    plain = [*tables.OF_FRAMES, *tables.OF_CAPTIONS, *tables.FRAME_QUEUES]
    assert sorted([*plain, *tables.SPECIAL, *tables.LOCAL]) == sorted([*contents(fleet), "clip_changes"])
    ids = {
        table: {name for name in fleet.db[table].columns_dict if name.endswith("_id")} - {"map_id"}
        for table in (*plain, "frames", "clips", "notes")
    }
    assert ids == {
        **{table: {"frame_id"} for table in (*tables.OF_FRAMES, *tables.FRAME_QUEUES, "notes")},
        **{table: {"clip_id"} for table in tables.OF_CAPTIONS},
        "frames": {"session_id", "clip_id", "epoch_id"},
        "clips": {"session_id"},
    }


def comparable(store):
    own = ("robot", "home_id", "is_merged", "is_open", "epoch_id")
    return {
        table: sorted(str([value for name, value in row.items() if name not in (*own, "id")]) for row in rows)
        for table, rows in contents(store).items()
        if table not in tables.LOCAL
    }


@pytest.mark.parametrize("is_merged_early", [False, True])
def test_all_that_was_made_from_the_frames_arrives_and_no_work_is_left(alpha, fleet, is_merged_early):
    early = is_merged_early and merge(fleet, alpha, "alpha")
    places.add_note(indexed(alpha), "The key is here.")
    places.name_place_of(alpha, "dock", 3)
    assert early + merge(fleet, alpha, "alpha") == 16
    assert comparable(fleet) == comparable(alpha) and graphs.search(fleet, "box", 9)
    assert not Backlog(fleet, FakeModels(), Settings()).step()
    before = contents(fleet)
    assert merge(fleet, alpha, "other name") == 0 and contents(fleet) == before


def test_a_released_memory_arrives_whole(fleet, tmp_path):
    old = Store(shutil.copy(Path(__file__).with_name("format1.db"), tmp_path))
    merge(fleet, old, "old")
    assert comparable(fleet) == comparable(old)


def test_a_robot_that_is_recording_is_merged_up_to_its_last_closed_clip(fleet, tmp_path):
    store, added = Store(tmp_path / "live.db", create=True), []
    with Recorder(store, Settings().changed(SHORT), Origin("camera", "wall")) as recorder:
        for frame in drive(10):
            recorder.add(frame)
            added.append(merge(fleet, store, "live"))
    assert [*added, merge(fleet, store, "live")] == [0, 0, 0, 4, 0, 0, 0, 4, 0, 0, 2]
    assert comparable(fleet) == comparable(store)


@pytest.mark.parametrize("span", [(0, 1), (5, 6), (4, 7), (10, 15), (0, 15)])
def test_what_was_forgotten_stays_away_and_so_do_captions_that_tell_of_it(alpha, fleet, span):
    merge(fleet, indexed(alpha), "alpha")
    forgetting.forget(fleet, *map(at, span))
    before = contents(fleet)
    assert merge(fleet, alpha, "alpha") == 0 and contents(fleet) == before


def test_a_robot_gets_back_from_the_fleet_only_what_others_saw(alpha, fleet, tmp_path):
    beta = memory_of(tmp_path / "beta.db", drive(4, start_ns=LATER_NS), SHORT)
    for name, store in (("alpha", alpha), ("beta", beta)):
        merge(fleet, store, name)
    forgetting.forget(alpha, at(12))
    assert merge(alpha, fleet, "fleet") == 4
    assert [(one.robot, one.is_merged) for one in reads.sessions(alpha)] == [("", 0), ("beta", 1)]
    assert places.add_note(alpha, "Mine.") == 12


def test_what_the_robot_thins_or_deletes_stays_in_the_fleet(alpha, fleet):
    merge(fleet, alpha, "alpha")
    forgetting.delete_clip(alpha, 1)
    forgetting.thin_clip(alpha, 2, [6])
    assert (merge(fleet, alpha, "alpha"), indices(fleet)) == (0, list(range(16)))


def test_a_later_correction_or_jump_arrives_and_an_older_copy_does_not_undo_it(alpha, fleet, tmp_path):
    places.name_place_of(alpha, "dock", 1)
    copies.backup(alpha, tmp_path / "old.db")
    merge(fleet, alpha, "alpha")
    alpha.rows("UPDATE frames SET (x, y) = (x, 2)")
    alpha.rows("UPDATE places SET y = 2")
    alpha.rows("UPDATE pose_epochs SET jump_m = 3")
    for source in (alpha, Store(tmp_path / "old.db")):
        merge(fleet, source, "alpha")
        sql = "SELECT DISTINCT y, jump_m FROM frames JOIN pose_epochs ON pose_epochs.id = epoch_id"
        assert fleet.rows(sql) == [(2, 3)]
        assert places.place(fleet, "dock").pose.y == 2


def test_an_interrupted_merge_is_finished_by_the_next(fleet, tmp_path, monkeypatch):
    source = memory_of(tmp_path / "long.db", drive(40), SHORT)
    whole = clips.SessionMerge._complete

    def failing(self, source_id, frame_id):
        if source_id == 23:
            raise KeyboardInterrupt
        return whole(self, source_id, frame_id)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(clips.SessionMerge, "_complete", failing)
        merge(fleet, source, "long")
    assert merge(fleet, source, "long") == 24 and comparable(fleet) == comparable(source)


def test_another_embedders_vectors_stay_behind(alpha, fleet, caplog):
    vectors.switch_embedder(fleet, "other")
    merge(fleet, indexed(alpha), "alpha")
    assert vectors.count_unembedded(fleet) == 16 and not graphs.count_waiting(fleet)
    assert "reindex" in caplog.text


def test_an_own_place_stays_and_of_two_merged_ones_the_later_wins(alpha, fleet, tmp_path):
    beta = memory_of(tmp_path / "beta.db", drive(8, start_ns=LATER_NS), SHORT)
    places.name_place_of(alpha, "dock", 3)
    places.name_place_of(beta, "Dock", 6)
    for source in (alpha, beta, alpha):
        merge(fleet, source, source.path.stem)
    merge(alpha, fleet, "fleet")
    assert [places.place(store, "dock").pose.x for store in (fleet, alpha)] == [5, 2]


def test_a_recording_that_both_ingested_is_not_doubled(fleet, tmp_path, caplog):
    record(fleet, drive(4), fingerprint="tour")
    assert merge(fleet, memory_of(tmp_path / "twin.db", drive(4), fingerprint="tour"), "twin") == 0
    assert "already" in caplog.text


def test_another_robots_long_history_makes_nothing_here_old(alpha, tmp_path):
    merge(alpha, memory_of(tmp_path / "long.db", drive(100, start_ns=LATER_NS), SHORT), "long")
    retention.enforce(alpha, RetentionSettings(max_age_days=30 / 86400))
    assert len(indices(alpha)) == 116


def test_a_memory_is_not_merged_into_itself(alpha):
    with pytest.raises(InputError, match="itself"):
        merge(alpha, Store(alpha.path), "alpha")
