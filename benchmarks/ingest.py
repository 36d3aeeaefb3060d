"""Recording and indexing a moving camera, with every graph, sign and vector, in CPU time.

The settings are the defaults, and the models are loaded. With no depth, no things are mapped.

The route is the first 32 s of the footage. Each lap has its own brightness, contrast and tint. Each frame has
its own noise, aim (σ = 1° of roll and 2% of the picture) and pose error (σ = 5 cm and 2°). The pictures are
only turned and shifted, so they have no parallax. A real route gets less reuse.
"""

from __future__ import annotations

import tempfile
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from benchmarks.harness import CHECKOUT, OTHER_CHECKOUT, Row, checkouts, footage, run_in
from benchmarks.laps import relit
from focusgraph_ros.core.frames import Frame, Origin, Picture
from focusgraph_ros.core.geometry import BasePose, Transform
from focusgraph_ros.core.ticket import Priority, Ticket
from focusgraph_ros.ingest import ingest
from focusgraph_ros.models.hub import Models
from focusgraph_ros.settings import Settings
from focusgraph_ros.store import space
from focusgraph_ros.store.database import Store

FRAMES, FPS = 192, 2
LAPS, LAP_FRAMES, STEP_M = 10, 64, 0.25
POSE_ERROR = (0.05, 0.05, np.radians(2))
START_NS, HOUR_NS = 1_750_000_000 * 10**9, 3600 * 10**9


def measure() -> list[Row]:
    (ours_s, ours_mb), *others = [run_in(checkout, costs, "once")[0] for checkout in checkouts()]
    (first_s, first_mb), *_, (last_s, last_mb) = run_in(CHECKOUT, costs, "laps")
    length_s = len(footage(FRAMES)) / FPS
    their_s, their_mb = others[0] if others else (None, None)
    hourly, against = 3600 / length_s, OTHER_CHECKOUT if others else ""
    return [
        Row(f"Ingesting {length_s:.0f} s", ours_s, "s", their_s, against, times_faster=3, at_most=length_s),
        Row("Stored", ours_mb * hourly, "MB an hour", their_mb and their_mb * hourly, against),
        Row(f"Lap {LAPS} of a route", last_s, "s", first_s, "lap 1", times_faster=2),
        Row("Stored on that lap", last_mb, "MB", first_mb, "lap 1", at_most=first_mb),
    ]


class _Frames(list[Frame]):
    """As a source."""

    origin = Origin("footage", "wall", map_id="route")
    length: int | None = None
    frames_read = frames_rejected = 0


def costs(job: str) -> list[list[float]]:
    """The CPU seconds and megabytes of each pass, all into one memory."""
    settings, random, pictures = Settings(), np.random.default_rng(0), footage(FRAMES)
    with tempfile.TemporaryDirectory() as folder, closing(Models(settings.models)) as models:
        store = Store(Path(folder, "memory.db"), create=True)
        models.load()
        models.read(pictures[0], Ticket(Priority.CAPTION))
        spent = []
        for lap in range(LAPS if job == "laps" else 1):
            frames = _frames(relit(pictures[:LAP_FRAMES], random) if job == "laps" else pictures, lap, random)
            started_s, held_bytes = time.process_time(), space.used_bytes(store)
            ingest(_Frames(frames), store, settings, models)
            spent.append([time.process_time() - started_s, (space.used_bytes(store) - held_bytes) / 1e6])
    return spent


def _frames(pictures: Sequence[Picture], lap: int, random: np.random.Generator) -> list[Frame]:
    poses = (Transform.planar(*random.normal((STEP_M * at, 0, 0), POSE_ERROR)) for at in range(len(pictures)))
    return [
        Frame(index, START_NS + lap * HOUR_NS + index * 10**9 // FPS, picture, BasePose("map", pose))
        for index, (picture, pose) in enumerate(zip(pictures, poses, strict=True))
    ]
