import cv2
import numpy as np
import pytest
import yards
from recordings import scene
from yards import Block

from focusgraph_ros.core.boxes import Box
from focusgraph_ros.core.rounds import Outcome
from focusgraph_ros.errands.comparing import Shot, verdict

WALL, BOX = scene(0, 400, 300) // 2 + cv2.resize(scene(1), (400, 300)) // 2, Box(0.3, 0.3, 0.7, 0.7)


def shot(wall=WALL, right=0, light=1.0):
    """It is a little nearer and turned."""
    warp = cv2.getRotationMatrix2D((200, 150), 3, 1.1) - [(0, 0, right), (0, 0, 0)]
    return Shot(cv2.convertScaleAbs(cv2.warpAffine(wall, warp, (400, 300), borderMode=1), alpha=light))


def with_ball(x, y):
    return cv2.circle(WALL.copy(), (x, y), 12, (0, 0, 255), -1)


def test_another_viewpoint_and_other_light_are_no_change_and_nor_is_one_outside_the_box():
    assert verdict(Shot(WALL), [shot(with_ball(70, 150), 25, light=0.6)], BOX)[0] is Outcome.PASSED


@pytest.mark.parametrize("has_come", [True, False])
def test_a_small_thing_that_has_come_or_gone_fails_and_is_pointed_at(has_come):
    before, after = (WALL, with_ball(200, 150))[:: 1 if has_come else -1]
    outcome, _, box = verdict(Shot(before), [shot(after, 40, light=0.6)], BOX)
    assert outcome is Outcome.FAILED and box.holds((0.4, 0.5)) and box.width < 0.12


@pytest.mark.parametrize("now", [shot(right=160), shot(scene(2, 400, 300)), Shot(np.zeros_like(WALL))])
def test_a_box_that_is_out_of_view_or_another_scene_neither_passes_nor_fails(now):
    assert verdict(Shot(WALL), [now], BOX)[0] is Outcome.NOT_SEEN


def test_the_camera_is_placed_by_what_is_around_the_box_and_not_by_the_thing_that_has_moved():
    def room(x):
        squares = np.ndindex(4, 5)
        board = [
            Block(("white", "black")[(a + b) % 2], x + a / 7, 2, b / 7, (1 / 7,) * 3) for a, b in squares
        ]
        posts = [Block("white", side, 2.5, z, (0.2, 0.2, 0.2)) for side in (-1.3, 1.4) for z in (0, 0.5, 1)]
        return Shot(*yards.shot([*board, *posts], (0, 0, np.pi / 2)))

    assert verdict(room(-0.2), [room(-0.05)], Box(0.3, 0.3, 0.7, 0.9))[0] is Outcome.FAILED
