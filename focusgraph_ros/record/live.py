"""The recorder behind a bounded queue, for a camera that can't wait."""

from __future__ import annotations

import logging
import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

from focusgraph_ros.core.errors import FocusGraphError, MemoryFileError
from focusgraph_ros.core.frames import Frame, Origin
from focusgraph_ros.core.grid import Grid
from focusgraph_ros.core.jumps import TOLERANCE_M, Jump
from focusgraph_ros.psfr.tracker import Tracking
from focusgraph_ros.record import retention
from focusgraph_ros.record.cadence import PAUSE_S, SLOW_SOURCE_GAPS
from focusgraph_ros.record.downscaling import shrunk
from focusgraph_ros.record.recorder import Recorder
from focusgraph_ros.settings import Settings
from focusgraph_ros.store.database import Store

log = logging.getLogger(__name__)
QUEUE_FRAMES = 150
FULL_SIZE_BYTES = 64 * 2**20  # of queued pictures; further ones wait at the size at which they are stored
RETENTION_PERIOD_S = 30.0
AGE_PRECISION = 0.001  # finding the old clips reads all of them, so a longer limit is checked less often


class LiveRecorder:
    """Only `close` blocks, and only the constructor, `pause` and `resume` raise.

    A memory that can't be written pauses recording: `problem` says why, until a frame is stored again.
    """

    def __init__(
        self,
        store: Store,
        settings: Settings,
        origin: Origin,
        on_tracked: Callable[[Frame, Tracking], None] | None = None,
    ) -> None:
        """`on_tracked` is called on the writer's thread."""
        self.recorder = Recorder(store, settings, origin)  # for its counters and `session_id`
        self.frames_dropped = 0  # the queue was full
        self.frames_unsaved = 0  # due, but the write failed
        self.problem = ""
        self._pause_mark = store.path.with_name(f"{store.path.name}.paused")  # it outlasts this process
        self.is_paused = self._pause_mark.exists()
        self._store, self._settings, self._on_tracked = store, settings, on_tracked
        self._counts = (0, 0)
        self._jobs: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        self._queued_jumps: deque[Jump] = deque()
        self._bytes_in = self._bytes_out = 0  # each is written by one thread
        self._submitted_at: float | None = None
        self._patience_s = PAUSE_S
        self._closing = threading.Event()
        self._threads = [threading.Thread(target=job, daemon=True) for job in (self._write, self._retain)]
        for thread in self._threads:
            thread.start()

    @property
    def queued(self) -> int:
        return self._jobs.qsize()

    @property
    def queued_bytes(self) -> int:
        return self._bytes_in - self._bytes_out

    @property
    def has_unsaved_jump(self) -> bool:
        return (
            any(jump.distance_m > TOLERANCE_M for jump in self._queued_jumps.copy())
            or self.recorder.has_unsaved_jump
        )

    def submit(self, frame: Frame) -> None:
        self.note(frame.grid, frame.jumps)
        if self.is_paused:
            return
        now = time.monotonic()
        interval_s = now - (self._submitted_at or now)
        self._submitted_at, self._patience_s = now, max(PAUSE_S, SLOW_SOURCE_GAPS * interval_s)
        if self.queued >= QUEUE_FRAMES:
            self.frames_dropped += 1
        else:
            if self.queued_bytes + _size_bytes(frame) > FULL_SIZE_BYTES and self.queued:
                frame = shrunk(frame)
            self._bytes_in += _size_bytes(frame)
            self._jobs.put(partial(self._add, replace(frame, grid=None, jumps=()), self._counts))

    def note(self, grid: Grid | None, jumps: Iterable[Jump]) -> None:
        """These are stored even while frames are not."""
        if grid:
            self._jobs.put(partial(self.recorder.note_grid, grid))
        for jump in jumps:
            self._queued_jumps.append(jump)
            self._jobs.put(self._note_jump)

    def count(self, frames_read: int, frames_rejected: int) -> None:
        """The camera's totals so far."""
        self._counts = frames_read, frames_rejected

    def pause(self) -> None:
        """Close the clip and ignore frames, as any later recorder of this memory will, until `resume`."""
        if not self.is_paused:
            self.is_paused = True
            self._jobs.put(self.recorder.close_clip)
        self._pause_mark.touch()

    def resume(self) -> None:
        self._pause_mark.unlink(missing_ok=True)
        self.is_paused, self._submitted_at = False, None

    def close(self) -> None:
        """Store what is queued, close the clip and release the memory."""
        self.is_paused = True
        self._closing.set()
        self._jobs.put(None)
        for thread in self._threads:
            thread.join()

    def _write(self) -> None:
        while job := self._next_job():
            self._run(job)
        self.recorder.count(*self._counts)
        self._run(self.recorder.close)
        self._store.close()

    def _next_job(self) -> Callable[[], None] | None:
        try:
            return self._jobs.get(timeout=self._patience_s)
        except queue.Empty:  # a camera that has stopped sends no stamp to say so
            self.recorder.count(*self._counts)
            return self.recorder.close_clip

    def _run(self, job: Callable[[], None]) -> None:
        stored = self.recorder.frames_stored
        try:
            job()
        except Exception as error:  # recording must outlive any one frame
            if str(error) != self.problem:
                log.error("Not recording: %s", error, exc_info=not isinstance(error, FocusGraphError))
            self.problem = str(error)
        else:
            if self.problem and self.recorder.frames_stored > stored:
                log.info("Recording again.")
                self.problem = ""

    def _note_jump(self) -> None:
        try:
            self.recorder.note_jump(self._queued_jumps[0])
        finally:
            self._queued_jumps.popleft()

    def _add(self, frame: Frame, counts: tuple[int, int]) -> None:
        self._bytes_out += _size_bytes(frame)
        self.recorder.count(*counts)
        try:
            tracked = self.recorder.add(frame)
        except FocusGraphError:
            self.frames_unsaved += 1
            raise
        if self._on_tracked:
            self._on_tracked(frame, tracked)

    def _retain(self) -> None:
        limits, age_due_at = self._settings.retention, 0.0
        size_only = limits.model_copy(update={"max_age_days": 0.0})
        while not self._closing.is_set():
            try:
                is_age_due = time.monotonic() >= age_due_at
                retention.enforce(self._store, limits if is_age_due else size_only, self._closing)
                if is_age_due:
                    age_due_at = time.monotonic() + AGE_PRECISION * limits.max_age_days * 86400
            except MemoryFileError as error:
                log.warning("Old clips were not removed: %s", error)
            self._closing.wait(RETENTION_PERIOD_S)
        self._store.close()


def _size_bytes(frame: Frame) -> int:
    return frame.picture.nbytes + (frame.depth.millimetres.nbytes if frame.depth else 0)
