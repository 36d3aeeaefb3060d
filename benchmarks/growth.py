"""A memory of 30 days beside one of a day, in CPU time. The robot never stops, so a day is 10,800 clips.

The memories are synthetic, but each clip's sketch is 12 real views of one real clip. They come from the
memory that `FOCUSGRAPH_MEMORY` names, or else from embedding the footage. For each of 24 things, the real
views that score over 70% of its best are its sightings. Eight of them are planted, and the others are left
out. A planted sighting is found if its clip is among the 64 that the search goes on to read. The exact scan
reads every sketch, and takes its best 64.

A question near a place reads the last visits to it. It reads all visits only if it finds nothing sure in
those, or asks for the first sighting or for a count.

Reading those clips' frames and checking the candidates come after this, and are not timed here.
"""

from __future__ import annotations

import os
import tempfile
import tracemalloc
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from benchmarks import synthetic
from benchmarks.harness import Row, cpu_seconds, footage
from focusgraph_ros.core.answers import Here, Pose, Question
from focusgraph_ros.core.frames import Frame, Origin
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.core.vectors import Vectors, unit
from focusgraph_ros.index.backlog import Backlog
from focusgraph_ros.index.embedding import SKETCH_VIEWS
from focusgraph_ros.language.plan import HERE
from focusgraph_ros.models.hub import Models
from focusgraph_ros.recall import scopes
from focusgraph_ros.recall.present import Present
from focusgraph_ros.record.recorder import Recorder
from focusgraph_ros.search.clip_index import ClipIndex, exact_matches
from focusgraph_ros.search.probes import Probe, Query, phrase_probe
from focusgraph_ros.search.scope import ALL, Scope
from focusgraph_ros.search.shortlist import shortlist
from focusgraph_ros.settings import Settings
from focusgraph_ros.store import places, vectors
from focusgraph_ros.store.database import Store
from focusgraph_ros.store.summary import Survey

DAY_CLIPS, DAYS = 10_800, 30
SIGHTING_SHARE, PLANTED, SHORTLIST = 0.7, 8, Settings().recall.clips
THINGS = """backpack, bicycle, bin, bottle, clock, coffee machine, fire extinguisher, fridge, keyboard, lamp,
laptop, microwave, mug, piano, pillow, plant, printer, sink, sofa, stairs, television, toilet, traffic sign,
whiteboard""".replace("\n", " ").split(", ")
Codes = NDArray[np.int8]


def measure() -> list[Row]:
    settings = Settings()
    models = Models(settings.models)
    probes = [phrase_probe(models.embedder(), [thing], Ticket()) for thing in THINGS]
    with tempfile.TemporaryDirectory() as folder:
        real = _real_views(Path(folder), models, settings)
        stores = [Store(Path(folder, f"{days}.db"), create=True) for days in (1, DAYS)]
        for store, days in zip(stores, (1, DAYS), strict=True):
            synthetic.fill(store, days * DAY_CLIPS, settings)
            planted = _add_sketches(store, days * DAY_CLIPS, real, probes)
        day, month = (_routine(store, models, settings) for store in stores)
        rows = []
        for what in day:
            short_s, long_s = cpu_seconds(day[what], month[what], repeats=15)
            rows.append(Row(what, 1000 * long_s, "ms", 1000 * short_s, "a day", at_most=2000 * short_s))
        return rows + _whole(stores[1], models, probes, planted)


def _routine(store: Store, models: Models, settings: Settings) -> dict[str, Callable[[], object]]:
    backlog, survey, index = Backlog(store, models, settings), Survey(store), ClipIndex(store, models)
    [(end_ns,)] = store.rows("SELECT max(end_ns) FROM clips")
    hour, here = Scope(since_ns=end_ns - 3600 * 10**9), Pose("map", 10, 0, 0)
    probe = phrase_probe(models.embedder(), [synthetic.THING], Ticket())
    present = Present.of(store, Question("", here=Here(1, "m", here)))

    def near(visits: Callable[..., Scope | None]) -> list[int]:
        return _chosen(store, index, probe, visits(store, HERE, ALL, present) or ALL)

    if backlog.step():
        raise RuntimeError("The synthetic memory has work waiting.")
    return {
        "The idle poll": backlog.step,
        "Diagnostics": survey.figures,
        "Choosing among the clips of the last hour": lambda: _chosen(store, index, probe, hour),
        "The newest frames near a place": lambda: places.frames_near(store, here, 4.0, places.NEWEST),
        "Choosing among the last visits to a place": partial(near, scopes.last_visits),
        "Choosing among all visits to a place": partial(near, scopes.around),
    }


