"""A source with what lies beside it: poses from a file, and a data set's depth."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import astuple, replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from statistics import median

from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.frames import Clock, Frame, Source
from focusgraph_ros.core.geometry import BODY_FROM_OPTICAL, BasePose, Transform
from focusgraph_ros.core.times import DAY_NS, SECOND_NS
from focusgraph_ros.sources.files.pose_file import read_poses
from focusgraph_ros.sources.files.rgbd import FolderDepths
from focusgraph_ros.sources.notices import log
from focusgraph_ros.sources.ros.transforms import MAX_GAP_NS, NEAR_NS, Track
from focusgraph_ros.sources.views import Viewer

LATE_START_NS = 60 * SECOND_NS  # times that start later aren't counted from the first frame


class PosedSource:
    def __init__(
        self,
        source: Source,
        poses: FilePoses | None,
        viewer: Callable[[], Viewer] | None,
        depths: FolderDepths | None = None,
    ) -> None:
        """Without a `viewer` the frames are views already, as a bag's are."""
        self.origin, self.length = source.origin, source.length
        self.frames_read = self.frames_rejected = 0
        self._source, self._poses, self._viewer, self._depths = source, poses, viewer, depths
        if depths and poses and not poses.file.is_optical:
            log.warning("%s places a base, so the camera is taken to be at it and to look ahead.", poses.path)

    def __iter__(self) -> Iterator[Frame]:
        viewers, unposed, first, front_yaw = defaultdict[str, Viewer](self._viewer), set(), None, 0.0
        for frame in self._source:
            self.frames_read, self.frames_rejected = self._source.frames_read, self._source.frames_rejected
            first, calibrate = first or frame, None
            if self._poses:
                pose, file = self._poses.at(frame, first.stamp_ns), self._poses.file
                base = BasePose(self._poses.map_frame, file.base(pose)) if pose else None
                # A bag's depth, jumps and mount come from its own poses, which the file replaces.
                frame = replace(frame, pose=base, depth=None, jumps=())
                front_yaw = (frame.camera_yaw or 0) if frame.camera == first.camera else front_yaw
                if file.is_optical and frame.camera_yaw is not None:
                    frame = replace(frame, camera_yaw=math.remainder(frame.camera_yaw - front_yaw, math.tau))
                if not pose:
                    unposed.add(frame.index)
                elif self._depths:
                    camera = pose if file.is_optical else pose @ BODY_FROM_OPTICAL
                    calibrate = partial(self._depths.calibrate, frame.index, camera)
            yield from viewers[frame.camera].frames(frame, None, calibrate) if self._viewer else [frame]
        self.frames_read, self.frames_rejected = self._source.frames_read, self._source.frames_rejected
        if self._poses and unposed:
            log.warning(
                "%s has no pose for %d of %d frames.", self._poses.path, len(unposed), self.frames_read
            )


class FilePoses:
    """Which pose of a file belongs to each frame of a source."""

    def __init__(self, path: Path, source: Source, map_frame: str, files: Sequence[Path]) -> None:
        self.path, self.map_frame, self._clock = path, map_frame, source.origin.clock
        self.file = poses = read_poses(path)
        if getattr(source, "cameras", 1) > 1 and (poses.by_frame or poses.is_optical):
            raise InputError(f"For several cameras, {path} must give the poses of the base, by time.")
        if poses.lines and source.length and poses.lines != source.length:
            raise InputError(
                f"{path} has {poses.lines} poses for {source.length} frames, so which goes with which is "
                "unknown: begin each line with its frame's number or its time."
            )
        self._by_index = _by_index(poses.by_frame, () if poses.lines else files)
        self._track = _track(map_frame, poses.by_time_ns) if poses.by_time_ns else None
        if not self._track and not any(index < (source.length or math.inf) for index in self._by_index):
            raise InputError(
                f"No frame in {path} is one of {source.origin.name}: count them from 0, or name files."
            )

    def at(self, frame: Frame, first_ns: int) -> Transform | None:
        if not self._track:
            return self._by_index.get(frame.index)
        shift_ns = clock_shift_ns(self.path, self._track.stamps_ns, self._clock, first_ns)
        return self._track.at(frame.stamp_ns + shift_ns)


def clock_shift_ns(path: Path, times_ns: Sequence[int], clock: Clock, first_ns: int) -> int:
    """From the clock of frames that start at `first_ns` to that of a file's sorted times."""
    start_ns, end_ns = times_ns[0], times_ns[-1]
    if clock == "none":
        return (start_ns if start_ns > LATE_START_NS else 0) - first_ns
    shift_ns = -first_ns if clock == "wall" and start_ns <= LATE_START_NS else 0
    if not start_ns - DAY_NS <= first_ns + shift_ns <= end_ns + NEAR_NS:
        raise InputError(
            f"{path} runs from {start_ns / SECOND_NS:.1f} to {end_ns / SECOND_NS:.1f} s, "
            f"and the frames start at {first_ns / SECOND_NS:.1f} s: "
            "put both on one clock, or key the poses by frame."
        )
    return shift_ns


def _track(frame: str, by_time_ns: dict[int, Transform]) -> Track:
    stamps_ns = sorted(by_time_ns)
    usual_gap_ns = int(median(b - a for a, b in pairwise(stamps_ns))) if stamps_ns[1:] else 0
    samples = [astuple(by_time_ns[stamp_ns]) for stamp_ns in stamps_ns]
    return Track(frame, max_gap_ns=max(MAX_GAP_NS, 2 * usual_gap_ns), stamps_ns=stamps_ns, samples=samples)


def _by_index(by_frame: dict[int | str, Transform], files: Sequence[Path]) -> dict[int, Transform]:
    """Keys are positions from 0, unless they fit the files' names, or the numbers in them, better."""
    by_position = {key: pose for key, pose in by_frame.items() if isinstance(key, int)}
    by_name = {
        index: by_frame[key]
        for index, file in enumerate(files)
        for key in (_number_in(file.stem), str(_number_in(file.stem)), file.stem, file.name)
        if key in by_frame
    }
    fitting = sum(key < len(files) for key in by_position)
    numbers_are_distinct = len({_number_in(file.stem) for file in files}) == len(files)
    if by_position and not numbers_are_distinct:
        return by_position
    is_better = len(by_name) > fitting or (len(by_name) == fitting and fitting < len(by_position))
    return by_name if by_name and is_better else by_position


def _number_in(stem: str) -> int | str:
    digits = re.findall(r"\d+", stem)
    return int(digits[-1]) if digits else stem
