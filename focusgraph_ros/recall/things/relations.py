"""How two things stand to each other, by their extents."""

from __future__ import annotations

import math

import numpy as np

from focusgraph_ros.core.things import Extent, Thing

OVERHANG_M = 0.15  # a thing's middle may be this far outside what it is on or under
RESTING_M = 0.2  # a thing's lowest part is often hidden, or taken for what it stands on
REACH_M = {"next to": 0.5, "near": 1.5}  # between their nearest sides
RELATIONS = ("on", "under", *REACH_M)


def holds(relation: str, first: Thing, second: Thing) -> bool:
    """Whether the first is on, under, next to or near the second."""
    a, b = first.extent, second.extent
    if first.ground != second.ground or _is_same(a, b):
        return False
    if relation in ("on", "under"):
        return _stacking(a, b) == relation
    is_beside = not (_stacking(a, b) or _stacking(b, a)) and a.gaps_m(b)[2] <= REACH_M["next to"]
    return a.gap_m(b) <= REACH_M[relation] and (relation == "near" or is_beside)


def distance_m(first: Thing, second: Thing) -> float:
    """On the ground, from middle to middle. Infinite if they are not known to share a map."""
    if first.ground != second.ground:
        return math.inf
    return math.dist(first.extent.middle[:2], second.extent.middle[:2])


def _stacking(a: Extent, b: Extent) -> str:
    if (np.abs(np.subtract(a.middle, b.middle)) > np.divide(b.size_m, 2) + OVERHANG_M)[:2].any():
        return ""
    is_raised = a.low[2] > b.low[2] + RESTING_M or a.middle[2] > b.high[2]
    if is_raised:
        return "on" if a.low[2] <= b.high[2] + RESTING_M else ""
    return "under" if a.high[2] < b.high[2] else ""


def _is_same(a: Extent, b: Extent) -> bool:
    """One thing has a row for each of its names."""
    return bool(np.abs([a.low - b.low, a.high - b.high]).max() < 0.25 * max(a.size_m))
