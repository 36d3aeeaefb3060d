"""Which grids are one map, and what becomes of old sessions and of other robots' names for it."""

from dataclasses import replace

import numpy as np
import pytest
import slam
from recordings import SECOND_NS, START_NS, drive, frames_from, pose_at, record, scene
from typer.testing import CliRunner

from focusgraph_ros.cli.main import app
from focusgraph_ros.core.answers import Question
from focusgraph_ros.core.geometry import Transform
from focusgraph_ros.core.grid import Grid
from focusgraph_ros.recall.present import Present
from focusgraph_ros.record.mapping import name_of
from focusgraph_ros.store import maps, places, reads
from focusgraph_ros.store.database import Store
from focusgraph_ros.store.merging.memories import merge

FLOOR, UPSTAIRS = slam.floor(1), slam.floor(2)
SHELL = np.pad(np.zeros((98, 98), np.int8), 1, constant_values=100)


def changed(cells, where, value):
    cells = cells.copy()
    cells[where] = value
    return cells


def grid(cells, x=-8.0, y=-8.0, resolution_m=0.1):
    return Grid(cells, resolution_m, Transform(x, y))


def explored(cells, columns):
    return grid(changed(cells, np.s_[:, columns:], -1))


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "memory.db", create=True)


def run(store, *grids, day=0, **origin):
    """One frame after each grid. Returns the map's name."""
    frames = drive(len(grids), start_ns=START_NS + day * 86400 * SECOND_NS)
    record(store, [replace(frame, grid=one) for frame, one in zip(frames, grids, strict=True)], **origin)
    return reads.sessions(store)[-1].map_id


def drivable(store):
    present = Present.of(store, Question(""))
    return [not present.doubt(one) for one in (*reads.all_frames(store), *places.places(store))]


@pytest.mark.parametrize(
    ("earlier", "later", "is_same"),
    [
        (explored(FLOOR, 180), grid(FLOOR), True),
        (grid(FLOOR), grid(FLOOR[50:, 100:], 2, -3), True),
        (grid(FLOOR), grid(FLOOR.clip(min=0)), True),
        (grid(FLOOR), grid(FLOOR.repeat(2, 0).repeat(2, 1), resolution_m=0.05), True),
        (grid(FLOOR), grid(changed(FLOOR, FLOOR < 0, 100)), True),
        (grid(FLOOR), grid(changed(changed(FLOOR, np.s_[60:90, 100:140], 0), np.s_[130, 55:95], 100)), True),
        (grid(FLOOR, -123.45), grid(FLOOR, -123), True),
        (grid(FLOOR), grid(FLOOR, -7), False),
        (grid(FLOOR), grid(UPSTAIRS), False),
        (grid(SHELL), grid(changed(SHELL, np.s_[50], 100)), False),
        (grid(changed(SHELL, np.s_[::20], 100)), grid(SHELL), False),
        (grid(FLOOR), grid(FLOOR, 100), False),
    ],
    ids=[
        *("grown", "cropped", "saved", "finer", "filled in", "edited", "origin rounded"),
        *("shifted", "another floor", "a partition more", "fewer", "elsewhere"),
    ],
)
def test_a_map_is_its_walls(store, earlier, later, is_same):
    run(store, earlier)
    run(store, later, day=1)
    assert drivable(store) == [is_same, True]


def test_the_newest_grid_is_kept_also_under_a_name_of_the_users(store):
    assert run(store, explored(FLOOR, 100), grid(FLOOR), map_id="hall") == "hall"
    assert run(store, grid(edited := changed(FLOOR, np.s_[130, 55:95], 100)), day=1) == "hall"
    kept = maps.grid(store, "hall")
    assert np.array_equal(kept.cells, edited)
    assert kept.is_free([(0, 0), (0, 4.8), (9, 5), (99, 0)], 0.3).tolist() == [True, False, False, False]


def test_mapping_a_known_floor_afresh_finds_it_once_enough_is_seen(store):
    name = run(store, grid(FLOOR))
    assert run(store, explored(FLOOR, 60), explored(FLOOR, 160), day=1) == name
    assert all(drivable(store)) and maps.names(store) == [name]
    assert np.array_equal(maps.grid(store, name).cells, FLOOR)


def test_another_building_that_begins_alike_does_not_take_over_a_map(store):
    name, other = run(store, grid(FLOOR)), np.c_[FLOOR[:, :140], UPSTAIRS[:, 140:]]
    assert run(store, *(explored(other, columns) for columns in range(140, 300, 10)), day=1) != name
    assert drivable(store) == [False] + [True] * 16
    assert np.array_equal(maps.grid(store, name).cells, FLOOR)


def test_a_picture_from_before_another_map_came_has_no_pose_on_it(store):
    run(store, grid(FLOOR), replace(grid(UPSTAIRS), stamp_ns=START_NS + SECOND_NS // 2), None)
    assert [bool(frame.pose) for frame in reads.all_frames(store)] == [True, False, True]


def test_sessions_that_know_only_a_grids_name_are_on_its_map(store):
    assert name_of(grid(SHELL)) == "b16568535d877988"  # as format 2 has it
    record(store, drive(1), map_id=name_of(grid(FLOOR)))
    run(store, explored(FLOOR, 250), day=1)
    run(store, grid(FLOOR), day=2)
    assert all(drivable(store))


def test_one_command_puts_old_sessions_on_the_present_map_if_they_fit_it(store):
    def adopt(*options):
        return CliRunner().invoke(app, ["adopt", "--memory", str(store.path), *options])

    record(store, drive(2), map_id="old")
    record(store, frames_from([scene(0)], poses=[pose_at(9, 5)], start_ns=START_NS + 10**12), map_id="attic")
    places.name_place_of(store, "dock", 1)
    assert "no grid" in str(adopt().exception)
    run(store, grid(FLOOR), day=1)
    assert drivable(store) == [False, False, False, True, False]
    assert "Session 2 is left: 100%" in adopt().output
    assert drivable(store) == [True, True, False, True, True]
    assert "no session 9" in str(adopt("--session", "9").exception)
    adopt("--session", "2")
    assert all(drivable(store))


def test_robots_that_name_one_map_differently_share_it_after_a_merge(store, tmp_path):
    alpha, beta = (Store(tmp_path / name, create=True) for name in "ab")
    run(alpha, explored(FLOOR, 100), grid(FLOOR))
    places.name_place_of(alpha, "dock", 1)
    run(beta, grid(UPSTAIRS), day=1)
    name = run(store, explored(FLOOR, 250), day=2)
    for source in (alpha, beta):
        merge(store, source, source.path.name)
    assert drivable(store) == [True, True, False, True, True]
    assert np.array_equal(maps.grid(store, name).cells, FLOOR) and len(maps.names(store)) == 2
