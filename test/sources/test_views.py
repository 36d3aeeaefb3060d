"""Panoramas and stereo pairs that nothing announces, from a folder and from a camera's topic."""

import math

import cv2
import numpy as np
import pytest
from messages import OPTICAL, image, tf, write_bag

from focusgraph_ros.settings.camera import CameraSettings
from focusgraph_ros.sources.opening import open_source


def scene(seed=0, width=384, height=240):
    """Grey blotches."""
    blotches = np.random.default_rng(seed).integers(40, 220, (height // 8, width // 8), np.uint8)
    return cv2.cvtColor(cv2.resize(blotches, (width, height)), cv2.COLOR_GRAY2BGR)


def panorama(yaw_deg, height=384):
    """With a red mark on the horizon."""
    whole = np.roll(scene(0, 768, height), 100, axis=1)
    return cv2.circle(whole, (round(384 - yaw_deg / 360 * 768), height // 2), 6, (0, 0, 255), -1)


@pytest.fixture(params=["folder", "topic"])
def frames_of(request, tmp_path):
    def frames(*pictures, **camera):
        records = [("/tf_static", 1, tf(0, "base_link", "camera", rotation=OPTICAL))]
        for number, picture in enumerate(pictures):
            cv2.imwrite(str(tmp_path / f"{number}.png"), picture)
            records.append(("/image", 1 + number, image(1 + number, np.ascontiguousarray(picture))))
        if request.param == "topic":
            return list(open_source(write_bag(tmp_path / "bag", records), CameraSettings(**camera)))
        return list(open_source(tmp_path, CameraSettings(**camera), fps=1))

    return frames


@pytest.mark.parametrize(
    ("picture", "camera", "count"),
    [
        (panorama(-160), {}, 6),
        (panorama(-160, height=128), {}, 4),
        (np.vstack([panorama(-160), np.roll(panorama(-160), 4, axis=1)]), {}, 6),
        (panorama(-160)[::-1, ::-1], {"rotation_deg": 180}, 6),
        (cv2.resize(panorama(-160), (768, 432)), {"image_kind": "panorama"}, 6),
    ],
)
def test_a_panorama_s_views_face_what_they_show(frames_of, picture, camera, count):
    frames = frames_of(picture, **camera)
    assert len({one.camera for one in frames}) == count and {one.index for one in frames} == {0}
    (seen,) = (one for one in frames if (one.picture == (0, 0, 255)).all(axis=2).any())
    across = np.nonzero((seen.picture == (0, 0, 255)).all(axis=2))[1].mean() / seen.picture.shape[1]
    yaw = seen.camera_yaw + math.atan(1.2 * (1 - 2 * across))
    assert math.degrees(math.remainder(yaw, math.tau)) == pytest.approx(-160, abs=2)


@pytest.mark.parametrize("stack", [np.hstack, np.vstack])
def test_a_stereo_pair_gives_one_eye_even_after_a_dark_start(frames_of, stack):
    pair = stack([scene(), np.roll(scene(), -12, axis=1)])
    _, frame = frames_of(pair * 0, pair)
    assert (frame.picture == scene()).all()


def test_two_fisheyes_are_a_front_and_a_back(frames_of):
    mask = cv2.circle(np.zeros((256, 256, 3), np.uint8), (128, 128), 126, (1, 1, 1), -1)
    front, back = frames_of(np.hstack([scene(seed, 256, 256) * mask for seed in range(2)]))
    assert (back.picture == scene(1, 256, 256) * mask).all()
    assert (front.camera_yaw, abs(back.camera_yaw)) == pytest.approx((0, math.pi))


@pytest.mark.parametrize(
    ("picture", "camera"),
    [
        (scene(0, 512, 256), {}),
        (np.pad(scene(0, 512, 200), ((28, 28), (0, 0), (0, 0))), {}),  # a film's black bars
        (np.pad(scene(0, 200, 200), ((28, 28), (156, 156), (0, 0)), constant_values=240), {}),
        (np.hstack([scene(0, 256, 256), scene(0, 256, 256)[:, ::-1]]), {}),
        (np.tile(scene(0, 32, 32), (8, 16, 1)), {}),
        (np.hstack([scene(), scene()]), {"image_kind": "plain"}),
        (panorama(0), {"image_kind": "plain"}),
    ],
)
def test_an_ordinary_wide_picture_stays_whole(frames_of, picture, camera):
    (frame,) = frames_of(picture, **camera)
    assert (frame.picture == picture).all()
