"""Open a recording of any kind."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from pathlib import Path

from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.frames import Source
from focusgraph_ros.core.paths import expanded
from focusgraph_ros.settings.camera import CameraSettings
from focusgraph_ros.sources.bags.files import is_bag
from focusgraph_ros.sources.files import rgbd
from focusgraph_ros.sources.files.folder import FolderSource, entries, pictures_below, pictures_in
from focusgraph_ros.sources.files.posed_source import FilePoses, PosedSource
from focusgraph_ros.sources.files.timing import Timing
from focusgraph_ros.sources.files.video import VideoSource
from focusgraph_ros.sources.notices import Notices, log
from focusgraph_ros.sources.ros.transforms import frame_name
from focusgraph_ros.sources.views import Viewer


def open_source(
    path: Path,
    camera: CameraSettings,
    *,
    fps: float | None = None,
    topic: str | None = None,
    poses: Path | None = None,
    start_ns: int | None = None,
    misses_poses: bool = False,
) -> Source:
    """A bag, a video or a folder of pictures. `fps` and `start_ns` time one that has no times of its own.

    If the caller `misses_poses`, a video or a folder without any gets a warning, as a bag always does.
    """
    try:
        path, files, depths = located(path), list[Path](), None
        source = _open(path, camera, Timing(fps, start_ns), topic, poses is None)
        if isinstance(source, FolderSource):
            files = source.files
            if found := rgbd.depth_files(path, files):
                depths = rgbd.FolderDepths(path, found, camera.depth_unit_m)
            if poses is None and (depths or files[0].parent != path):
                poses = rgbd.poses_in(path)
    except OSError as error:
        raise InputError(f"Can't read {error.filename or path}: {error.strerror}.") from None
    source.origin = replace(source.origin, map_id=camera.map_id or None)
    found_poses = FilePoses(Path(poses), source, frame_name(camera.map_frame), files) if poses else None
    if is_bag(path):
        return PosedSource(source, found_poses, None) if poses else source
    if poses is None and misses_poses:
        log.warning("The frames of %s have no pose, so answers give no place to go. Give --poses.", path.name)
    tagged = source.layout if isinstance(source, VideoSource) else None
    return PosedSource(source, found_poses, partial(Viewer, camera, Notices(), tagged), depths)


def located(path: Path) -> Path:
    """The full path of a recording that is there."""
    path = expanded(path).resolve()
    if not path.is_file() and not path.is_dir():
        raise InputError(f"There is no file or folder {path}: give a bag, a video or a folder of pictures.")
    return path


def _open(path: Path, camera: CameraSettings, timing: Timing, topic: str | None, needs_poses: bool) -> Source:
    if is_bag(path):
        from focusgraph_ros.sources.bags.source import BagSource

        source = BagSource(path, camera, topic, needs_poses)
        timing.overruled_by_stamps(path.name)
        return source
    if topic:
        raise InputError(f"--topic chooses a camera in a bag, and {path} isn't one: leave it out.")
    if path.is_file():
        return VideoSource(path, timing, is_single=camera.image_kind == "plain")
    if not (pictures_in(path) or pictures_below(path)):
        inside = [entry.name for entry in entries(path)]
        remedy = f"give one of its entries ({', '.join(inside[:8])})" if inside else "it is empty"
        raise InputError(f"{path} holds no pictures and no bag: {remedy}.")
    return FolderSource(path, timing)
