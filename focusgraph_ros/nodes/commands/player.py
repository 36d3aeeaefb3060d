"""`focusgraph play`: a recording's frames on `image`, `tf` and, where it has depth, `depth`."""

from __future__ import annotations

import logging
import math
import threading
import time
from collections.abc import Callable, Iterable
from typing import Any

from rclpy.duration import Duration
from rclpy.node import Node
from rosgraph_msgs.msg import Clock

from focusgraph_ros.core.errors import CancelledError, InputError
from focusgraph_ros.core.frames import Frame
from focusgraph_ros.msg import RecorderState
from focusgraph_ros.nodes import names
from focusgraph_ros.nodes.commands.client import DISCOVERY_S, spin_until
from focusgraph_ros.nodes.conversions import time_message
from focusgraph_ros.nodes.frames import FramePublisher

SAME_PROCESS_S = 1.0  # from finding one of its topics to finding the rest
RECEIPT_S = 10.0
MAX_WAITING_FRAMES = 10
LONGEST_GAP_S = 5.0  # of the recording's time; a longer silence is cut short

log = logging.getLogger(__name__)


class Player:
    """Sends a frame only when the psfr node has taken the one before, so that none is lost at any rate."""

    def __init__(self, node: Node, base_frame: str, stopping: threading.Event, *, clock: bool) -> None:
        self._node, self._stopping = node, stopping
        self._state: RecorderState | None = None
        node.create_subscription(RecorderState, names.STATE, self._hear, 1)
        self._frames = FramePublisher(node, base_frame)
        self._images, self._tf = self._frames.images, self._frames.tf
        self._clock = node.create_publisher(Clock, "/clock", 10) if clock else None

    def play(self, frames: Iterable[Frame], rate: float, *, beside_a_robot: bool = False) -> None:
        self._wait(lambda: False, DISCOVERY_S)  # so that a robot that runs here is seen
        self._await_listener()
        due, previous_ns = time.monotonic(), None
        for frame in frames:
            gap_s = 0.0 if previous_ns is None else (frame.stamp_ns - previous_ns) / 1e9
            due = max(due + min(max(gap_s, 0.0), LONGEST_GAP_S) / rate, time.monotonic() - 0.1)
            previous_ns = frame.stamp_ns
            self._wait(lambda: False, due - time.monotonic())
            if not self._images.get_subscription_count():
                self._await_listener()
            if frame.pose and not beside_a_robot:
                self._refuse_a_live_robot()
            self._deliver(frame)
        if self._state:
            self._wait(lambda: not (self._state and self._state.frames_waiting))
        else:
            self._images.wait_for_all_acked(Duration(seconds=RECEIPT_S))

    def _hear(self, state: RecorderState) -> None:
        self._state = state

    def _has_recorder(self) -> bool:
        return self._node.count_publishers(self._node.resolve_topic_name(names.STATE)) > 0

    def _has_room(self) -> bool:
        return not (self._state and self._state.frames_waiting >= MAX_WAITING_FRAMES and self._has_recorder())

    def _await_listener(self) -> None:
        self._state = None
        if not self._images.get_subscription_count():
            log.info("Waiting for a subscriber to %s, such as `focusgraph up`.", self._images.topic_name)
            self._wait(self._images.get_subscription_count, math.inf)
        if self._wait(self._has_recorder, SAME_PROCESS_S):
            self._wait(
                lambda: self._state and self._state.is_replay and self._tf.get_subscription_count(), RECEIPT_S
            )

    def _refuse_a_live_robot(self) -> None:
        publishers = self._node.get_publishers_info_by_topic(self._tf.topic_name)
        if others := {one.node_name for one in publishers} - {names.PLAYER, "_NODE_NAME_UNKNOWN_"}:
            raise InputError(
                f"{', '.join(sorted(others))} also publishes {self._tf.topic_name}, and old transforms "
                "would mislead a robot; use another ROS_DOMAIN_ID, or --network."
            )

    def _deliver(self, frame: Frame) -> None:
        before = self._state
        self._publish(frame)
        if before is None or not before.is_replay:
            return
        if self._wait(lambda: self._state and self._state.frames_received != before.frames_received):
            self._wait(self._has_room, math.inf)
        else:
            log.warning("The psfr node did not confirm frame %d.", frame.index)
            self._await_listener()

    def _publish(self, frame: Frame) -> None:
        if self._clock:
            self._clock.publish(Clock(clock=time_message(frame.stamp_ns or 1)))
        self._frames.publish(frame)

    def _wait(self, has_happened: Callable[[], Any], timeout_s: float = RECEIPT_S) -> bool:
        happened = spin_until(self._node, lambda: has_happened() or self._stopping.is_set(), timeout_s)
        if self._stopping.is_set():
            raise CancelledError("The replay was stopped.")
        return happened
