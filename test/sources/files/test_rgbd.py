"""Data sets as they are unpacked. In each, a camera faces +y from (n, 1) and a post stands ahead of it."""

import json
import math
from dataclasses import astuple

import cv2
import numpy as np
import pytest
from messages import START_S

from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.geometry import BODY_FROM_OPTICAL, Transform
from focusgraph_ros.core.trajectory import matrices
from focusgraph_ros.settings.camera import CameraSettings
from focusgraph_ros.sources.opening import open_source

NUMBERS = (1, 2, 10)
CAMERAS = [Transform.planar(n, 1, math.pi / 2) @ BODY_FROM_OPTICAL for n in range(3)]
K = np.array([[105, 0, 63.5], [0, 105, 47.5], [0, 0, 1]])  # a Kinect's, at a fifth of its size


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix in (".png", ".jpg"):
        cv2.imwrite(str(path), content)
    elif isinstance(content, str):
        path.write_text(content)
    else:
        np.savetxt(path, content)


def save_views(root, pictures, depths, per_metre=1000, scale=1):
    """The post is 2 m ahead and 0.4 m to the right, before a wall at 4 m."""
    depth = np.full((96, 128), 4 * per_metre, np.uint16)
    depth[:, 80:90] = 2 * per_metre
    for picture, name in zip(pictures, depths, strict=True):
        save(root / picture, np.zeros((96 * scale, 128 * scale, 3), np.uint8))
        save(root / name, depth)


def tum(root):
    times = [START_S + n / 2 for n in range(3)]
    save_views(root, [f"rgb/{t:.6f}.png" for t in times], [f"depth/{t + 0.02:.6f}.png" for t in times], 5000)
    save(root / "rgb.txt", "# color images")
    save(root / "depth.txt", "# depth maps")
    save(root / "groundtruth.txt", [(t, *astuple(one)) for t, one in zip(times, CAMERAS, strict=True)])


def scannet(root):
    save_views(root, [f"color/{n}.jpg" for n in NUMBERS], [f"depth/{n}.png" for n in NUMBERS], scale=2)
    for number, matrix in zip(NUMBERS, matrices(CAMERAS), strict=True):
        save(root / f"pose/{number}.txt", matrix)
    for name, k in (("depth", K), ("color", [[210, 0, 127.5], [0, 210, 95.5], [0, 0, 1]])):
        save(root / f"intrinsic/intrinsic_{name}.txt", np.pad(k, (0, 1)))
        save(root / f"intrinsic/extrinsic_{name}.txt", np.eye(4))


def side_by_side(root):
    save_views(root, *([f"frame-{n:06}.{kind}.png" for n in NUMBERS] for kind in ("color", "depth")))
    for number, matrix in zip(NUMBERS, matrices(CAMERAS), strict=True):
        save(root / f"frame-{number:06}.pose.txt", matrix)
    save(root / "camera-intrinsics.txt", K)


def with_calibration(name, text, per_metre=1000):
    def make(root):
        save_views(root, *([f"{kind}/{n}.png" for n in NUMBERS] for kind in ("image", "depth")), per_metre)
        save(root / "traj.txt", matrices(CAMERAS).reshape(3, 16))
        save(root / name, text)

    return make


def posts(root, **settings):
    """Where each frame's depth puts the post."""
    found = []
    for frame in open_source(root, CameraSettings(**settings)):
        (fx, fy, cx, cy), depth = frame.depth.intrinsics, frame.depth.millimetres / 1000
        rows, columns = np.nonzero((depth > 0) & (depth < 1.2 * depth[depth > 0].min()))
        ray = np.array([(columns.mean() - cx) / fx, (rows.mean() - cy) / fy, 1])
        found.append(frame.depth.frame_from_camera.apply(ray * depth[rows[0], columns[0]]))
        assert frame.pose.frame_from_base.yaw == pytest.approx(math.pi / 2)
    return np.array(found)


POSTS = pytest.approx(np.array([(n + 0.4, 3, 0) for n in range(3)]), abs=0.03)
PLAIN = {"fx": 105, "fy": 105, "cx": 63.5, "cy": 47.5}


