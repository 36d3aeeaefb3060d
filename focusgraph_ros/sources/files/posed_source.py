"""A source whose poses come from a file."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import astuple, replace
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

LATE_START_NS = 60 * SECOND_NS  # times that start later aren't counted from the first frame


class PosedSource:
    def __init__(
        self,
        source: Source,
        path: Path,
        map_frame: str,
        files: Sequence[Path] = (),
        depths: FolderDepths | None = None,
    ) -> None:
        self.origin, self.length = source.origin, source.length
        self.frames_read = self.frames_rejected = 0
        self._source, self._path, self._map_frame, self._depths = source, path, map_frame, depths
        self._poses = poses = read_poses(path)
        if getattr(source, "cameras", 1) > 1 and (poses.by_frame or poses.is_optical):
            raise InputError(f"For several cameras, {path} must give the poses of the base, by time.")
        if poses.lines and self.length and poses.lines != self.length:
            raise InputError(
                f"{path} has {poses.lines} poses for {self.length} frames, so which goes with which is "
                "unknown: begin each line with its frame's number or its time."
            )
        if depths and not poses.is_optical:
            log.warning("%s places a base, so the camera is taken to be at it and to look ahead.", path)
        self._by_index = _by_index(poses.by_frame, () if poses.lines else files)
        self._track = _track(map_frame, poses.by_time_ns) if poses.by_time_ns else None
        if not self._track and not any(index < (self.length or math.inf) for index in self._by_index):
            raise InputError(
                f"No frame in {path} is one of {self.origin.name}: count them from 0, or name files."
            )

    def __iter__(self) -> Iterator[Frame]:
        shift_ns, unposed = None, 0
        for frame in self._source:
            self._count()
            if self._track:
                if shift_ns is None:
                    shift_ns = clock_shift_ns(
                        self._path, self._track.stamps_ns, self.origin.clock, frame.stamp_ns
                    )
                pose = self._track.at(frame.stamp_ns + shift_ns)
            else:
                pose = self._by_index.get(frame.index)
            unposed += pose is None
            yield self._placed(frame, pose)
        self._count()
        if unposed:
            log.warning("%s has no pose for %d of %d frames.", self._path, unposed, self.frames_read)

    def _placed(self, frame: Frame, pose: Transform | None) -> Frame:
        """A bag's depth and jumps come from its own poses, which the file replaces."""
        base = BasePose(self._map_frame, self._poses.base(pose)) if pose else None
        yaw = None if self._poses.is_optical else frame.camera_yaw
        frame = replace(frame, pose=base, depth=None, jumps=(), camera_yaw=yaw)
        if not (pose and self._depths):
            return frame
        return self._depths.added_to(frame, pose if self._poses.is_optical else pose @ BODY_FROM_OPTICAL)

    def _count(self) -> None:
        self.frames_read, self.frames_rejected = self._source.frames_read, self._source.frames_rejected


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
