from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from focusgraph_ros.forte.selection import select

DURATION_S = 12.0
# Coarse values make ties, in time and in relevance; fine ones make near ties.
TIMES = st.integers(0, 12).map(float) | st.floats(0, DURATION_S)
SCORES = st.sampled_from([0.0, 0.5, 1.0]) | st.floats(-1, 1)
WEIGHTS = st.sampled_from([0, 1e-6, 0.1, 1, 3.5, 1000])


def objective(times, scores, chosen, weight, duration_s=DURATION_S):
    gaps = np.diff([0, *sorted(times[list(chosen)]), duration_s])
    return scores[list(chosen)].sum() + weight * np.log(1 + gaps * (len(chosen) + 1) / duration_s).sum()


@settings(max_examples=600, deadline=None)
@given(st.lists(st.tuples(TIMES, SCORES), min_size=1, max_size=9), st.integers(1, 6), WEIGHTS)
def test_selection_equals_exhaustive_search(frames, count, weight):
    times, scores = np.array(frames).T
    chosen = select(times, scores, count, DURATION_S, weight)
    subsets = combinations(range(len(times)), min(count, len(times)))
    best = max(objective(times, scores, subset, weight) for subset in subsets)
    assert len(set(chosen)) == len(chosen) == min(count, len(times))
    assert np.all(np.diff(times[chosen]) >= 0)
    assert objective(times, scores, chosen, weight) == pytest.approx(best, abs=1e-9)


@pytest.mark.parametrize("seed", range(20))
def test_selection_equals_the_quadratic_recurrence_on_long_inputs(seed):
    random = np.random.default_rng(seed)
    times = np.sort(random.uniform(0, DURATION_S, 300)).round(seed % 3 + 1)
    scores = [random.random(300), np.sin(times * seed), times / 20, np.zeros(300)][seed % 4]
    tau_s = DURATION_S / 17
    steps = np.where(np.tri(300, k=-1), np.log1p(np.abs(times[:, None] - times) / tau_s), -np.inf)
    best = scores + np.log1p(times / tau_s)
    for _ in range(15):
        best = scores + (best + steps).max(axis=1)
    expected = (best + np.log1p((DURATION_S - times) / tau_s)).max()
    assert objective(times, scores, select(times, scores, 16, DURATION_S, 1), 1) == pytest.approx(expected)


def test_equal_relevance_gives_even_spacing():
    assert select(np.arange(101), np.ones(101), 4, 100, 1).tolist() == [20, 40, 60, 80]


def test_no_coverage_weight_gives_the_most_relevant():
    assert select(np.arange(5), [0.1, 0.8, 0.9, 0.2, 0.3], 2, 4, 0).tolist() == [1, 2]


def test_unscored_frames_are_never_chosen():
    assert select(np.arange(5), [0, np.nan, np.nan, np.nan, 0], 3, 4, 1).tolist() == [0, 4]


def test_frames_of_one_instant_are_chosen_by_relevance():
    assert select([0, 0, 0], [0.2, 0.1, 0.9], 2, 0, 1).tolist() == [0, 2]


def test_nothing_is_chosen_from_nothing_or_for_no_count():
    assert select([], [], 8, 0, 1).tolist() == select([1, 2], [1, 1], 0, 3, 1).tolist() == []


@pytest.mark.parametrize("time_s", [-1, 11, np.nan])
def test_a_time_outside_the_duration_is_refused(time_s):
    with pytest.raises(ValueError, match="between 0 and the duration"):
        select([1, time_s], [1, 1], 1, 10, 1)