@pytest.mark.parametrize(
    "make",
    [
        tum,
        scannet,
        side_by_side,
        with_calibration("intrinsics.txt", "# fx fy cx cy\n105, 105, 63.5, 47.5\n"),
        with_calibration(
            "intrinsic.json", json.dumps({"intrinsic_matrix": K.T.ravel().tolist()}, indent="\t")
        ),
        with_calibration(
            "cam_params.json", json.dumps({"camera": PLAIN | {"w": 128, "h": 96, "scale": 500}}), 500
        ),
        with_calibration("intrinsics.txt", "525 525 319.5 239.5"),
        with_calibration("camera_info.yaml", f"height: 96\nwidth: 128\nK: {K.ravel().tolist()}\n---\n"),
        with_calibration(
            "calib.yaml", "cam0:\n  intrinsics: [105, 105, 63.5, 47.5]\n  resolution: [128, 96]"
        ),
        with_calibration(
            "calib.yml", f"%YAML:1.0\n---\ncamera_matrix: !!opencv-matrix\n  data: {K.ravel().tolist()}"
        ),
        with_calibration("camera.yaml", f"camera_matrix:\n  rows: 3\n  data: {K.ravel().tolist()}"),
    ],
)
def test_a_data_set_gives_poses_and_positions_unasked(tmp_path, make):
    make(tmp_path)
    assert posts(tmp_path) == POSTS


def test_settings_give_the_depth_s_unit_and_turn_the_pictures(tmp_path, caplog):
    with_calibration("K.txt", K, per_metre=4000)(tmp_path)
    assert posts(tmp_path, depth_unit_m=1 / 4000, rotation_deg=90) == POSTS
    assert not caplog.records
    assert next(iter(open_source(tmp_path, CameraSettings(rotation_deg=90)))).picture.shape == (128, 96, 3)
    assert "taken as millimetres" in caplog.text


@pytest.mark.parametrize(
    ("name", "text", "remedy"),
    [
        ("notes.txt", "", "intrinsics.txt"),
        ("intrinsics.txt", "525 525 319.5 139.5", "at this resolution"),
        ("intrinsics.txt", "0 0 0 0", "no focal length"),
        ("intrinsics.txt", "105 105 63.5 47.5 0.2 47 0 0 0", "no calibration"),
        ("intrinsics.txt", "105 0 63,5\n0 105,2 47,5\n0 0 1", "no calibration"),
        ("camera.yaml", f"K: {K.ravel().tolist()}\nD: [0.1, 0, 0, 0]", "add `distortion_model"),
        ("camera.json", '{"fx": 105}', "lacks 'fy'"),
        ("camera.json", "[1, 2]", "no calibration"),
        ("camera.yaml", "a: [", "no calibration"),
    ],
)
def test_depth_without_a_calibration_that_fits_is_left_out_with_the_remedy(
    tmp_path, name, text, remedy, caplog
):
    with_calibration(name, text)(tmp_path)
    frames = open_source(tmp_path, CameraSettings())
    assert [(bool(one.pose), one.depth) for one in frames] == [(True, None)] * 3
    assert remedy in caplog.text


def test_a_frame_whose_pose_or_depth_is_lost_borrows_no_other(tmp_path):
    scannet(tmp_path)
    save(tmp_path / "pose/1.txt", np.full((4, 4), -np.inf))
    (tmp_path / "depth/2.png").unlink()
    frames = open_source(tmp_path, CameraSettings())
    assert [(one.pose and one.pose.frame_from_base.x, bool(one.depth)) for one in frames] == [
        (None, False),
        (1, False),
        (2, True),
    ]


def test_two_pose_files_are_a_choice_and_none_gets_a_warning(tmp_path, caplog):
    tum(tmp_path)
    save(tmp_path / "poses.txt", "")
    with pytest.raises(InputError, match="--poses"):
        open_source(tmp_path, CameraSettings())
    open_source(tmp_path / "rgb", CameraSettings(), misses_poses=True)
    assert "Give --poses" in caplog.text
