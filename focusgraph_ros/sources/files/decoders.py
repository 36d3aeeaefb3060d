"""A video file's tracks, by PyAV or else by OpenCV. PyAV is an extra, since its wheel holds GPL encoders."""

from __future__ import annotations

import os
import struct
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.frames import Picture
from focusgraph_ros.sources.images import NEEDS_PYAV, has_pyav
from focusgraph_ros.sources.layouts import WHOLE_SPHERE, Layout
from focusgraph_ros.sources.levels import HLG, PQ, for_screen
from focusgraph_ros.sources.notices import log

MAX_FAILED_READS = 300  # in a row; OpenCV doesn't tell a damaged frame from the end
_TEXT_FORMAT = "tty"  # FFmpeg would play a text file as a film of a terminal
_HALVES = {1: "side_by_side", 2: "top_bottom"}  # by AVStereo3DType
_SPHERES = {0: WHOLE_SPHERE, 2: WHOLE_SPHERE, 3: (-0.25, -0.25, 0.25, 0.25)}  # by AVSphericalProjection
_OPENCV = tuple(map(int, cv2.__version__.split(".")[:2]))

Shots = Iterator[tuple[float | None, Picture | None]]  # seconds where known; no picture for a damaged frame


class Track(NamedTuple):
    shots: Callable[[], Shots]
    size: tuple[int, int]
    frames: int  # 0 where unknown
    fps: float
    has_times: bool
    layout: Layout = Layout()


def tracks_of(path: Path) -> list[Track]:
    """Those that a camera took. None if the file is no video."""
    return _pyav_tracks(path) if has_pyav() else _opencv_tracks(path)


def _shown(
    picture: Picture, curve: int, pixel_aspect: float, is_mirrored: bool, rotation_deg: float
) -> Picture:
    """As a player shows it."""
    picture = for_screen(picture, curve)
    if abs(pixel_aspect - 1) > 0.01 and 0.1 < pixel_aspect < 10:
        picture = cv2.resize(picture, None, fx=max(1, pixel_aspect), fy=max(1, 1 / pixel_aspect))
    return np.rot90(picture[::-1] if is_mirrored else picture, round(rotation_deg / 90))


def _pyav_open(path: Path) -> Any:
    import av

    return av.open(f"file:{path}", options={"protocol_whitelist": "file"}, metadata_errors="replace")


def _pyav_tracks(path: Path) -> list[Track]:
    import av

    tracks, kinds = [], av.stream.Disposition
    with suppress(av.FFmpegError), _pyav_open(path) as container:
        has_times = not container.format.flags & av.format.Flags.no_timestamps.value
        streams = [one for one in container.streams.video if one.codec_context and one.width]
        streams = [
            one for one in streams if not one.disposition & (kinds.attached_pic | kinds.timed_thumbnails)
        ]
        colour = [
            one for one in streams if not (one.pix_fmt or "").startswith("gray16")
        ]  # not a Kinect's depth
        for stream in (colour or streams) * (container.format.name != _TEXT_FORMAT):
            tags = _side_data(path, stream.index)
            a, b, _, c, d = struct.unpack_from("5i", tags.get("DISPLAYMATRIX", bytes(20)))
            shots = partial(_pyav_shots, path, stream.index, a * d < b * c)
            fps, size = float(stream.average_rate or stream.guessed_rate or 0), (stream.width, stream.height)
            tracks.append(Track(shots, size, stream.frames, fps, has_times, _tagged_layout(tags)))
    return tracks


def _side_data(path: Path, index: int) -> dict[str, bytes]:
    """PyAV gives a track's tags only with its frames."""
    import av

    with suppress(av.FFmpegError, ValueError), _pyav_open(path) as container:
        for frame in container.decode(container.streams[index]):
            return {data.type.name: bytes(data) for data in frame.side_data[:]}
    return {}


