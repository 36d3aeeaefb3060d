"""Where the base and the camera were, from tf, odometry and a localiser's poses."""

from __future__ import annotations

import math
from bisect import bisect_right
from dataclasses import dataclass, replace

from focusgraph_ros.core.covariance import Covariances
from focusgraph_ros.core.geometry import BODY_FROM_OPTICAL, BasePose, Transform, base_under, is_optical
from focusgraph_ros.core.jumps import SLACK_M, Jump
from focusgraph_ros.core.times import SECOND_NS
from focusgraph_ros.settings.camera import CameraSettings
from focusgraph_ros.sources.notices import Notices
from focusgraph_ros.sources.ros import jumps, robot_frames, topics
from focusgraph_ros.sources.ros.robot_frames import USUAL_BASES, prefix_of
from focusgraph_ros.sources.ros.transforms import (
    HISTORY_NS,
    MAX_GAP_NS,
    Sample,
    Track,
    TransformTree,
    frame_name,
)

CORRECTION_LIFE_NS = 10 * SECOND_NS  # a localiser that is silent for longer has stopped
RESTING_M = 1.0  # a localiser's pose holds for any time while odometry stays this near
Step = tuple[Transform, Transform]  # the base's pose before and after a jump


@dataclass
class _PoseTopic:
    track: Track
    child: str  # the frame that it places; "" for the base


