"""A closer look where the score is in doubt: the embedder again, on enlarged parts of the best frames.

Enlarged, a small thing scores higher and a chance likeness lower.
"""

from __future__ import annotations

import re

import numpy as np
from numpy.typing import NDArray

from focusgraph_ros.core.frames import Picture
from focusgraph_ros.core.ticket import Effort
from focusgraph_ros.core.vectors import Vectors
from focusgraph_ros.forte.acquisition import score_adaptively
from focusgraph_ros.index.embedding import embedder_of
from focusgraph_ros.models.hub import Embedder, Models
from focusgraph_ros.search.probes import Probe, Query
from focusgraph_ros.search.sightings import Sighting, Sightings, sightings
from focusgraph_ros.search.trace import Trace, end_to_end_s
from focusgraph_ros.settings import Settings
from focusgraph_ros.store import places, reads
from focusgraph_ros.store.database import Store

IN_DOUBT = (5.0, 13.0)  # of the best score
CANDIDATES, BUDGET = 10, 6  # FORTE chooses which of the best frames to look at
AGREEING = 3  # the best few looks are averaged
WEIGHT = 0.6  # of those, against the first score
SIDE = 0.5  # of the part, as a share of the picture's


class Checker:
    def __init__(self, store: Store, models: Models, settings: Settings, effort: Effort) -> None:
        self.store, self.embedder = store, embedder_of(store, models)
        self.settings, self.ticket = settings.forte, effort.ticket

    def sightings(self, candidates: Trace, query: Query) -> Sightings:
        """A user's note that names the thing is a sighting of it too."""
        trace, wanted, scope = self.settled(candidates, candidates.probe), _stems(query.name), query.bounds
        noted = [id_ for id_, text in places.notes(self.store) if wanted and wanted <= _stems(text)]
        frames = [frame for frame in reads.frames_by_id(self.store, noted) if scope.admits(frame)]
        return Sightings(sightings(trace) + [Sighting.certain(frame) for frame in frames], trace)

    def settled(self, trace: Trace, probe: Probe) -> Trace:
        """The trace, scaled so that its best score is what a closer look makes of it."""
        if not IN_DOUBT[0] < trace.best < IN_DOUBT[1]:
            return trace
        candidates = np.sort(np.argsort(-trace.scores)[:CANDIDATES])

        def look(batch: NDArray[np.intp]) -> Vectors:
            parts = [enlarged(self.store, self.embedder, trace, index) for index in candidates[batch]]
            return probe.score(self.embedder.views(parts, self.ticket)) + trace.context[candidates[batch]]

        times_s = end_to_end_s([trace.frames[index] for index in candidates])
        scores = score_adaptively(times_s, look, BUDGET, self.settings)
        closer = np.sort(scores[~np.isnan(scores)])[-AGREEING:].mean()
        return trace.scaled_to(max(trace.best + WEIGHT * (closer - trace.best), 0))


def enlarged(store: Store, embedder: Embedder, trace: Trace, index: int) -> Picture:
    """The part of one of the trace's frames around the window that shows the thing best."""
    picture = reads.picture(store, trace.frames[index].id)
    windows, scores = embedder.windows[1:], trace.view_scores[index, 1:]
    middle = windows[scores.argmax()].reshape(2, 2).mean(axis=0) if len(windows) else np.array([0.5, 0.5])
    size = np.array(picture.shape[1::-1])
    left, top = (np.clip(middle - SIDE / 2, 0, 1 - SIDE) * size).astype(int)
    width, height = np.ceil(SIDE * size).astype(int)
    return np.ascontiguousarray(picture[top : top + height, left : left + width])


def _stems(text: str) -> set[str]:
    return {word.removesuffix("s") for word in re.findall(r"\w+", text.casefold())}
