"""Temporal coverage: the sum of a concave reward over the gaps between chosen times."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from focusgraph_ros.core.vectors import Floats

Indices = NDArray[np.intp]


def even_gap_s(duration_s: float, count: int) -> float:
    """τ: the gap between `count` evenly spread frames. Where no time passes, any τ gives no reward."""
    return duration_s / (count + 1) or 1.0


def gap_reward(gap_s: Floats | float, tau_s: float) -> Floats:
    """f(g) = log(1 + g/τ)."""
    return np.log1p(np.divide(gap_s, tau_s))


def gain(times_s: Floats, left_s: float, right_s: float, tau_s: float) -> Floats:
    """The coverage that each of these times would add between two chosen neighbours."""
    split = gap_reward(times_s - left_s, tau_s) + gap_reward(right_s - times_s, tau_s)
    return split - gap_reward(right_s - left_s, tau_s)
