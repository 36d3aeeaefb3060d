from itertools import combinations

import numpy as np
import pytest

from focusgraph_ros.evaluation import samplers


@pytest.mark.parametrize("length", [1, 3, 8, 9, 17, 200])
@pytest.mark.parametrize("count", [1, 5, 8])
@pytest.mark.parametrize("spread", [0, 1])
def test_each_method_spends_its_whole_budget_on_different_frames(length, count, spread):
    vectors = 1 + spread * np.random.default_rng(0).normal(size=(length, 16))
    for chosen in (
        samplers.uniform(length, count),
        samplers.top_k(vectors[:, 0], count),
        samplers.aks(vectors[:, 0], count),
        samplers.max_info(vectors, count),
    ):
        assert chosen == sorted(set(chosen) & set(range(length)))
        assert len(chosen) == min(count, length)


def test_aks_stays_on_a_sharp_peak_and_spreads_over_a_slope():
    peak = np.zeros(160)
    peak[40:48] = 1
    assert samplers.aks(peak, 8) == list(range(40, 48))
    assert samplers.aks(np.arange(160.0), 8) == list(range(19, 160, 20))


def test_maxinfo_takes_one_frame_of_each_scene_however_short():
    scenes = np.repeat(np.arange(4), [50, 1, 30, 2])
    vectors = np.eye(8)[scenes] + np.random.default_rng(0).normal(0, 0.01, (83, 8))
    assert scenes[samplers.max_info(vectors, 4)].tolist() == [0, 1, 2, 3]


def test_maxinfo_comes_near_the_largest_volume():
    vectors = np.random.default_rng(1).normal(size=(14, 3))
    largest = max(abs(np.linalg.det(vectors[list(rows)])) for rows in combinations(range(14), 3))
    assert abs(np.linalg.det(vectors[samplers.max_info(vectors, 3)])) > 0.9 * largest
