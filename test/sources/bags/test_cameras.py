"""Depth, lenses, mounts and video, as real cameras publish them."""

import math

import cv2
import numpy as np
import pytest
from messages import (
    OPTICAL,
    compressed,
    header,
    image,
    info,
    make,
    ns,
    packed,
    rvl,
    tf,
    video_packets,
    write_bag,
)
from scipy.spatial.transform import Rotation

from focusgraph_ros.core.errors import InputError
from focusgraph_ros.settings.camera import CameraSettings
from focusgraph_ros.sources.images import PictureError
from focusgraph_ros.sources.opening import open_source
from focusgraph_ros.sources.ros.depth import decode_depth

BOX = (2, -0.9, 0.6)  # in the map; the camera is 1 m above its origin and looks along x
BARREL = (-0.3, 0.08, 0, 0, 0)


def view(width, height, focal, left=0.0, bend=None):
    """The picture and depth of a red box before a wall at 4 m. `bend` takes a ray's radius to the image's."""
    x, y = np.meshgrid(np.arange(width) - (width - 1) / 2, np.arange(height) - (height - 1) / 2)
    radius, rays = np.hypot(x, y) / focal, np.linspace(0, 3, 3000)
    slope = (np.interp(radius, bend(rays), rays) / radius if bend else 1) / focal
    is_box = (abs(2 * x * slope - left - 0.9) < 0.12) & (abs(2 * y * slope - 0.4) < 0.12)
    picture = np.where(is_box[..., None], np.uint8([0, 0, 255]), np.uint8(128))
    return picture, np.where(is_box, 2000, 4000).astype(np.uint16)


def frames_of(tmp_path, messages, mounts=None, **camera):
    """`mounts` gives each frame's distance to the left, and its rotation."""
    records = [("/tf", 1, tf(1, "map", "base_link"))]
    for frame, (left, rotation) in ({"camera": (0.0, OPTICAL)} if mounts is None else mounts).items():
        records.append(("/tf_static", 1, tf(0, "base_link", frame, y=left, z=1.0, rotation=rotation)))
    records += [(topic, 1, message) for topic, message in messages.items()]
    return list(open_source(write_bag(tmp_path / "bag", records), CameraSettings(**camera)))


def box_in(frame):
    """Where the frame puts what is red in its picture."""
    is_red = frame.picture[..., 2].astype(int) - frame.picture[..., 0] > 200
    shares = (np.argwhere(is_red).mean(axis=0) + 0.5) / is_red.shape
    (v, u), (fx, fy, cx, cy) = shares * frame.depth.millimetres.shape - 0.5, frame.depth.intrinsics
    range_m = frame.depth.millimetres[round(v), round(u)] / 1000
    point = frame.depth.frame_from_camera.apply(np.array([(u - cx) / fx, (v - cy) / fy, 1]) * range_m)
    return pytest.approx(tuple(point), abs=0.04)


def two_cameras(size=(320, 180), depth_frame="depth", left=0.0):
    return {
        "/cam/color/image_raw": image(1, view(*size, 200)[0]),
        "/cam/color/camera_info": info(1, *size, 200),
        "/cam/depth/image_rect_raw": image(1, view(848, 480, 400, left)[1], "16UC1", depth_frame),
        "/cam/depth/camera_info": info(1, 848, 480, 400, depth_frame),
    }


@pytest.mark.parametrize(
    "named",
    [
        {},
        {"depth_topic": "cam/depth/image_rect_raw"},
        {"info_topic": "cam/color/camera_info"},
        {"info_topic": "cam/depth/camera_info"},
    ],
)
def test_depth_from_another_lens_and_place_is_brought_into_the_picture(tmp_path, named, caplog):
    mounts = {"camera": (0.0, OPTICAL), "depth": (0.3, OPTICAL)}
    (frame,) = frames_of(tmp_path, two_cameras(left=0.3), mounts, **named)
    assert box_in(frame) == BOX and not caplog.records
    assert (frame.depth.millimetres > 0).mean() > 0.9


def test_a_square_preview_finds_its_part_of_a_wide_depth_image(tmp_path):
    (frame,) = frames_of(tmp_path, two_cameras((250, 250), "camera"))
    assert box_in(frame) == BOX


