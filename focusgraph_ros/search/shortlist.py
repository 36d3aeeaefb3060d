"""Narrowing a long memory to the clips whose frames are worth reading."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from focusgraph_ros.core.records import StoredFrame
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.search.clip_index import ClipIndex
from focusgraph_ros.search.probes import Probe, Query
from focusgraph_ros.store import clip_table, reads
from focusgraph_ros.store.database import Store

LIKELY = 10.0  # a clip whose sketch scores this may hold a sighting, whatever the others score
MOST_LIKELY = 20_000  # of those, so many are put in order


@dataclass(frozen=True)
class Shortlist:
    chosen: list[int]
    in_scope: int  # how many clips they were chosen from
    unembedded: frozenset[int] = frozenset()  # clips with no sketch, for which there was no room
    left_out: tuple[StoredFrame, ...] = ()  # the frames of the most wanted likely clip that had no room

    @property
    def searched_share(self) -> float:
        return max(len(self.chosen), 1) / max(self.in_scope, 1)


def shortlist(
    store: Store, index: ClipIndex, query: Query, probe: Probe, limit: int, ticket: Ticket
) -> Shortlist:
    """The best clips, and those of the likely ones that are wanted most: the first, last or nearest."""
    clips = index.clips(query.scope)
    ids = clips["id"]
    if len(clips) <= limit:
        return Shortlist(ids.tolist(), len(clips))
    scores = index.score(clips, probe, ticket)
    lagging, scored = np.flatnonzero(np.isnan(scores)), np.flatnonzero(~np.isnan(scores))
    best = scored[np.argsort(-scores[scored])]
    likely = _in_order(store, query, ids, np.sort(best[scores[best] >= LIKELY][:MOST_LIKELY]))
    wanted = likely[: limit // 2]
    beside = np.intersect1d([*(wanted[: limit // 8] - 1), *(wanted[: limit // 8] + 1)], scored)
    rows = list(dict.fromkeys([*best[: limit // 4], *wanted, *beside, *best[:limit]]))[:limit]
    left_out = reads.frames_of(store, ids[likely[~np.isin(likely, rows)][:1]].tolist())
    unembedded = frozenset(ids[lagging[:-limit]].tolist())
    return Shortlist(ids[[*rows, *lagging[-limit:]]].tolist(), len(clips), unembedded, tuple(left_out))


def _in_order(store: Store, query: Query, ids: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Rows of the clip table, which is in the order of time, with the most wanted first."""
    if not query.distance_m:
        return rows[::-1] if query.occurrence < 0 else rows
    row_of = dict(zip(ids[rows].tolist(), rows.tolist(), strict=True))
    firsts = reads.frames_by_id(store, clip_table.first_frame_ids(store, list(row_of)))
    frames = query.in_order(firsts, lambda frame: frame)
    return np.array([row_of[frame.clip_id] for frame in frames], np.intp)
