"""Running one task an episode: in this process, or on a Dask cluster."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, TypeVar

from focusgraph_ros.core.errors import FocusGraphError, InputError
from focusgraph_ros.settings.models import ModelSettings

if TYPE_CHECKING:
    from focusgraph_ros.models.hub import Models

Item = TypeVar("Item")
Result = TypeVar("Result")

CONNECT_TIMEOUT_S = 10
log = logging.getLogger(__name__)
_models: dict[ModelSettings, Models] = {}
_models_lock = threading.Lock()


@dataclass(frozen=True)
class Outcome(Generic[Item, Result]):
    item: Item
    result: Result | None = None
    error: str | None = None  # one line


def spread(
    work: Callable[[Item], Result], items: Iterable[Item], scheduler: str | None = None
) -> Iterator[Outcome[Item, Result]]:
    """Each item's outcome, as it ends. A failure costs only its own item.

    On a cluster `work` is pickled, and runs again if its worker dies, so it must be able to resume.
    """
    if scheduler:
        return _on_cluster(work, items, scheduler)
    return (Outcome(item, *_attempt(work, item)) for item in items)


def worker_models(settings: ModelSettings) -> Models:
    """This process's one copy of the models, kept from task to task until other settings are asked for."""
    from focusgraph_ros.models.hub import Models

    with _models_lock:
        if settings not in _models:
            while _models:
                _models.popitem()[1].close()
            _models[settings] = Models(settings)
        return _models[settings]


def _attempt(work: Callable[[Item], Result], item: Item) -> tuple[Result | None, str | None]:
    try:
        return work(item), None
    except FocusGraphError as error:
        return None, str(error)
    except Exception as error:
        log.exception("A task failed unexpectedly.")
        return None, _one_line(error)


def _on_cluster(
    work: Callable[[Item], Result], items: Iterable[Item], scheduler: str
) -> Iterator[Outcome[Item, Result]]:
    try:
        from distributed import Client, as_completed
    except ImportError:
        raise InputError("--scheduler needs Dask: pip install 'dask[distributed]'.") from None
    try:
        client = Client(scheduler, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError, TypeError):
        raise InputError(
            f"No Dask scheduler answers at {scheduler!r}; start `dask scheduler` and give its tcp:// address."
        ) from None
    with client:
        if not client.nthreads():
            log.warning("Waiting for a worker: start `dask worker %s --nthreads 1`.", scheduler)
        waiting = {client.submit(_attempt, work, item, pure=False): item for item in items}
        for future in as_completed(waiting, loop=client.loop):
            # Forgetting the future keeps Dask from running it again if its worker dies later.
            item = waiting.pop(future)
            try:
                outcome = Outcome(item, *future.result())
            except Exception as error:  # the task killed several workers, or the scheduler went away
                outcome = Outcome(item, error=_one_line(error))
            future.release()
            yield outcome


def _one_line(error: BaseException) -> str:
    return " ".join(f"{type(error).__name__}: {error}".split())
