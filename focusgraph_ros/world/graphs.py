"""Keeping only what the judge confirms of a small model's scene graph."""

from __future__ import annotations

import re

import numpy as np

from focusgraph_ros.core.records import SceneGraph
from focusgraph_ros.core.things import SEEN, ThingView
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.search import vocabulary
from focusgraph_ros.search.judge import Judge
from focusgraph_ros.search.looks import Looks
from focusgraph_ros.search.probes import Query
from focusgraph_ros.store import reads, vectors

LEAST_LEAD = -2.0  # over the best rival, where the name fits best


def confirmed(looks: Looks, clip_id: int, graph: SceneGraph, ticket: Ticket) -> SceneGraph:
    """By the clip's stored views alone, so that it costs next to nothing."""
    frames = {frame.id: frame for frame in reads.frames_of(looks.store, [clip_id])}
    stored = vectors.frame_views(looks.store, looks.embedder.name, list(frames))
    if looks.models.capable or not stored:
        return graph

    def is_shown(name: str) -> bool:
        judge = Judge.of(looks, Query(vocabulary.usual(name)), ticket)
        scores = {id_: judge.probe.scores(views) for id_, views in stored.items()}
        best_id = max(scores, key=lambda id_: scores[id_].max())
        lead, _ = judge.probe.lead(stored[best_id][np.argmax(scores[best_id])])
        candidate = judge.candidate(ThingView(frames[best_id]), ticket)
        return (
            lead >= LEAST_LEAD
            and judge.chance(candidate) >= SEEN
            and not judge.is_depicted(candidate, ticket)
        )

    if not (wrong := {one.name for one in graph.objects if not is_shown(one.name)}):
        return graph
    objects = [one for one in graph.objects if one.name not in wrong]
    naming = re.compile(rf"\b(?:{'|'.join(map(re.escape, wrong))})\b", re.IGNORECASE)
    sentences = [text for text in re.split(r"(?<=[.!?]) ", graph.description) if not naming.search(text)]
    listed = ", ".join(" ".join([*one.attributes, one.name]) for one in objects) or "nothing that I can name"
    return SceneGraph(
        description=" ".join(sentences) or f"In view: {listed}.",
        objects=objects,
        relations=[one for one in graph.relations if not wrong & {one.subject, one.object}],
        actions=[one for one in graph.actions if not naming.search(f"{one.actor} {one.action}")],
    )
