"""Ingesting a recording: the live recorder and backlog, driven from a file and dropping nothing."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from tqdm import tqdm

from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.frames import Frame, Source
from focusgraph_ros.core.ticket import Priority, Ticket
from focusgraph_ros.record import retention
from focusgraph_ros.record.recorder import Recorder
from focusgraph_ros.settings import Settings
from focusgraph_ros.store import vectors
from focusgraph_ros.store.database import Store

if TYPE_CHECKING:
    from focusgraph_ros.models.hub import Models

log = logging.getLogger(__name__)
RETENTION_PERIOD_FRAMES = 256


def ingest(
    source: Source, store: Store, settings: Settings, models: Models | None, *, captions: bool = True
) -> None:
    """Store what the memory lacks of `source`, then embed, caption and map whatever is waiting."""
    with Recorder(store, settings, source.origin) as recorder:
        if recorder.earlier and recorder.earlier.is_finished:
            log.info(
                "%s is in this memory already; to record it anew, forget its session.", source.origin.name
            )
        else:
            _record(source, recorder, store, settings)
    retention.enforce(store, settings.retention)
    if models:
        from focusgraph_ros.world.chores import backlog

        backlog(store, models, settings).drain(captions=captions)
        retention.enforce(store, settings.retention)


def reindex(store: Store, settings: Settings, models: Models, *, captions: bool = False) -> None:
    """Make the settings' embedder the memory's, and embed what lacks a vector of it."""
    from focusgraph_ros.world.chores import backlog

    embedder = models.embedder(settings.models.embedder)
    embedder.phrases(["a room"], Ticket(Priority.EMBEDDING))  # it must work before the old vectors go
    vectors.switch_embedder(store, embedder.name)
    backlog(store, models, settings).drain(captions=captions)


def _record(source: Source, recorder: Recorder, store: Store, settings: Settings) -> None:
    name, earlier = source.origin.name, recorder.earlier
    if earlier:
        log.info("Resuming %s at frame %d.", name, earlier.next_index)
    knows_start = earlier and earlier.frames_read >= earlier.next_index  # no session of it was forgotten
    frames = _starting_at(earlier.start_ns, source) if earlier and knows_start else source
    for frame in tqdm(frames, "Recording", source.length, unit="frame", disable=None, leave=False):
        recorder.count(source.frames_read, source.frames_rejected)
        recorder.add(frame)
        if (frame.index + 1) % RETENTION_PERIOD_FRAMES == 0:
            retention.enforce(store, settings.retention)
    if recorder.session_id is None:
        raise InputError(f"None of the {source.frames_read} frames of {name} can be used; check the source.")
    recorder.count(source.frames_read, source.frames_rejected)


def _starting_at(start_ns: int, source: Source) -> Iterator[Frame]:
    """A source without stamps starts whenever it is opened, but must go on in the time it first had."""
    shift_ns = None
    for frame in source:
        if shift_ns is None:
            shift_ns = start_ns - frame.stamp_ns
        yield replace(frame, stamp_ns=frame.stamp_ns + shift_ns)
