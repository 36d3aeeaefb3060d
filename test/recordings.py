"""Synthetic frames, recordings and memories."""

import threading
from dataclasses import dataclass, field

import cv2
import numpy as np
from fakes import FakeModels
from tqdm import tqdm

from focusgraph_ros.core.frames import Frame, Origin
from focusgraph_ros.core.geometry import BasePose, Transform
from focusgraph_ros.ingest import ingest
from focusgraph_ros.settings import Settings
from focusgraph_ros.store.database import Store

START_NS = 1_750_000_000 * 10**9  # 2025-06-15 15:06:40 UTC
SECOND_NS = 10**9


def scene(seed, width=160, height=120):
    """A textured picture that differs from that of any other seed."""
    tiles = np.random.default_rng(seed).integers(0, 256, (9, 12, 3), np.uint8)
    return cv2.resize(tiles, (width, height), interpolation=cv2.INTER_NEAREST)


def pose_at(x, y=0.0, yaw=0.0, frame="map"):
    return BasePose(frame, Transform.planar(x, y, yaw), is_odometry=frame == "odom")


def frames_from(pictures, *, fps=2.0, start_ns=START_NS, poses=None):
    """Evenly stamped frames."""
    return [
        Frame(index, start_ns + round(index * SECOND_NS / fps), picture, poses[index] if poses else None)
        for index, picture in enumerate(pictures)
    ]


def drive(count, *, start_ns=START_NS, seed=0):
    """At 2 frames a second, frame i shows `scene(seed + i)` from x = i metres on the map."""
    pictures = [scene(seed + index) for index in range(count)]
    return frames_from(pictures, start_ns=start_ns, poses=[pose_at(float(index)) for index in range(count)])


def eventful():
    """60 frames, two of them rejected: a fast camera, standing still, a pause, and jumps of the clock."""
    seconds = [*np.arange(20) / 5, *np.arange(4, 19), *np.arange(60, 65, 0.5), *np.arange(15) / 2]
    seconds[-5:] = [second + 10**6 for second in seconds[-5:]]
    pictures = [scene(20 if 20 <= index < 37 else index) for index in range(60)]
    frames = [Frame(i, START_NS + round(seconds[i] * SECOND_NS), pictures[i]) for i in range(60)]
    return [frame for frame in frames if frame.index not in (3, 44)]


@dataclass
class Recording:
    """A `Source` over frames. Indices that are left out count as rejected."""

    frames: list
    origin: Origin = field(default_factory=lambda: Origin("synthetic", "wall"))
    length = None
    frames_read = 0
    frames_rejected = 0

    def __iter__(self):
        for given, frame in enumerate(self.frames):
            self.frames_read, self.frames_rejected = frame.index + 1, frame.index - given
            yield frame


def record(store, frames, changes=None, *, name="synthetic", clock="wall", fingerprint=None, map_id=None):
    """Add a session with no model. `changes` are settings by their dotted names."""
    source = Recording(frames, Origin(name, clock, fingerprint, map_id))
    ingest(source, store, Settings().changed(changes or {}), None)
    return store


def memory_of(path, frames, changes=None, **origin):
    """A new memory that holds `frames`, neither embedded nor captioned."""
    return record(Store(path, create=True), frames, changes, **origin)


def ingest_eventful(path):
    """A whole ingest with fake models, for a process that is to be killed."""
    tqdm.set_lock(threading.RLock())  # its own lock is a semaphore, which a kill would leak
    source = Recording(eventful(), Origin("tour", "wall", "tour"))
    ingest(source, Store(path, create=True), Settings().changed({"recording.clip_frames": 4}), FakeModels())


def contents(store):
    """Every row of every table, to compare two memories. Times of writing and random uids are left out."""
    tables = [name for (name,) in store.rows("SELECT name FROM sqlite_master WHERE type = 'table'")]
    return {
        table: [row | {"written_ns": None, "uid": None} for row in store.db.query(f"SELECT * FROM {table}")]
        for table in tables
        if not table.startswith(("clip_text_", "sqlite_", "clip_changes"))
    }


def write_folder(folder, pictures):
    """A folder of images without stamps."""
    folder.mkdir(parents=True)
    for index, picture in enumerate(pictures):
        cv2.imwrite(str(folder / f"frame_{index}.png"), picture)
    return folder
