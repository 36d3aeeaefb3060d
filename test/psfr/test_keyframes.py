import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from focusgraph_ros.psfr.keyframes import select


def scenes(*lengths):
    """Each frame's scene, and histograms that are alike only within a scene."""
    scene = np.repeat(np.arange(len(lengths)), lengths)
    return scene, np.eye(432)[scene]


@settings(deadline=None)
@given(st.lists(st.integers(0, 59)), st.integers(0, 20), st.integers(0, 2**32), st.booleans())
def test_the_budget_is_filled_in_order_with_distinct_candidates(candidates, count, seed, is_flat):
    random = np.random.default_rng(seed)
    cues = np.zeros((60, 5)) if is_flat else random.random((60, 5))
    histograms = np.eye(432)[random.integers(0, 1 if is_flat else 4, 60)]
    chosen = select(cues, histograms, candidates, count)
    assert chosen == sorted(set(chosen) & set(candidates))
    assert len(chosen) == min(count, len(set(candidates)))


def test_frames_that_are_all_alike_are_spread_evenly():
    assert select(np.ones((100, 5)), scenes(100)[1], range(100), 4) == [12, 37, 62, 87]


@given(st.integers(30, 170), st.integers(1, 5), st.integers(8, 16))
def test_a_brief_scene_between_long_ones_is_not_missed(start, length, count):
    scene, histograms = scenes(start, length, 200 - start - length)
    assert set(scene[select(np.ones((200, 5)), histograms, range(200), count)]) == {0, 1, 2}


def test_the_frames_rich_in_detail_are_preferred():
    cues = np.zeros((64, 5))
    cues[[5, 27, 36, 60]] = 1
    assert select(cues, scenes(64)[1], range(64), 4) == [5, 27, 36, 60]


def test_two_good_neighbours_are_not_both_taken():
    cues = np.zeros((40, 5))
    cues[[19, 20]] = 1
    assert len({19, 20} & set(select(cues, scenes(40)[1], range(40), 2))) == 1
