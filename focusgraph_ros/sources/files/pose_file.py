"""Pose files: tables, whose columns are found by their names, and matrices."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from dataclasses import astuple, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from natsort import natsorted

from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.geometry import Transform, base_under
from focusgraph_ros.core.paths import expanded
from focusgraph_ros.core.times import UNITS_NS, may_count_days, parse_time
from focusgraph_ros.core.trajectory import matrices, transform_of
from focusgraph_ros.sources.files.pose_axes import reading_of
from focusgraph_ros.sources.files.pose_matrices import SIZES, matrix_pose
from focusgraph_ros.sources.files.tables import Table, column_name, find_table, plain_number, read_text
from focusgraph_ros.sources.notices import log
from focusgraph_ros.sources.ros.transforms import sample_of

TUM_HEADER = ["time", "x", "y", "z", "qx", "qy", "qz", "qw"]
QUATERNION = ("qx", "qy", "qz", "qw")
MAX_CLASHES = 0.1  # the share of lines that may give a frame or time another pose
CLEARLY_BETTER = 0.05  # in plausibility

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
_GROUPED = re.compile(r"[-−+]?[1-9]\d{0,2}[,.]\d{3}")
_SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]")
_MISSING = {"", "nan", "-nan", "na", "n/a", "#n/a", "null", "none", "-"}


Poses = dict[Any, Transform]  # by frame or by time


@dataclass(frozen=True)
class PoseFile:
    """Poses in a world with z up. One of the two tables is empty."""

    by_frame: dict[int | str, Transform] = field(default_factory=dict)  # by its number, or its file's name
    by_time_ns: dict[int, Transform] = field(default_factory=dict)
    is_optical: bool = False  # they are the camera's
    lines: int | None = None  # where only its line says which frame a pose is for

    def base(self, pose: Transform) -> Transform:
        return base_under(pose) if self.is_optical else pose


def read_poses(path: Path) -> PoseFile:
    """A file, or a folder that has a file for each picture."""
    lines, is_timed = None, False
    if expanded(path).is_dir():
        poses = _matrix_files(expanded(path))
    elif rows := _matrix_rows(text := read_text(path)):
        poses, is_timed = _matrices(path, rows)
        lines = len(rows) if len(rows[0][1]) in SIZES else None
    else:
        poses, is_timed = _table(path, text)
    keys = natsorted(poses) if any(isinstance(key, str) for key in poses) else sorted(poses)
    reading = reading_of(matrices([poses[key] for key in keys]))
    if reading.is_turned:
        log.warning("The world of %s is a camera's, as in visual odometry: turning it so that z is up.", path)
        poses = dict(zip(keys, map(transform_of, reading.poses), strict=True))
    if reading.is_optical and reading.forwardness < -0.5:
        log.warning(
            "The camera of %s mostly moves backwards. If the file has ARKit's or OpenGL's axes, its headings "
            "are wrong: convert it to optical axes, with z ahead and y down.",
            path,
        )
    return PoseFile({} if is_timed else poses, poses if is_timed else {}, reading.is_optical, lines)


def _matrix_files(folder: Path) -> Poses:
    """By the number in each one's name."""
    poses = {}
    for file in [*folder.glob("*.pose.txt")] or folder.glob("[!.]*.txt"):
        try:
            if (digits := re.findall(r"\d+", file.stem)) and (pose := matrix_pose(read_text(file).split())):
                poses[str(int(digits[-1]))] = pose
        except InputError as error:
            raise InputError(f"{file}: {error}") from None
    if not poses:
        raise InputError(f"{folder} holds no poses: give a pose file, or a folder of matrices such as 0.txt.")
    return poses


def _matrix_rows(text: str) -> list[tuple[int, list[str]]]:
    """The lines of a file of matrices, which has no header. A frame or a time may stand before each."""
    rows: list[tuple[int, list[str]]] = []
    for line, content in enumerate(text.split("\n"), 1):
        cells = re.findall(r"[^\s;]+", content.replace(", ", " "))
        cells = cells[0].split(",") if len(cells) == 1 else cells
        if content.lstrip().startswith(("#", "%")):
            if not rows and find_columns(cells).keys() > {"x", "y"}:
                return []
        elif any(cells):
            is_matrix = {len(cells), len(cells) - 1} & set(SIZES) and not re.search("[xy]", content.lower())
            if not (rows or is_matrix):
                return []
            rows.append((line, cells))
    return rows


def _matrices(path: Path, rows: list[tuple[int, list[str]]]) -> tuple[Poses, bool]:
    width = len(rows[0][1])
    if odd := next((line for line, cells in rows if len(cells) != width), None):
        raise InputError(f"{path}, line {odd}: not a pose. Give each line {width} numbers, like the first.")
    if width in SIZES:
        rows = [(line, [str(index), *cells]) for index, (line, cells) in enumerate(rows)]
    is_timed = not all(re.fullmatch(r"\d{1,9}", cells[0]) for _, cells in rows)
    columns = {"time" if is_timed else "frame": Column(0, None)}
    return _keyed_poses(path, rows, columns, lambda cells: matrix_pose(cells[1:])), is_timed


