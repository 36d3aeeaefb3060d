"""The depth, calibration and poses that lie beside a data set's pictures."""

from __future__ import annotations

import json
import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import yaml

from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.geometry import Transform
from focusgraph_ros.sources.files.folder import entries, images_in, stamps_in_names
from focusgraph_ros.sources.files.tables import read_text
from focusgraph_ros.sources.images import PictureError, read_depth
from focusgraph_ros.sources.lenses import Lens
from focusgraph_ros.sources.notices import Notices, log
from focusgraph_ros.sources.ros.depth import MAX_SKEW_NS, DepthImage
from focusgraph_ros.sources.views import Ranging

# The TUM RGB-D benchmark has no calibration among its files. This is the default of its camera, a Kinect.
TUM_UNIT_M, TUM_LENS = 1 / 5000, Lens((640, 480), (525.0, 525.0, 319.5, 239.5))

_CALIBRATION = re.compile(r"intrinsic|calib|cam(era)?(_?(info|params))?$|^k$")
_TRAJECTORY = re.compile(r"(ground_?truth|poses?|traj(ectory)?)(\.txt|\.csv|\.tum)?")
_WHOLE_IMAGE = SimpleNamespace(width=0, height=0, x_offset=0, y_offset=0)


def depth_files(root: Path, pictures: Sequence[Path]) -> dict[int, Path]:
    """By the position of the picture that each goes with: that of the nearest stamp, or the same number."""
    folders = [one for one in entries(root) if one.is_dir() and one.name.lower() in ("depth", "depths")]
    beside = [file for file in images_in(pictures[0].parent) if "depth" in file.name.lower()]
    files = images_in(folders[0]) if folders else [] if pictures[0] in beside else beside
    stamps_ns, picture_stamps_ns = stamps_in_names(files), stamps_in_names(list(pictures))
    if not (stamps_ns and picture_stamps_ns):
        return _by_number(files, pictures)
    files, found = sorted(stamps_ns, key=stamps_ns.__getitem__), {}
    for index, picture in enumerate(pictures):
        stamp_ns = picture_stamps_ns[picture]
        after = bisect_left(files, stamp_ns, key=stamps_ns.__getitem__)
        nearest = min(files[max(0, after - 1) : after + 1], key=lambda file: abs(stamps_ns[file] - stamp_ns))
        if abs(stamps_ns[nearest] - stamp_ns) <= MAX_SKEW_NS:
            found[index] = nearest
    return found


def poses_in(root: Path) -> Path | None:
    """The pose file, or the folder that has one for each picture."""
    found = [one for one in entries(root) if _TRAJECTORY.fullmatch(one.name.lower())]
    if len(found) > 1:
        raise InputError(f"{root} has both {found[0].name} and {found[1].name}: choose one with --poses.")
    return found[0] if found else root if any(root.glob("*.pose.txt")) else None


def _by_number(files: Sequence[Path], pictures: Sequence[Path]) -> dict[int, Path]:
    def numbers(file: Path) -> tuple[int, ...]:
        return tuple(map(int, re.findall(r"\d+", file.stem)))

    by_numbers = {numbers(file): file for file in files}
    return {i: by_numbers[key] for i, one in enumerate(pictures) if (key := numbers(one)) in by_numbers}


class FolderDepths:
    """Depth that was taken from where the picture was, as data sets give it."""

    def __init__(self, root: Path, files: dict[int, Path], unit_m: float) -> None:
        self._root, self._files, self._notices = root, files, Notices()
        is_tum = (root / "rgb.txt").is_file() and (root / "depth.txt").is_file()
        self._unit_m = unit_m or (TUM_UNIT_M if is_tum else 0.0)
        self._lenses: dict[bool, Lens] = {}  # by whether it is the depth's own
        for file in _calibration_files(root):
            try:
                lens, file_unit_m = _calibration(file)
            except (InputError, ValueError, TypeError, LookupError, yaml.YAMLError, RecursionError) as error:
                reason = f"it lacks {error}" if isinstance(error, KeyError) else " ".join(str(error).split())
                log.warning("%s is left out, as it holds no calibration that can be read: %s", file, reason)
            else:
                self._lenses.setdefault("depth" in file.stem.lower(), lens)
                self._unit_m = self._unit_m or file_unit_m
        self._lenses = self._lenses or ({False: TUM_LENS} if is_tum else {})

    def calibrate(self, index: int, camera: Transform, shape: tuple[int, ...]) -> tuple[Lens, Ranging]:
        """For the picture at that position in the folder, which has that pose and shape."""
        if not self._lenses:
            remedy = f"put `fx fy cx cy` into {self._root / 'intrinsics.txt'}"
            raise PictureError("info", f"The camera's calibration is missing: {remedy}.")
        if index not in self._files:
            raise PictureError("file", "No depth image has the picture's number or time in its name.")
        depth = read_depth(self._files[index])
        if not self._unit_m and depth.dtype.kind != "f":
            self._notices.warn(
                "unit", "The depth is taken as millimetres. If it isn't, set camera.depth_unit_m."
            )
        image = DepthImage.of(depth, self._unit_m)
        own, depth_own = (self._lenses.get(key) or self._lenses[not key] for key in (False, True))
        if not all(own.size):  # a bare matrix is for the image whose middle its optical axis meets
            sizes = [(one[1], one[0]) for one in (shape, image.full_shape)]
            own = replace(own, size=next(filter(own.fits, sizes), sizes[0]))
        source = (depth_own if len(self._lenses) > 1 else own).fitted(image.full_shape, self._notices)
        return own.fitted(shape, self._notices), Ranging(
            image.millimetres, source.thinned(image.stride), camera
        )


