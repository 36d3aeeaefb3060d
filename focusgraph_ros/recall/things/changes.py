"""What has gone, come and moved."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product

from focusgraph_ros.core.records import StoredFrame
from focusgraph_ros.core.things import Thing
from focusgraph_ros.recall.things.relations import distance_m


@dataclass(frozen=True)
class Change:
    """A thing that has moved has a row for each place."""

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


def changes_in(things: Sequence[Thing], look_alike: Callable[[Thing, Thing], bool]) -> list[Change]:
    """Of one name. A thing has moved if it is gone, and its like has since come to an empty place."""
    gone, come = [one for one in things if one.is_gone], [one for one in things if one.is_new]
    pairs = [
        (old, new)
        for old, new in product(gone, come)
        if old.ground == new.ground and old.last_seen.order < new.first_seen.order and look_alike(old, new)
    ]
    moves: list[Change] = []
    # Of a thing that moved twice, the first place goes with the second.
    pairs.sort(key=lambda pair: distance_m(*pair))
    for old, new in sorted(pairs, key=lambda pair: not pair[1].is_gone):
        if not any(move.old is old or move.new is new for move in moves):
            moves.append(Change(old, new))
    return [
        *moves,
        *(Change(old, None) for old in gone if not any(move.old is old for move in moves)),
        *(Change(None, new) for new in come if not (new.is_gone or any(move.new is new for move in moves))),
    ]