def _table(path: Path, text: str) -> tuple[Poses, bool]:
    """The poses, and whether they are keyed by time."""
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
    _refuse_thousands(path, table, columns)
    poses = _keyed_poses(path, table.rows, columns, lambda cells: _pose(cells, columns))
    if table.header is TUM_HEADER:
        _refuse_another_order(path, [poses[key] for key in sorted(poses)])
    return poses, "frame" not in columns


def _refuse_another_order(path: Path, poses: list[Transform]) -> None:
    """Without a header the order is TUM's, but many programs write w first."""
    others = [Transform(one.x, one.y, one.z, one.qy, one.qz, one.qw, one.qx) for one in poses]
    as_written, w_first = (reading_of(matrices(one)) for one in (poses, others))
    is_visual_odometry = as_written.is_turned and abs(poses[0].qw) > 0.9999
    if not is_visual_odometry and w_first.plausibility > as_written.plausibility + CLEARLY_BETTER:
        raise InputError(
            f"Do the quaternions of {path} begin with w? Say which in a first line: "
            f"`# time x y z qw qx qy qz` or `# {' '.join(TUM_HEADER)}`."
        )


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


def _refuse_thousands(path: Path, table: Table, columns: dict[str, Column]) -> None:
    """Refuse numbers such as 1,200 and 1.200 where the mark may be a thousands separator.

    It may be one if the file uses both marks, or if three digits follow every mark.
    """
    places = [column.place for name, column in columns.items() if name not in ("frame", "time")]
    numbers = [cells[place] for _, cells in table.rows for place in places]
    comma, point = (next((one for one in numbers if mark in one), None) for mark in ",.")
    if comma and point:
        found = " and ".join(dict.fromkeys([comma[:40], point[:40]]))
        raise InputError(f"{path} has commas and points in {found}: save it with no thousands separator.")
    marked = [one for one in numbers if re.search("[,.]", one)]
    has_small_unit = any(column.unit in ("mm", "cm") for column in columns.values())
    if marked and (comma or has_small_unit) and all(map(_GROUPED.fullmatch, marked)):
        raise InputError(
            f"{path}: does {marked[0]} have a thousands separator? Save it with none, or with four decimals."
        )


def _keyed_poses(
    path: Path,
    rows: list[tuple[int, list[str]]],
    columns: dict[str, Column],
    pose_in: Callable[[list[str]], Transform | None],
) -> Poses:
    """An estimator may give one time twice. Neither pose is then used, unless they agree."""
    poses: Poses = {}
    clashes: dict[int, int | str] = {}  # by line
    for line, cells in rows:
        try:
            if pose := pose_in(cells):
                key = _key(cells, columns)
                first = poses.setdefault(key, pose)
                if first is not pose and not _agree(first, pose):
                    clashes[line] = key
        except InputError as error:
            raise InputError(f"{path}, line {line}: {error}") from None
    if not poses:
        raise InputError(f"{path} holds no poses: write one a line.")
    if clashes:
        clash = f"{path}, line {min(clashes)}: An earlier line has another pose for this frame or time."
        if len(clashes) > MAX_CLASHES * len(rows):
            raise InputError(f"{clash} Was it rounded?")
        log.warning("%s Both are left out, and any like them.", clash)
    left_out = set(clashes.values())
    return {key: pose for key, pose in poses.items() if key not in left_out}


def _agree(one: Transform, other: Transform) -> bool:
    turn_rad = (one.rotation.inv() * other.rotation).magnitude()
    return math.dist(astuple(one)[:3], astuple(other)[:3]) <= 0.1 and turn_rad <= 0.2


def _key(cells: list[str], columns: dict[str, Column]) -> int | str:
    if "frame" in columns:
        cell = cells[columns["frame"].place]
        if whole := re.fullmatch(r"\+?(\d{1,19})([.,]0*)?", cell):
            return int(whole[1])
        if re.fullmatch(r"\d([.,]\d+)?[eE]\+\d\d", cell):  # as NumPy and spreadsheets save a number
            if (number := float(plain_number(cell))).is_integer():
                return int(number)
            raise InputError(f"The frame is {cell}: give a whole number.")
        if cell.lower() in _MISSING or _SPREADSHEET_ERROR.fullmatch(cell):
            raise InputError(f"The frame is {cell or 'empty'}: give its number or its file's name.")
        return re.split(r"[/\\]", cell)[-1]
    place, unit = columns["time"]
    time_ns = parse_time(plain_number(cells[place]), unit if unit in UNITS_NS else None)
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
    if cell.lower() in _MISSING:
        return math.nan
    try:
        return float(plain_number(cell)) * _SCALES.get(column.unit or "", 1)
    except ValueError:
        raise InputError(f"{name} is {cell[:40]!r}: write a plain number, such as -1.25.") from None