def _tagged_layout(tags: dict[str, bytes]) -> Layout:
    halves = _HALVES.get(struct.unpack_from("i", tags.get("STEREO3D", bytes(4)))[0], "")
    if "SPHERICAL" not in tags:
        return Layout(halves)
    projection, *bounds = struct.unpack_from("i12x4I", tags["SPHERICAL"])  # the shares cut off each edge
    if projection not in _SPHERES:
        log.warning("A 360° video that isn't equirectangular is stored as it is, so goals may face wrongly.")
        return Layout(halves)
    edges = zip(_SPHERES[projection], bounds, strict=True)
    return Layout(halves, tuple(edge * (1 - bound / 2**31) for edge, bound in edges))


def _pyav_shots(path: Path, index: int, is_mirrored: bool) -> Shots:
    import av

    with _pyav_open(path) as container:
        stream = container.streams[index]
        aspect, curve = float(stream.sample_aspect_ratio or 1), stream.codec_context.color_trc
        try:
            for packet in container.demux(stream):
                try:
                    for frame in packet.decode():
                        picture = frame.to_ndarray(format="bgr24")
                        if frame.interlaced_frame:  # one field, since the other is of a later moment
                            picture = cv2.resize(picture[::2], (frame.width, frame.height))
                        yield frame.time, _shown(picture, curve, aspect, is_mirrored, frame.rotation)
                except av.FFmpegError:
                    yield None, None
        except av.FFmpegError:
            log.warning("%s is cut off or damaged: keeping what is readable.", path.name)


def _opencv_open(path: Path) -> Any:
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")  # quiet
    capture = cv2.VideoCapture(f"file:{path}", cv2.CAP_FFMPEG)
    capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 0)
    return capture


def _opencv_tracks(path: Path) -> list[Track]:
    """OpenCV reads the first track and few of its tags. MediaInfo tells the rest, so that nothing is lost."""
    from pymediainfo import MediaInfo

    capture = _opencv_open(path)
    times_ms = [capture.get(cv2.CAP_PROP_POS_MSEC) for _ in range(2) if capture.grab()]
    if not capture.isOpened() or capture.get(cv2.CAP_PROP_FOURCC) == cv2.VideoWriter.fourcc(*"ansi"):  # text
        return []
    media = MediaInfo.parse(path, encoding_errors="replace")
    if not (times_ms or media.video_tracks) or (media.audio_tracks and not media.video_tracks):
        return []
    tags = (media.video_tracks or media.tracks)[0]
    if media.video_tracks[1:]:
        raise InputError(f"{path} has several video tracks, and reading them {NEEDS_PYAV}")
    if tags.scan_type in ("Interlaced", "MBAFF") and (4, 13) <= _OPENCV < (5, 1):  # these give noise
        raise InputError(f"{path} is interlaced, and reading it {NEEDS_PYAV}")
    curve = {"PQ": PQ, "HLG": HLG}.get(tags.transfer_characteristics, 0) * (
        _OPENCV < (4, 13)
    )  # or it maps HDR
    aspect = (capture.get(cv2.CAP_PROP_SAR_NUM) or 1) / (capture.get(cv2.CAP_PROP_SAR_DEN) or 1)
    is_mirrored, turn = (
        str(tags.pixel_aspect_ratio).startswith("-"),
        capture.get(cv2.CAP_PROP_ORIENTATION_META),
    )
    has_times = len(set(times_ms)) == len(times_ms)

    def shots() -> Shots:
        capture, failures = _opencv_open(path), 0
        while failures < MAX_FAILED_READS:
            if (picture := capture.read()[1]) is None:
                failures += 1
                continue
            yield from [(None, None)] * failures
            failures, time_s = 0, capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
            yield time_s, _shown(picture, curve, aspect, is_mirrored, -turn)

    width, height = (int(capture.get(side)) for side in (cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT))
    frames = int(tags.frame_count or 0) * (media.general_tracks[0].format == "MPEG-4")  # elsewhere a guess
    fps = capture.get(cv2.CAP_PROP_FPS) if has_times else float(tags.frame_rate or 0)
    eyes = str(tags.multiview_layout).lower().replace(" ", "_").replace("-", "_")
    halves = next((name for name in _HALVES.values() if eyes.startswith(name)), "")
    return [Track(shots, (width, height), frames, fps, has_times, Layout(halves))]
