"""How much of the time and place asked about was recorded, indexed and checked."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from focusgraph_ros.core.answers import Span
from focusgraph_ros.core.times import EARLIEST_NS, SECOND_NS
from focusgraph_ros.search.clip_index import ClipIndex
from focusgraph_ros.search.scope import Clips, Scope
from focusgraph_ros.search.trace import CUT_S

NOTICEABLE = 0.97  # a live robot is always a moment behind, so a larger share counts as all


@dataclass(frozen=True)
class Coverage:
    recorded: float = 1.0  # the share of the time that has frames
    indexed: float = 1.0  # the share of those that could be searched
    is_checked: bool = True  # no likely candidate was left, for lack of time or of checks
    unindexed: tuple[Span, ...] = ()

    @property
    def share(self) -> float:
        return self.recorded * self.indexed

    @property
    def is_whole(self) -> bool:
        return self.is_checked and self.share >= NOTICEABLE

    def __and__(self, other: Coverage) -> Coverage:
        return Coverage(
            min(self.recorded, other.recorded),
            min(self.indexed, other.indexed),
            self.is_checked and other.is_checked,
            tuple(dict.fromkeys((*self.unindexed, *other.unindexed))),
        )


def coverage_of(index: ClipIndex, scope: Scope, waiting: Mapping[int, float], now_ns: int | None) -> Coverage:
    """`waiting` has the share of each clip that could not be searched. `now_ns` ends the time, if known."""
    if not len(clips := index.clips(scope)):
        return Coverage(recorded=0.0)
    rows = np.flatnonzero(np.isin(clips["id"], list(waiting))).tolist()
    lengths_ns = (clips["end_ns"] - clips["start_ns"]).clip(SECOND_NS // 2).astype(float)
    unread_ns = lengths_ns[rows] @ [waiting[id_] for id_ in clips["id"][rows].tolist()]
    in_time = replace(scope, clip_ids=None, after=None, before=None)
    anywhere = clips if in_time == scope else index.clips(in_time)
    recorded = _recorded(anywhere, scope, now_ns)
    return Coverage(recorded, float(1 - unread_ns / lengths_ns.sum()), True, _spans(clips, rows))


def _recorded(clips: Clips, scope: Scope, now_ns: int | None) -> float:
    """If no time is asked about, the robot's hours off don't count, nor what retention has deleted."""
    is_timed = scope.since_ns > EARLIEST_NS
    if is_timed:
        runs = [clips[np.argsort(clips["start_ns"], kind="stable")]]
    else:
        clips = clips[np.r_[clips["is_thinned"][:-1] == 0, True]]
        ordered = clips[np.argsort(clips["session_id"], kind="stable")]
        runs = np.split(ordered, np.flatnonzero(np.diff(ordered["session_id"])) + 1)
    whole_s = lost_s = 0.0
    for run in runs:
        first_ns = scope.since_ns if is_timed else int(run["start_ns"][0])
        reached_s = np.maximum.accumulate(np.r_[0, run["end_ns"] - first_ns]) / 1e9
        is_open = now_ns is not None and (is_timed or run["session_id"][0] == clips["session_id"][-1])
        last_s = (min(now_ns or 0, scope.until_ns) - first_ns) / 1e9 if is_open else reached_s[-1]
        gaps_s = np.r_[(run["start_ns"] - first_ns) / 1e9, last_s] - reached_s
        whole_s, lost_s = whole_s + max(last_s, reached_s[-1]), lost_s + gaps_s[gaps_s > CUT_S].sum()
    return float(1 - lost_s / whole_s) if lost_s else 1.0


def _spans(clips: Clips, rows: list[int]) -> tuple[Span, ...]:
    spans: list[Span] = []
    for row, previous in zip(rows, [-2, *rows], strict=False):
        _, session_id, start_ns, end_ns, *_ = clips[row].tolist()
        if row == previous + 1 and spans[-1].session_id == session_id:
            start_ns = spans.pop().start_ns
        spans.append(Span(session_id, start_ns, end_ns))
    return tuple(spans)
