"""What each column of a pose file means."""

from __future__ import annotations

import math
import re
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.geometry import BODY_FROM_OPTICAL, Transform, base_under, is_optical
from focusgraph_ros.core.times import UNITS_NS, may_count_days, parse_time
from focusgraph_ros.sources.files.tables import Table, column_name, find_table, read_text
from focusgraph_ros.sources.notices import log
from focusgraph_ros.sources.ros.transforms import sample_of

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


_SCALES = {"cm": 0.01, "mm": 0.001, "deg": math.pi / 180}
_MISSING = {"", "nan", "-nan", "na", "n/a", "#n/a", "null", "none", "-"}


@dataclass(frozen=True)
class PoseFile:
    """One of the two is empty."""

    by_frame: dict[int | str, Transform]  # a frame's number, or its file's name
    by_time_ns: dict[int, Transform]


def read_poses(path: Path) -> PoseFile:
    text = read_text(path)
    delimited = find_table(path, text, lambda cells: {"x", "y"} <= find_columns(cells).keys())
    table = delimited or _spaced(path, text)
    columns = find_columns(table.header)
    if "yaw" not in columns and not columns.keys() >= set(QUATERNION):
        raise InputError(f"{path} gives no heading: add a yaw column, or qx, qy, qz and qw.")
    if not columns.keys() & {"frame", "time"}:
        raise InputError(f"{path} doesn't say which frame each pose is for: add a frame or a time column.")
    if columns.keys() >= {"frame", "time"}:
        frames = {cells[columns["frame"].place] for _, cells in table.rows}
        if len(frames) < len(table.rows) / 2 + 1:  # such a column names the coordinate frame
            del columns["frame"]
    if "frame" not in columns:
        _refuse_days(path, table, columns)
    poses = _keyed_poses(path, table, columns)
    bases = dict(zip(poses, _as_bases(list(poses.values())), strict=True))
    return PoseFile(bases, {}) if "frame" in columns else PoseFile({}, bases)  # type: ignore[arg-type]


def _spaced(path: Path, text: str) -> Table:
    """Columns parted by spaces: under a header of their own, or else TUM's."""
    header = TUM_HEADER
    rows: list[tuple[int, list[str]]] = []
    for line, content in enumerate(text.split("\n"), 1):
        cells = content.lstrip("#% ").split()
        is_comment = content.lstrip().startswith(("#", "%"))
        names = find_columns([] if rows else cells).keys()
        if names > {"x", "y"} and (
            not is_comment or (names & {"frame", "time"} and len(names) == len(cells))
        ):
            header = cells
        elif cells and not is_comment:
            if len(cells) != len(header):
                raise InputError(
                    f"{path}, line {line}: not a pose. Give CSV with a header such as frame,x,y,yaw, "
                    f"or TUM's `{' '.join(TUM_HEADER)}`."
                )
            rows.append((line, cells))
    return Table(header, rows)


def _refuse_days(path: Path, table: Table, columns: dict[str, Column]) -> None:
    """Seconds since boot can be as large as a spreadsheet's count of days, but they soon change."""
    place, unit = columns["time"]
    times = [cells[place] for _, cells in table.rows]
    if not unit and times and all(map(may_count_days, times)) and len({time[:5] for time in times}) <= 2:
        raise InputError(f"{path}: is {times[0]} a date? Format it as one, or name its column time_s.")


def _keyed_poses(path: Path, table: Table, columns: dict[str, Column]) -> dict[int | str, Transform]:
    poses: dict[int | str, Transform] = {}
    for line, cells in table.rows:
        try:
            if pose := _pose(cells, columns):
                key = _key(cells, columns)
                if math.dist(astuple(poses.setdefault(key, pose)), astuple(pose)) > 0.1:
                    raise InputError(
                        "An earlier line has another pose for this frame or time. Was it rounded?"
                    )
        except InputError as error:
            raise InputError(f"{path}, line {line}: {error}") from None
    if not poses:
        raise InputError(f"{path} holds no poses: write one a line.")
    return poses


def _key(cells: list[str], columns: dict[str, Column]) -> int | str:
    if "frame" in columns:
        cell = cells[columns["frame"].place]
        if whole := re.fullmatch(r"\+?(\d{1,19})([.,]0*)?", cell):
            return int(whole[1])
        if not cell:
            raise InputError("The frame is empty: give its number or its file's name.")
        return re.split(r"[/\\]", cell)[-1]
    place, unit = columns["time"]
    time_ns = parse_time(_plain(cells[place]), unit if unit in UNITS_NS else None)
    return time_ns + (parse_time(cells[columns["nanosec"].place], "ns") if "nanosec" in columns else 0)


def _pose(cells: list[str], columns: dict[str, Column]) -> Transform | None:
    """None for a row with a value missing, as where tracking was lost."""
    has_quaternion = columns.keys() >= set(QUATERNION)
    names = ("x", "y", "z", *(QUATERNION if has_quaternion else ["yaw"]))
    values = [_number(cells, name, columns[name]) if name in columns else 0.0 for name in names]
    if not math.isfinite(sum(values)) or (has_quaternion and not any(values[3:])):
        return None
    if not has_quaternion:
        if columns["yaw"].unit is None and abs(values[3]) > math.tau + 0.01:
            raise InputError(f"Is the yaw {values[3]:g} in degrees? Name its column yaw_deg or yaw_rad.")
        values[3:] = [0.0, 0.0, math.sin(values[3] / 2), math.cos(values[3] / 2)]
    sample = sample_of(values)
    if sample is None:
        raise InputError("qx, qy, qz and qw aren't a unit quaternion: check the columns' order.")
    return Transform(*sample)


def _number(cells: list[str], name: str, column: Column) -> float:
    cell = cells[column.place]
    try:
        return (
            math.nan if cell.lower() in _MISSING else float(_plain(cell)) * _SCALES.get(column.unit or "", 1)
        )
    except ValueError:
        raise InputError(f"{name} is {cell[:40]!r}: write a plain number, such as -1.25.") from None


def _plain(number: str) -> str:
    """With a decimal point and an ASCII minus."""
    return number.replace(",", ".").replace("−", "-")


def _as_bases(poses: list[Transform]) -> list[Transform]:
    """Robots and carried cameras stay about upright, so the axis that points up tells them apart."""
    mean = (
        Rotation.from_quat([(pose.qx, pose.qy, pose.qz, pose.qw) for pose in poses]).as_matrix().mean(axis=0)
    )
    _, y_spread, z_spread = np.ptp([pose.translation for pose in poses], axis=0)
    if mean[1, 1] > max(mean[2, 2], 0.7) and z_spread > y_spread:
        log.warning("The poses' world has y down, as in visual odometry: turning it so that z is up.")
        return [base_under(BODY_FROM_OPTICAL @ pose) for pose in poses]
    return [base_under(pose) for pose in poses] if is_optical(mean) else poses
