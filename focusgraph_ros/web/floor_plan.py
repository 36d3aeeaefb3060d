"""The floor plans. Positions share one only if they share a ground: one map, or one odometry."""

from __future__ import annotations

import base64
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from focusgraph_ros.core.answers import Pose, on_the_ground
from focusgraph_ros.core.boxes import WHOLE
from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.grid import FREE, UNKNOWN, WALL
from focusgraph_ros.core.records import StoredFrame
from focusgraph_ros.recall.rooms import NEAR_M
from focusgraph_ros.store import browsing, maps, places, reads
from focusgraph_ros.store.database import Store
from focusgraph_ros.world.approach import CLEARANCE_M

Entry = dict[str, Any]
MS = 10**6
GAP_NS = 5000 * MS  # a longer time with no frame is a gap
PATH_CLIPS = 500  # the newest so many are drawn, and as many from all the time before
INKS = {FREE: (184, 163, 148, 50), WALL: (139, 116, 100, 255)}  # BGRA, for a light page and a dark one


def boxed(shot: Entry | None, box: Sequence[float] | None, name: str = "") -> Entry | None:
    """With the part of it that is meant, and what that is said to show."""
    return shot and shot | _box(box) | {"name": name}


def _box(box: Sequence[float] | None) -> Entry:
    return {"box": [round(side, 3) for side in box]} if box and box != WHOLE else {}


class Grounds:
    def __init__(self, store: Store) -> None:
        self._store, self._names = store, dict[int, str]()
        self._maps: dict[str, str] = {}
        self._sessions: dict[str, set[int]] = {}
        resets = Counter[int]()
        for epoch_id, session_id, map_id, frame, is_odometry in browsing.epoch_rows(store):
            name = f"{frame} {map_id}" if map_id and not is_odometry else f"{frame} of session {session_id}"
            if is_odometry:
                name += f", after reset {resets[session_id]}" if resets[session_id] else ""
                resets[session_id] += 1
            elif map_id:
                self._maps[name] = map_id
            self._names[epoch_id] = name
            self._sessions.setdefault(name, set()).add(session_id)

    @property
    def names(self) -> list[str]:
        return list(self._sessions)

    def of(self, epoch_id: int | None) -> str | None:
        return self._names.get(epoch_id or 0)

    def shot(self, frame: StoredFrame, box: tuple[float, ...] | None = None) -> Entry:
        """A picture, with when and where it was taken."""
        shot: Entry = {"id": frame.id, "clip": frame.clip_id, "session": frame.session_id}
        shot |= {"ms": frame.stamp_ns // MS, "index": frame.source_index}
        if pose := on_the_ground(frame.facing):
            shot |= {"x": round(pose.x, 2), "y": round(pose.y, 2), "yaw": round(pose.yaw, 2)}
            shot["ground"] = self.of(frame.epoch_id)
        return shot | _box(box)

    def shots(self, frame_ids: Iterable[int]) -> dict[int, Entry]:
        """Of those that the memory still has."""
        return {frame.id: self.shot(frame) for frame in reads.frames_by_id(self._store, list(frame_ids))}

    def path(self, ground: str) -> list[Entry]:
        """Lines, each of one clip. They join, except at a gap and where the pose jumped."""
        spans = [
            one for one in browsing.spans(self._store) if one.session_id in self._sessions.get(ground, ())
        ]
        step_ns = sum(one.end_ns - one.start_ns for one in spans) // PATH_CLIPS
        clip_ids = [id_ for span in spans for id_ in browsing.sampled(self._store, span, step_ns)]
        clip_ids += browsing.newest_clips(self._store, PATH_CLIPS)
        lines: list[Entry] = []
        last = None
        for step in browsing.steps(self._store, clip_ids, self._epochs(ground)):
            point = round(step.x, 2), round(step.y, 2)
            goes_on = last and last.stream == step.stream and step.since_ns - last.until_ns <= GAP_NS
            if goes_on and point != lines[-1]["points"][-1]:
                lines[-1]["points"].append(point)
            if not goes_on or lines[-1]["clip"] != step.clip_id:
                lines.append({"clip": step.clip_id, "points": [point]})
            last = step
        return lines

    def walls(self, ground: str) -> Entry | None:
        """The known part of the stored map as a picture, with its pose, its size and its corners."""
        if not (grid := maps.grid(self._store, self._maps.get(ground))):
            return None
        column, row, columns, rows = cv2.boundingRect((grid.cells != UNKNOWN).view(np.uint8))
        if not rows:
            return None
        cells = grid.cells[row : row + rows, column : column + columns]
        picture = np.zeros((*cells.shape, 4), np.uint8)
        for kind, ink in INKS.items():
            picture[cells == kind] = ink
        corners = [(row + down - 0.5, column + across - 0.5) for down in (0, rows) for across in (0, columns)]
        return {
            "png": base64.b64encode(cv2.imencode(".png", picture)[1]).decode(),
            "corners": grid.points_at(corners).tolist(),
            "yaw": grid.origin.yaw,
            "cellM": grid.resolution_m,
            "sizeM": [columns * grid.resolution_m, rows * grid.resolution_m],
        }

    def name_spot(self, name: str, ground: str, x: float, y: float) -> None:
        """A place can be driven to. So unless the map shows the spot free, it moves onto the robot's path."""
        store, epoch_ids = self._store, self._epochs(ground)
        spot = Pose(
            next((row[3] for row in browsing.epoch_rows(store) if row[0] in epoch_ids), ""), x, y, 0.0
        )
        near = reads.frames_by_id(
            store, list(places.frames_near(store, spot, NEAR_M, places.NEWEST, epoch_ids=epoch_ids))
        )
        if not (poses := {frame.id: pose for frame in near if (pose := on_the_ground(frame.pose))}):
            raise InputError(
                f"The robot has not been within {NEAR_M:.0f} m of there; choose a spot nearer its path."
            )
        frame_id = min(poses, key=lambda id_: np.hypot(poses[id_].x - x, poses[id_].y - y))
        grid = maps.grid(store, self._maps.get(ground))
        is_free = grid and grid.is_free([x, y], CLEARANCE_M)
        places.name_place_of(store, name, frame_id, replace(poses[frame_id], x=x, y=y) if is_free else None)

    def _epochs(self, ground: str) -> list[int]:
        return [epoch_id for epoch_id, name in self._names.items() if name == ground]