def _chosen(store: Store, index: ClipIndex, probe: Probe, scope: Scope = ALL) -> list[int]:
    return shortlist(store, index, Query(probe.text, scope=scope), probe, SHORTLIST, Ticket()).chosen


def _whole(store: Store, models: Models, probes: list[Probe], planted: list[list[int]]) -> list[Row]:
    index, probe = ClipIndex(store, models), phrase_probe(models.embedder(), [synthetic.THING], Ticket())

    def after_a_change() -> None:
        store.rows("UPDATE clips SET attempts = 0 WHERE id = 1")
        _chosen(store, index, probe)

    [loading_s], [scoring_s] = (
        cpu_seconds(lambda: index.load(Ticket()), repeats=1),
        cpu_seconds(after_a_change),
    )
    tracemalloc.start()
    index = ClipIndex(store, models)
    index.load(Ticket())
    after_a_change()
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    clips = index.clips()

    def scan(wanted: Vectors) -> Vectors:
        return exact_matches(lambda ids: vectors.sketches(store, ids), clips["sketch_id"], wanted)

    def found(chosen: Iterable[ArrayLike]) -> float:
        return 100 * np.mean([np.isin(ids, row) for ids, row in zip(planted, chosen, strict=True)]).item()

    [scan_s] = cpu_seconds(lambda: scan(probe.vectors), repeats=1)
    scores = scan(np.concatenate([one.vectors for one in probes])).T
    exact = found(clips["id"][np.argsort(-scores, axis=1)[:, :SHORTLIST]])
    ours = found(_chosen(store, index, replace(one, text="")) for one in probes)
    return [
        Row(f"Choosing among all {len(clips):,} clips", scoring_s, "s", scan_s, "an exact scan", at_most=1),
        Row("The index in memory", index.size_bytes / 1e6, "MB"),
        Row("The index and one search in memory", peak_bytes / 1e6, "MB", at_most=500),
        Row("Loading the index, once for each start", loading_s, "s"),
        Row(f"Of {sum(map(len, planted))} planted sightings, those found", ours, "%", exact, "an exact scan"),
    ]


def _real_views(folder: Path, models: Models, settings: Settings) -> tuple[Codes, NDArray[np.int64]]:
    """Each view, and the id of its clip."""
    store = Store(os.environ.get("FOCUSGRAPH_MEMORY") or _embedded_footage(folder, models, settings))
    rows = store.rows(
        """SELECT clip_id, views, vectors FROM frame_vectors JOIN frames ON frames.id = frame_id
        WHERE model = ? ORDER BY clip_id""",
        [settings.models.embedder],
    )
    codes = np.concatenate([vectors.codes(count, blob) for _, count, blob in rows])
    return codes, np.repeat([row[0] for row in rows], [row[1] for row in rows])


def _embedded_footage(folder: Path, models: Models, settings: Settings) -> Path:
    store = Store(folder / "real.db", create=True)
    with Recorder(store, settings, Origin("footage", "wall")) as recorder:
        for index, picture in enumerate(footage()):
            recorder.add(Frame(index, index * synthetic.FRAME_NS, picture))
    Backlog(store, models, settings).drain(captions=False)
    return store.path


def _add_sketches(
    store: Store, count: int, real: tuple[Codes, NDArray[np.int64]], probes: list[Probe]
) -> list[list[int]]:
    """Returns the clips in which each thing was planted."""
    (codes, clip_ids), random = real, np.random.default_rng(0)
    scores = unit(codes) @ np.concatenate([probe.vectors for probe in probes]).T
    is_sighting = scores > SIGHTING_SHARE * scores.max(axis=0)
    plain = np.flatnonzero(~is_sighting.any(axis=1))
    _, starts, lengths = np.unique(clip_ids[plain], return_index=True, return_counts=True)
    like = random.integers(len(starts), size=(count, 1))
    views = plain[starts[like] + random.integers(lengths[like], size=(count, SKETCH_VIEWS))]
    planted = random.choice(count, (len(probes), PLANTED), replace=False)
    for rows, marks in zip(planted, is_sighting.T, strict=True):
        views[rows, 0] = random.choice(np.flatnonzero(marks), PLANTED)
    for start in range(0, count, DAY_CLIPS):
        with store.write() as db:
            db.conn.executemany(
                "INSERT INTO clip_sketches (clip_id, views, vectors) VALUES (?, ?, ?)",
                (
                    (row + 1, SKETCH_VIEWS, codes[views[row]].tobytes())
                    for row in range(start, start + DAY_CLIPS)
                ),
            )
    return (planted + 1).tolist()
