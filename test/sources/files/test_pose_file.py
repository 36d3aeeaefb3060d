import math
from dataclasses import astuple

import cv2
import numpy as np
import pytest
from messages import START_S, ns
from shared_data import HOLOLENS, needs_shared

from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.geometry import BODY_FROM_OPTICAL, OPTICAL_FROM_BODY, Transform
from focusgraph_ros.core.trajectory import matrices
from focusgraph_ros.settings.camera import CameraSettings
from focusgraph_ros.sources.files.pose_file import read_poses
from focusgraph_ros.sources.opening import open_source

LEFT = "0,0,0.70710678,0.70710678"
FIRST, SECOND = (1.5, -2, 0), (3, 4, math.pi / 2)


def camera_at(base, pitch=0.0):
    tilt = Transform(qy=math.sin(pitch / 2), qw=math.cos(pitch / 2))
    return Transform.planar(*base) @ tilt @ BODY_FROM_OPTICAL


def poses(tmp_path, text, names=("0.png", "1.png"), **options):
    """The (x, y, yaw) that a pose file gives each picture."""
    for name in names:
        cv2.imwrite(str(tmp_path / name), np.zeros((8, 8, 3), np.uint8))
    (tmp_path / "poses.csv").write_bytes(text.encode())
    frames = open_source(tmp_path, CameraSettings(), poses=tmp_path / "poses.csv", **options)
    bases = [frame.pose and frame.pose.frame_from_base for frame in frames]
    return [base and pytest.approx((base.x, base.y, base.yaw), abs=1e-4) for base in bases]


@pytest.mark.parametrize(
    "text",
    [
        "frame,x,y,yaw\n0,1.5,-2,0\n1,3,4,1.5708\n",
        f"frame,x,y,z,qx,qy,qz,qw\n1,3,4,0,{LEFT}\n0,1.5,-2,0,0,0,0,1",
        "\ufeffsep=;\r\nTour of 1 March;;\r\n\r\nFrame;X (m);Y (m);Yaw (°);Note\r\n"
        "0;1,5;−2;0;\r\n;;;\r\n1;3;4;90;é\r\n",
        '"image"\t"x_mm"\t"y_mm"\t"theta"\n"C:\\run\\0.png"\t1500\t-2000\t0\nrun/1.png\t3000\t4000\t1.5708\n',
        ",frame,x,y,yaw\n7,0.0,1.5,-2,0\n8,1.0,3,4,1.5708\n",
        "frame,x,y,yaw\n0.000000000000000000e+00,1.5,-2,0\n1E+00,3,4,1.5708\n",
        "frame;x;y;yaw\n0;1,500;-2,000;0,000\n1;3,000;4,000;1,5708\n",
        "frame,x,y,yaw_deg\n0,1.500,-2.000,0\n1,3.000,4.000,90\n",
        "t,x,y,heading\n0,1.5,-2,0\n0.5,3,4,1.5708\n",
        "time,x,y,yaw\n2026-03-01 14:30:00,1.5,-2,0\n2026-03-01 14:30:00.5,3,4,1.5708\n",
        "sec,nanosec,x,y,yaw\n5000,0,1.5,-2,0\n5000,500000000,3,4,1.5708\n",
        "frame x y yaw\n0 1.5 -2 0\n1  3 4 1.5708\n",
        "# ground truth\n# timestamp tx ty tz qx qy qz qw\n"
        f"0 1.5 -2 0 0 0 0 1\n0.5 3 4 0 {LEFT.replace(',', ' ')}",
        f"# x and y in m\n1.7e9 1.5 -2 0 0 0 0 1\n1700000000.5\t3 4 0 {LEFT.replace(',', ' ')}\n",
        "#timestamp [ns],p_RS_R_x [m],p_RS_R_y [m],q_RS_w [],q_RS_x [],q_RS_y [],q_RS_z []\n"
        "0,1.5,-2,1,0,0,0\n500000000,3,4,0.70710678,0,0,0.70710678\n",
        "%time,field.header.stamp,field.header.frame_id,field.pose.position.x,field.pose.position.y,"
        + ",".join(f"field.pose.orientation.{axis}" for axis in "xyzw")
        + f"\n1,{ns(START_S)},map,1.5,-2,0,0,0,1\n2,{ns(START_S + 0.5)},map,3,4,{LEFT}\n",
        "stamp,frame,x,y,yaw\n0,map,1.5,-2,0\n0.5,map,3,4,1.5708\n",
    ],
)
def test_poses_are_the_same_however_they_were_saved(tmp_path, text):
    assert poses(tmp_path, text) == [FIRST, SECOND]


@pytest.mark.parametrize(
    ("names", "keys"),
    [(("1.png", "2.png"), (0, 1)), (("1.png", "2.png"), (1, 2)), (("f_030.png", "f_060.png"), (30, 60))],
)
def test_frames_count_from_0_unless_they_fit_the_files_numbers_better(tmp_path, names, keys):
    text = "frame,x,y,yaw\n{},1.5,-2,0\n{},3,4,1.5708\n".format(*keys)
    assert poses(tmp_path, text, names) == [FIRST, SECOND]


