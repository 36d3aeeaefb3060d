"""Correcting the session's poses from SLAM's path, away from the thread that takes the pictures."""

from __future__ import annotations

import math
import threading
import time

from nav_msgs.msg import Path
from rclpy.serialization import deserialize_message

from focusgraph_ros.core.errors import FocusGraphError
from focusgraph_ros.nodes.camera import Follower
from focusgraph_ros.nodes.lifecycle import OK, WARN, Health, ManagedNode
from focusgraph_ros.record import correction
from focusgraph_ros.sources.ros.paths import trajectory_of
from focusgraph_ros.sources.ros.transforms import frame_name
from focusgraph_ros.store.database import Store

REST_PER_WORK = 9  # a path grows without end, so it gets at most a tenth of a core
TRIES, RETRY_S = 3, 1.0  # a path may come before the frames that it ends at are stored


class LoopClosure:
    """Only the newest path is kept, as bytes, until its turn comes. Call `tick` a few times a second."""

    def __init__(self, node: ManagedNode, store: Store) -> None:
        self.health = Health("path", WARN, "No path has come yet.")
        self._node, self._store = node, store
        self._message, self._tries_left, self._due_at = b"", 0, -math.inf
        self._used: bytes | None = None
        self._working = threading.Lock()
        self._follower = Follower(node, Path, node.settings.camera.path_topic, 1, self._hear, raw=True)

    def tick(self, session_id: int | None) -> None:
        self._follower.follow()
        is_due = self._message is not self._used and self._tries_left and time.monotonic() >= self._due_at
        if session_id and is_due and self._working.acquire(blocking=False):
            self._tries_left -= 1
            self._node.in_background(self._correct, self._message, session_id)

    def close(self) -> None:
        self._follower.close()
        self._working.acquire()

    def _hear(self, message: bytes) -> None:
        self._message, self._tries_left = message, TRIES

    def _correct(self, message: bytes, session_id: int) -> None:
        start_s = time.thread_time()
        try:
            path = deserialize_message(message, Path)
            trajectory = trajectory_of(path).since_last_jump(self._node.settings.recall.max_speed_mps)
            outcome = correction.follow(self._store, session_id, trajectory, frame_name(path.header.frame_id))
            self.health, self._used = Health("path", OK, str(outcome), vars(outcome)), message
        except FocusGraphError as error:
            self.health = Health("path", WARN, str(error))
        finally:
            self._due_at = time.monotonic() + max(RETRY_S, REST_PER_WORK * (time.thread_time() - start_s))
            self._working.release()