@pytest.mark.parametrize(
    ("messages", "lost", "remedy"),
    [
        (two_cameras(), "", "doesn't link 'depth'"),
        (two_cameras(), "/cam/depth/camera_info", "camera_info of its own"),
        (two_cameras((250, 250), "camera"), "/cam/color/camera_info", "its own camera_info"),
    ],
)
def test_depth_that_cannot_be_aligned_is_left_out_with_the_remedy(tmp_path, messages, lost, remedy, caplog):
    (frame,) = frames_of(tmp_path, {topic: one for topic, one in messages.items() if topic != lost})
    assert frame.pose and frame.depth is None and remedy in caplog.text


def barrel(radius):
    return radius * (1 + BARREL[0] * radius**2 + BARREL[1] * radius**4)


RAW, RECTIFIED = view(320, 240, 230, bend=barrel), view(320, 240, 185)


@pytest.mark.parametrize(
    ("topic", "picture", "depth_topic", "depth", "camera"),
    [
        ("image_rect_color", RECTIFIED, "depth", RECTIFIED, {}),
        ("image_raw", RAW, "depth", RAW, {}),
        ("image_raw", RAW, "depth_registered/image_rect", RECTIFIED, {}),
        ("image_raw", RECTIFIED, "depth/image_raw", RECTIFIED, {"image_kind": "rectified"}),
    ],
)
def test_a_rectified_image_goes_by_p_and_a_raw_one_by_its_distortion(
    tmp_path, topic, picture, depth_topic, depth, camera
):
    messages = {
        f"/cam/{topic}": image(1, picture[0]),
        f"/cam/{depth_topic}": image(1, depth[1], "16UC1"),
        "/cam/camera_info": info(1, 320, 240, 230, d=BARREL, p_focal=185),
    }
    assert box_in(*frames_of(tmp_path, messages, **camera)) == BOX


def test_a_fisheye_and_a_region_of_interest_place_things_rightly(tmp_path):
    picture, depth = (whole[40:, 100:] for whole in view(320, 240, 150, bend=np.arctan))
    lens = info(1, 320, 240, 150, d=(0,) * 4, model="equidistant")
    lens.roi = make("sensor_msgs/RegionOfInterest", 100, 40, 200, 220, False)
    messages = {"/image": image(1, picture), "/depth": image(1, depth, "16UC1"), "/camera_info": lens}
    assert box_in(frames_of(tmp_path, messages)[0]) == BOX


def scaled(factor):
    def change(lens):
        lens.k[:6] *= factor

    return change


def with_fields(**fields):
    return lambda lens: vars(lens).update(fields)


@pytest.mark.parametrize(
    "change",
    [
        scaled(0.5),
        scaled(6),
        with_fields(width=1280, height=960, binning_x=4, binning_y=4),  # calibrated while binned
        with_fields(width=0, height=0),
        with_fields(width=640, binning_x=2, k=np.array([460, 0, 319.5, 0, 230, 119.5, 0, 0, 1])),
        with_fields(k=np.zeros(9)),
        with_fields(k=np.eye(3).ravel()),
        with_fields(roi=make("sensor_msgs/RegionOfInterest", 160, 120, 240, 320, False)),  # taken off already
    ],
)
def test_a_calibration_as_drivers_get_it_wrong_still_places_things_rightly(tmp_path, change):
    (picture, depth), lens = view(320, 240, 230), info(1, 320, 240, 230, p_focal=230)
    change(lens)
    messages = {"/image": image(1, picture), "/depth": image(1, depth, "16UC1"), "/camera_info": lens}
    assert box_in(*frames_of(tmp_path, messages)) == BOX


def test_a_calibration_of_another_shape_gives_no_depth(tmp_path, caplog):
    (picture, depth), lens = view(320, 180, 230), info(1, 160, 120, 115)
    lens.width, lens.height = 320, 180
    messages = {"/image": image(1, picture), "/depth": image(1, depth, "16UC1"), "/camera_info": lens}
    assert frames_of(tmp_path, messages)[0].depth is None and "at this resolution" in caplog.text


