"""Reading cameras and bags. The stream's cost is for 640×480 at 30 Hz, with tf at 60 Hz.

Peak memory is that of `focusgraph ingest --no-models`, on bags of 100 and 1,000 raw 320×240 frames at 5 Hz.
"""

from __future__ import annotations

import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from benchmarks.harness import Row, cpu_seconds, footage
from focusgraph_ros.settings.camera import CameraSettings
from focusgraph_ros.sources.ros.stream import CameraStream

sys.path.append(str(Path(__file__).parents[1] / "test"))
from messages import OPTICAL, START_S, compressed, image, info, tf, write_bag

STREAMED_FRAMES = 300
SHORT_FRAMES = 100
BAGS = {
    "MCAP": ("mcap", None),
    "MCAP, zstd chunks": ("mcap", "storage"),
    "sqlite3": ("sqlite3", None),
    "sqlite3, zstd file": ("sqlite3", "file"),
    "sqlite3, zstd messages": ("sqlite3", "message"),
    "ROS 1, lz4": ("ros1", "lz4"),
}
# A child's ru_maxrss would count its parent's memory too.
INGEST = """
import atexit, pathlib
atexit.register(lambda: print(pathlib.Path("/proc/self/status").read_text()))
from focusgraph_ros.cli.main import main
main()
"""


def measure() -> list[Row]:
    picture = cv2.resize(footage(1)[0], (640, 480))
    raw, jpeg = image(1, picture, "rgb8"), compressed(1, picture, "jpeg", ".jpg")
    depth = image(1, np.full((480, 640), 1500, np.uint16), "16UC1")
    rows = [
        Row("Stream, rgb8 with its pose", _stream_ms(raw), "ms a frame"),
        Row("Stream, rgb8 with its pose and depth", _stream_ms(raw, depth), "ms a frame"),
        Row("Stream, JPEG with its pose", _stream_ms(jpeg), "ms a frame"),
    ]
    for name, kind in BAGS.items():
        short, long = (_peak_megabytes(count, *kind) for count in (SHORT_FRAMES, 10 * SHORT_FRAMES))
        rows.append(Row(f"Peak memory, {name}", long, "MB", short, "a tenth of the bag", at_most=1.2 * short))
    return rows


def _stream_ms(colour: Any, depth: Any = None) -> float:
    times_s = [START_S + number / 30 for number in range(STREAMED_FRAMES)]
    links = [(tf(time_s, "map", "odom"), tf(time_s, "odom", "base_link", x=1.0)) for time_s in times_s]
    stamps = [info(time_s - 0.01, 640, 480) for time_s in times_s]

    def run() -> None:
        stream = CameraStream(CameraSettings(depth_topic="depth" if depth else ""))
        stream.add_tf(tf(0, "base_link", "camera", rotation=OPTICAL), static=True)
        for transforms, stamped in zip(links, stamps, strict=True):
            colour.header = stamped.header
            stream.add_image(colour, 0)
            list(stream.ready())
            if depth:
                depth.header = stamped.header
                stream.add_depth(depth)
                stream.add_info(stamped)
            for transform in transforms:
                stream.add_tf(transform, static=False)
                list(stream.ready())

    return 1000 * cpu_seconds(run, repeats=3)[0] / STREAMED_FRAMES


def _peak_megabytes(count: int, storage: str, compression: str | None) -> float:
    with tempfile.TemporaryDirectory() as folder:
        bag = write_bag(Path(folder, "bag"), _records(count), storage, compression)
        command = ["ingest", str(bag), "--no-models", "--memory", f"{folder}/memory.db"]
        status = subprocess.check_output([sys.executable, "-c", INGEST, *command], text=True)
    return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024 / 1e6


def _records(count: int) -> Iterator[tuple[str, float, Any]]:
    pictures = [cv2.resize(picture, (320, 240)) for picture in footage(SHORT_FRAMES)]
    for step in range(10 * count):
        time_s = START_S + step / 50
        yield "/tf", time_s, tf(time_s, "map", "base_link", x=step / 100)
        if step % 10 == 0:
            yield "/image", time_s, image(time_s, pictures[step // 10 % len(pictures)])
