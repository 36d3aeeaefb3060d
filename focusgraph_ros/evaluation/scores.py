"""From each question's marks to scores with 95% confidence intervals."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import binomtest

ALL = "all"
RESAMPLES = 1000
SHARES = (
    *("inclusion", "goal", "relaxed", "relaxed_strict", "absent", "false_goal", "sure_right", "sure_found"),
    *("answer", "choice"),
)


@dataclass(frozen=True)
class Marked:
    method: str
    episode: str
    id: str
    kind: str
    status: str
    marks: dict[str, float]
    tag: str = ""


@dataclass(frozen=True)
class Score:
    value: float
    low: float
    high: float
    questions: int


Scores = dict[str, dict[str, dict[str, Score]]]  # by method, kind of question and metric


def summarise(marked: Iterable[Marked]) -> Scores:
    values: dict[tuple[str, str, str], list[float]] = defaultdict(list)
    for row in marked:
        for kind in dict.fromkeys([ALL, row.kind, f"tag {row.tag}" if row.tag else ALL]):
            for metric, mark in row.marks.items():
                values[row.method, kind, metric].append(mark)
    scores: Scores = {}
    for (method, kind, metric), marks in values.items():
        scores.setdefault(method, {}).setdefault(kind, {})[metric] = score(metric, marks)
    return scores


def score(metric: str, marks: Sequence[float]) -> Score:
    """Wilson's interval for a share of questions, else a bootstrap's.

    Metres and seconds are medians: a missing goal is infinitely far, and one question loads the models.
    """
    values, count = np.sort(marks), len(marks)
    if metric in SHARES:
        low, high = binomtest(round(values.sum()), count).proportion_ci(method="wilson")
        return Score(float(values.mean()), float(low), float(high), count)
    statistic = np.median if metric.endswith(("_m", "_s")) else np.mean
    resampled = statistic(np.random.default_rng(0).choice(values, (RESAMPLES, count)), axis=1)
    low, high = np.quantile(resampled, (0.025, 0.975), method="nearest")
    return Score(float(statistic(values)), float(low), float(high), count)
