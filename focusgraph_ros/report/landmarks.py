"""What the robot has located or read: things, signs and taught places, as plain data."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from focusgraph_ros.core.boxes import Box
from focusgraph_ros.core.things import Thing, ThingView
from focusgraph_ros.report.route import ground
from focusgraph_ros.store import places, words
from focusgraph_ros.store.database import Store


def story_of(thing: Thing) -> dict[str, Any]:
    """`views` are those that show its story, by what each is to it."""
    views = {"best": thing.best, "first": thing.seen[0], "last": thing.seen[-1]}
    if thing.is_new:
        views["emptyBefore"] = thing.views[thing.views.index(thing.seen[0]) - 1]
    if thing.is_gone:
        views["emptyAfter"] = thing.views[-1]
    return {
        "id": thing.id,
        "name": thing.name,
        "confidence": thing.confidence,
        "x": thing.position.x,
        "y": thing.position.y,
        "sizeM": thing.extent.size_m,
        "seen": [view.frame.id for view in thing.seen],
        "views": {role: _view(view) for role, view in views.items()},
    }


def _view(view: ThingView) -> dict[str, Any]:
    return {"image_id": view.frame.id, "box": _rounded(view.box)}


def signs_in(store: Store, clip_ids: Sequence[int]) -> list[dict[str, Any]]:
    """Frames with the same writing are one sign, which has the id of the first."""
    seen: dict[str, list[int]] = {}
    for frame_id, text in words.texts_in(store, clip_ids).items():
        seen.setdefault(text.casefold(), []).append(frame_id)
    signs = []
    for frame_ids in seen.values():
        lines = words.lines(store, frame_ids[0])
        sign = {"id": frame_ids[0], "text": " ".join(line.text for line in lines), "seen": frame_ids}
        box = _rounded(Box.enclosing(line.box for line in lines))
        signs.append(sign | {"box": box, "score": round(min(line.score for line in lines), 2)})
    return signs


def places_in(store: Store) -> list[dict[str, Any]]:
    return [
        {"name": place.name, "x": place.pose.x, "y": place.pose.y}
        | {"ground": ground(place.session_id, place.map_id, place.pose.frame, place.is_odometry)}
        for place in places.places(store)
    ]


def _rounded(box: Box) -> list[float]:
    return [round(side, 3) for side in box]
