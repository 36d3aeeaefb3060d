"""How things stand to each other, by their extents, and which of them have gone, come or moved."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from focusgraph_ros.core.records import StoredFrame
from focusgraph_ros.core.things import Extent, Thing
from focusgraph_ros.store import reads
from focusgraph_ros.store.database import Store

OVERHANG_M = 0.15  # a thing's middle may be this far outside what it is on or under
RESTING_M = 0.2  # a thing's lowest part is often hidden, or taken for what it stands on
REACH_M = {"next to": 0.5, "near": 1.5}  # between their nearest sides
RELATIONS = ("on", "under", *REACH_M)


def holds(relation: str, first: Thing, second: Thing) -> bool:
    """Whether the first is on, under, next to or near the second."""
    had_gone = second.is_gone and second.last_seen.order < first.last_seen.order and not first.is_gone
    if not (first.placed and second.placed) or first.ground != second.ground or had_gone:
        return False
    a, b = first.extent, second.extent
    if np.abs([a.low - b.low, a.high - b.high]).max() < max(a.size_m) / 4:  # it is the same thing
        return False
    if relation in ("on", "under"):
        return _stacking(a, b) == relation
    is_beside = not (_stacking(a, b) or _stacking(b, a)) and a.gaps_m(b)[2] <= REACH_M["next to"]
    return a.gap_m(b) <= REACH_M[relation] and (relation == "near" or is_beside)


def _stacking(a: Extent, b: Extent) -> str:
    if (np.abs(np.subtract(a.middle, b.middle)) > np.divide(b.size_m, 2) + OVERHANG_M)[:2].any():
        return ""
    is_raised = a.low[2] > b.low[2] + RESTING_M or a.middle[2] > b.high[2]
    if is_raised:
        return "on" if a.low[2] <= b.high[2] + RESTING_M else ""
    return "under" if a.high[2] < b.high[2] else ""


@dataclass(frozen=True)
class Change:
    """A thing that has moved has an entry for each place."""

    old: Thing | None
    new: Thing | None

    @property
    def kind(self) -> str:
        return "moved" if self.old and self.new else "gone" if self.old else "new"

    @property
    def things(self) -> list[Thing]:
        return [thing for thing in (self.old, self.new) if thing]

    @property
    def noticed(self) -> StoredFrame:
        frames = [self.old and self.old.last_missed, self.new and self.new.first_seen]
        return max((frame for frame in frames if frame), key=lambda frame: frame.order)

    @property
    def confidence(self) -> float:
        misses = [view.confidence for thing in self.things for view in thing.views if not view.is_seen]
        return min([*(thing.confidence for thing in self.things), *misses])


def look_alike(store: Store, first: Thing, second: Thing) -> bool:
    """By their colour, which needs no model."""
    colours = []
    for view in (first.best, second.best):
        middle = view.box.grown(0.5).cut_from(reads.picture(store, view.frame.id)).reshape(-1, 3)
        colours.append(np.median(middle, axis=0) / (np.median(middle, axis=0).sum() + 100))
    return bool(np.abs(colours[0] - colours[1]).max() < 0.25)


def changes_in(
    things: Sequence[Thing], look_alike: Callable[[Thing, Thing], bool] = lambda *_: True
) -> list[Change]:
    """A thing has moved if it is gone, and its like has since come to an empty place."""
    gone, come = [one for one in things if one.is_gone], [one for one in things if one.is_new]
    pairs = [
        (old, new)
        for old, new in product(gone, come)
        if (old.name, old.ground) == (new.name, new.ground)
        and old.last_seen.order < new.first_seen.order
        and look_alike(old, new)
    ]
    moves: list[Change] = []
    # Of a thing that moved twice, the first place goes with the second.
    for old, new in sorted(pairs, key=lambda pair: (not pair[1].is_gone, pair[0].distance_m(pair[1]))):
        if not any(move.old is old or move.new is new for move in moves):
            moves.append(Change(old, new))
    return [
        *moves,
        *(Change(old, None) for old in gone if not any(move.old is old for move in moves)),
        *(Change(None, new) for new in come if not (new.is_gone or any(move.new is new for move in moves))),
    ]
