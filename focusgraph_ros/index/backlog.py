"""The model work that a memory waits for. The memory is the queue, so a dead process loses none of it."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from tqdm import tqdm

from focusgraph_ros.core.errors import CancelledError, MemoryFileError, ModelError
from focusgraph_ros.core.records import SceneGraph
from focusgraph_ros.core.ticket import Priority, Ticket
from focusgraph_ros.index import captioner, revisits
from focusgraph_ros.index.embedding import embed_backlog
from focusgraph_ros.index.reading import read_backlog
from focusgraph_ros.models.faults import ModelUnavailableError
from focusgraph_ros.models.hub import Models
from focusgraph_ros.settings import Settings
from focusgraph_ros.store import changes, graphs, vectors, words
from focusgraph_ros.store.database import Store
from focusgraph_ros.store.lost_frames import despite_lost_frames

log = logging.getLogger(__name__)

MOST_ATTEMPTS = 3
FRAMES_EMBEDDED_A_STEP, FRAMES_READ_A_STEP, CAPTIONS_EMBEDDED_A_STEP = 16, 4, 16
BEHIND_CLIPS = 2  # with more that wait for a caption, the running nodes caption each from one picture
FIRST_PAUSE_S = 1.0  # after a failure; it doubles with each further one
LONGEST_PAUSE_S = 60.0

Confirm = Callable[[int, SceneGraph, Ticket], SceneGraph]


@dataclass
class _Chore:
    do: Callable[[], int]  # returns how many frames or clips it dealt with
    share: float  # of the time, while every chore has work
    due: float = 0.0  # the time that it has had, divided by its share
    problem: str = ""
    pause_s: float = 0.0
    resumes_at: float = 0.0


class Backlog:
    """Each chore is sure of its share of the time, and what one does not need goes to the others.

    So on a slow computer the signs and the inventory fall behind first. Each chore does the newest first,
    and old clips catch up while the robot stands still.
    """

    def __init__(
        self,
        store: Store,
        models: Models,
        settings: Settings,
        on_caption: Callable[[int, SceneGraph], None] | None = None,
        inventory: Callable[[], int] = lambda: 0,
        confirmed: Confirm = lambda clip_id, graph, ticket: graph,
    ) -> None:
        """`inventory` is one short step of mapping things, and gives 0 when none waits.

        `confirmed` gives what is to be stored of a clip's graph.
        """
        self._store, self._models, self._on_caption = store, models, on_caption
        self._inventory, self._confirmed = inventory, confirmed
        self._sentence_model = settings.models.sentence_embedder
        self._wanted = settings.recording
        self._embedding = _Chore(self._embed_frames, 0.35)
        self._chores = [
            self._embedding,
            _Chore(self._embed_captions, 0.05),
            _Chore(self._caption, 0.45),
            _Chore(self._read, 0.075),
            _Chore(inventory, 0.075),
        ]
        self._has_revived = False
        self._last_change = changes.NEVER_READ  # up to which every caption is embedded

    @property
    def problem(self) -> str:
        """Why some of the work is waiting, or ""."""
        return next((chore.problem for chore in self._chores if chore.problem), "")

    def step(self) -> bool:
        """Do one piece of work; False if none can be done now. A chore that fails pauses, the rest go on."""
        for chore in sorted(self._chores, key=lambda one: one.due):
            if (started := time.monotonic()) < chore.resumes_at:
                continue
            try:
                done = despite_lost_frames(self._store, chore.do)
            except CancelledError:
                return False
            except (ModelError, MemoryFileError) as error:
                if str(error) != chore.problem:
                    log.warning("%s", error)
                chore.problem = str(error)
                chore.pause_s = min(max(2 * chore.pause_s, FIRST_PAUSE_S), LONGEST_PAUSE_S)
                chore.resumes_at = time.monotonic() + chore.pause_s
                continue
            chore.problem, chore.pause_s = "", 0.0
            if done:
                for other in self._chores:  # one that had no work saves up no time
                    other.due = max(other.due, chore.due)
                chore.due += (time.monotonic() - started) / chore.share
                return True
        return False

    def drain(self, captions: bool = True) -> None:
        """Do all the work. If a model is out of reach or always fails, this raises and the rest waits.

        Frames go in the order recorded, so that each visit can build on those before it.
        """
        store = self._store
        embed, read = partial(self._embed_frames, oldest_first=True), partial(self._read, oldest_first=True)
        self._until_done(embed, "Embedding", vectors.count_unembedded(store), "frame")
        self._until_done(read, "Reading signs", words.count_unread(store), "frame")
        if captions:
            self._revive()
            caption = partial(self._caption, may_hurry=False)
            self._until_done(caption, "Captioning", graphs.count_waiting(store), "clip")
        while _patiently(self._embed_captions):
            pass
        self._until_done(self._inventory, "Mapping things", None, "step")

    def _until_done(self, do: Callable[[], int], title: str, total: int | None, unit: str) -> None:
        with tqdm(desc=title, total=total, unit=unit, disable=None, leave=False) as bar:
            while done := _patiently(lambda: despite_lost_frames(self._store, do)):
                bar.update(done)

    def _embed_frames(self, oldest_first: bool = False) -> int:
        return embed_backlog(
            self._store,
            self._models,
            Ticket(Priority.EMBEDDING),
            FRAMES_EMBEDDED_A_STEP,
            every_frame=self._wanted.embed_every_frame or not self._wanted.skip_unchanged,
            oldest_first=oldest_first,
        )

    def _read(self, oldest_first: bool = False) -> int:
        if not self._wanted.read_signs:
            return 0
        return read_backlog(
            self._store, self._models, Ticket(Priority.CAPTION), FRAMES_READ_A_STEP, oldest_first
        )

    def _embed_captions(self) -> int:
        changed, last_change = changes.since(self._store, self._last_change)
        waiting = vectors.clips_without_vector(
            self._store, self._sentence_model, CAPTIONS_EMBEDDED_A_STEP, among=changed
        )
        if not waiting:
            self._last_change = last_change
        if found := graphs.graphs(self._store, waiting):
            texts = [captioner.caption_text(graph) for graph in found.values()]
            embedded = self._models.sentences(texts, Ticket(Priority.EMBEDDING))
            vectors.add_clip_vectors(self._store, self._sentence_model, list(found), embedded)
        return len(found)

    def _revive(self) -> None:
        """Once for each start, since what made a clip fail may have been mended."""
        if not self._has_revived:
            graphs.revive_failed(self._store)
            self._has_revived = True

    def _caption(self, may_hurry: bool = True) -> int:
        """New clips go in a batch. One that has failed is tried alone.

        A clip waits for its views, which choose its keyframes, unless the embedder is failing.
        """
        self._revive()
        store, at_once = self._store, self._models.clips_at_once
        waiting = graphs.waiting(store, at_once + BEHIND_CLIPS, only_sketched=not self._embedding.problem)
        is_hurried, waiting = may_hurry and len(waiting) > BEHIND_CLIPS, waiting[:at_once]
        if not waiting:
            return 0
        for clip_id, _ in waiting:
            if loan := revisits.graph_to_borrow(store, clip_id):
                self._add_graph(clip_id, *loan)
                return 1
        first_id, attempts = waiting[0]
        clip_ids = [first_id] if attempts else [id_ for id_, failed in waiting if not failed]
        try:
            captions = captioner.caption(
                store, self._models, clip_ids, attempts, self._wanted.caption_whole_clip, is_hurried
            )
            failure = "The model's reply made no sense."
        except ModelUnavailableError:
            raise
        except ModelError as error:
            captions, failure = {}, str(error)
        for clip_id, (graph, shown_ids) in captions.items():
            self._add_graph(clip_id, graph, shown_ids)
        if failed_ids := [id_ for id_ in clip_ids if id_ not in captions]:
            self._blame(failed_ids, failure)
        return len(clip_ids)

    def _add_graph(
        self, clip_id: int, graph: SceneGraph, shown_ids: list[int], lender_id: int | None = None
    ) -> None:
        graph = self._confirmed(clip_id, graph, Ticket(Priority.CAPTION))
        is_stored = graphs.add_graph(
            self._store, clip_id, graph, self._models.mllm_name, shown_ids, lender_id
        )
        if is_stored and self._on_caption:
            self._on_caption(clip_id, graph)

    def _blame(self, clip_ids: list[int], failure: str) -> None:
        """Count an attempt against each clip, unless the model fails on a plain picture too."""
        can_see = captioner.can_see(self._models, Ticket(Priority.CAPTION))
        if self._models.is_tethered and not can_see:  # a server may be mended while we run
            raise ModelUnavailableError(
                f"The server's model {self._models.mllm_name} talks nonsense; check that it takes pictures."
            )
        for clip_id in clip_ids:
            log.warning("Clip %d got no caption: %s", clip_id, failure)
            graphs.add_failure(self._store, clip_id, failure, MOST_ATTEMPTS)


def _patiently(do: Callable[[], int]) -> int:
    """A model that fails, as opposed to one that is out of reach, gets a few attempts."""
    for _ in range(MOST_ATTEMPTS - 1):
        try:
            return do()
        except ModelUnavailableError:
            raise
        except ModelError as error:
            log.warning("%s", error)
    return do()
