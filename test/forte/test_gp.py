import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from focusgraph_ros.forte import gp


def dense_prediction(seen_s, scores, unseen_s, noise):
    def kernel(times_s):
        return np.exp(-((times_s[:, None] - seen_s) ** 2) / 200)

    weights = np.linalg.solve(kernel(seen_s) + noise * np.eye(len(seen_s)), scores - scores.mean())
    return scores.mean() + kernel(unseen_s) @ weights


@settings(max_examples=30, deadline=None)
@given(st.integers(1, 500), st.floats(0.7, 30), st.sampled_from([1e-3, 0.01, 1]), st.integers(0, 2**32))
def test_banded_prediction_agrees_with_a_dense_one(count, gap_s, noise, seed):
    random = np.random.default_rng(seed)
    seen_s = np.cumsum(random.uniform(0.5, 1.5, count)) * gap_s
    scores, unseen_s = random.random(count), random.uniform(-20, seen_s[-1] + 20, 50)
    expected = dense_prediction(seen_s, scores, unseen_s, noise)
    assert gp.predict(seen_s, scores, unseen_s, 10, noise) == pytest.approx(expected, abs=1e-6)


def test_far_from_every_score_the_prediction_is_their_mean():
    assert gp.predict(np.array([0.0, 5]), np.array([0.2, 1]), np.array([1e6]), 10, 0.01) == pytest.approx(0.6)


def test_recovery_raises_the_diagonal_tenfold_and_then_doubles_the_band():
    widths, diagonals = zip(*gp.recovery_schedule(5000, 1e-12), strict=True)
    assert list(widths) == [128] * 10 + [256] * 10 + [512] * 10 + [1024] * 10
    assert np.log10(diagonals) == pytest.approx(list(range(-12, -2)) * 4)


def test_recovery_keeps_a_larger_noise_and_never_outgrows_the_matrix():
    assert list(gp.recovery_schedule(300, 0.01)) == [(128, 0.01), (256, 0.01), (299, 0.01)]


def test_a_band_too_narrow_to_factorise_is_widened():
    seen_s = np.arange(600) * 0.15
    _, half_bandwidth = gp.fit(seen_s, np.sin(seen_s / 10), 10, 1e-12)
    assert half_bandwidth > 128
    predicted = gp.predict(seen_s, np.sin(seen_s / 10), np.array([40.1]), 10, 1e-12)
    assert predicted == pytest.approx(np.sin(4.01), abs=0.01)


def test_the_fit_fails_once_the_schedule_is_spent(monkeypatch):
    monkeypatch.setattr(gp, "MAX_HALF_BANDWIDTH", 256)
    with pytest.raises(np.linalg.LinAlgError, match="too dense"):
        gp.fit(np.arange(600) / 30, np.zeros(600), 10, 1e-12)
