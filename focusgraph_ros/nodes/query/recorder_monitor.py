"""What the query node knows of the recording under way, from the psfr node's state."""

from __future__ import annotations

import time

from rclpy.node import Node
from std_msgs.msg import Bool

from focusgraph_ros.core.answers import Here
from focusgraph_ros.msg import RecorderState
from focusgraph_ros.nodes import names
from focusgraph_ros.nodes.conversions import pose_from, time_ns
from focusgraph_ros.nodes.lifecycle import LATCHED

STALE_AFTER_S = 5.0
SAME_CLOCK_WITHIN_S = 5.0


class RecorderMonitor:
    def __init__(self, node: Node, map_id: str) -> None:
        self._node, self._map_id = node, map_id
        self._newest, self._heard_at = RecorderState(), -STALE_AFTER_S
        node.create_subscription(RecorderState, names.STATE, self._hear, 1)
        self._has_unsaved_jump = False
        node.create_subscription(Bool, names.UNSAVED_JUMP, self._hear_of_jump, LATCHED)

    def _hear_of_jump(self, is_unsaved: Bool) -> None:
        self._has_unsaved_jump = is_unsaved.data

    def _hear(self, state: RecorderState) -> None:
        self._newest, self._heard_at = state, time.monotonic()

    @property
    def state(self) -> RecorderState:
        """An empty one where no psfr node is active."""
        return self._newest if time.monotonic() - self._heard_at < STALE_AFTER_S else RecorderState()

    def here(self) -> Here:
        state = self.state
        pose = pose_from(state.pose) if state.has_pose else None
        return Here(
            state.session_id or None, state.map_id or self._map_id or None, pose, self._has_unsaved_jump
        )

    def now_ns(self) -> int | None:
        """The time, where the pictures are stamped by this node's clock. A replay's never are."""
        state = self.state
        if not state.session_id or state.is_replay or abs(state.stamp_lag_s) > SAME_CLOCK_WITHIN_S:
            return None
        ahead_ns = round(max(0.0, -state.stamp_lag_s) * 1e9)
        return max(self._node.get_clock().now().nanoseconds + ahead_ns, time_ns(state.newest_stamp))

    def is_replay(self) -> bool:
        """Whether the pictures are old, or a player here may be sending old transforms."""
        nodes = self._node.get_node_names_and_namespaces()
        namespaces = ("/", self._node.get_namespace())
        return self.state.is_replay or any(n in names.PLAYERS and space in namespaces for n, space in nodes)
