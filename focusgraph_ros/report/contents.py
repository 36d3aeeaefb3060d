"""What a report shows, as plain data. memory.js reads it.

A frame's "position" is its row in `frame_columns`.
"""

from __future__ import annotations

from collections.abc import Sequence
from importlib.resources import files
from itertools import pairwise
from typing import Any

import numpy as np
import yaml
from tqdm import tqdm

from focusgraph_ros.psfr.programs import keyframes_of
from focusgraph_ros.report.explanations import Explained, explanation
from focusgraph_ros.report.landmarks import places_in, signs_in, story_of
from focusgraph_ros.report.pictures import ANSWER_PIXELS, MAX_PIXELS, Allowance, shared_out, thumbnails
from focusgraph_ros.report.route import route
from focusgraph_ros.settings import Settings
from focusgraph_ros.store import places, reads
from focusgraph_ros.store.columns import Columns, frame_columns
from focusgraph_ros.store.database import Store
from focusgraph_ros.store.graphs import graphs
from focusgraph_ros.store.things import things

Entry = dict[str, Any]


def contents(store: Store, settings: Settings, explained: Sequence[Explained] = ()) -> Entry:
    with store.read():
        located = sorted(things(store), key=lambda thing: thing.name)
        questions = [explanation(asked, settings.driving.min_confidence) for asked in explained]
        frames, newest = frame_columns(store), reads.newest_frame(store)
        sessions = {session.id: session for session in reads.sessions(store)}
        clips, pictures = _clips(store, frames)
        stories, signs = list(map(story_of, located)), signs_in(store, [clip["id"] for clip in clips])
        shown = [view["image_id"] for story in stories for view in story["views"].values()]
        pictures |= shared_out(store, [*shown, *(sign["id"] for sign in signs)], MAX_PIXELS)
        pictures |= shared_out(store, _cited(questions), ANSWER_PIXELS)
        return {
            "name": store.path.name,
            "sessions": {
                id_: {
                    "isSimulated": one.clock == "simulated",
                    "offsetS": one.utc_offset_s,
                    "robot": one.robot,
                }
                for id_, one in sessions.items()
            },
            "frames": _frames(frames),
            "newestId": newest and newest.id,
            **route(frames, sessions),
            "places": places_in(store),
            "clips": clips,
            "things": stories,
            "signs": signs,
            "notes": places.notes(store),
            "pictures": pictures,
            "questions": questions,
            "minConfidence": settings.driving.min_confidence,
            "synonyms": yaml.safe_load(files(__package__).joinpath("synonyms.yaml").read_bytes()),
        }


def _frames(frames: Columns) -> dict[str, list[int]]:
    """Each column as steps from one frame to the next, which take a digit or two."""
    columns = {
        "id": frames["id"],
        "sourceIndex": frames["source_index"],
        "stampMs": frames["stamp_ns"] // 10**6,
        "stillMs": (frames["until_ns"] - frames["stamp_ns"]) // 10**6,
        "isEvent": frames["is_event"],
        "lostPatches": frames["lost_patches"],
        "xCm": np.nan_to_num(100 * frames["x"]).round().astype(int),
        "yCm": np.nan_to_num(100 * frames["y"]).round().astype(int),
    }
    return {name: np.diff(column, prepend=0).tolist() for name, column in columns.items()}


def _clips(store: Store, frames: Columns) -> tuple[list[Entry], dict[int, str]]:
    states = {clip.id: clip.state for clip in reads.clips(store)}
    scene_graphs = graphs(store, list(states))
    spans = list(pairwise([*np.flatnonzero(np.diff(frames["clip_id"], prepend=0)).tolist(), len(frames)]))
    allowance = Allowance.among(len(spans))
    clips = []
    pictures: dict[int, str] = {}
    for number, (first, end) in enumerate(tqdm(spans, unit="clip", disable=None, leave=False)):
        clip_id, shown = int(frames["clip_id"][first]), []
        if number % allowance.clip_stride == 0:
            shown = keyframes_of(reads.signals(store, frames["id"][first:end].tolist()), allowance.per_clip)
        pictures |= thumbnails(store, shown, allowance.pixels)
        graph = scene_graphs[clip_id].model_dump() if clip_id in scene_graphs else None
        clip = {"id": clip_id, "first": first, "last": end - 1, "state": states[clip_id]}
        clips.append(clip | {"shown": shown, "graph": graph})
    return clips, pictures


def _cited(questions: Sequence[Entry]) -> list[int]:
    cited = [one for question in questions for one in (*question["goals"], *question["evidence"])]
    cited += [one for question in questions for target in question["targets"] for one in target["candidates"]]
    return [one["image_id"] for one in cited]
