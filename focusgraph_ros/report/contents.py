"""What a report shows, as plain data. memory.js reads it.

A frame's "position" is its place in the order recorded. Frames come as columns, since a day has 170,000.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from focusgraph_ros.core.answers import Answer
from focusgraph_ros.psfr.programs import keyframes_of
from focusgraph_ros.report.pictures import MAX_PIXELS, TOTAL_PIXELS, Allowance, thumbnail
from focusgraph_ros.store import places, reads, summary
from focusgraph_ros.store.database import Store
from focusgraph_ros.store.graphs import graphs


@dataclass(frozen=True)
class Explained:
    question: str
    answer: Answer
    relevance: Mapping[str, Mapping[int, float]]  # from 0 to 1: for each target, by frame id


def contents(store: Store, questions: Sequence[Explained]) -> dict[str, Any]:
    with store.read():
        frames = summary.frame_columns(store)
        clips, pictures = _clips(store, frames)
        cited = [frame.image_id for asked in questions for frame in asked.answer.evidence]
        cited += [goal.image_id for asked in questions for goal in asked.answer.goals]
        remembered = np.intersect1d(frames["id"], cited).astype(int).tolist()
        pixels = min(TOTAL_PIXELS / max(len(remembered), 1), MAX_PIXELS)
        pictures |= {frame_id: thumbnail(store, frame_id, pixels) for frame_id in remembered}
        return {
            "name": store.path.name,
            "sessions": {
                session.id: {"isSimulated": session.clock == "simulated", "offsetS": session.utc_offset_s}
                for session in reads.sessions(store)
            },
            "frames": _frames(frames),
            **_grounds(store),
            "clips": clips,
            "notes": places.notes(store),
            "pictures": pictures,
            "questions": [_question(asked) for asked in questions],
        }


def _frames(frames: NDArray[np.void]) -> dict[str, list[int]]:
    """Each column as steps from one frame to the next, which take a digit or two."""
    columns = {
        "id": frames["id"],
        "sourceIndex": frames["source_index"],
        "stampMs": frames["stamp_ns"] // 10**6,
        "isEvent": frames["is_event"],
        "lostPatches": frames["lost_patches"],
        "xCm": np.nan_to_num(100 * frames["x"]).round().astype(int),
        "yCm": np.nan_to_num(100 * frames["y"]).round().astype(int),
    }
    return {name: np.diff(column, prepend=0).tolist() for name, column in columns.items()}


def _grounds(store: Store) -> dict[str, Any]:
    """The runs of frames, and the taught places, each with the ground that its coordinates hold on."""

    def ground(session_id: int | None, map_id: str | None, frame: str, is_odometry: bool) -> str:
        return f"{frame} of session {session_id}" if is_odometry or not map_id else f"{frame} {map_id}"

    maps = {session.id: session.map_id for session in reads.sessions(store)}
    return {
        "runs": [
            {"first": first, "session": id_, "ground": frame and ground(id_, maps[id_], frame, is_odometry)}
            for first, id_, frame, is_odometry in summary.pose_runs(store)
        ],
        "places": [
            {"name": place.name, "x": place.pose.x, "y": place.pose.y}
            | {"ground": ground(place.session_id, place.map_id, place.pose.frame, place.is_odometry)}
            for place in places.places(store)
        ],
    }


def _clips(store: Store, frames: NDArray[np.void]) -> tuple[list[dict[str, Any]], dict[int, str]]:
    states = {clip.id: clip.state for clip in reads.clips(store)}
    scene_graphs = graphs(store, list(states))
    firsts = np.flatnonzero(np.diff(frames["clip_id"], prepend=0)).tolist()
    allowance = Allowance.among(len(firsts))
    clips = []
    pictures: dict[int, str] = {}
    for number, first in enumerate(tqdm(firsts, unit="clip", disable=None, leave=False)):
        end = firsts[number + 1] if number + 1 < len(firsts) else len(frames)
        clip_id, shown = int(frames["clip_id"][first]), []
        if number % allowance.clip_stride == 0:
            shown = keyframes_of(reads.signals(store, frames["id"][first:end].tolist()), allowance.per_clip)
        pictures |= {frame_id: thumbnail(store, frame_id, allowance.pixels) for frame_id in shown}
        graph = scene_graphs[clip_id].model_dump() if clip_id in scene_graphs else None
        clip = {"id": clip_id, "first": first, "last": end - 1, "state": states[clip_id]}
        clips.append(clip | {"shown": shown, "graph": graph})
    return clips, pictures


def _question(asked: Explained) -> dict[str, Any]:
    curves = {
        target: [(int(id_), round(float(score), 3)) for id_, score in scores.items() if math.isfinite(score)]
        for target, scores in asked.relevance.items()
    }
    return asked.answer.to_dict() | {"question": asked.question, "curves": list(curves.items())}
