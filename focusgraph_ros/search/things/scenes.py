"""Stored frames with their depth, and how each of their pixels scores."""

from __future__ import annotations

import numpy as np
from cachetools import LRUCache

from focusgraph_ros.core.boxes import Box
from focusgraph_ros.core.records import StoredFrame
from focusgraph_ros.core.things import ThingView
from focusgraph_ros.core.vectors import Floats
from focusgraph_ros.index.new_views import tile_boxes
from focusgraph_ros.search.looks import Looks
from focusgraph_ros.search.probes import Probe
from focusgraph_ros.search.things.cloud import Cloud
from focusgraph_ros.search.things.marks import Mark, Scene
from focusgraph_ros.store import reads, tiles, vectors

REMEMBERED = 64  # scenes, of about 0.6 MB


class Scenes:
    """For one question, since a correction may move the frames."""

    def __init__(self, looks: Looks) -> None:
        self._looks, self._store = looks, looks.store
        self._scenes: LRUCache[int, Scene] = LRUCache(REMEMBERED)

    def of(self, frame: StoredFrame) -> Scene | None:
        if frame.id not in self._scenes:
            if not (frame.pose and (depth := reads.depth(self._store, frame.id))):
                return None
            cloud = Cloud(depth, frame.pose.frame_from_base.z)
            self._scenes[frame.id] = Scene(frame, cloud, reads.picture(self._store, frame.id))
        return self._scenes[frame.id]

    @property
    def windows(self) -> list[Box]:
        return [Box(*window) for window in self._looks.embedder.windows.tolist()]

    def heat(self, scene: Scene, probe: Probe) -> Floats:
        """From the frame's stored views. The whole picture's says nothing of where."""
        embedder, id_ = self._looks.embedder, scene.frame.id
        if (views := vectors.frame_views(self._store, embedder.name, [id_]).get(id_)) is None:
            return np.zeros(scene.cloud.shape)
        first = min(1, len(views) - 1)
        heat = scene.heat(self.windows[first:], probe.scores(views[first:]))
        if (tiled := tiles.tile_views(self._store, embedder.name, [id_]).get(id_)) is not None:
            heat = np.maximum(heat, scene.heat(tile_boxes(embedder.windows), probe.scores(tiled)))
        return heat

    def mark_of(self, view: ThingView, probe: Probe | None = None) -> Mark | None:
        """The pixels of a stored view, found again."""
        if (scene := self.of(view.frame)) is None:
            return None
        cloud = scene.cloud
        mask = cloud.mask_of(view.box) & cloud.is_solid & view.extent.holds(cloud.points.astype(float), 0.05)
        if not mask.any():
            return None
        is_body = False
        for labels in cloud.bodies:
            body = labels == np.bincount(labels[mask]).argmax()
            is_body |= (body & mask).sum() > 0.7 * (body | mask).sum()
        score = float(self.heat(scene, probe)[mask].mean()) if probe else 0.0
        return scene.mark(mask, score, is_body)
