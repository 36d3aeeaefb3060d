"""Which of tf's frames are the base and the map of the robot that carries a camera.

Several robots may share one tf, each with a prefix: `robot1/base_link` or `robot1_base_link`.
"""

from __future__ import annotations

from focusgraph_ros.sources.ros.transforms import TransformTree

USUAL_BASES = ("base_link", "base_footprint")


def prefix_of(frame: str, *names: str) -> str | None:
    """What stands before one of the names in the frame's, or None if it is none of them."""
    for name in names:
        if name and frame.endswith(name) and frame[: -len(name)][-1:] in ("", "/", "_"):
            return frame[: -len(name)]
    return None


def base_frame(
    tree: TransformTree, wanted: str, camera_frame: str, topic: str, pose_child: str
) -> str | None:
    """`pose_child` is the frame that the odometry places."""
    frames, names = tree.frames() | {pose_child}, (wanted, *USUAL_BASES)
    if wanted and wanted in frames and wanted not in USUAL_BASES:
        return wanted
    prefixes = {prefix for frame in frames if (prefix := prefix_of(frame, *names)) is not None}
    # The bases that carry the camera come first, from the top: a lower one is an arm's.
    carriers = [frame for frame in tree.ancestry(camera_frame) if frame in tree.tracks or frame == pose_child]
    found = [prefix for frame in reversed(carriers) if (prefix := prefix_of(frame, *names)) is not None]
    found += sorted(
        prefix
        for prefix in prefixes
        if prefix.endswith("/") and (camera_frame.startswith(prefix) or f"/{prefix}" in f"/{topic}")
    )
    found += [""] if "" in prefixes else []
    if not found and pose_child and not of_two_robots(pose_child, camera_frame):
        return None if "optical" in pose_child else pose_child
    if len(prefixes) == 1:
        found += [prefix for prefix in prefixes if not of_two_robots(prefix, camera_frame)]
    return next((prefix + name for prefix in found for name in names if prefix + name in frames), None)


def map_frame(tree: TransformTree, wanted: str, starts: list[str]) -> str:
    """The frame of that name if tf links it to one of `starts`, or else a prefixed one above them."""
    lines = [list(tree.ancestry(start)) for start in starts]
    if list(tree.ancestry(wanted))[-1] in (line[-1] for line in lines):
        return wanted
    return next((frame for line in lines for frame in line if prefix_of(frame, wanted)), wanted)


def of_two_robots(frame: str, other: str) -> bool:
    return "/" in frame and "/" in other and are_siblings(frame.split("/")[0], other.split("/")[0])


def are_siblings(name: str, other: str) -> bool:
    """Whether two names differ in their number alone, as `robot1` and `robot2`."""
    return name != other and name.rstrip("0123456789") == other.rstrip("0123456789")
