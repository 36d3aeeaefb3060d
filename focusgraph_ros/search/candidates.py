"""Proposing widely: shortlist clips, read their frames' views, and take the peaks of the score."""

from __future__ import annotations

import math
import time
from collections.abc import Collection, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from focusgraph_ros.core.boxes import Box
from focusgraph_ros.core.records import SceneGraph, StoredFrame
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.core.vectors import Floats, spread
from focusgraph_ros.forte.acquisition import score_adaptively
from focusgraph_ros.index.embedding import embedder_of, frame_views
from focusgraph_ros.models.hub import Models
from focusgraph_ros.search.clip_index import ClipIndex
from focusgraph_ros.search.probes import SAME_SCENE, Probe, Query, landmark_in, probe_for
from focusgraph_ros.search.shortlist import shortlist
from focusgraph_ros.search.sightings import SURE, UNCHECKED, Coverage, Sighting, Sightings, runs
from focusgraph_ros.search.taught import Taught, stems
from focusgraph_ros.search.trace import Glance, Trace, end_to_end_s, glance, trace_of, view_boxes
from focusgraph_ros.settings import Settings
from focusgraph_ros.store import clip_table, graphs, tiles, vectors
from focusgraph_ros.store.database import Store

EMBEDDING_SHARE = 0.4  # of a question's time, for frames that are not embedded yet
ROUND_FRAMES, ROUND_BUDGET = 128, 32  # of the newest such frames, FORTE embeds this many at a time
FRAMES_AT_ONCE = 64  # whose views are in memory
FEWEST, FAINTEST = 16, 0.005  # beyond the best few, a candidate needs this probability
MOST_COMPARED = 1024
UNSEARCHED_GROWTH = 0.5  # assumed: new scenes grow as the square root of the time recorded


class Search:
    """The searches of one question, which share its time for embedding."""

    def __init__(
        self, store: Store, models: Models, settings: Settings, index: ClipIndex, ticket: Ticket
    ) -> None:
        self._store, self._models, self._settings = store, models, settings
        self._index, self._ticket, self._embedder = index, ticket, embedder_of(store, models)
        self._embedding_left_s = EMBEDDING_SHARE * ticket.remaining_s
        self.taught = Taught(store, models, ticket)

    def candidates(self, query: Query, probe: Probe | None = None, among_scenes: int = 0) -> Sightings:
        """A watch brings its `probe`, and has a few frames weighed as if they were `among_scenes`."""
        found = self._matching(query, probe or probe_for(query, self._embedder, self._ticket), among_scenes)
        return self.taught.applied(query, found, lambda other: self._matching(query, other))

    def _matching(self, query: Query, probe: Probe, among_scenes: int = 0) -> Sightings:
        clips = shortlist(self._store, self._index, query, probe, self._settings.recall.clips, self._ticket)
        frames = query.scope.frames_of(self._store, clips.chosen)
        glances = self._glances(probe, frames)
        if len(glances) < len(frames):
            self._embed_newest(query, probe, frames, glances)
        waiting = [frame for frame in frames if frame.id not in glances and query.bounds.admits(frame)]
        coverage = Coverage(
            clips.unembedded | {frame.clip_id for frame in waiting}, (*clips.left_out, *waiting)
        )
        trace = trace_of(probe, frames, glances, clip_table.thinned(self._store, clips.chosen))
        clues = {"match": trace.scores, "graph": self._witnessed(query, trace)}
        scenes = among_scenes or different_scenes(trace.glances, clips.searched_share)
        clues["lookalikes"] = np.full(len(trace.frames), math.log(scenes))
        chances = self._embedder.calibration.probability(clues)
        return Sightings(_within_bounds(query, trace, clues, chances), trace, chances, coverage)

    @cached_property
    def _boxes(self) -> list[Box]:
        return view_boxes(self._embedder.windows)

    def _glances(self, probe: Probe, frames: Sequence[StoredFrame]) -> dict[int, Glance]:
        glances, name = {}, self._embedder.name
        for start in range(0, len(frames), FRAMES_AT_ONCE):
            self._ticket.check()
            ids = [frame.id for frame in frames[start : start + FRAMES_AT_ONCE]]
            tiled = tiles.tile_views(self._store, name, ids)
            for id_, views in vectors.frame_views(self._store, name, ids).items():
                glances[id_] = glance(probe, self._boxes, views, tiled.get(id_))
        return glances

    def _embed_newest(
        self,
        query: Query,
        probe: Probe,
        frames: Sequence[StoredFrame],
        glances: dict[int, Glance],
    ) -> None:
        """Adds to `glances` until the time is spent, or the last sighting is wanted and one is found.

        Stored frames score for free, and guide FORTE among the others."""

        def embed(batch: NDArray[np.intp]) -> list[float]:
            ids = [frames[start + index].id for index in batch]
            for id_, views in zip(
                ids, frame_views(self._store, self._models, ids, self._ticket), strict=True
            ):
                glances[id_] = glance(probe, self._boxes, views, None)
            return [glances[id_].score for id_ in ids]

        wants_last = query.occurrence == -1 and not (query.distance_m or query.is_counted)
        times_s = end_to_end_s(frames)
        scores = np.array([glances[f.id].score if f.id in glances else np.nan for f in frames])
        while len(waiting := np.flatnonzero(np.isnan(scores))) and self._embedding_left_s > 0:
            start, began = waiting[-ROUND_FRAMES:][0], time.monotonic()
            scores[start:] = score_adaptively(
                times_s[start:], embed, ROUND_BUDGET, self._settings.forte, scores[start:]
            )
            self._embedding_left_s -= time.monotonic() - began
            scenes = different_scenes(glances.values(), 1.0)
            clues = {"match": np.nanmax(scores[start:]), "lookalikes": math.log(scenes)}
            best = self._embedder.calibration.probability(clues)
            if wants_last and query.bounds is query.scope and best >= SURE:
                return

    def _witnessed(self, query: Query, trace: Trace) -> Floats:
        """For each frame: 1 if its clip's scene graph has the thing, and 2 if beside its landmark too."""
        found = graphs.graphs(self._store, list({frame.clip_id for frame in trace.frames}))
        marks = {
            id_: _witness(graph, query.names, landmark_in(query.setting)) for id_, graph in found.items()
        }
        return np.array([marks.get(frame.clip_id, 0) for frame in trace.frames], float)