def test_a_fisheye_beside_a_depth_camera_keeps_its_edges_and_gets_depth_where_there_is_some(tmp_path):
    picture = view(480, 480, 160, bend=np.arctan)[0]
    aside = round(160 * math.radians(78))
    for centre in ((240 + aside, 240), (240 - aside, 240), (240, 240 - aside), (240, 240 + aside)):
        cv2.circle(picture, centre, 6, (0, 255, 0), -1)
    messages = two_cameras(depth_frame="camera") | {
        "/cam/color/image_raw": image(1, picture),
        "/cam/color/camera_info": info(1, 480, 480, 160, d=(0,) * 4, model="equidistant"),
    }
    front, *others = frames_of(tmp_path, messages)
    assert box_in(front) == BOX and front.camera == "/cam/color/image_raw"
    yaws = {one.camera.split("#")[1]: one.camera_yaw and round(one.camera_yaw, 2) for one in others}
    assert yaws == {"left": 1.57, "right": -1.57, "up": None, "down": None}
    assert all((one.picture == (0, 255, 0)).all(axis=2).sum() > 50 for one in others)
    assert not others[-1].depth


def test_rvl_gives_back_every_pixel_and_refuses_a_cut_image():
    random = np.random.default_rng(0)
    depth = (random.integers(0, 65536, (30, 41)) * (random.random((30, 41)) < 0.7)).astype(np.uint16)
    depth[-2:] = 0
    data = rvl(depth)
    np.testing.assert_array_equal(decode_depth(packed(1, data, "16UC1; compressedDepth rvl")), depth)
    for length in (0, 14, 24, len(data) - 8):
        with pytest.raises(PictureError):
            decode_depth(packed(1, data[:length], "16UC1; compressedDepth rvl"))


@pytest.mark.parametrize(
    ("quarters", "in_tf", "name", "camera"),
    [
        *((quarters, True, "camera_optical", {}) for quarters in (1, 2, 3)),
        (2, True, "camera_link", {}),
        (1, True, "camera_optical", {"rotation_deg": 90}),
        (3, False, "camera_optical", {"rotation_deg": -90}),
        (0, "flipped by the driver", "camera_optical", {"rotation_deg": 360}),
    ],
)
def test_a_rolled_camera_is_stored_upright_and_places_things_rightly(tmp_path, quarters, in_tf, name, camera):
    picture, depth = (np.rot90(whole, quarters) for whole in view(320, 180, 200))
    roll = Rotation.from_euler("x", (quarters or 2) * bool(in_tf) * math.pi / 2)
    mount = roll * Rotation.from_quat(OPTICAL) if "optical" in name else roll
    messages = {
        "/image": image(1, picture.copy(), frame=name),
        "/depth": image(1, depth.copy(), "16UC1", name),
        "/camera_info": info(1, *depth.shape[::-1], 200, name),
    }
    (frame,) = frames_of(tmp_path, messages, {name: (0.0, tuple(mount.as_quat()))}, **camera)
    assert (frame.picture == view(320, 180, 200)[0]).all() and box_in(frame) == BOX


def test_a_camera_that_looks_at_the_floor_is_not_turned(tmp_path):
    mount = Rotation.from_euler("y", 100, degrees=True) * Rotation.from_quat(OPTICAL)
    messages = {"/image": image(1, RAW[0], frame="optical")}
    (frame,) = frames_of(tmp_path, messages, {"optical": (0.0, tuple(mount.as_quat()))})
    assert (frame.picture == RAW[0]).all()


def video_message(kind, time_s, data, codec):
    head, data = header(time_s, "camera"), np.frombuffer(data, np.uint8)
    if kind == "ffmpeg":
        return make("ffmpeg_image_transport_msgs/FFMPEGPacket", head, 64, 64, codec, 0, 0, False, data)
    if kind == "foxglove":
        return make("foxglove_msgs/CompressedVideo", head.stamp, head.frame_id, data, codec)
    return packed(time_s, data, codec)