def _calibration_files(root: Path) -> list[Path]:
    folders = [one for one in entries(root) if one.is_dir() and one.name.lower().startswith("intrinsic")]
    return [
        file
        for folder in (root, *folders)
        for file in entries(folder)
        if file.suffix.lower() in (".txt", ".json", ".yaml", ".yml")
        and _CALIBRATION.search(file.stem.lower())
    ]


def _calibration(path: Path) -> tuple[Lens, float]:
    """The lens, and the length of a depth of 1 if the file gives it."""
    text = read_text(path)
    if path.suffix.lower() == ".txt":
        fields: dict[str, Any] = {"intrinsics": _four_numbers(text)}
    else:  # OpenCV's YAML has a first line and tags of its own
        load = json.loads if path.suffix.lower() == ".json" else yaml.safe_load
        fields = dict(load(re.sub(r"^%YAML.*|!!opencv-matrix|^---\s*\Z", "", text, flags=re.MULTILINE)))
        fields = dict(fields.get("camera") or fields.get("cam0") or fields)
    fields = {str(key).lower(): value for key, value in fields.items()}
    if len(k := _numbers(fields, "camera_matrix", "k")) != 9:
        k = _numbers(fields, "intrinsic_matrix").reshape(-1, 3).T.ravel()  # Open3D's, column by column
    if not len(k):
        fx, fy, cx, cy = fields.get("intrinsics") or (fields[name] for name in ("fx", "fy", "cx", "cy"))
        k = np.array([fx, 0, cx, 0, fy, cy], float)
    sides = (_numbers(fields, name, name[0], f"image_{name}").sum() for name in ("width", "height"))
    info = SimpleNamespace(k=k, p=[0] * 12, r=[0] * 9, roi=_WHOLE_IMAGE, binning_x=0, binning_y=0)
    info.width, info.height = map(int, fields.get("resolution") or sides)
    info.distortion_model = str(fields.get("distortion_model", ""))
    info.d = _numbers(fields, "distortion_coefficients", "distortion_coeffs", "dist_coeffs", "d")
    if not len(info.d):
        info.d = [fields.get(name, 0.0) for name in ("k1", "k2", "p1", "p2", "k3")]
    elif len(info.d) == 4 and any(info.d) and not info.distortion_model:
        raise ValueError("four terms may be a fisheye's; add `distortion_model: equidistant` or `plumb_bob`")
    scale = float(fields.get("depth_scale") or fields.get("scale") or 0)  # counts a metre, or its inverse
    return Lens.of(info, is_rectified=False), 1 / scale if scale > 1 else scale if 0 < scale < 1 else 0.0


def _four_numbers(text: str) -> list[float]:
    """`fx fy cx cy` as they stand, or from a matrix. Other numbers may be as many as a matrix has."""
    numbers = [float(cell) for cell in re.findall(r"[^\s,;\[\]]+", re.sub("#.*", "", text))]
    if not (side := {9: 3, 12: 4, 16: 4}.get(len(numbers))):
        return numbers
    matrix = np.reshape(numbers, (-1, side))
    if matrix[1, 0] or matrix[2, :3].tolist() != [0, 0, 1]:
        raise ValueError("write `fx fy cx cy`, or a camera matrix row by row")
    return matrix[[0, 1, 0, 1], [0, 1, 2, 2]].tolist()


def _numbers(fields: dict[str, Any], *names: str) -> Any:
    value: Any = next((fields[name] for name in names if name in fields), [])
    return np.array(value["data"] if isinstance(value, dict) else value, float).ravel()
