"""Where the base and the camera were, from tf and odometry."""

from __future__ import annotations

from collections.abc import Iterator

from focusgraph_ros.core.geometry import BODY_FROM_OPTICAL, BasePose, Transform, base_under, is_optical
from focusgraph_ros.settings.camera import CameraSettings
from focusgraph_ros.sources.ros.transforms import Sample, Track, TransformTree, frame_name

USUAL_BASES = ("base_link", "base_footprint")


class Locator:
    """A `patient` lookup gives only what no later message can improve; any other gives the best there is."""

    def __init__(self, camera: CameraSettings) -> None:
        self._map, self._odom, self._base = map(
            frame_name, (camera.map_frame, camera.odom_frame, camera.base_frame)
        )
        self._tree = TransformTree()
        self._odometry: Track | None = None
        self._odometry_child = ""

    def add_transform(self, parent: str, child: str, stamp_ns: int, sample: Sample, static: bool) -> None:
        track = self._tree.add(parent, child, stamp_ns, sample, static)
        track.is_correction = self._is_odom(child)

    def add_odometry(self, parent: str, child: str, stamp_ns: int, sample: Sample) -> None:
        parent = parent or self._odom
        if self._odometry is None or (self._odometry.parent, self._odometry_child) != (parent, child):
            self._odometry, self._odometry_child = Track(parent), child
        self._odometry.add(stamp_ns, sample)

    def restarts_at(self, child: str | None, stamp_ns: int) -> bool:
        """Whether a stamp takes back in time a transform that places the base. No `child` means odometry."""
        track = self._odometry if child is None else self._tree.tracks.get(child)
        if track is None or not track.restarts_at(stamp_ns):
            return False
        base = self._base_frame()
        return child is None or base is None or track.is_correction or child in self._tree.ancestry(base)

    def forget_after(self, stamp_ns: int) -> None:
        self._tree.forget_after(stamp_ns)
        if self._odometry and self._odometry.stamps_ns[-1] > stamp_ns:
            self._odometry = None

    def has_motion(self) -> bool:
        return bool(self._odometry) or any(not track.is_static for track in self._tree.tracks.values())

    def base(self, stamp_ns: int | None, camera_frame: str, patient: bool) -> BasePose | None:
        """The base's pose at a time, or the newest. Without a base, the camera stands in for it."""
        base = self._base_frame()
        for frame, frame_from_base in self._candidates(base or camera_frame, stamp_ns, patient):
            if frame_from_base is None:
                continue
            if base is None and is_optical(frame_from_base.rotation.as_matrix()):
                frame_from_base = base_under(frame_from_base)
            return BasePose(frame, frame_from_base, is_odometry=frame != self._map)
        return None

    def camera(self, pose: BasePose, stamp_ns: int, camera_frame: str, patient: bool) -> Transform | None:
        """The camera's pose, in optical axes and in the frame of `pose`."""
        if base := self._base_frame():
            base_from_camera = self._tree.lookup(base, camera_frame, stamp_ns, patient)
            camera = base_from_camera and pose.frame_from_base @ base_from_camera
        else:
            camera = self._tree.lookup(pose.frame, camera_frame, stamp_ns, patient)
        if camera is None or "optical" in camera_frame or is_optical(camera.rotation.as_matrix()):
            return camera
        return camera @ BODY_FROM_OPTICAL  # simulators often label images with the camera's body frame

    def _is_odom(self, frame: str) -> bool:
        return self._odom in (frame, frame.rpartition("/")[2])

    def _base_frame(self) -> str | None:
        frames = self._tree.frames() | {self._odometry_child}
        for name in (self._base, *USUAL_BASES):
            if name and name in frames:
                return name
        if self._odometry_child:
            return None if "optical" in self._odometry_child else self._odometry_child
        prefixed = [frame for frame in frames if frame.endswith("/" + self._base)]
        return prefixed[0] if len(prefixed) == 1 else None

    def _candidates(
        self, base: str, stamp_ns: int | None, patient: bool
    ) -> Iterator[tuple[str, Transform | None]]:
        """Poses from best to worst: in the map before any other frame, and from tf before odometry."""
        ancestry = list(self._tree.ancestry(base))
        yield self._map, self._tree.lookup(self._map, base, stamp_ns, patient) if base != self._map else None
        odometry_reaches_map = self._odometry and self._map in self._tree.ancestry(self._odometry.parent)
        if patient and (self._map in ancestry or not odometry_reaches_map):
            return
        parent, parent_from_base = self._by_odometry(base, stamp_ns, patient)
        map_from_parent = parent_from_base and self._tree.lookup(self._map, parent, stamp_ns, patient)
        if parent_from_base and map_from_parent:
            yield self._map, map_from_parent @ parent_from_base
        if patient:
            return
        odom = next((frame for frame in ancestry if self._is_odom(frame)), None)
        root = odom or ancestry[-1]
        moves = any(not self._tree.tracks[child].is_static for child in ancestry[: ancestry.index(root)])
        if moves and (odom or parent_from_base is None):
            yield root, self._tree.lookup(root, base, stamp_ns, patient)
        yield parent, parent_from_base

    def _by_odometry(self, base: str, stamp_ns: int | None, patient: bool) -> tuple[str, Transform | None]:
        if self._odometry is None:
            return "", None
        parent_from_child = self._odometry.at(stamp_ns, patient)
        child_from_base = self._tree.lookup(self._odometry_child or base, base, stamp_ns, patient)
        if parent_from_child and child_from_base:
            return self._odometry.parent, parent_from_child @ child_from_base
        return self._odometry.parent, parent_from_child
