import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from focusgraph_ros.psfr import corners
from focusgraph_ros.psfr.corners import PATCHES, inside
from focusgraph_ros.psfr.tracker import Tracker
from focusgraph_ros.settings.algorithms import PsfrSettings

BLANK = np.full((480, 640, 3), 90, np.uint8)


def view(seed, right_px=0, down_px=0):
    """A wall of coloured boxes, moved by a known step."""
    random = np.random.default_rng(seed)
    wall = np.zeros((560, 720, 3), np.uint8)
    for x, y, width, height, *colour in random.integers(0, (720, 560, 70, 70, 256, 256, 256), (900, 7)):
        wall[y : y + height, x : x + width] = colour
    return cv2.GaussianBlur(wall, (0, 0), 1)[40 - down_px :, 40 - right_px :][:480, :640]


def track(*pictures, **changes):
    tracker = Tracker(PsfrSettings(**changes))
    return [tracker.track(picture) for picture in pictures]


def events(*pictures, **changes):
    return [retention.is_event for retention in track(*pictures, **changes)]


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 1000), st.integers(-8, 8), st.integers(-8, 8))
def test_tracks_are_kept_over_a_known_shift(seed, right_px, down_px):
    _, moved = track(view(seed), view(seed, right_px, down_px))
    assert not moved.is_event
    assert np.mean(moved.ratios) > 0.85
    assert moved.motion * 640 == pytest.approx(np.hypot(right_px, down_px), abs=0.3)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 1000))
def test_a_cut_is_an_event_and_the_next_frame_is_not(seed):
    assert events(view(seed), view(seed), view(seed + 1), view(seed + 1)) == [True, False, True, False]


def test_only_the_covered_patches_are_lost():
    covered = view(1).copy()
    covered[:170, :225] = 128
    _, retention = track(view(1), covered)
    assert retention.ratios[0] == 0 and retention.ratios[8] == 1
    assert retention.lost_patches == 1 and not retention.is_event
    assert events(view(1), covered, event_patches=1) == [True, True]


def test_losses_add_up_from_the_last_event():
    pictures = [view(1)]
    for top, left in (0, 0), (0, 426), (320, 0):
        pictures.append(pictures[-1].copy())
        pictures[-1][top : top + 160, left : left + 214] = 128
    assert events(*pictures) == [True, False, False, True]


@pytest.mark.parametrize("size", [(160, 120), (320, 240), (1000, 750), (1920, 1440)])
def test_motion_is_a_share_of_the_width_at_any_size(size):
    pictures = [cv2.resize(view(2, step), size, interpolation=cv2.INTER_AREA) for step in (0, 16)]
    assert track(*pictures)[1].motion == pytest.approx(16 / 640, rel=0.02)


def test_a_new_resolution_keeps_the_tracks_and_a_new_shape_starts_again():
    larger = cv2.resize(view(3), (1280, 960))
    assert events(view(3), larger, view(3)[:360], view(3)[:360]) == [True, False, True, False]


def test_going_blank_and_coming_back_are_each_one_event():
    assert events(view(4), BLANK, BLANK, view(4), view(4)) == [True, True, False, True, False]


def test_sensor_noise_on_a_blank_wall_is_no_event():
    noise = np.random.default_rng(0).normal(0, 4, (6, 480, 640, 1))
    retentions = track(*(BLANK + noise).astype(np.uint8))[1:]
    assert {(r.corners, r.motion, r.is_event) for r in retentions} == {(0, 0, False)}


def test_a_dim_scene_is_still_tracked():
    _, moved = track(view(5) // 8, view(5, 6) // 8)
    assert moved.motion * 640 == pytest.approx(6, abs=0.3)


@pytest.mark.parametrize("shape", [(1, 1), (2, 3), (1, 5000), (5000, 2), (641, 37)])
def test_a_still_picture_of_any_shape_is_no_event(shape):
    picture = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    assert events(picture, picture) == [True, False]


def test_corners_are_capped_and_apart_even_where_all_are_equal():
    board = (np.indices((240, 320)) // 10).sum(axis=0).astype(np.uint8) % 2 * 255
    points = corners.top_up(np.empty((0, 2), np.float32), board)
    distances = np.linalg.norm(points[:, None] - points, axis=2)[np.triu_indices(len(points), 1)]
    assert len(points) == corners.MAX_CORNERS
    assert distances.min() >= corners.DUPLICATE_RADIUS_PX
    assert inside(PATCHES, points, board.shape).any(axis=1).all()


def test_the_corner_response_is_opencv_s():
    gray = corners.to_working_size(view(0)[..., 0])
    assert corners.corner_response(gray) == pytest.approx(cv2.cornerMinEigenVal(gray, 3), abs=1e-6)
