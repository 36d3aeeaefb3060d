"""The `small` selector on an hour of 450 captioned clips of 16 frames, with its models loaded. Its added
weights are untrained, and each question writes all 8 ids.
"""

from __future__ import annotations

import random
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np

from benchmarks.harness import Row, cpu_seconds
from focusgraph_ros.core.frames import Frame, Origin
from focusgraph_ros.core.records import SceneGraph
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.evaluation.selection.histories import from_tours
from focusgraph_ros.models import profiles
from focusgraph_ros.models.hub import Models
from focusgraph_ros.record.recorder import Recorder
from focusgraph_ros.selectors.choice import make_selector
from focusgraph_ros.selectors.learned.config import CONFIGS
from focusgraph_ros.selectors.learned.selector import load_reader
from focusgraph_ros.settings import Settings
from focusgraph_ros.store import graphs, reads
from focusgraph_ros.store.database import Store

CLIPS, FRAMES = 450, 450 * 16
ENCODER_WIDTH = 768


def measure() -> list[Row]:
    with tempfile.TemporaryDirectory() as folder, Store(Path(folder, "hour.db"), create=True) as store:
        settings = Settings().changed({"selector.name": folder, "recording.skip_unchanged": False})
        _record_an_hour(store, settings)
        _save_untrained(Path(folder), settings)
        with closing(Models(settings.models)) as models:
            selector, reader = make_selector(store, models, settings), load_reader(models, folder, Ticket())

            def first(ticket: Ticket) -> None:
                reader.decoder = None
                selector.select("Where did you last see the ladder?", 8, ticket)

            def second() -> None:
                selector.select("What did you see just before the kettle?", 8, Ticket())

            counted = Ticket()
            first(counted)
            first_s, second_s = cpu_seconds(lambda: first(Ticket()), second, repeats=9)
    return [
        Row("LLM tokens a frame, first question", counted.tokens / FRAMES, "tokens", at_most=1),
        Row(
            "Second question, KV cache alone",
            second_s * 1e3,
            "ms",
            first_s * 1e3,
            "a first with vectors stored",
            3,
        ),
    ]


def _record_an_hour(store: Store, settings: Settings) -> None:
    recorder = Recorder(store, settings, Origin("an hour", "wall"))
    for index in range(FRAMES):
        recorder.add(Frame(index, index * 500_000_000, np.full((48, 64, 3), index % 256, np.uint8), None))
    recorder.close()
    (tour,) = from_tours(1, CLIPS, random.Random(0))
    for clip, caption in zip(reads.clips(store), tour.clips[:CLIPS], strict=True):
        graphs.add_graph(store, clip.id, SceneGraph(description=caption.text), "scripted", [])


def _save_untrained(folder: Path, settings: Settings) -> None:
    profiles.hardware(settings.models)
    from focusgraph_ros.selectors.learned import checkpoint

    checkpoint.save(checkpoint.untrained(CONFIGS["small"], ENCODER_WIDTH), folder)
