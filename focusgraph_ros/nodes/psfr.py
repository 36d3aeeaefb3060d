"""The psfr node: the only camera subscriber, and the memory's one recorder."""

from __future__ import annotations

import math
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import Any

from std_msgs.msg import Bool, Header
from std_srvs.srv import Trigger

from focusgraph_ros import msg
from focusgraph_ros.core.answers import on_the_ground
from focusgraph_ros.core.frames import Frame, Origin
from focusgraph_ros.core.geometry import BasePose
from focusgraph_ros.core.jumps import TOLERANCE_M
from focusgraph_ros.nodes import names
from focusgraph_ros.nodes.camera import CameraFeed
from focusgraph_ros.nodes.conversions import pose_message, time_message
from focusgraph_ros.nodes.lifecycle import ERROR, LATCHED, OK, WARN, Health, ManagedNode
from focusgraph_ros.nodes.loop_closure import LoopClosure
from focusgraph_ros.psfr.tracker import Tracking
from focusgraph_ros.record.live import LiveRecorder
from focusgraph_ros.store.database import Store

TICK_S = 0.2
SILENT_AFTER_S = 3.0


class PsfrNode(ManagedNode):
    def __init__(self, **options: Any) -> None:
        super().__init__("psfr", **options)
        self._replayed_sessions: set[int] = set()  # their poses stay old, even if a camera continues them
        self._state = self.create_publisher(msg.RecorderState, names.STATE, 10)
        self._unsaved_jump = self.create_publisher(Bool, names.UNSAVED_JUMP, LATCHED)
        self._told_unsaved: bool | None = None
        self._retention = self.create_publisher(msg.Retention, names.RETENTION, 100)
        self.create_service(Trigger, names.PAUSE, lambda _, response: self._set_paused(True, response))
        self.create_service(Trigger, names.RESUME, lambda _, response: self._set_paused(False, response))

    def activate(self, on_deactivate: ExitStack) -> None:
        camera = self.settings.camera
        store = on_deactivate.enter_context(Store(self.settings.memory, create=True))
        self._feed = CameraFeed(self, camera, self._on_image)
        on_deactivate.callback(self._feed.close)
        is_simulated = self.get_parameter("use_sim_time").value
        origin = Origin(
            self._feed.name, "simulated" if is_simulated else "wall", map_id=camera.map_id or None
        )
        self._recorder = LiveRecorder(store, self.settings, origin, self._publish_retention)
        on_deactivate.callback(self._recorder.close)
        on_deactivate.callback(lambda: self._submit(self._feed.stream.flush()))
        self._loop_closure = LoopClosure(self, store)
        on_deactivate.callback(self._loop_closure.close)
        on_deactivate.callback(self.destroy_timer, self.every(TICK_S, self._tick))
        self._last_pose: tuple[int | None, float] = (None, -math.inf)  # its stamp, and when that came
        self._last_report = (time.monotonic(), 0, 0)  # when, frames received, frames missed
        if self._recorder.is_paused:
            self.get_logger().warning(f"Recording is still paused; call {names.RESUME}.")
        self.get_logger().info(f"Recording {self._feed.name} into {store.path}.")

    def _on_image(self) -> None:
        self._submit(self._feed.stream.ready())
        if self._feed.is_replay:
            self._publish_state()  # the player waits for it

    def _tick(self) -> None:
        feed = self._feed
        feed.follow()
        has_waited = min(feed.image_ages_s) > self.settings.camera.pose_wait_s
        self._submit(feed.stream.flush() if has_waited else feed.stream.ready())
        self._publish_state()
        self._loop_closure.tick(self._recorder.recorder.session_id)

    def _submit(self, frames: Iterable[Frame]) -> None:
        stream = self._feed.stream
        self._recorder.count(stream.frames_read, stream.frames_rejected)
        for frame in frames:
            self._recorder.submit(frame)
        self._recorder.note(stream.take_grid(), stream.take_jumps())
        if self._recorder.has_unsaved_jump and not self._told_unsaved:
            self._publish_state()

    def _pose(self) -> tuple[BasePose | None, float]:
        """The base's newest pose, and the seconds for which a transform that it rests on has stood still."""
        stream, now = self._feed.stream, time.monotonic()
        if (base := stream.latest_pose()) is None:
            return None, math.inf
        stamp_ns = stream.known_until_ns(base)
        if stamp_ns is None or stamp_ns != self._last_pose[0]:
            self._last_pose = stamp_ns, now
        return base, now - self._last_pose[1]

    def _set_paused(self, paused: bool, response: Trigger.Response) -> Trigger.Response:
        if not self.is_active:
            response.message = "The psfr node is not active."
            return response
        self._submit(self._feed.stream.flush())  # frames that wait for a pose belong to the time before
        try:
            (self._recorder.pause if paused else self._recorder.resume)()
            response.success, response.message = True, "Paused." if paused else "Recording."
        except OSError as error:
            response.message = (
                f"Paused, but {error.filename}, which says so after a restart, can't be changed."
            )
        self._publish_state()
        return response

    def _publish_retention(self, frame: Frame, tracking: Tracking) -> None:
        self._retention.publish(
            msg.Retention(
                header=Header(stamp=time_message(frame.stamp_ns)),
                source_index=frame.index,
                corners=int(tracking.corners),
                central_corners=int(tracking.central_corners),
                lost_patches=int(tracking.lost_patches),
                motion=float(tracking.motion),
                is_event=bool(tracking.is_event),
                ratios=[float(ratio) for ratio in tracking.ratios],
            )
        )

    def _publish_state(self) -> None:
        feed, recorder, now = self._feed, self._recorder, self.get_clock().now().to_msg()
        session_id = recorder.recorder.session_id
        if feed.is_replay and session_id:
            self._replayed_sessions.add(session_id)
        state = msg.RecorderState(
            header=Header(stamp=now),
            paused=recorder.is_paused,
            is_replay=feed.is_replay or session_id in self._replayed_sessions,
            session_id=session_id or 0,
            map_id=recorder.recorder.map_id or "",
            newest_stamp=time_message(feed.newest_stamp_ns),
            stamp_lag_s=feed.stamp_lag_s,
            frames_received=feed.stream.frames_read,
            frames_waiting=recorder.queued,
            frames_dropped=recorder.frames_dropped,
            frames_lost=feed.frames_lost,
        )
        base, age_s = self._pose()
        if base and base.error_m <= TOLERANCE_M and (age_s < SILENT_AFTER_S or feed.is_replay):
            state.has_pose, state.is_odometry = True, base.is_odometry
            state.pose = pose_message(on_the_ground(base), now)
        if (is_unsaved := recorder.has_unsaved_jump) != self._told_unsaved:
            self._unsaved_jump.publish(Bool(data=is_unsaved))
            self._told_unsaved = is_unsaved
        self._state.publish(state)

    def health(self) -> Iterator[Health]:
        yield from (self._camera_health(), self._pose_health(), self._recording_health())
        if self._loop_closure.health:
            yield self._loop_closure.health

    def _camera_health(self) -> Health:
        feed, dropped = self._feed, self._recorder.frames_dropped
        received, rejected = feed.stream.frames_read, feed.stream.frames_rejected
        then, received_then, missed_then = self._last_report
        now, _, missed = self._last_report = (
            time.monotonic(),
            received,
            feed.frames_lost + dropped + rejected,
        )
        values = {
            "topic": feed.name,
            "rate_hz": round((received - received_then) / (now - then), 1),
            "received": received,
            "lost": feed.frames_lost,
            "dropped": dropped,
            "rejected": rejected,
        }
        for images, age_s in zip(feed.images, feed.image_ages_s, strict=True):
            if age_s > SILENT_AFTER_S:
                silence = f"No images are coming on {images.topic}; run `focusgraph doctor`."
                return Health("camera", ERROR, silence, values)
        if missed > missed_then:
            return Health("camera", WARN, f"{missed - missed_then} frames were missed just now.", values)
        return Health("camera", OK, "Images are coming.", values)

    def _pose_health(self) -> Health:
        base, age_s = self._pose()
        values = {"frame": base.frame if base else "", "age_s": round(age_s, 2)}
        if base is None:
            return Health("pose", WARN, "No pose is coming; run `focusgraph doctor`.", values)
        if age_s > SILENT_AFTER_S:
            stopped = f"No pose is coming: the transform from {base.frame} to the base has stopped."
            return Health("pose", WARN, f"{stopped} Run `focusgraph doctor`.", values)
        if base.error_m > TOLERANCE_M:
            return Health(
                "pose", WARN, f"Localisation is unsure by {base.error_m:.1f} m; set the pose.", values
            )
        if base.is_odometry:
            return Health("pose", WARN, "Odometry only: goals won't outlast a restart.", values)
        return Health("pose", OK, "Localised.", values)

    def _recording_health(self) -> Health:
        live = self._recorder
        values = {
            "stored": live.recorder.frames_stored,
            "unchanged": live.recorder.frames_unchanged,
            "unsaved": live.frames_unsaved,
            "waiting": live.queued,
        }
        if live.problem:
            return Health("recording", ERROR, live.problem, values)
        if live.is_paused:
            return Health("recording", WARN, "Paused.", values)
        return Health("recording", OK, "Recording.", values)