class Locator:
    """A `patient` lookup gives only what no later message can improve; any other gives the best there is.

    Each `add_` method returns the jumps that the sample makes in the base's pose.
    """

    def __init__(self, camera: CameraSettings, notices: Notices) -> None:
        self._map, self._odom, self._base = map(
            frame_name, (camera.map_frame, camera.odom_frame, camera.base_frame)
        )
        self._camera, self._notices = camera, notices
        self.covariances = Covariances()
        self._tree = TransformTree(self._is_needed)
        self._odometry: _PoseTopic | None = None
        self._localiser: _PoseTopic | None = None
        self._anchor: tuple[int, BasePose] | None = None  # odometry at the stamp of a localiser's pose
        self._camera_frames: set[str] = set()
        self._base_frames: dict[tuple[int, str, str], str | None] = {}

    def add_transform(
        self, parent: str, child: str, stamp_ns: int, sample: Sample, static: bool, camera_frame: str
    ) -> list[Jump]:
        step, old = None, self._tree.tracks.get(child)
        if old and old.parent == parent and old.samples[-1] != sample:
            step = self._step(old, child, None if static else stamp_ns, sample, camera_frame)
        track = self._tree.add(parent, child, 0 if static else stamp_ns, sample, static)
        track.is_correction = self._is_odom(child)
        return self._jumps_from(parent, 0 if static else stamp_ns, step)

    def add_odometry(
        self, parent: str, child: str, stamp_ns: int, sample: Sample, camera_frame: str
    ) -> list[Jump]:
        parent, old, step = parent or self._odom, self._odometry, None
        if (
            old
            and _goes_on(old, parent, child)
            and jumps.in_motion(old.track, stamp_ns, sample, parent != self._map)
        ):
            step = Transform(*old.track.samples[-1]), Transform(*sample)
        self._odometry = _extended(old, parent, child, stamp_ns, sample)
        is_unused = step and parent in self._tree.ancestry(self._carrier(camera_frame))
        return [] if is_unused else self._jumps_from(parent, stamp_ns, step)

    def add_pose(
        self, parent: str, child: str, stamp_ns: int, sample: Sample, camera_frame: str
    ) -> list[Jump]:
        parent, old, anchor = parent or self._map, self._localiser, self._anchor
        before = None
        has_odometry = self._local(self._carrier(camera_frame), None, False) is not None
        if old and _goes_on(old, parent, child) and not old.track.restarts_at(stamp_ns):
            may_jump = has_odometry or jumps.in_motion(old.track, stamp_ns, sample, is_odometry=False)
            before = self.base(None, camera_frame, False) if may_jump else None
        self._localiser = _extended(old, parent, child, stamp_ns, sample)
        after = before and self.base(None, camera_frame, False)
        self._anchor = anchor  # odometry may not have reached this stamp yet
        if not (before and after) or before == after or before.frame != after.frame:
            return []
        return self._jumps_from(parent, stamp_ns, (before.frame_from_base, after.frame_from_base))

    def known_until_ns(self, pose: BasePose, camera_frame: str) -> int | None:
        """The stamp up to which every link from the pose's frame to the base is known. None if static."""
        above, below = (set(self._tree.ancestry(one)) for one in (pose.frame, self._carrier(camera_frame)))
        tracks = []
        if self._odometry and not above & below:
            below, tracks = set(self._tree.ancestry(self._odometry.track.parent)), [self._odometry.track]
        tracks += [self._tree.tracks[child] for child in above ^ below if child in self._tree.tracks]
        ends_ns = [
            one.stamps_ns[-1] + one.is_correction * CORRECTION_LIFE_NS for one in tracks if not one.is_static
        ]
        if self._localiser and not above & below and not topics.rests_in_silence(self._camera.pose_topic):
            ends_ns.append(self._localiser.track.stamps_ns[-1] + bool(ends_ns) * CORRECTION_LIFE_NS)
        return min(ends_ns, default=None)

    def restarts_at(self, child: str | None, stamp_ns: int, camera_frame: str) -> bool:
        """Whether a stamp takes back in time a transform that places the base. No `child` means odometry."""
        odometry = self._odometry.track if self._odometry else None
        track = odometry if child is None else self._tree.tracks.get(child)
        if track is None or not track.restarts_at(stamp_ns):
            return False
        base = self._base_frame(camera_frame)
        return child is None or base is None or child in self._tree.ancestry(base) or child == self._odom

    def forget_after(self, stamp_ns: int) -> None:
        self._tree.forget_after(stamp_ns)
        self._odometry, self._localiser = (
            topic if topic and topic.track.stamps_ns[-1] <= stamp_ns else None
            for topic in (self._odometry, self._localiser)
        )
        self._anchor = None

    def has_motion(self) -> bool:
        return bool(self._odometry) or any(not track.is_static for track in self._tree.tracks.values())

    def base(self, stamp_ns: int | None, camera_frame: str, patient: bool) -> BasePose | None:
        """The base's pose at a time, or the newest. Without a base, the camera stands in for it."""
        base = self._base_frame(camera_frame)
        pose = self._placed(base or camera_frame, stamp_ns, patient)
        if pose and base is None and is_optical(pose.frame_from_base.rotation.as_matrix()):
            return replace(pose, frame_from_base=base_under(pose.frame_from_base))
        return pose

    def mount(self, camera_frame: str, stamp_ns: int | None, patient: bool = False) -> Transform | None:
        """`base_from_camera`, in optical axes."""
        base = self._base_frame(camera_frame)
        mount = self._tree.lookup(base, camera_frame, stamp_ns, patient) if base else None
        return mount and self._optical(mount, camera_frame)

    def camera(self, pose: BasePose, stamp_ns: int, camera_frame: str, patient: bool) -> Transform | None:
        """The camera's pose, in optical axes and in the frame of `pose`."""
        if self._base_frame(camera_frame):
            mount = self.mount(camera_frame, stamp_ns, patient)
            return mount and pose.frame_from_base @ mount
        camera = self._tree.lookup(pose.frame, camera_frame, stamp_ns, patient)
        return camera and self._optical(camera, camera_frame)

    def _optical(self, camera: Transform, frame: str) -> Transform:
        """Simulators often label images with the camera's body frame, whose x axis looks ahead."""
        if "optical" in frame:
            return camera
        matrix = camera.rotation.as_matrix()
        is_body = not is_optical(matrix)
        if not is_body and matrix[2, 1] > -0.25:  # it is upright in neither kind of axes
            is_body = matrix[0, 0] > 0.7
            self._notices.warn(
                f"axes {frame}",
                f"The camera is taken to look along the {'x' if is_body else 'z'} axis of {frame!r}. If it "
                "doesn't, give its images a frame with `optical` in its name and z ahead.",
            )
        return camera @ BODY_FROM_OPTICAL if is_body else camera

    def _step(
        self, track: Track, child: str, stamp_ns: int | None, sample: Sample, camera_frame: str
    ) -> Step | None:
        """A static transform has no stamp."""
        if track.is_correction:
            has_restarted = stamp_ns is not None and track.restarts_at(stamp_ns)
            if has_restarted or not (base := self._base_in(child, camera_frame)):
                return None
            return Transform(*track.samples[-1]) @ base, Transform(*sample) @ base
        if stamp_ns is None or track.is_static:
            return None
        has_jumped = jumps.in_motion(track, stamp_ns, sample, track.parent != self._map)
        if not (has_jumped and (base := self._base_in(child, camera_frame))):
            return None
        return Transform(*track.samples[-1]) @ base, Transform(*sample) @ base

    def _base_in(self, frame: str, camera_frame: str) -> Transform | None:
        """The newest pose of the base in a frame that it hangs from."""
        base = self._carrier(camera_frame)
        if frame in self._tree.ancestry(base):
            return self._tree.lookup(frame, base, None, patient=False)
        pose = self._by_topic(self._odometry, base, None, patient=False)
        return pose.frame_from_base if pose and pose.frame == frame else None

    def _jumps_from(self, parent: str, stamp_ns: int, step: Step | None) -> list[Jump]:
        """The step is one in every frame above its own too."""
        if not step or Jump(parent, stamp_ns, *step).distance_m <= SLACK_M:
            return []
        found = []
        for frame in self._tree.ancestry(parent):
            above = self._tree.lookup(frame, parent, None, patient=False) or Transform()
            before, after = above @ step[0], above @ step[1]
            found.append(
                Jump(frame, stamp_ns, before, after, self.covariances.admitted_m(frame, before, after))
            )
        return found

    def _carrier(self, camera_frame: str) -> str:
        return self._base_frame(camera_frame) or camera_frame

    def _is_odom(self, frame: str) -> bool:
        return prefix_of(frame, self._odom) is not None

    def _is_needed(self, frame: str) -> bool:
        is_named = prefix_of(frame, self._base, self._odom, *USUAL_BASES) is not None
        return is_named or frame in self._camera_frames or frame == self._pose_child()

    def _pose_child(self) -> str:
        return next((topic.child for topic in (self._odometry, self._localiser) if topic), "")

    def _base_frame(self, camera_frame: str) -> str | None:
        key = (self._tree.version, camera_frame, self._pose_child())
        if key not in self._base_frames:
            if len(self._base_frames) > 64:
                self._base_frames, self._camera_frames = {}, set()
            self._base_frames[key] = robot_frames.base_frame(
                self._tree, self._base, camera_frame, self._camera.image_topic, self._pose_child()
            )
        self._camera_frames.add(camera_frame)
        return self._base_frames[key]

    def _placed(self, base: str, stamp_ns: int | None, patient: bool) -> BasePose | None:
        """In the map before any other frame, and from tf before a topic."""
        parents = [topic.track.parent for topic in (self._odometry, self._localiser) if topic]
        world = robot_frames.map_frame(self._tree, self._map, [base, *parents])
        if base != world and (pose := self._tree.lookup(world, base, stamp_ns, patient)):
            return BasePose(world, pose)
        if patient and world in self._tree.ancestry(base):
            return None
        odometry = self._by_topic(self._odometry, base, stamp_ns, patient)
        if odometry and (on_map := self._carried(odometry, world, stamp_ns, patient)):
            return on_map
        if self._localiser is None:
            return None if patient else self._local(base, stamp_ns, patient)
        local, located = self._local(base, stamp_ns, patient), self._located(base, stamp_ns, patient)
        on_map = located and self._carried(located, world, stamp_ns, patient)
        return on_map if patient else on_map or local or located

    def _carried(self, pose: BasePose, world: str, stamp_ns: int | None, patient: bool) -> BasePose | None:
        world_from_frame = self._tree.lookup(world, pose.frame, stamp_ns, patient)
        return BasePose(world, world_from_frame @ pose.frame_from_base) if world_from_frame else None

    def _local(self, base: str, stamp_ns: int | None, patient: bool) -> BasePose | None:
        """In `odom`, or else the root of the tf tree, or else the odometry topic's frame."""
        by_topic = self._by_topic(self._odometry, base, stamp_ns, patient)
        ancestry = list(self._tree.ancestry(base))
        odom = next((frame for frame in ancestry if self._is_odom(frame)), None)
        root = odom or ancestry[-1]
        moves = any(not self._tree.tracks[child].is_static for child in ancestry[: ancestry.index(root)])
        pose = self._tree.lookup(root, base, stamp_ns, patient) if moves and (odom or not by_topic) else None
        return BasePose(root, pose, is_odometry=True) if pose else by_topic

    def _by_topic(
        self, topic: _PoseTopic | None, base: str, stamp_ns: int | None, patient: bool
    ) -> BasePose | None:
        pose = topic.track.at(stamp_ns, patient) if topic else None
        if topic is None or pose is None:
            return None
        if robot_frames.of_two_robots(topic.child, base):
            return None
        if child_from_base := topic.child and self._tree.lookup(topic.child, base, stamp_ns, patient):
            pose = pose @ child_from_base
        elif is_optical(pose.rotation.as_matrix()):
            pose = base_under(pose)
        return BasePose(topic.track.parent, pose, is_odometry=True)

    def _located(self, base: str, stamp_ns: int | None, patient: bool) -> BasePose | None:
        """The localiser's last pose, moved on by odometry. Without odometry, its poses alone."""
        assert self._localiser
        stamps_ns = self._localiser.track.stamps_ns
        now_ns = stamps_ns[-1] if stamp_ns is None else stamp_ns
        last_ns = stamps_ns[max(0, bisect_right(stamps_ns, now_ns) - 1)]
        if last_ns - now_ns > MAX_GAP_NS or (patient and stamps_ns[-1] < now_ns):
            return None
        last = self._by_topic(self._localiser, base, last_ns, False)
        local = self._local(base, stamp_ns, False)
        rests = topics.rests_in_silence(self._camera.pose_topic)
        if last and local:
            if not self._anchor or (self._anchor[0], self._anchor[1].frame) != (last_ns, local.frame):
                then = self._local(base, last_ns, False) or (local if rests else None)
                self._anchor = (last_ns, then) if then and then.frame == local.frame else None
            if self._anchor:
                moved = self._anchor[1].frame_from_base.inverse() @ local.frame_from_base
                holds = now_ns - last_ns <= HISTORY_NS or math.hypot(moved.x, moved.y) <= RESTING_M
                return replace(last, frame_from_base=last.frame_from_base @ moved) if holds else None
        pose = self._by_topic(self._localiser, base, stamp_ns, patient)
        if pose or not rests or self._local(base, None, False):  # with odometry, standing still is no guess
            return pose
        if now_ns - last_ns > MAX_GAP_NS:
            self._notices.warn(
                "resting",
                f"While {self._camera.pose_topic} is silent, the robot is taken to stand still. "
                "With odometry or tf, that would be known.",
            )
        return last


def _goes_on(topic: _PoseTopic | None, parent: str, child: str) -> bool:
    return topic is not None and (topic.track.parent, topic.child) == (parent, child)


def _extended(topic: _PoseTopic | None, parent: str, child: str, stamp_ns: int, sample: Sample) -> _PoseTopic:
    if topic is None or not _goes_on(topic, parent, child):
        topic = _PoseTopic(Track(parent), child)
    topic.track.add(stamp_ns, sample)
    return topic
