"""Each test runs with PyAV, and as the default install does, without it."""

import math
import struct
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from messages import ns

from focusgraph_ros.core.errors import InputError
from focusgraph_ros.settings.camera import CameraSettings
from focusgraph_ros.sources.files import decoders
from focusgraph_ros.sources.opening import open_source


@pytest.fixture(autouse=True, params=[True, False], ids=["pyav", "opencv"])
def has_pyav(request, monkeypatch):
    monkeypatch.setattr(decoders, "has_pyav", lambda: request.param)
    return request.param


def opened(path, **options):
    return open_source(path, CameraSettings(), **options)


def write_video(path, times_ms, rotation=0, flip=False):
    """Each frame is white on the left, and on the right a grey of 10 n."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", rate=10, width=64, height=32, options={"bf": "0"})
        stream.time_base = stream.codec_context.time_base = Fraction(1, 1000)
        if rotation or flip:
            stream.set_display_rotation(rotation, hflip=flip)
        for number, time_ms in enumerate(times_ms):
            picture = np.full((32, 64, 3), 10 * number % 200, np.uint8)
            picture[:, :32] = 255
            frame = av.VideoFrame.from_ndarray(picture, "bgr24")
            frame.pts, frame.time_base = time_ms, Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


@pytest.mark.parametrize("name", ["a b é.mp4", "clip:1.mkv"])
def test_a_video_keeps_its_variable_rate_whatever_fps_says(tmp_path, name, caplog):
    source = opened(write_video(tmp_path / name, [0, 100, 150, 2000, 2033]), fps=30, start_ns=0)
    assert [frame.stamp_ns for frame in source] == [ns(s) for s in (0, 0.1, 0.15, 2, 2.033)]
    assert "--fps doesn't apply" in caplog.text


def test_a_bare_stream_has_no_times_and_takes_fps(tmp_path):
    source = opened(write_video(tmp_path / "a.h264", [0, 100, 200]), fps=2, start_ns=0)
    assert [frame.stamp_ns for frame in source] == [0, ns(0.5), ns(1)]


@pytest.mark.parametrize(
    ("rotation", "flip"), [(0, False), (90, False), (-90, False), (180, False), (0, True)]
)
def test_a_rotation_tag_turns_the_picture_as_a_player_does(tmp_path, rotation, flip):
    plain = next(iter(opened(write_video(tmp_path / "plain.mp4", [0, 100])))).picture
    for frame in opened(write_video(tmp_path / "a.mp4", [0, 100], rotation, flip)):
        played = np.rot90(plain[:, ::-1] if flip else plain, rotation // 90)
        assert np.abs(frame.picture.astype(int) - played).mean() < 8


def test_a_cut_video_keeps_its_first_frames(tmp_path):
    video = write_video(tmp_path / "a.mkv", range(0, 30_000, 100))
    video.write_bytes(video.read_bytes()[: video.stat().st_size // 2])
    assert 90 < len(list(opened(video))) < 200


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("notes.txt", b"some words\n" * 500, "isn't a bag or a video"),
        ("a.mp4", b"", "isn't a bag or a video"),
        ("a.jpg", b"words", "isn't a bag or a video"),
        ("a.mcap", b"", "it is empty"),
        ("a.db3", b"words" * 99, "isn't an MCAP, sqlite3 or ROS 1 bag"),
    ],
)
def test_a_file_that_is_no_recording_is_refused(tmp_path, name, content, reason):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=reason):
        opened(tmp_path / name)


def write_tracks(path, pictures, metadata=(), **codec):
    """Each track shows one picture three times."""
    with av.open(str(path), "w") as container:
        streams = [
            container.add_stream("libx264", 2, width=one.shape[1], height=one.shape[0]) for one in pictures
        ]
        for stream in streams:
            stream.metadata.update(metadata)
            for name, value in codec.items():
                setattr(stream.codec_context, name, value)
        for _ in range(3):
            for stream, picture in zip(streams, pictures, strict=True):
                container.mux(
                    stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "bgr24"))
                )
        container.mux([packet for stream in streams for packet in stream.encode()])
    return path


def scene(seed, side=128):
    return cv2.resize(np.random.default_rng(seed).integers(0, 256, (24, 24, 3), np.uint8), (side, side))


def test_each_lens_s_track_is_a_camera_and_a_preview_is_none(tmp_path, has_pyav):
    video = write_tracks(tmp_path / "a.mp4", [scene(0, 64), scene(0), scene(1)])
    if not has_pyav:
        with pytest.raises(InputError, match="pip install av"):
            opened(video)
        return
    frames = list(opened(video, start_ns=0))
    assert [(one.index, one.stamp_ns, one.camera, one.camera_yaw) for one in frames] == [
        (n, ns(n / 2), *camera) for n in range(3) for camera in (("", 0), ("track2", math.pi))
    ]
    assert all(np.abs(frames[n].picture.astype(int) - scene(n)).mean() < 12 for n in range(2))


def test_tags_choose_one_eye_and_give_pixels_their_shape(tmp_path):
    eyes = write_tracks(tmp_path / "a.mkv", [np.vstack([scene(0), scene(1)])], {"stereo_mode": "top_bottom"})
    assert np.abs(next(iter(opened(eyes))).picture.astype(int) - scene(0)).mean() < 12
    wide = write_tracks(tmp_path / "a.mp4", [scene(0)], sample_aspect_ratio=Fraction(3, 2))
    assert next(iter(opened(wide))).picture.shape == (128, 192, 3)


@pytest.mark.parametrize(("curve", "white"), [(16, 0.58), (18, 0.75)])
def test_a_white_wall_in_hdr_is_white(tmp_path, curve, white):
    wall = np.full((64, 64, 3), round(255 * white), np.uint8)
    video = write_tracks(tmp_path / "a.mp4", [wall], color_trc=curve, color_primaries=9, colorspace=9)
    assert next(iter(opened(video))).picture.mean() > 235


def box(name, *parts):
    return struct.pack(">I4s", 8 + sum(map(len, parts)), name) + b"".join(parts)


@pytest.mark.parametrize("has_pyav", [True], indirect=True)
def test_a_spherical_tag_says_how_much_of_the_sphere_each_eye_sees(tmp_path):
    """VR180, as Google's Spherical Video V2 writes it."""
    video = write_tracks(tmp_path / "a.mp4", [np.hstack([scene(0), scene(1)])])
    half = box(b"equi", struct.pack(">5I", 0, 0, 0, 2**30, 2**30))
    tags = box(b"st3d", bytes(4), b"\2") + box(
        b"sv3d", box(b"svhd", bytes(5)), box(b"proj", box(b"prhd", bytes(16)), half)
    )
    data = bytearray(video.read_bytes())
    for name in (b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsd", b"avc1"):
        start = data.rindex(name) - 4
        struct.pack_into(">I", data, start, struct.unpack_from(">I", data, start)[0] + len(tags))
    start = data.rindex(b"avcC") - 4
    video.write_bytes(data[:start] + tags + data[start:])
    assert {one.camera for one in opened(video)} == {"", "#left", "#right", "#up", "#down"}
