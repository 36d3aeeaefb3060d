"""The epochs that a memory of format 1 gets."""

import sqlite3
from contextlib import closing

from focusgraph_ros.store import epochs, places, reads, schema
from focusgraph_ros.store.database import Store


def migrated(folder, steps, taught=(), pose_frame="map"):
    """`steps` are seconds, x and whether the clip is thinned. `taught` are names, maps and x."""
    with closing(sqlite3.connect(folder / "old.db")) as db, db:
        db.executescript(
            f"""{schema.MIGRATIONS[0]} PRAGMA user_version = 1;
            PRAGMA application_id = {schema.APPLICATION_ID};
            INSERT INTO sessions (source, clock, utc_offset_s, map_id) VALUES ('old', 'wall', 0, 'hall');
            INSERT INTO clips (session_id, start_ns, end_ns, thinned) VALUES (1, 0, 0, 0), (1, 0, 0, 1);"""
        )
        db.executemany(
            """INSERT INTO frames VALUES
            (NULL, 1, 1 + ?3, 0, ?1 * 1e9, ?1 * 1e9, ?4, ?4 = 'odom',
            ?2, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0)""",
            [(*step, pose_frame) for step in steps],
        )
        db.executemany("INSERT INTO places VALUES (?, 1, ?, 'map', 0, ?, 0, 0)", taught)
    return Store(folder / "old.db")


def whole(xs, start_s=0):
    return [(start_s + index / 2, x, False) for index, x in enumerate(xs)]


def jumps_after(store):
    known = epochs.epochs(store)
    return [known[frame.epoch_id].jump_m for frame in reads.frames_by_id(store, range(100))]


def test_old_jumps_end_their_epochs(tmp_path):
    assert jumps_after(migrated(tmp_path, whole([0, 1, 42, 43, 3, 4]))) == [41, 41, 40, 40, None, None]


def test_a_jump_in_thinned_clips_shows_against_the_robots_own_speed(tmp_path):
    thinned = [(0, 0, True), (4, 2, True), (8, 7, True), (12, 9, True)]
    store = migrated(tmp_path, thinned + whole([10, 10.25, 10.5], start_s=14))
    assert jumps_after(store) == [5, 5, None, None, None, None, None]


def test_odometry_that_is_back_at_zero_after_a_silence_was_reset(tmp_path):
    store = migrated(tmp_path, whole([4, 5]) + whole([0, 1], start_s=60), pose_frame="odom")
    assert jumps_after(store) == [5, 5, None, None]


def test_an_old_place_gets_the_epoch_that_passed_it_and_else_the_least_trusted(tmp_path):
    taught = [("before", "hall", 1), ("after", "hall", 43), ("far", "hall", 20), ("upstairs", "attic", 43)]
    store = migrated(tmp_path, whole([0, 1, 42, 43]), taught)
    known = epochs.epochs(store)
    assert {p.name: (known[p.epoch_id].map_id, known[p.epoch_id].jump_m) for p in places.places(store)} == {
        "before": ("hall", 41),
        "after": ("hall", None),
        "far": ("hall", 41),
        "upstairs": ("attic", None),
    }
