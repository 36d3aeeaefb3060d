"""Questions to a memory of the footage, with the models loaded. Each figure is the median over three things.

The first row is in CPU time, and includes checking the candidates. The others are by the clock. A question
that is asked again uses the models' cached results.
"""

from __future__ import annotations

import itertools
import statistics
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import cv2

from benchmarks.harness import Row, cpu_seconds, footage
from focusgraph_ros import ingest as offline
from focusgraph_ros.core.answers import Question, Status
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.core.vectors import spread
from focusgraph_ros.index.backlog import Backlog
from focusgraph_ros.models.hub import Models
from focusgraph_ros.recall.method import Recall
from focusgraph_ros.settings import Settings
from focusgraph_ros.sources.opening import open_source
from focusgraph_ros.store import graphs, reads
from focusgraph_ros.store.database import Store

FRAMES = 96
THINGS = ("sofa", "sink", "poster")


def measure() -> list[Row]:
    settings = Settings()
    with tempfile.TemporaryDirectory() as folder, closing(Models(settings.models)) as models:
        store = _memory(Path(folder), models, settings)
        recall = Recall(store, models, settings)

        def find(thing: str) -> None:
            answer = recall.ask(Question(f"Where did you see the {thing}?"), Ticket())
            if answer.status not in (Status.ANSWERED, Status.NOT_SEEN):
                raise RuntimeError(answer.message)

        def show_uniform_frames(shift: int) -> None:
            frame_ids = [frame.id for frame in reads.all_frames(store)]
            pictures = [reads.picture(store, id_) for id_ in spread(frame_ids[shift * 3 :], 8)]
            models.choose([*pictures, "Which picture shows the sofa?"], "ABCDEFGH", Ticket())

        models.load()
        find("cup")
        new, shifts = iter(THINGS), itertools.count()
        first_s, uniform_s = cpu_seconds(
            lambda: find(next(new)), lambda: show_uniform_frames(next(shifts)), repeats=len(THINGS)
        )
        idle_s = statistics.median(_seconds(find, thing) for thing in THINGS)
        with _captioning(store, models, settings):
            busy_s = statistics.median(_seconds(find, thing, pause_s=1.3) for thing in THINGS)
    return [
        Row("A goal", first_s, "s", uniform_s, "the MLLM choosing among 8 uniform frames", times_faster=1.5),
        Row("The same question again", idle_s, "s"),
        Row("Asked again, while captions run", busy_s, "s"),
        Row("The same, over the time when idle", busy_s / idle_s, "×", at_most=1.5),
    ]


def _memory(folder: Path, models: Models, settings: Settings) -> Store:
    for index, picture in enumerate(footage(FRAMES)):
        cv2.imwrite(str(folder / f"frame_{index}.jpg"), picture)
    source = open_source(folder, settings.camera, fps=2)
    store = Store(folder / "memory.db", create=True)
    offline.ingest(source, store, settings, models, captions=False)
    return store


def _seconds(work: Callable[..., None], argument: object, pause_s: float = 0.0) -> float:
    time.sleep(pause_s)
    started = time.monotonic()
    work(argument)
    return time.monotonic() - started


@contextmanager
def _captioning(store: Store, models: Models, settings: Settings) -> Iterator[None]:
    backlog, is_over = Backlog(store, models, settings), threading.Event()

    def caption() -> None:
        while not is_over.is_set() and backlog.step():
            pass

    thread = threading.Thread(target=caption)
    thread.start()
    try:
        yield
        if not graphs.count_waiting(store):
            raise RuntimeError("The captions were done before the questions; give longer footage.")
    finally:
        is_over.set()
        thread.join()