def different_scenes(glances: Collection[Glance], searched_share: float) -> float:
    """Each is one more chance of a false match. The same corridor, passed a hundred times, counts once."""
    if not glances:
        return 1.0
    scenes = np.array([one.scene for one in spread(list(glances), MOST_COMPARED)])
    different = (1 / (scenes @ scenes.T > SAME_SCENE).sum(axis=1).clip(1)).sum()
    return float(different / (searched_share * len(scenes) / len(glances)) ** UNSEARCHED_GROWTH)


def _witness(graph: SceneGraph, names: Sequence[str], landmark: str) -> int:
    def head(phrase: str) -> str:
        return "".join(stems(phrase)[-1:])

    heads = {head(name) for name in names}
    pairs = [{head(relation.subject), head(relation.object)} for relation in graph.relations]
    is_related = any(head(landmark) in pair and heads & pair for pair in pairs)
    return 2 if is_related else int(any(head(thing.name) in heads for thing in graph.objects))


def _within_bounds(query: Query, trace: Trace, clues: dict[str, Floats], chances: Floats) -> list[Sighting]:
    """Those whose best view is in bounds. If none of them holds, the parts in bounds of the others too."""
    whole = [
        one for one in _peaks(query, trace, trace.scores, clues, chances) if query.bounds.admits(one.best)
    ]
    if query.bounds is query.scope or any(one.holds for one in whole):
        return whole
    is_admitted = [query.bounds.admits(frame) for frame in trace.frames]
    return _peaks(query, trace, np.where(is_admitted, trace.scores, -np.inf), clues, chances)


def _peaks(
    query: Query, trace: Trace, scores: Floats, clues: dict[str, Floats], chances: Floats
) -> list[Sighting]:
    return [
        Sighting(
            trace.frames[run],
            scores[run],
            trace.frames[peak],
            min(float(chances[peak]), UNCHECKED),
            query.names[trace.glances[peak].alternative],
            trace.glances[peak].box,
            {name: float(values[peak]) for name, values in clues.items()},
            span_s=(trace.times_s[run.start], trace.times_s[run.stop - 1]),
        )
        for rank, (peak, run) in enumerate(runs(trace.times_s, scores, chances))
        if rank < FEWEST or chances[peak] >= FAINTEST
    ]
