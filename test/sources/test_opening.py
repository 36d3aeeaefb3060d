import shutil
import time
from pathlib import Path

import cv2
import numpy as np
import pytest
from messages import START_S, ns

from focusgraph_ros.core.errors import InputError
from focusgraph_ros.settings.camera import CameraSettings
from focusgraph_ros.sources.opening import open_source


def opened(path, **options):
    return open_source(path, CameraSettings(), **options)


def write_folder(folder, names):
    """The nth name gets a picture whose grey is 10 n."""
    folder.mkdir()
    for number, name in enumerate(names):
        picture = np.full((16, 16, 3), 10 * number, np.uint8)
        (folder / name).write_bytes(cv2.imencode(Path(name).suffix.lower(), picture)[1].tobytes())
    return folder


def numbers(frames):
    return [round(frame.picture.mean() / 10) for frame in frames]


def test_a_folder_is_read_as_a_person_counts_and_strays_are_ignored(tmp_path):
    folder = write_folder(
        tmp_path / "mes vidéos", ["img 1.png", "IMG 2.JPG", "img 10.jpeg", "img 11.depth.png"]
    )
    for stray in ("._img 1.png", "Thumbs.db", "notes.txt"):
        (folder / stray).write_text("stray")
    (folder / "old.png").mkdir()
    source = opened(folder, fps=4, start_ns=ns(START_S))
    assert numbers(source) == [0, 1, 2] and source.frames_rejected == 0
    assert [frame.stamp_ns for frame in source] == [ns(START_S + n / 4) for n in range(3)]
    assert source.origin.clock == "wall"


def test_a_broken_picture_is_counted_and_keeps_its_place(tmp_path, caplog):
    folder = write_folder(tmp_path / "f", [f"{n}.png" for n in range(4)])
    for name in ("1.png", "2.png"):
        (folder / name).write_bytes(b"")
    source = opened(folder)
    assert [frame.index for frame in source] == [0, 3]
    assert (source.frames_read, source.frames_rejected, len(caplog.records)) == (4, 2, 1)


@pytest.mark.parametrize(
    ("names", "gap_s"),
    [
        (["1700000000.25.png", "1700000000.5.png", "preview.png"], 0.25),
        (["1700000000000000000.png", "1700000000040000000.png"], 0.04),
        (["cam_1700000000900.jpg", "cam_1700000001000.jpg"], 0.1),
        (["1700000000_900000000.jpg", "1700000001_000000000.jpg"], 0.1),
        (["IMG_20260301_143059.jpg", "IMG_20260301_143102.jpg"], 3),
        (["9.75.png", "10.5.png"], 0.75),
        (["0000000001.png", "0000000002.png"], 1 / 5),
    ],
)
def test_stamps_in_names_time_a_folder_and_counters_do_not(tmp_path, names, gap_s):
    first, second = opened(write_folder(tmp_path / "f", names), fps=5)
    assert numbers([first, second]) == [0, 1] and second.stamp_ns - first.stamp_ns == ns(gap_s)


def test_a_source_without_stamps_starts_now_and_is_known_again_wherever_it_lies(tmp_path):
    folder = write_folder(tmp_path / "f", ["1.bmp", "2.bmp"])
    before_ns = time.time_ns()
    source = opened(folder)
    assert before_ns <= next(iter(source)).stamp_ns <= time.time_ns() and source.origin.clock == "none"
    moved = shutil.copytree(folder, tmp_path / "elsewhere")
    assert opened(moved, start_ns=5).origin.fingerprint == source.origin.fingerprint
    shutil.copy(moved / "1.bmp", moved / "2.bmp")
    assert opened(moved).origin.fingerprint != source.origin.fingerprint


def test_a_wrong_path_or_flag_is_refused_with_the_remedy(tmp_path):
    folder = write_folder(tmp_path / "frames", ["1.png"])
    for path, options, remedy in [
        (tmp_path / "gone", {}, "no file or folder"),
        (tmp_path, {}, r"one of its entries \(frames\)"),
        (folder, {"fps": 0}, "--fps"),
        (folder, {"fps": float("nan")}, "--fps"),
        (folder, {"topic": "/image"}, "--topic"),
        (folder, {"poses": tmp_path / "gone.csv"}, "Can't read"),
    ]:
        with pytest.raises(InputError, match=remedy):
            opened(path, **options)
