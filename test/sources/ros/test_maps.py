import numpy as np
import pytest
from messages import grid

from focusgraph_ros.sources.ros.maps import Walls

SHELL = np.pad(np.zeros((198, 198)), 1, constant_values=100)


def changed(cells, where, value):
    cells = cells.copy()
    cells[where] = value
    return cells


OFFICES = changed(SHELL, np.s_[::40], 100)


@pytest.mark.parametrize(
    ("earlier", "later", "is_same"),
    [
        (SHELL, OFFICES, False),
        (OFFICES, SHELL, False),
        (SHELL, changed(SHELL, np.s_[100, :60], 100), False),
        (SHELL, changed(SHELL, np.s_[100:104, 100:104], 100), True),
        (SHELL, changed(SHELL, np.s_[1:3], 100), True),
        (changed(OFFICES, np.s_[60:], -1), OFFICES, True),
    ],
    ids=["more partitions", "fewer", "one of 3 m", "a box", "a thicker wall", "more explored"],
)
def test_walls_on_free_floor_make_another_map(earlier, later, is_same):
    assert Walls.of(grid(2, later)).extends(Walls.of(grid(1, earlier))) == is_same
