"""The one queue for model work.

Each job has a thread of its own and computes only while it holds a turn. At `Ticket.checkpoint` it hands the
turn to more urgent work and later goes on from where it stood. Its caller waits in another thread, so a model
that hangs can't keep a caller past its deadline.
"""

from __future__ import annotations

import math
import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from functools import partial
from queue import SimpleQueue
from typing import Any, TypeVar

from focusgraph_ros.core.errors import CancelledError, FocusGraphError, ModelError
from focusgraph_ros.core.ticket import Priority, Ticket
from focusgraph_ros.models.faults import ModelUnavailableError, cause

T = TypeVar("T")

LINGER_S = 1.0  # the backlog waits this long after a question's call, since another usually follows
PATIENCE_S = 10.0  # a job this long without a checkpoint no longer holds up the others
HANG_S = 60.0  # and after this long it has failed
MOST_HUNG_JOBS = 8
_POLL_S = 0.05


@dataclass(eq=False)
class _Job:
    ticket: Ticket
    hang_s: float
    result: Future[Any] = field(default_factory=Future)
    progressed_at: float | None = None  # None while it waits for a turn
    is_abandoned: bool = False

    @property
    def silent_s(self) -> float:
        progressed_at = self.progressed_at
        return 0.0 if progressed_at is None else time.monotonic() - progressed_at

    @property
    def is_hung(self) -> bool:
        return self.silent_s > self.hang_s


class _Worker(threading.Thread):
    """It is kept for later jobs: torch makes cuDNN plans for each thread, and never frees them."""

    def __init__(self) -> None:
        super().__init__(name="model job", daemon=True)
        self.ticket = Ticket()
        self.tasks: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self.start()

    def run(self) -> None:
        while True:
            self.tasks.get()()


_IDLE: list[_Worker] = []  # the last to finish is the next to work, so that few get such plans
os.register_at_fork(after_in_child=_IDLE.clear)


def running_ticket() -> Ticket:
    """The ticket of the job that this is called in, for code that is handed none."""
    return thread.ticket if isinstance(thread := threading.current_thread(), _Worker) else Ticket()


def checkpoint() -> None:
    running_ticket().checkpoint()


class Scheduler:
    """Runs up to `turns` jobs at once: by priority, then by deadline, then as they came."""

    def __init__(self, turns: int = 1) -> None:
        self.linger_s, self.patience_s, self.hang_s = LINGER_S, PATIENCE_S, HANG_S
        self._turns = turns
        self._changed = threading.Condition()
        self._jobs: list[_Job] = []
        self._backlog_resumes_at = 0.0
        self._is_closed = False

    def run(self, work: Callable[[], T], ticket: Ticket, *, may_be_silent: bool = False) -> T:
        """The result of `work`. Whatever it raises comes out as one of the package's errors."""
        if isinstance(threading.current_thread(), _Worker):
            return work()
        job = _Job(ticket, math.inf if may_be_silent else self.hang_s)
        self._admit(job)
        try:
            worker = _IDLE.pop()
        except IndexError:
            worker = _Worker()
        worker.tasks.put(partial(self._work, worker, job, work))
        try:
            while not wait([job.result], _POLL_S).done:
                self._check(job)
                if job.is_hung:
                    raise ModelError(f"The model made no progress for {self.hang_s:.0f} s.")
            return job.result.result()
        finally:
            job.is_abandoned = True

    def priorities(self) -> list[Priority]:
        """One for each job that runs or waits."""
        with self._changed:
            return [job.ticket.priority for job in self._jobs if not job.is_abandoned]

    def close(self) -> None:
        """Cancel every job, and wait for them: a thread still inside torch would abort Python's exit."""
        with self._changed:
            self._is_closed = True
            self._changed.wait_for(lambda: not self._live_jobs(), self.patience_s)

    def _admit(self, job: _Job) -> None:
        """A hung job's thread can't be ended, so the backlog stops making more. Questions may still try."""
        with self._changed:
            self._check(job)
            hung = sum(other.is_hung and other.ticket.priority is job.ticket.priority for other in self._jobs)
            if hung >= MOST_HUNG_JOBS and job.ticket.priority is not Priority.QUESTION:
                raise ModelUnavailableError("The models hang again and again; restart this process.")
            self._jobs.append(job)

    def _work(self, worker: _Worker, job: _Job, work: Callable[[], Any]) -> None:
        worker.ticket = job.ticket
        job.ticket.turns[threading.get_ident()] = partial(self._take_turn, job)
        result, failure = None, None
        try:
            job.ticket.checkpoint()
            result = work()
        except FocusGraphError as error:
            failure = error.with_traceback(None)  # whose frames would keep the job's tensors alive
        except Exception as error:
            failure = ModelError(f"The model failed: {cause(error)}.")
        del job.ticket.turns[threading.get_ident()]
        with self._changed:
            self._jobs.remove(job)
            if job.ticket.priority is Priority.QUESTION:
                self._backlog_resumes_at = time.monotonic() + self.linger_s
            self._changed.notify_all()
        _IDLE.append(worker)
        if failure:
            job.result.set_exception(failure)
        else:
            job.result.set_result(result)

    def _take_turn(self, job: _Job, pause: bool) -> bool:
        with self._changed:
            self._check(job)
            if job.progressed_at is not None and self._is_outranked(job):
                if not pause:
                    return False
                job.progressed_at = None
                self._changed.notify_all()
            while job.progressed_at is None and not self._is_next(job):
                self._changed.wait(_POLL_S)
                self._check(job)
            job.progressed_at = time.monotonic()
            return True

    def _check(self, job: _Job) -> None:
        job.ticket.check()
        if self._is_closed or job.is_abandoned:
            raise CancelledError("The models were closed.")

    def _live_jobs(self) -> list[_Job]:
        return [job for job in self._jobs if job.silent_s < self.patience_s]

    def _is_outranked(self, job: _Job) -> bool:
        priority = job.ticket.priority
        if priority is not Priority.QUESTION and time.monotonic() < self._backlog_resumes_at:
            return True
        return any(other.ticket.priority < priority for other in self._live_jobs())

    def _is_next(self, job: _Job) -> bool:
        live = self._live_jobs()
        waiting = [other for other in live if other.progressed_at is None]
        waiting.sort(key=lambda other: (other.ticket.priority, other.ticket.deadline))
        free_turns = self._turns - (len(live) - len(waiting))
        return waiting.index(job) < free_turns and not self._is_outranked(job)
