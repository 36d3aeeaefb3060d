import math

import pytest
from yards import Block, shot

from focusgraph_ros.core.boxes import Box, Outline
from focusgraph_ros.world.cloud import Cloud
from focusgraph_ros.world.marks import _is_printed

ON_THE_WALL, ON_THE_BLOCK = Box(0.1, 0.1, 0.25, 0.3), Box(0.42, 0.48, 0.58, 0.75)


@pytest.mark.parametrize(
    ("name", "box", "is_printed"),
    [("cell phone", ON_THE_WALL, True), ("clock", ON_THE_WALL, False), ("cell phone", ON_THE_BLOCK, False)],
)
def test_what_lies_flat_in_a_wall_is_a_picture_unless_it_may_hang_there(name, box, is_printed):
    _, depth = shot([Block("red", 0)], (0, 0, math.pi / 2))
    assert _is_printed(Outline(name=name, box=box, chance=0.9), Cloud(depth, 0.0)) == is_printed