def test_timed_poses_are_interpolated_at_the_stamps_and_never_extrapolated(tmp_path, caplog):
    names = [f"{START_S + offset}.png" for offset in (0.25, 1.5, 9.5)]
    text = f"time,x,y,yaw\n{START_S},0,0,0\n{START_S + 1},4,0,1\n{START_S + 2},4,2,1\n"
    assert poses(tmp_path, text, names) == [(1, 0, 0.25), (4, 1, 1), None]
    assert "no pose for 1 of 3 frames" in caplog.text


def test_a_row_where_tracking_was_lost_gives_no_pose(tmp_path):
    assert poses(tmp_path, "frame,x,y,yaw\n0,NaN,,\n1,3,4,1.5708\n") == [None, SECOND]


@pytest.mark.parametrize(
    ("world", "pitch"),
    [
        *((Transform(), pitch) for pitch in (0, 0.6, 1.5, -0.4)),
        (OPTICAL_FROM_BODY, 0),
        (OPTICAL_FROM_BODY, 0.4),
    ],
)
def test_a_camera_s_optical_poses_become_the_base_s_whether_z_is_up_or_y_is_down(tmp_path, world, pitch):
    cameras = [world @ camera_at(base, pitch) for base in (FIRST, SECOND)]
    rows = [",".join(map(str, (number, *astuple(camera)))) for number, camera in enumerate(cameras)]
    assert poses(tmp_path, "\n".join(["frame,x,y,z,qx,qy,qz,qw", *rows])) == [FIRST, SECOND]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "holds no poses"),
        ("frame,x,y\n0,1,2\n", "no heading"),
        ("x,y,yaw\n0,1,2\n", "add a frame or a time column"),
        ("frame,x,y,yaw\n0,1,2,90\n", "line 2: Is the yaw 90 in degrees"),
        ("frame,x,y,yaw\n\n0,one,2,0\n", "line 3: x is 'one'"),
        ("frame,x,y,yaw\n0,1,5,2,5,0\n", "line 2: more cells than columns"),
        ("frame,x,y,qx,qy,qz,qw\n0,1,2,3,4,5,6\n", "unit quaternion"),
        ("time,x,y,yaw\n1.7E+09,0,0,0\n1.7E+09,5,0,0\n", "line 3: .* rounded"),
        ("time,x,y,yaw\n01/02/2026 10:00,0,0,0\n", "several dates"),
        ("time,x,y,yaw\n46082.60416,0,0,0\n46082.60417,1,0,0\n", "name its column time_s"),
        ("frame,x,y,yaw\n70,0,0,0\n", "No frame in"),
        ('frame,x_mm,y_mm,yaw\n0,"1,200",5,0.5\n', "thousands separator"),
        ('frame,x,y,yaw\n0,"1,200.5",5,0\n', "points in 1,200.5: save"),
        ('frame,x,y,yaw_deg\n0,"1,200",5,90\n', "does 1,200 have a thousands separator"),
        ("frame;x_mm;y_mm;yaw_deg\n0;950;-2.250;90\n", "does -2.250 have a thousands separator"),
        ("frame,x,y,yaw\n#DIV/0!,1,2,0\n", "line 2: The frame is #DIV/0!"),
        ("frame,x,y,yaw\nn/a,1,2,0\n", "line 2: The frame is n/a"),
        ("frame,x,y,yaw\n1.5e+00,1,2,0\n", "whole number"),
        ("frame,x,x,y,yaw\n0,0,1,0,0\n", "two columns"),
        ("0,1.5,-2,0,0,0,0,1\n", "with a header"),
        ("1 0 0 0 0 1 0 0 0 0 1\n", "line 1: not a pose"),
        ("1 0 0 0 0 1 0 0 0 0 1 0\n", "1 poses for 2 frames"),
        ("1 0 0 0 0 1 0 0 0 0 1 0\n1 0 0 0\n", "line 2: not a pose"),
        ("1 0 0 0 1 0 0 0 1 5 6 7\n" * 2, "line 1: .* row by row"),
        ("1 0 0 0 0 1 0 0 0 0 1 0 5 6 7 1\n" * 2, "line 1: .* row by row"),
    ],
)
def test_a_file_that_would_be_misread_is_refused(tmp_path, text, reason):
    with pytest.raises(InputError, match=reason):
        poses(tmp_path, text)


def tum(transforms, order="xyzw"):
    return "".join(
        f"{n / 2} {one.x} {one.y} {one.z} {' '.join(str(getattr(one, f'q{axis}')) for axis in order)}\n"
        for n, one in enumerate(transforms)
    )


def read(tmp_path, text):
    (tmp_path / "poses.txt").write_text(text)
    file = read_poses(tmp_path / "poses.txt")
    return [file.base(pose) for pose in file.by_time_ns.values()]


