"""The files that make up a bag. `metadata.yaml` isn't read, because a power loss leaves none."""

from __future__ import annotations

from pathlib import Path

from natsort import natsorted

MCAP, SQLITE, ROS1, ZSTD = b"\x89MCAP", b"SQLite format 3", b"#ROSBAG V2.0\n", b"\x28\xb5\x2f\xfd"
SUFFIXES = (".mcap", ".db3", ".bag", ".bag.active", ".mcap.zstd", ".db3.zstd")


def is_bag(path: Path) -> bool:
    return bool(bag_files(path))


def bag_files(path: Path) -> list[Path]:
    """A bag's splits in order, given its folder, its `metadata.yaml` or a bare file."""
    if path.is_file() and path.name != "metadata.yaml":
        is_named_so = path.name.lower().endswith(SUFFIXES)
        return [path] if is_named_so or (kind_of(path) and not _is_another_database(path)) else []
    files = [
        file
        for file in (path if path.is_dir() else path.parent).iterdir()
        if file.name.lower().endswith(SUFFIXES) and not file.name.startswith(".") and file.is_file()
    ]
    # A split may be there twice: `ros2 bag play` unpacks it, and a recorder may die while packing it.
    return natsorted(
        (file for file in files if file.suffix != ".zstd" or file.with_suffix("") not in files), str
    )


def kind_of(file: Path) -> bytes | None:
    with file.open("rb") as stream:
        start = stream.read(16)
    return next((magic for magic in (MCAP, SQLITE, ROS1, ZSTD) if start.startswith(magic)), None)


def _is_another_database(file: Path) -> bool:
    """Such as a memory. Its header has an application id, and rosbag2 sets none."""
    with file.open("rb") as stream:
        header = stream.read(72)
    return header.startswith(SQLITE) and any(header[68:])
