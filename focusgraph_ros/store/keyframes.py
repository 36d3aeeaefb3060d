"""PSFR's second stage on stored frames."""

from __future__ import annotations

from collections.abc import Sequence

from focusgraph_ros.psfr.cues import scale
from focusgraph_ros.psfr.keyframes import select
from focusgraph_ros.store import reads
from focusgraph_ros.store.database import Store


def keyframes_of(store: Store, frame_ids: Sequence[int], count: int) -> list[int]:
    """The ids of `count` of these frames, which are in the order recorded.

    Read the ids in the same `store.read()`, so that none is deleted in between.
    """
    raw, histograms = reads.signals(store, frame_ids)
    return [frame_ids[index] for index in select(scale(raw), histograms, range(len(raw)), count)]
