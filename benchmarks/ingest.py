"""What it costs to record and index a moving camera at 2 frames a second, with every graph, sign and vector.

The times are CPU time with the default settings, after the models are loaded, without the map of things.

The route is the first 32 s of the footage. Each lap has its own brightness, contrast and tint. Each frame has
its own noise, aim (σ = 1° of roll and 2% of the picture) and pose error (σ = 5 cm and 2°). The pictures are
only turned and shifted, so they have no parallax. A real route gets less reuse.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from benchmarks.harness import CHECKOUT, OTHER_CHECKOUT, Row, checkouts, footage
from benchmarks.laps import relit
from focusgraph_ros.core.frames import Frame, Origin, Picture
from focusgraph_ros.core.geometry import BasePose, Transform
from focusgraph_ros.core.ticket import Priority, Ticket
from focusgraph_ros.index.backlog import Backlog
from focusgraph_ros.models.hub import Models
from focusgraph_ros.record.recorder import Recorder
from focusgraph_ros.settings import Settings
from focusgraph_ros.store import space
from focusgraph_ros.store.database import Store

FRAMES, FPS = 192, 2
LAPS, LAP_FRAMES, STEP_M = 10, 64, 0.25
POSE_ERROR = (0.05, 0.05, np.radians(2))
START_NS, HOUR_NS = 1_750_000_000 * 10**9, 3600 * 10**9


def measure() -> list[Row]:
    (ours_s, ours_mb), *others = [_in(checkout, "once")[0] for checkout in checkouts()]
    (first_s, first_mb), *_, (last_s, last_mb) = _in(CHECKOUT, "laps")
    length_s = len(footage(FRAMES)) / FPS
    their_s, their_mb = others[0] if others else (None, None)
    hourly, against = 3600 / length_s, OTHER_CHECKOUT if others else ""
    return [
        Row(f"Ingesting {length_s:.0f} s", ours_s, "s", their_s, against, times_faster=3, at_most=length_s),
        Row("Stored", ours_mb * hourly, "MB an hour", their_mb and their_mb * hourly, against),
        Row(f"Lap {LAPS} of a route", last_s, "s", first_s, "lap 1", times_faster=2),
        Row("Stored on that lap", last_mb, "MB", first_mb, "lap 1", at_most=first_mb),
    ]


def _in(checkout: Path, job: str) -> list[list[float]]:
    """Run this file with that checkout's package."""
    path = os.pathsep.join([str(checkout), os.environ.get("PYTHONPATH", "")])
    command = [sys.executable, "-c", _RUN_WITH_OUR_BENCHMARKS, str(CHECKOUT / "benchmarks"), job]
    return json.loads(subprocess.check_output(command, cwd=checkout, env=os.environ | {"PYTHONPATH": path}))


_RUN_WITH_OUR_BENCHMARKS = """import sys, benchmarks
benchmarks.__path__[:] = sys.argv[1:2]
from benchmarks.ingest import print_costs
print_costs(sys.argv[2])"""


def print_costs(job: str) -> None:
    """The CPU seconds and megabytes of each pass, all into one memory."""
    settings, random, pictures = Settings(), np.random.default_rng(0), footage(FRAMES)
    with tempfile.TemporaryDirectory() as folder, closing(Models(settings.models)) as models:
        store = Store(Path(folder, "memory.db"), create=True)
        models.load()
        models.read(pictures[0], Ticket(Priority.CAPTION))
        costs = []
        for lap in range(LAPS if job == "laps" else 1):
            frames = _frames(relit(pictures[:LAP_FRAMES], random) if job == "laps" else pictures, lap, random)
            started_s, held_bytes = time.process_time(), space.used_bytes(store)
            with Recorder(store, settings, Origin("footage", "wall", map_id="route")) as recorder:
                for frame in frames:
                    recorder.add(frame)
            Backlog(store, models, settings).drain()
            costs.append([time.process_time() - started_s, (space.used_bytes(store) - held_bytes) / 1e6])
    print(job, costs, file=sys.stderr)
    print(json.dumps(costs))


def _frames(pictures: Sequence[Picture], lap: int, random: np.random.Generator) -> list[Frame]:
    poses = (Transform.planar(*random.normal((STEP_M * at, 0, 0), POSE_ERROR)) for at in range(len(pictures)))
    return [
        Frame(index, START_NS + lap * HOUR_NS + index * 10**9 // FPS, picture, BasePose("map", pose))
        for index, (picture, pose) in enumerate(zip(pictures, poses, strict=True))
    ]
