import cv2
import numpy as np
import pytest

from focusgraph_ros.psfr.cues import appearance, scale

HALVES = np.zeros((480, 640, 3), np.uint8)
HALVES[:, 320:] = (0, 255, 0)


def test_a_blank_picture_has_no_edges_no_entropy_and_one_colour():
    blank = appearance(np.zeros((48, 64, 3), np.uint8))
    assert (blank.edge_density, blank.entropy) == (0, 0)
    assert blank.histogram.tolist() == [1] + [0] * 431


@pytest.mark.parametrize("size", [(320, 240), (640, 480), (1920, 1440)])
def test_two_halves_have_one_edge_one_bit_and_two_colours_at_any_size(size):
    halves = appearance(cv2.resize(HALVES, size, interpolation=cv2.INTER_NEAREST))
    assert (halves.edge_density, halves.entropy) == pytest.approx((1 / 320, 1))
    assert halves.histogram[halves.histogram > 0] == pytest.approx([0.5**0.5] * 2)


def test_an_outlier_does_not_flatten_the_scale():
    raw = np.tile(np.r_[np.arange(100), 1e6][:, None], 5)
    assert scale(raw)[[0, 5, 50, 95, 100], 0] == pytest.approx([0, 0, 0.5, 1, 1])


def test_a_rare_value_stands_out_and_a_constant_cue_is_zero():
    raw = np.full((100, 5), 80)
    raw[7, 0] = 0
    scaled = scale(raw)
    assert (scaled[7, 0], scaled[8, 0]) == (0, 1)
    assert not scaled[:, 1:].any()


def test_no_frames_scale_to_no_rows():
    assert scale(np.empty((0, 5))).shape == (0, 5)
