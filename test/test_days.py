"""Ordinary days, from bags and with no setting: mapping, the saved map, another floor, and being lost."""

import cmath
import random

import numpy as np
import pytest
import slam
from messages import START_S, write_bag
from slam import LAP

from focusgraph_ros.core.answers import Question
from focusgraph_ros.core.geometry import Transform
from focusgraph_ros.ingest import ingest
from focusgraph_ros.recall.present import Present
from focusgraph_ros.settings import Settings
from focusgraph_ros.sources.opening import open_source
from focusgraph_ros.store import reads
from focusgraph_ros.store.database import Store

SYSTEMS = ("slam_toolbox", "rtabmap", "no graph")


class Days:
    def __init__(self, folder):
        self.store, self.floors, self._folder = Store(folder / "memory.db", create=True), [], folder

    @property
    def start_s(self):
        return START_S + 86400 * len(self.floors)

    def live(self, floor, steps):
        """Returns the day's last grid."""
        records = [record for step in steps for record in step]
        source = open_source(write_bag(self._folder / str(self.start_s), records), Settings().camera)
        ingest(source, self.store, Settings(), None)
        self.floors.append(floor)
        return [message for topic, _, message in records if topic == "/map"][-1]

    def verdicts(self):
        """For each frame, how far off it is on the present floor, and whether it is drivable."""
        present, found = Present.of(self.store, Question("")), []
        for frame in reads.all_frames(self.store):
            off_m = abs(slam.place(frame.pose.frame_from_base) - slam.place(slam.truth(frame.source_index)))
            is_here = self.floors[int(frame.stamp_ns / 1e9 - START_S) // 86400] == self.floors[-1]
            found.append((off_m if is_here else np.inf, not present.doubt(frame)))
        offs_m, are_drivable = np.array(found).T
        return offs_m, are_drivable > 0


def drifting(chance, scale=1.0):
    """A bias of the heading, and a stretch in which the wheels slip."""
    bias, start = scale * chance.uniform(-1e-3, 1e-3), chance.randrange(LAP - 20)
    slip_m = scale * chance.uniform(0, 0.1)
    return lambda step: Transform.planar(
        slip_m * (start <= step < start + 20), 0, bias + chance.gauss(0, 1e-3)
    )


def troubles(chance):
    """AMCL's noise, and twice an error that builds up and is corrected, at once or in steps."""
    errors = [complex(chance.gauss(0, 0.04), chance.gauss(0, 0.04)) for _ in range(LAP)]
    for start in (0, chance.randrange(40, 80)):
        way, size_m, steps = (
            cmath.rect(1, chance.uniform(0, 6.3)),
            chance.uniform(0.3, 4),
            chance.choice([1, 5]),
        )
        shape = np.interp(range(20), [0, 10, 14, 14 + steps], [start == 0, 1, 1, 0])
        errors[start : start + 20] += way * size_m * shape
    return [(error, 0.15 + abs(error) * chance.uniform(0.6, 1)) for error in errors]


def live_through(days, seed):
    """Yields after each day."""
    chance, cells = random.Random(seed), slam.floor(2 * seed)
    saved = slam.saved(days.live(0, slam.mapping(days.start_s, cells, drifting(chance), SYSTEMS[seed % 3])))
    yield
    edited = saved.data.reshape(saved.info.height, -1)
    edited[40:60, 100:130], edited[100, :25] = 0, 100  # something rubbed out, and a line across the corridor
    days.live(0, slam.localising(days.start_s, saved, troubles(chance)))
    yield
    other = slam.saved(slam.grid_message(0, slam.floor(2 * seed + 1)))
    days.live(1, slam.localising(days.start_s, other, [(0, 0.2)] * 10))
    yield
    carried = cmath.rect(chance.uniform(1.6, 30), chance.uniform(0, 6.3))  # and AMCL never notices
    days.live(0, slam.localising(days.start_s, saved, [(carried, 0.2)] * 40 + [(0, 0.2)] * 10))
    yield


@pytest.mark.parametrize("seed", range(3))
def test_right_poses_stay_drivable_and_wrong_ones_do_not(tmp_path, seed):
    days = Days(tmp_path)
    for _ in live_through(days, seed):
        offs_m, are_drivable = days.verdicts()
        assert are_drivable[offs_m <= 0.5].mean() >= 0.95
        assert not are_drivable[offs_m > 1.5].any()
    assert (offs_m <= 0.5).sum() > LAP and np.isfinite(offs_m[offs_m > 1.5]).sum() >= 40


@pytest.mark.parametrize("system", SYSTEMS[:2])
def test_a_graph_puts_each_pose_right_where_spreading_the_closure_cannot(tmp_path, system):
    days = Days(tmp_path)
    slips = lambda step: Transform.planar(0.3 * (20 <= step < 33), 0, 0.01 * (60 <= step < 65))  # noqa: E731
    days.live(0, slam.mapping(days.start_s, slam.floor(0), slips, system))
    offs_m, are_drivable = days.verdicts()
    assert offs_m.max() < 0.2 and are_drivable.all()
