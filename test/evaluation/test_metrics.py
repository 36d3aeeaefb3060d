import math

import pytest

from focusgraph_ros.evaluation import metrics
from focusgraph_ros.evaluation.scores import score


@pytest.mark.parametrize(
    ("predicted", "truth", "official", "strict"),
    [
        ([[5]], [[5, 6]], 1, 1),
        ([[5, 9]], [[5, 6]], 0.5, 0.5),
        ([[9], [5]], [[5], [9]], 0, 0),
        ([[5]], [[5], [9]], 0, 0),
        ([[-1]], [[-1]], 1, 1),
        ([[3]], [[-1]], 0, 0),
        ([[]], [[5]], 1, 0),
        ([[5, 0], [9, 0]], [[5], [9]], 0.25, 0.25),
        ([], [[5]], 0, 0),
    ],
)
def test_relaxed_accuracy_is_findingdorys(predicted, truth, official, strict):
    assert metrics.relaxed_accuracy(predicted, truth) == official
    assert metrics.relaxed_accuracy(predicted, truth, strict=True) == strict


def test_the_worst_goal_decides():
    selected, truth = [1, 2, 3, 50], [range(10), range(50, 52)]
    assert metrics.inclusion(selected, truth) == 1
    assert metrics.inclusion(selected[:3], truth) == 0
    assert metrics.intersection(selected, truth) == 0.25
    precision, recall = 3 / 4, 3 / 10
    assert metrics.f_beta(selected, truth) == pytest.approx(3 * precision * recall / (2 * precision + recall))


def test_selecting_nothing_scores_nothing():
    assert [f([], [{1}]) for f in (metrics.inclusion, metrics.intersection, metrics.f_beta)] == [0, 0, 0]


def test_a_share_has_wilsons_interval_even_when_all_are_right():
    eight, ten = score("goal", [1] * 8 + [0] * 2), score("goal", [1] * 10)
    assert (eight.value, eight.low, eight.high) == pytest.approx((0.8, 0.490, 0.943), abs=1e-3)
    assert (ten.low, ten.high) == pytest.approx((0.722, 1), abs=1e-3)


def test_a_mean_has_the_interval_of_its_standard_error():
    result = score("intersection", [0.25, 0.75] * 200)
    assert (result.low, result.high) == pytest.approx((0.5 - 0.0245, 0.5 + 0.0245), abs=0.004)


def test_missing_goals_raise_the_median_error():
    assert score("goal_error_m", [0.1, 0.2, 0.3, math.inf, math.inf]).value == 0.3
    assert score("goal_error_m", [0.1, math.inf, math.inf]).value == math.inf
