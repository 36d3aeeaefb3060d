"""The live recorder at 640×480, with no model: what it stores, its memory use, and what a kill costs.

The hour is 5 frames a second of stamps, replayed as fast as they are taken, under a limit of 0.1 GB.
Sizes leave out embeddings and captions.
"""

from __future__ import annotations

import itertools
import mmap
import multiprocessing
import random
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from benchmarks.harness import Row, footage
from focusgraph_ros.core.frames import Frame, Origin, Picture
from focusgraph_ros.record.live import QUEUE_FRAMES, LiveRecorder
from focusgraph_ros.settings import Settings
from focusgraph_ros.store import reads
from focusgraph_ros.store.database import Store
from focusgraph_ros.store.summary import summarise

CAMERA = Origin("camera", "wall")
HOUR_HZ, CAMERA_HZ = 5, 30
KILLS = 8
NOISE_LEVELS = 5


def measure() -> list[Row]:
    cv2.setNumThreads(1)
    pictures = [cv2.resize(picture, (640, 480)) for picture in footage(60)]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        early_mb, late_mb = _resident_mb(folder / "hour.db", pictures)
        moving_mb = _megabytes_an_hour(folder / "moving.db", pictures)
        still_mb = _megabytes_an_hour(folder / "still.db", _noisy(pictures[0]))
        lost_s = max(_lost_s(folder / f"{kill}.db", pictures[:4]) for kill in range(KILLS))
    return [
        Row(
            "Resident memory after an hour",
            late_mb,
            "MB",
            early_mb,
            "after 6 minutes",
            at_most=round(1.1 * early_mb),
        ),
        Row("Stored while moving", moving_mb, "MB an hour"),
        Row(f"Stored while still, with noise of σ = {NOISE_LEVELS}", still_mb, "MB an hour", at_most=5),
        Row(f"Stream lost to `kill -9` at {CAMERA_HZ} Hz, worst of {KILLS}", lost_s, "s", at_most=1),
    ]


def _stream(pictures: list[Picture], hz: int) -> Iterator[Frame]:
    for index, picture in enumerate(itertools.cycle(pictures)):
        yield Frame(index, index * 10**9 // hz, picture)


def _replay(recorder: LiveRecorder, frames: Iterable[Frame]) -> None:
    for frame in frames:
        while recorder.queued > QUEUE_FRAMES // 2:
            time.sleep(0.01)
        recorder.submit(frame)


def _resident_mb(path: Path, pictures: list[Picture]) -> list[float]:
    settings = Settings().changed({"retention.max_size_gb": 0.1})
    recorder = LiveRecorder(Store(path, create=True), settings, CAMERA)
    frames, sizes_mb = _stream(pictures, HOUR_HZ), []
    for minutes in (6, 54):
        _replay(recorder, itertools.islice(frames, minutes * 60 * HOUR_HZ))
        pages = int(Path("/proc/self/statm").read_text().split()[1])
        sizes_mb.append(pages * mmap.PAGESIZE / 1e6)
    recorder.close()
    return sizes_mb


def _noisy(picture: Picture) -> list[Picture]:
    noises = np.random.default_rng(0).normal(0, NOISE_LEVELS, (16, *picture.shape))
    return list(np.clip(picture + noises, 0, 255).astype(np.uint8))


def _megabytes_an_hour(path: Path, pictures: list[Picture], minutes: int = 5) -> float:
    store = Store(path, create=True)
    empty_bytes = summarise(store)["size_bytes"]
    recorder = LiveRecorder(store, Settings(), CAMERA)
    _replay(recorder, itertools.islice(_stream(pictures, 2), minutes * 120))
    recorder.close()
    return (summarise(store)["size_bytes"] - empty_bytes) / 1e6 * 60 / minutes


def _record_until_killed(path: Path, pictures: list[Picture], received_ns: Any) -> None:
    recorder = LiveRecorder(Store(path, create=True), Settings(), CAMERA)
    for frame in _stream(pictures, CAMERA_HZ):
        received_ns.value = frame.stamp_ns
        recorder.submit(frame)
        time.sleep(1 / CAMERA_HZ)


def _lost_s(path: Path, pictures: list[Picture]) -> float:
    context = multiprocessing.get_context("spawn")
    received_ns = context.RawValue("q", 0)
    process = context.Process(target=_record_until_killed, args=(path, pictures, received_ns))
    process.start()
    kill_at_ns = random.uniform(1, 2) * 1e9
    while received_ns.value < kill_at_ns and process.is_alive():
        time.sleep(0.01)
    process.kill()
    process.join()
    return (received_ns.value - reads.clips(Store(path))[-1].end_ns) / 1e9
