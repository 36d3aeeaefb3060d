import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from focusgraph_ros.forte import gp
from focusgraph_ros.forte.acquisition import choose_batch, predict_relevance, score_adaptively
from focusgraph_ros.settings.algorithms import ForteSettings

DEFAULTS = ForteSettings()


def peak(times_s, at_s, width_s=5):
    return np.exp(-0.5 * ((times_s - at_s) / width_s) ** 2)


def run(times_s, truth, budget, known=None):
    batches = []

    def score(frames):
        batches.append(frames.tolist())
        return truth[frames]

    return score_adaptively(times_s, score, budget, DEFAULTS, known), batches


@settings(deadline=None)
@given(st.lists(st.tuples(st.integers(0, 60), st.floats(-5, 5), st.booleans())), st.integers(0, 20))
def test_the_budget_is_spent_exactly_and_only_on_unknown_frames(frames, budget):
    times_s, truth, is_known = np.array(frames).reshape(-1, 3).T
    known = np.where(is_known, truth, np.nan)
    scores, batches = run(times_s, truth, budget, known)
    asked = [frame for batch in batches for frame in batch]
    assert len(asked) == len(set(asked)) == min(budget, np.isnan(known).sum())
    assert all(batches) and np.isnan(known[asked]).all()
    known[asked] = truth[asked]
    np.testing.assert_array_equal(scores, known)


def test_half_the_budget_is_spread_evenly_and_the_rest_over_four_rounds():
    _, batches = run(np.arange(160.0), np.zeros(160), 32)
    assert batches[0] == list(range(5, 160, 10))
    assert [len(batch) for batch in batches[1:]] == [4, 4, 4, 4]


def test_peaks_are_found_more_exactly_than_by_even_scoring():
    times_s = np.arange(800) / 2
    truths = [peak(times_s, at_s) for at_s in np.arange(30, 370, 13.7)]
    adaptive = np.mean([np.nanmax(run(times_s, truth, 32)[0]) for truth in truths])
    even = np.mean([truth[12::25].max() for truth in truths])
    assert adaptive > 0.9 > even


def test_known_scores_steer_the_search():
    times_s = np.arange(400) / 2
    known = np.where(np.arange(400) % 20 == 0, peak(times_s, 64), np.nan)
    _, batches = run(times_s, peak(times_s, 64), 2, known)
    assert abs(times_s[batches[1][0]] - 64) <= 2


@pytest.mark.parametrize("seed", range(10))
def test_a_batch_equals_recomputing_coverage_after_every_choice(seed):
    random = np.random.default_rng(seed)
    times_s, predicted = np.sort(random.uniform(0, 100, 40)), random.random(40)
    covered = random.choice(40, 5, replace=False).tolist()
    predicted[covered] = np.nan

    def value(frame):
        gaps = np.diff(times_s[sorted([0, *covered, frame, 39])])
        return predicted[frame] + 3.5 * np.log(1 + gaps / 6).sum()

    for _ in range(10):
        covered.append(max(set(range(40)) - set(covered), key=value))
    assert choose_batch(times_s, predicted, 10, 6, 3.5).tolist() == sorted(covered[5:])


def test_dense_noisy_scores_mislead_the_noise_free_fit_but_not_the_default():
    times_s = np.arange(400) / 2
    seen = np.arange(0, 400, 8)
    scores = np.full(400, np.nan)
    scores[seen] = peak(times_s[seen], 102, 8) + np.random.default_rng(0).normal(0, 0.06, len(seen))
    assert np.abs(gp.predict(times_s[seen], scores[seen], times_s, 10, 1e-12)).max() > 2
    assert abs(times_s[np.nanargmax(predict_relevance(times_s, scores, DEFAULTS))] - 102) <= 2
    noise_free = predict_relevance(times_s, scores, ForteSettings(noise=1e-12))
    assert 0 <= np.nanmin(noise_free) <= np.nanmax(noise_free) <= 1


def test_scores_too_dense_to_fit_are_interpolated(monkeypatch):
    monkeypatch.setattr(gp, "MAX_HALF_BANDWIDTH", 128)
    scores = np.linspace(0, 1, 601)
    scores[150] = np.nan
    assert predict_relevance(np.arange(601) / 30, scores, DEFAULTS)[150] == pytest.approx(0.25)
