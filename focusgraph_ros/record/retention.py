"""Keeping a memory within its limits: old clips are thinned to their keyframes before any is deleted."""

from __future__ import annotations

import math
import threading
from collections.abc import Iterator

from focusgraph_ros.core import times
from focusgraph_ros.core.times import DAY_NS
from focusgraph_ros.psfr.programs import keyframes_of
from focusgraph_ros.settings.recording import RetentionSettings
from focusgraph_ros.store import forgetting, lessons, reads, scrubbing, space, vectors
from focusgraph_ros.store.database import Store
from focusgraph_ros.store.turns import in_turns

KEPT_SHARE = 0.25  # of a thinned clip's frames
THINNING_AGE = 0.5  # as a share of max_age_days
WHOLE_SHARE = 0.1  # of the clips, the newest, which lack of room doesn't thin
SLACK = 0.05  # freed beyond the need, so that a memory at its limit isn't trimmed for every clip


def enforce(store: Store, limits: RetentionSettings, stop: threading.Event | None = None) -> None:
    """With no limit set, this does nothing."""
    has_changed = False
    for _ in in_turns(_changes(store, limits)):
        has_changed = True
        if stop and stop.is_set():
            return
    if has_changed:
        scrubbing.drop_old_copy(store)
        space.release(store, down_to_bytes=limits.max_size_gb * 1e9)


def _changes(store: Store, limits: RetentionSettings) -> Iterator[None]:
    if limits.max_age_days:
        yield from _for_age(store, limits.max_age_days * DAY_NS)
    if limits.max_size_gb and space.used_bytes(store) > limits.max_size_gb * 1e9:
        yield from _for_size(store, limits.max_size_gb * 1e9 * (1 - SLACK))


def _for_age(store: Store, max_age_ns: float) -> Iterator[None]:
    now_ns = times.synchronised_ns()
    for clip_id in reads.closed_clips(store, up_to=reads.last_older_than(store, max_age_ns, now_ns)):
        forgetting.delete_clip(store, clip_id)
        yield
    last_to_thin = reads.last_older_than(store, max_age_ns * THINNING_AGE, now_ns)
    for clip_id in reads.closed_clips(store, up_to=last_to_thin, only_whole=True):
        _thin(store, clip_id)
        yield


def _for_size(store: Store, target_bytes: float) -> Iterator[None]:
    clip_ids = reads.closed_clips(store)
    old_ids = clip_ids[: math.floor(len(clip_ids) * (1 - WHOLE_SHARE))]
    to_thin = reads.closed_clips(store, up_to=max(old_ids, default=0), only_whole=True)
    taught = lessons.taught_clips(store)  # these go late, since no later pass tells the robot again
    to_delete = [*sorted(old_ids, key=taught.__contains__), *clip_ids[len(old_ids) :]]
    for change, ids in ((_thin, to_thin), (forgetting.delete_clip, to_delete)):
        for clip_id in ids:
            if space.used_bytes(store) <= target_bytes:
                return
            change(store, clip_id)
            yield


def _thin(store: Store, clip_id: int) -> None:
    with store.read():
        frame_ids = [frame.id for frame in reads.frames_of(store, [clip_id])]
        signals = reads.signals(store, vectors.chosen_in(store, clip_id) or frame_ids)
    kept_ids = keyframes_of(signals, math.ceil(len(frame_ids) * KEPT_SHARE)) if frame_ids else []
    forgetting.thin_clip(store, clip_id, kept_ids)
