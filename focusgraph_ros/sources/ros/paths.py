"""SLAM's pose graph as a trajectory, though neither main system says when the robot was at each node.

slam_toolbox publishes each node once on `pose`, with its scan's stamp, and later all of them as markers with
no heading. rtabmap's `mapPath` gives every pose the stamp of the last. So a node's stamp is learnt while the
node is new, and is followed from each list of nodes to the next.
"""

from __future__ import annotations

from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Any, NamedTuple

import numpy as np

from focusgraph_ros.core.geometry import Transform
from focusgraph_ros.core.times import header_ns
from focusgraph_ros.core.trajectory import Trajectory
from focusgraph_ros.sources.ros.transforms import frame_name, sample_of

SPHERE = 2  # `Marker.SPHERE`
NEIGHBOURS = 3  # on each side of a node; their line shows how far it has turned
MOST_UNLISTED = 1000  # poses, which may turn out to be no graph's


class Node(NamedTuple):
    pose: Transform
    stamp_ns: int | None = None


class PoseGraph:
    def __init__(self) -> None:
        self._nodes: list[Node] = []
        self._unlisted: list[Node] = []  # that no graph has held yet

    def add_node(self, message: Any) -> None:
        """A pose that slam_toolbox has just made a node of."""
        if pose := _transform(message.pose.pose):
            node = Node(pose, header_ns(message))
            for back, listed in enumerate(reversed(self._nodes), 1):  # a graph may have overtaken it
                if listed.stamp_ns is not None:
                    break
                if _place(listed) == _place(node):
                    self._nodes[-back] = node
                    return
            self._unlisted = [*self._unlisted[-MOST_UNLISTED:], node]

    def read(self, message: Any, skipped: int = 0) -> Trajectory | None:
        """The nodes of known stamps, from a `Path` or `MarkerArray` that follows `skipped` unread ones."""
        is_path = hasattr(message, "poses")
        listed = message.poses if is_path else [one for one in message.markers if one.type == SPHERE]
        nodes = [Node(pose, header_ns(one)) for one in listed if (pose := _transform(one.pose))]
        if not nodes:
            return None
        if is_path and len({node.stamp_ns for node in nodes}) > len(nodes) / 2:
            self._nodes = nodes
        else:
            # When rtabmap only localises, its path is the old map's, and ends where it did before.
            if is_path and self._nodes and _place(self._nodes[-1]) != _place(nodes[-1]):
                self._unlisted = nodes[-1:]
            self._follow(nodes, skipped, has_headings=is_path)
        stamped = {node.stamp_ns: node.pose for node in self._nodes if node.stamp_ns is not None}
        frame = frame_name((message if is_path else listed[0]).header.frame_id)
        return Trajectory.of(stamped, frame) if stamped else None

    def _follow(self, listed: list[Node], skipped: int, has_headings: bool) -> None:
        """A node that has not moved is known by its place, and the others by their order between those."""
        known, nodes = self._nodes + self._unlisted, [Node(node.pose) for node in listed]
        last_known = len(self._nodes)
        for start, end, new_start, new_end in _runs(known, listed):
            # rtabmap drops a node at which the robot hardly moved, and an unread message may have added one.
            # slam_toolbox's last nodes may not have been heard of yet.
            unheard = skipped if has_headings else len(listed) * (new_end == len(listed))
            if -1 <= (new_end - new_start) - (end - start) <= unheard:
                count = min(end - start, new_end - new_start)
                old, new = known[start : start + count], listed[new_start : new_start + count]
                poses = [node.pose for node in new] if has_headings else _headed(old, new)
                nodes[new_start : new_start + count] = map(Node, poses, (node.stamp_ns for node in old))
                last_known = max(last_known, start + count)
        del self._unlisted[: last_known - len(self._nodes)]
        self._nodes = nodes


def _runs(known: list[Node], listed: list[Node]) -> Iterator[tuple[int, int, int, int]]:
    """The bounds of the stretches that stand for each other. Of two equal nodes the newer is taken."""
    old, new = ([_place(node) for node in reversed(nodes)] for nodes in (known, listed))
    for change, start, end, new_start, new_end in SequenceMatcher(None, old, new, False).get_opcodes():
        if change in ("equal", "replace"):
            yield len(old) - end, len(old) - start, len(new) - new_end, len(new) - new_start


def _headed(old: list[Node], new: list[Node]) -> list[Transform]:
    """The new places, each with its old heading turned as far as the line of its neighbours has."""
    order = np.arange(len(old))
    ahead, behind = (order + NEIGHBOURS).clip(max=len(old) - 1), (order - NEIGHBOURS).clip(min=0)
    then, now = (np.array([complex(*_place(node)) for node in nodes]) for nodes in (old, new))
    turns = np.angle((now[ahead] - now[behind]) * (then[ahead] - then[behind]).conj() + 0.01).tolist()
    return [
        Transform.planar(*_place(b), a.pose.yaw + turn) for a, b, turn in zip(old, new, turns, strict=True)
    ]


def _place(node: Node) -> tuple[float, float]:
    return node.pose.x, node.pose.y


def _transform(pose: Any) -> Transform | None:
    at, turn = pose.position, pose.orientation
    sample = sample_of((at.x, at.y, at.z, turn.x, turn.y, turn.z, turn.w))
    return Transform(*sample) if sample else None
