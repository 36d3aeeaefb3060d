"""A closer look where the evidence is in doubt: the embedder again, on enlarged parts of the best frames.

Enlarged, a small thing scores higher and a chance likeness lower.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from focusgraph_ros.forte.acquisition import score_adaptively
from focusgraph_ros.models.hub import Embedder
from focusgraph_ros.models.ticket import Ticket
from focusgraph_ros.recall.trace import Trace, end_to_end_s
from focusgraph_ros.selectors.probes import Probe
from focusgraph_ros.settings.algorithms import ForteSettings
from focusgraph_ros.sources.frames import Picture
from focusgraph_ros.store import reads
from focusgraph_ros.store.database import Store
from focusgraph_ros.store.vectors import Vectors

IN_DOUBT = (5.0, 13.0)  # of the best evidence
CANDIDATES, BUDGET = 10, 6  # FORTE chooses which of the best frames to look at
AGREEING = 3  # the best few looks are averaged
WEIGHT = 0.6  # of those, against the first evidence
SIDE = 0.5  # of the part, as a share of the picture's


@dataclass(frozen=True)
class CloserLook:
    store: Store
    embedder: Embedder
    settings: ForteSettings
    ticket: Ticket

    def settled(self, trace: Trace, probe: Probe) -> Trace:
        """The trace, scaled so that its best evidence is what a closer look makes of it."""
        if not IN_DOUBT[0] < trace.best < IN_DOUBT[1]:
            return trace
        candidates = np.sort(np.argsort(-trace.scores)[:CANDIDATES])

        def look(batch: NDArray[np.intp]) -> Vectors:
            parts = [self.part(trace, index) for index in candidates[batch]]
            return probe.score(self.embedder.views(parts, self.ticket)) + trace.context[candidates[batch]]

        times_s = end_to_end_s([trace.frames[index] for index in candidates])
        scores = score_adaptively(times_s, look, BUDGET, self.settings)
        closer = np.sort(scores[~np.isnan(scores)])[-AGREEING:].mean()
        return trace.scaled_to(max(trace.best + WEIGHT * (closer - trace.best), 0))

    def part(self, trace: Trace, index: int) -> Picture:
        """The part of one of the trace's frames around the window that shows the thing best."""
        picture = reads.picture(self.store, trace.frames[index].id)
        windows, scores = self.embedder.windows[1:], trace.view_scores[index, 1:]
        middle = windows[scores.argmax()].reshape(2, 2).mean(axis=0) if len(windows) else np.array([0.5, 0.5])
        size = np.array(picture.shape[1::-1])
        left, top = (np.clip(middle - SIDE / 2, 0, 1 - SIDE) * size).astype(int)
        width, height = np.ceil(SIDE * size).astype(int)
        return np.ascontiguousarray(picture[top : top + height, left : left + width])
