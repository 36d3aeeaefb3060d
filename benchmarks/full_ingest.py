"""Ingesting footage at 2 frames a second with the `cpu` profile, loading the models included. A ratio under 1
keeps up with the camera. It is in CPU time, so it is what one free core would take.
"""

from __future__ import annotations

import tempfile
import time
from contextlib import closing
from pathlib import Path

import cv2

from benchmarks.harness import Row, footage
from focusgraph_ros.index.backlog import Backlog
from focusgraph_ros.ingest import ingest
from focusgraph_ros.models.hub import Models
from focusgraph_ros.settings import Settings
from focusgraph_ros.sources.opening import open_source
from focusgraph_ros.store import reads
from focusgraph_ros.store.database import Store

FPS = 2.0


def measure() -> list[Row]:
    settings = Settings().changed({"models.profile": "cpu"})
    pictures = footage()
    with (
        tempfile.TemporaryDirectory() as folder,
        Store(Path(folder, "memory.db"), create=True) as store,
        closing(Models(settings.models)) as models,
    ):
        frames = Path(folder, "frames")
        frames.mkdir()
        for index, picture in enumerate(pictures):
            cv2.imwrite(str(frames / f"{index}.jpg"), picture)
        start = time.process_time()
        ingest(open_source(frames, settings.camera, fps=FPS), store, settings, models, captions=False)
        embedded_s = time.process_time() - start
        Backlog(store, models, settings).drain()
        captioned_s = time.process_time() - start
        states = [clip.state for clip in reads.clips(store)]
    length_s = len(pictures) / FPS
    return [
        Row(f"Recording and embedding {length_s:.0f} s", embedded_s / length_s, "of its length", at_most=1),
        Row("With every clip captioned too", captioned_s / length_s, "of its length", at_most=0.7),
        Row(
            f"Of {len(states)} clips, those captioned",
            states.count("captioned"),
            "clips",
            at_least=len(states),
        ),
    ]
