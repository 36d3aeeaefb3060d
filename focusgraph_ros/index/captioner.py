"""From a clip's frames to its scene graph."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import ValidationError

from focusgraph_ros.core.frames import Picture
from focusgraph_ros.core.records import SceneGraph
from focusgraph_ros.core.ticket import Priority, Ticket
from focusgraph_ros.core.vectors import Vectors
from focusgraph_ros.index.embedding import embedder_of
from focusgraph_ros.index.scene_graph import graph_from_prose, tidied
from focusgraph_ros.models.hub import Models
from focusgraph_ros.models.interfaces import Prompt, Writing
from focusgraph_ros.psfr import programs
from focusgraph_ros.store import reads, vectors
from focusgraph_ros.store.database import Store

SCHEMA_KEYFRAMES = 4
SCHEMA_WRITING = Writing(max_tokens=1200, schema=SceneGraph)
SCHEMA_REQUEST = (
    "\nThese are frames of one short clip from a robot's camera. Write its scene graph: a description of the "
    "place and of what happens, in two or three sentences; up to 20 objects, people and robots, each named "
    "once with a plain noun, with attributes such as colour; how they are placed (on, under, next to); and "
    "what the people and robots do. Include only what is visible."
)
PROSE_KEYFRAMES = 2  # at most: each costs a call
# Left to begin by itself, SmolVLM2 spends its tokens on "The image captures a cozy scene".
PROSE_WRITING = Writing(max_tokens=36, opening="A")
PROSE_REQUEST = "Write a short caption that names everything in the picture."
FRAMES_A_KEYFRAME = 4  # a short clip gets fewer
SAME_SCENE = 0.75  # two whole pictures with a higher cosine get much the same caption


@dataclass(frozen=True)
class Keyframes:
    frame_ids: list[int]
    offsets_s: list[float]  # from the clip's first frame
    pictures: list[Picture]


def caption(
    store: Store,
    models: Models,
    clip_ids: Sequence[int],
    attempts: int,
    whole_clip: bool = False,
    is_hurried: bool = False,
) -> dict[int, tuple[SceneGraph, list[int]]]:
    """Each clip's graph and the frames it was made from. A clip whose reply can't be used is left out.

    After a failed attempt the model is asked in plain words, and after two it is shown a single picture.
    So is a small model in a hurry.
    """
    if models.capable and not attempts:
        write, most = _by_schema, None if whole_clip else SCHEMA_KEYFRAMES
    else:
        write, most = _in_prose, 1 if attempts >= 2 or is_hurried else PROSE_KEYFRAMES
    with store.read():  # a clip may have been forgotten since it was chosen
        clip_ids = [clip_id for clip_id in clip_ids if reads.frames_of(store, [clip_id])]
        embedder = embedder_of(store, models).name if write is _in_prose else None
        clips = [_keyframes(store, clip_id, most, embedder) for clip_id in clip_ids]
    if not clips:
        return {}
    results = zip(clip_ids, clips, write(models, clips, Ticket(Priority.CAPTION)), strict=True)
    return {clip_id: (graph, clip.frame_ids) for clip_id, clip, graph in results if graph}


def _keyframes(store: Store, clip_id: int, most: int | None, embedder: str | None) -> Keyframes:
    """By the embedder's views if it is named, or else as PSFR chooses. With no limit, all the frames."""
    frames = reads.frames_of(store, [clip_id])
    ids = [frame.id for frame in frames]
    if most:
        count = min(most, math.ceil(len(frames) / FRAMES_A_KEYFRAME))
        views = vectors.frame_views(store, embedder, ids) if embedder else {}
        ids = _typical(views, count) if views else programs.keyframes_of(reads.signals(store, ids), count)
    chosen = [frame for frame in frames if frame.id in ids]
    return Keyframes(
        [frame.id for frame in chosen],
        [(frame.stamp_ns - frames[0].stamp_ns) / 1e9 for frame in chosen],
        [reads.picture(store, frame.id) for frame in chosen],
    )


def _typical(views: Mapping[int, Vectors], most: int) -> list[int]:
    """The frame that is most like the others, then the same among those that show another scene."""
    ids, wholes = np.array(list(views)), np.array([one[0] for one in views.values()])
    chosen: list[int] = []
    while len(ids) and len(chosen) < most:
        best = int((wholes @ wholes.mean(axis=0)).argmax())
        chosen.append(int(ids[best]))
        is_other = wholes @ wholes[best] < SAME_SCENE
        ids, wholes = ids[is_other], wholes[is_other]
    return chosen


def _by_schema(models: Models, clips: Sequence[Keyframes], ticket: Ticket) -> list[SceneGraph | None]:
    """A capable model sees a clip's frames together. None stands for a reply that can't be used."""
    replies = models.generate_each([_timed(clip) for clip in clips], SCHEMA_WRITING, ticket)
    return [_graph_from_json(reply) for reply in replies]


def _in_prose(models: Models, clips: Sequence[Keyframes], ticket: Ticket) -> list[SceneGraph | None]:
    """A small model mixes up several pictures, so it describes each alone, in one batch."""
    prompts: list[Prompt] = [[picture, PROSE_REQUEST] for clip in clips for picture in clip.pictures]
    replies = iter(models.generate_each(prompts, PROSE_WRITING, ticket))
    return [graph_from_prose([next(replies) for _ in clip.pictures]) for clip in clips]


def can_see(models: Models, ticket: Ticket) -> bool:
    """Whether the model tells the colour of a red picture: if so, a failed caption was the clip's fault."""
    red = np.full((224, 224, 3), (0, 0, 255), np.uint8)
    reply = models.generate([red, "What colour is this picture?"], ticket, max_tokens=32)
    return bool(re.search(r"\bred\b", reply, re.IGNORECASE))


def caption_text(graph: SceneGraph) -> str:
    """A graph as one paragraph, for a model to read. It adds to the description only what that leaves out."""
    said = set(re.findall(r"\w+", graph.description.lower()))
    parts = {
        "Objects": [" ".join([*entity.attributes, entity.name]) for entity in graph.objects],
        "Relations": [f"{r.subject} {r.predicate} {r.object}" for r in graph.relations],
        "Actions": [f"{action.actor} {action.action}" for action in graph.actions],
    }
    text = graph.description
    for title, phrases in parts.items():
        if news := [phrase for phrase in phrases if not said.issuperset(re.findall(r"\w+", phrase.lower()))]:
            text += f" {title}: {', '.join(news)}."
    return text.strip()


def _timed(clip: Keyframes) -> Prompt:
    parts: list[str | Picture] = []
    for offset_s, picture in zip(clip.offsets_s, clip.pictures, strict=True):
        parts += [f"At {offset_s:.1f} s:", picture]
    return [*parts, SCHEMA_REQUEST]


def _graph_from_json(reply: str) -> SceneGraph | None:
    try:
        graph = tidied(SceneGraph.model_validate_json(reply))
    except ValidationError:
        return None
    return graph if graph.description else None