@pytest.mark.parametrize("missed", [0, 4])
@pytest.mark.parametrize(
    ("kind", "encoder", "codec", "b_frames"),
    [
        ("compressed", "libx264", "h264", 0),
        ("compressed", "libx265", "", 0),
        ("ffmpeg", "libx264", "h264_nvenc", 2),
        ("ffmpeg", "libx265", "hevc;yuv420p;bgr8;bgr8", 2),
        ("foxglove", "libx265", "h265", 0),
    ],
)
def test_video_gives_each_picture_its_stamp_from_the_first_keyframe(
    tmp_path, kind, encoder, codec, b_frames, missed, caplog
):
    packets = list(enumerate(video_packets(encoder, 25, b_frames)))[missed:]
    records = [
        (f"/cam/{kind}", 1 + sent, video_message(kind, 1 + n, data, codec)) for sent, (n, data) in packets
    ]
    source = open_source(write_bag(tmp_path / "bag", records), CameraSettings(), topic="/cam")
    shown = [(frame.stamp_ns, round((frame.picture.mean() - 20) / 8)) for frame in source]
    assert shown == [(ns(1 + number), number) for number in range(10 if missed else 0, 25)]
    assert (source.frames_read, source.frames_rejected) == (25 - missed, 6 if missed else 0)
    assert ("keyframe" in caplog.text) == bool(missed)


def test_video_in_a_topic_says_what_to_install(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("focusgraph_ros.sources.ros.pictures.has_pyav", lambda: False)
    records = [("/cam", 1, packed(1, data, "h264")) for _, data in video_packets("libx264", 2)]
    source = open_source(write_bag(tmp_path / "bag", records), CameraSettings())
    assert not list(source) and source.frames_rejected == 2 and "pip install av" in caplog.text


COLOUR, DEPTH = view(32, 24, 20)


@pytest.mark.parametrize(
    ("raw_count", "twin", "is_raw"),
    [
        (9, compressed(1, COLOUR[::2, ::2]), True),
        (9, packed(1, b"", "jpeg"), True),
        (2, packed(1, b"", "jpeg"), True),
        (5, compressed(1, COLOUR[::2, ::2, 0], "yuv422; jpeg compressed mono8"), True),
        (2, compressed(1, COLOUR[::2, ::2]), False),
    ],
)
def test_a_twin_stands_in_only_for_a_raw_topic_that_lost_much(tmp_path, raw_count, twin, is_raw):
    records = [("/cam/image", 1, image(1, COLOUR))] * raw_count + [("/cam/image/compressed", 1, twin)] * 10
    records += [("/cam/image/compressedDepth", 1, packed(1, b"", "bgr8; compressedDepth"))] * 11
    frames = list(open_source(write_bag(tmp_path / "bag", records), CameraSettings()))
    assert (frames[0].picture.shape == COLOUR.shape) == is_raw


def test_depth_is_told_from_its_empty_twin_its_confidence_and_the_camera(tmp_path):
    messages = {
        "/zed/Color_0/image": image(1, COLOUR),
        "/zed/Color_0/camera_info": info(1, 32, 24, 20),
        "/zed/Color_0/depth_confidence": image(1, DEPTH / np.float32(99), "32FC1"),
        "/zed/Depth_0/image/compressed": packed(1, b"", "mono16; jpeg compressed mono8"),
        "/zed/Depth_0/image": image(1, DEPTH, "mono16"),
    }
    (frame,) = frames_of(tmp_path, messages)
    assert (frame.picture == COLOUR).all() and (frame.depth.millimetres == DEPTH).all()
    with pytest.raises(InputError, match="holds depth"):
        open_source(tmp_path / "bag", CameraSettings(), topic="/zed/Depth_0/image")


@pytest.mark.parametrize(
    ("topic", "encoding", "low", "high"),
    [
        ("/image", "mono16", 29115, 30915),
        ("/image", "mono16", 0, 4095),
        ("/thermal/image", "16UC1", 7000, 7600),
    ],
)
def test_a_camera_that_fills_little_of_its_16_bits_shows_its_scene(tmp_path, topic, encoding, low, high):
    ramp = np.tile(np.linspace(low, high, 64), (48, 1)).astype(np.uint16)
    ramp[0, 0] = 65535  # a hot pixel
    (frame,) = frames_of(tmp_path, {topic: image(1, ramp, encoding)})
    assert np.abs(frame.picture[1, :, 0] - np.linspace(0, 255, 64)).max() <= 2


def test_12_bit_colour_keeps_its_hues(tmp_path):
    picture = cv2.resize(np.uint8([[[30, 120, 220], [90, 60, 30]]]), (8, 6))
    (frame,) = frames_of(tmp_path, {"/image": image(1, picture.astype(np.uint16) * 16, "bgr16")})
    assert np.abs(frame.picture.astype(int) - picture).max() <= 1
