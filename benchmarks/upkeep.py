"""Frames dropped by the live recorder at 30 Hz during upkeep of a 2 GB memory.

The camera's pictures are 160×120, so that a drop comes from waiting for the file and not from lack of CPU.
Retention runs on a thread of the recorder's process, as it does live, and the rest in other processes.
"""

from __future__ import annotations

import itertools
import multiprocessing
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import cv2

from benchmarks import synthetic
from benchmarks.harness import Row, footage
from focusgraph_ros.core.errors import MemoryFileError
from focusgraph_ros.core.frames import Frame, Origin
from focusgraph_ros.record import retention
from focusgraph_ros.record.live import LiveRecorder
from focusgraph_ros.settings import Settings
from focusgraph_ros.settings.recording import RetentionSettings
from focusgraph_ros.store import copies, forgetting, space, vectors
from focusgraph_ros.store.database import Store
from focusgraph_ros.store.merging.memories import merge

RATE_HZ, CLIPS, OTHER_CLIPS = 30, 1500, 200
PICTURE_BYTES, VIEWS, DIMENSIONS = 64_000, 26, 768


def measure() -> list[Row]:
    with tempfile.TemporaryDirectory() as folder:
        path = _memory(Path(folder, "memory.db"), CLIPS)
        _memory(Path(folder, "other.db"), OTHER_CLIPS)
        with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as others:

            def apart(*jobs: Callable[[Path], None]) -> Callable[[], object]:
                return lambda: [job.result() for job in [others.submit(job, path) for job in jobs]]

            upkeep = {
                "`forget` of 10 minutes during a backup": apart(_back_up, _forget),
                "`merge` of 0.3 GB": apart(_merge),
                "Retention that frees 1 GB": lambda: _retain(path),
                "`reindex` dropping the old vectors": apart(_reindex),
            }
            return [_while_recording(what, path, work) for what, work in upkeep.items()]


def _while_recording(what: str, path: Path, work: Callable[[], object]) -> Row:
    recorder = LiveRecorder(Store(path), Settings(), Origin("camera", "wall"))
    pictures, stopping, sent = [cv2.resize(one, (160, 120)) for one in footage(30)], threading.Event(), [0]

    def camera() -> None:
        began, began_ns = time.monotonic(), time.time_ns()
        for index in itertools.count():
            if stopping.wait(began + index / RATE_HZ - time.monotonic()):
                return
            recorder.submit(Frame(index, began_ns + index * 10**9 // RATE_HZ, pictures[index // 15 % 30]))
            sent[0] += 1

    (thread := threading.Thread(target=camera)).start()
    try:
        work()
    finally:
        stopping.set()
        thread.join()
        recorder.close()
    return Row(
        f"{what}, of {sent[0]:,}", recorder.frames_dropped + recorder.frames_unsaved, "frames", at_most=0
    )


def _memory(path: Path, clips: int) -> Path:
    with Store(path, create=True) as store:
        synthetic.fill(store, clips, Settings())
        for first_id in range(1, clips, 10):  # interleaved, as a recorder lays them out
            with store.write() as db:
                where = f"FROM frames WHERE clip_id BETWEEN {first_id} AND {first_id + 9}"
                db.execute(
                    f"INSERT INTO pictures SELECT id, ?, randomblob(?) {where}",
                    [b"\x00\x18" * 432, PICTURE_BYTES],
                )
                db.execute(
                    f"INSERT INTO frame_vectors SELECT id, ?, ?, randomblob(?) {where}",
                    [Settings().models.embedder, VIEWS, VIEWS * DIMENSIONS],
                )
    return path


def _back_up(path: Path) -> None:
    copies.backup(Store(path), path.with_name("backup.db"))


def _forget(path: Path) -> None:
    span = (synthetic.START_NS, synthetic.START_NS + 600 * 10**9)
    try:
        forgetting.forget(Store(path), *span)
    except MemoryFileError:  # the backup took longer than it waits
        forgetting.forget(Store(path), *span)


def _merge(path: Path) -> None:
    merge(Store(path), Store(path.with_name("other.db")), "other")


def _retain(path: Path) -> None:
    left_gb = (space.used_bytes(store := Store(path)) / 1e9 - 1) / (1 - retention.SLACK)
    retention.enforce(store, RetentionSettings(max_size_gb=left_gb))


def _reindex(path: Path) -> None:
    vectors.switch_embedder(Store(path), "another")
