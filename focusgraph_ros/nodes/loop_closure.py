"""Correcting the session's poses from SLAM's graph, away from the thread that takes the pictures."""

from __future__ import annotations

import math
import threading
import time
from functools import partial
from typing import Any

from geometry_msgs.msg import PoseWithCovarianceStamped
from nav_msgs.msg import Path
from rclpy.serialization import deserialize_message
from visualization_msgs.msg import MarkerArray

from focusgraph_ros.core.errors import FocusGraphError
from focusgraph_ros.core.trajectory import Trajectory
from focusgraph_ros.nodes.camera import POSE_QUEUE, Follower
from focusgraph_ros.nodes.lifecycle import OK, WARN, Health, ManagedNode
from focusgraph_ros.record.correction import GraphFollower
from focusgraph_ros.sources.ros import topics
from focusgraph_ros.sources.ros.paths import PoseGraph
from focusgraph_ros.store.database import Store

REST_PER_WORK = 9  # a graph grows without end, so it gets at most a tenth of a core
TRIES, RETRY_S = 3, 1.0  # a graph may come before the frames that it ends at are stored


class LoopClosure:
    """Only the newest graph is kept, as bytes, until its turn comes. Call `tick` a few times a second."""

    def __init__(self, node: ManagedNode, store: Store) -> None:
        named = node.settings.camera.path_topic
        self.health = Health("path", WARN, "No path has come yet.") if named else None
        self._node, self._graph, self._corrector = node, PoseGraph(), GraphFollower(store, node.settings)
        self._names = [node.resolve_topic_name(name) for name in ([named] if named else topics.SLAM_GRAPHS)]
        self._good: Health | None = None  # of the last correction
        self._followers: list[Follower] = []
        self._message, self._unread, self._kind = b"", 0, Path
        self._new_nodes: list[Any] = []
        self._trajectory: Trajectory | None = None
        self._tries_left, self._due_at = 0, -math.inf
        self._working = threading.Lock()

    def tick(self, session_id: int | None) -> None:
        self._followers = self._followers or self._subscribe()
        for follower in self._followers:
            follower.follow()
        is_due = (self._unread or self._tries_left) and time.monotonic() >= self._due_at
        if session_id and is_due and self._working.acquire(blocking=False):
            news = self._message, self._unread, self._new_nodes
            self._unread, self._new_nodes = 0, []
            self._node.in_background(self._correct, *news, session_id)

    def close(self) -> None:
        for follower in self._followers:
            follower.close()
        self._working.acquire()

    def _subscribe(self) -> list[Follower]:
        """Only once SLAM is there, since a name such as `pose` may have another type on another robot."""
        for name in self._names:
            for publisher in self._node.get_publishers_info_by_topic(name):
                if publisher.topic_type in topics.GRAPHS:
                    follow = partial(Follower, self._node, depth=POSE_QUEUE)
                    self._kind = Path if publisher.topic_type == topics.GRAPHS[0] else MarkerArray
                    graphs = follow(self._kind, name, depth=1, callback=self._hear, raw=True)
                    if self._kind is Path:
                        return [graphs]
                    return [
                        graphs,
                        follow(PoseWithCovarianceStamped, topics.SLAM_NODES, callback=self._hear_node),
                    ]
        return []

    def _hear(self, message: bytes) -> None:
        self._message, self._unread = message, self._unread + 1

    def _hear_node(self, message: Any) -> None:
        self._new_nodes.append(message)

    def _correct(self, message: bytes, unread: int, new_nodes: list[Any], session_id: int) -> None:
        start_s = time.thread_time()
        try:
            for node in new_nodes:
                self._graph.add_node(node)
            if unread:
                self._trajectory = self._graph.read(deserialize_message(message, self._kind), unread - 1)
            self._tries_left = TRIES - 1 if unread else self._tries_left - 1
            if self._trajectory and (outcome := self._corrector.follow(session_id, self._trajectory)):
                self._good = Health("path", OK, str(outcome), vars(outcome))
            self.health = self._good or self.health
            self._tries_left = 0
        except FocusGraphError as error:
            self.health = Health("path", WARN, str(error))
        finally:
            rest_s = REST_PER_WORK * (time.thread_time() - start_s)
            self._due_at = time.monotonic() + max(RETRY_S * bool(self._tries_left), rest_s)
            self._working.release()