def assert_on_the_floor(bases, way):
    for base, (x, y, yaw) in zip(bases, way, strict=True):
        assert (base.x, base.y, base.z, math.remainder(base.yaw - yaw, math.tau)) == pytest.approx(
            (x, y, 0, 0), abs=0.02
        )


def arc(curvature, heading=0.0):
    """Twenty steps of half a metre from the origin."""
    yaws = heading + curvature * np.arange(20) / 2
    places = np.cumsum(np.c_[np.cos(yaws), np.sin(yaws)] / 2, axis=0)
    return np.c_[places - places[0], yaws].tolist()


ROUND_A_TABLE = [(1 - math.cos(yaw), -math.sin(yaw), yaw) for yaw in np.arange(20) / 4]


@pytest.mark.parametrize("separator", [" ", ",", "\t"])
@pytest.mark.parametrize("size", [12, 16])
@pytest.mark.parametrize(
    "keys", [([], []), (["0"], ["1"]), (["0.0"], ["0.5"])], ids=["none", "frame", "time"]
)
def test_matrices_are_read_one_a_line(tmp_path, keys, size, separator):
    rows = matrices([OPTICAL_FROM_BODY @ camera_at(base) for base in (FIRST, SECOND)]).reshape(2, 16)
    lines = [
        separator.join([*key, *(f"{n:e}" for n in row[:size])]) for key, row in zip(keys, rows, strict=True)
    ]
    assert poses(tmp_path, "\r\n".join(["# KITTI", *lines, ""]), ("1.png", "2.png")) == [FIRST, SECOND]


@pytest.mark.parametrize("pitch", [-0.3, 0, 0.6, 1.0])
@pytest.mark.parametrize("way", [arc(0), arc(0.1), arc(-0.6), ROUND_A_TABLE], ids=range(4))
def test_a_world_that_is_the_first_camera_is_levelled_however_that_was_tilted(tmp_path, way, pitch):
    cameras = [camera_at(way[0], pitch).inverse() @ camera_at(base, pitch) for base in way]
    assert_on_the_floor(read(tmp_path, tum(cameras)), way)


def test_a_robot_that_climbs_stairs_is_not_taken_for_a_camera(tmp_path):
    climbing = [Transform(0.4 * n, 0, 0.25 * n, 0, -0.28 * bool(n), 0, 0.96 if n else 1) for n in range(9)]
    assert matrices(read(tmp_path, tum(climbing))) == pytest.approx(matrices(climbing))


@pytest.mark.parametrize("place", [lambda base: Transform.planar(*base), camera_at], ids=["base", "camera"])
@pytest.mark.parametrize("curvature", [0, 0.1, -0.6])
@pytest.mark.parametrize("heading", [0.7, math.pi / 2, 2.4, math.pi, -math.pi / 2])
def test_quaternions_that_begin_with_w_are_refused_until_a_header_says_so(
    tmp_path, place, curvature, heading
):
    way = arc(curvature, heading)
    assert_on_the_floor(read(tmp_path, tum(map(place, way))), way)
    text = tum(map(place, way), "wxyz")
    assert_on_the_floor(read(tmp_path, f"# time x y z qw qx qy qz\n{text}"), way)
    try:
        bases = read(tmp_path, text)
    except InputError as error:
        assert "begin with w" in str(error)
    else:  # a few rotations are the same in both orders
        assert_on_the_floor(bases, way)


def test_a_time_that_comes_twice_costs_only_its_own_pose(tmp_path, caplog):
    rows = [f"{n / 10},{n / 5},0,0" for n in range(20)]
    assert poses(tmp_path, "\n".join(["time,x,y,yaw", "0.5,9,9,0", *rows])) == [(0, 0, 0), (1, 0, 0)]
    assert "line 8" in caplog.text


def test_a_camera_that_looks_along_minus_z_gets_a_warning(tmp_path, caplog):
    flip = Transform(qx=1, qw=0)
    cameras = [flip @ OPTICAL_FROM_BODY @ camera_at(base) @ flip for base in arc(0.1)]
    read(tmp_path, "# time x y z qx qy qz qw\n" + tum(cameras))
    assert "ARKit" in caplog.text


def test_poses_on_another_clock_are_refused_before_the_first_frame(tmp_path):
    with pytest.raises(InputError, match="one clock"):
        poses(tmp_path, "time,x,y,yaw\n1600000000,0,0,0\n", [f"{START_S}.png"])


@needs_shared
def test_a_headset_s_base_faces_along_its_optical_axis():
    frames = open_source(HOLOLENS / "frames", CameraSettings(), poses=HOLOLENS / "poses.csv")
    rows = np.loadtxt(HOLOLENS / "poses.csv", delimiter=",", skiprows=1)
    for frame, row in zip(frames, rows, strict=True):
        ahead, base = Transform(*row[1:]).rotation.apply([0, 0, 1]), frame.pose.frame_from_base
        assert (base.x, base.y, base.yaw) == pytest.approx((*row[1:3], math.atan2(ahead[1], ahead[0])))
