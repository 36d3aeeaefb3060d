"""What each column of a pose file means."""

from __future__ import annotations

import re
from typing import NamedTuple

from focusgraph_ros.sources.tables import column_name

TUM_HEADER = ["time", "x", "y", "z", "qx", "qy", "qz", "qw"]
QUATERNION = ("qx", "qy", "qz", "qw")

_UNIT = re.compile(r"_(m|cm|mm|rad|deg|s|ms|us|ns|sec|seconds|radians|degrees|met(?:er|re)s)$")
_SHORT_UNITS = {"sec": "s", "seconds": "s", "radians": "rad", "degrees": "deg", "meters": "m", "metres": "m"}
# The longer forms are those of `rostopic echo -p`, PlotJuggler and EuRoC. A meaning's best form comes first.
_MEANINGS = [
    ("frame", r"(frame|image|img)(_?(index|idx|number|no|name|file))?|file_?(name)?|source_index"),
    ("time", r"(.*_)?header_stamp"),
    ("time", r"t|time|(time_?)?stamp|date_?time|sec|secs|seconds"),
    ("nanosec", r"(.*stamp_)?(nanosec|nsecs?)"),
    ("row", r"index|idx|frame_id"),
    *((axis, rf"((.*_)?(pos|position|translation)_?|[tp]_?|p_rs_r_)?{axis}") for axis in "xyz"),
    *(
        (f"q{axis}", rf"((.*_)?(quat|quaternion|orientation|rotation|rot)_?|q_?|q_rs_){axis}")
        for axis in "xyzw"
    ),
    ("yaw", r"yaw|theta|heading"),
]


class Column(NamedTuple):
    place: int
    unit: str | None


def find_columns(header: list[str]) -> dict[str, Column]:
    """The columns that mean something, under the names of `TUM_HEADER`, `frame`, `nanosec` and `yaw`."""
    columns: dict[str, Column] = {}
    names = [_name_and_unit(cell) for cell in header]
    for meaning, pattern in _MEANINGS:
        for place, (name, unit) in enumerate(names):
            if re.fullmatch(pattern, name):
                columns.setdefault(meaning, Column(place, unit))
    row = columns.pop("row", None)  # such a column counts frames only where nothing else keys the poses
    if row and "time" not in columns:
        columns.setdefault("frame", row)
    return columns


def _name_and_unit(cell: str) -> tuple[str, str | None]:
    name = column_name(cell)
    unit = _UNIT.search(name)
    return (name[: unit.start()], _SHORT_UNITS.get(unit[1], unit[1])) if unit else (name, None)
