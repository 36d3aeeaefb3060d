"""Finding a thing by the words on it. Only what was read counts: to the embedder, any sign matches."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from focusgraph_ros.core.boxes import WHOLE, Box, TextLine
from focusgraph_ros.core.records import StoredFrame
from focusgraph_ros.core.ticket import Effort
from focusgraph_ros.search import spelling
from focusgraph_ros.search.looks import MLLM_SHARE, SIDE, Looks
from focusgraph_ros.search.probes import Query
from focusgraph_ros.search.sightings import SURE, Coverage, Sighting, Sightings, distinct
from focusgraph_ros.store import reads, words

MOST_MATCHES = 1000  # of the frames whose stored words may match, the most wanted
UNREAD_FRAMES = 32  # of those that wait to be read, the newest are read at once
CLOSER_FRAMES = 12  # the embedder's best frames are read whole, and enlarged
JUDGED = 4
READ_VIEWS, READ_ONCE = 4, 0.45  # of a thing that is read out; the probability of words that only one gives
# These say where words may be. Any other name is a thing that has to be seen too.
_CARRIERS = frozenset(
    """sign signboard signpost label plaque plate placard notice banner sticker tag room door office lab suite
    ward gate aisle bay dock platform hall classroom station unit""".split()  # noqa: SIM905
)


class Signs:
    def __init__(self, looks: Looks, effort: Effort) -> None:
        self._looks, self._store, self._effort = looks, looks.store, effort

    def stored(self, query: Query, clip_ids: Sequence[int]) -> list[Sighting]:
        likely = spelling.may_say(query.text, words.texts_in(self._store, clip_ids))
        frames = [frame for frame in reads.frames_by_id(self._store, likely) if query.bounds.admits(frame)]
        wanted = query.in_order(frames, lambda frame: frame)[:MOST_MATCHES]
        found = (_sighting(query, frame, words.lines(self._store, frame.id)) for frame in wanted)
        return [sighting for sighting in found if sighting.holds]

    def sightings(self, found: Sightings, query: Query, clip_ids: Sequence[int], until: float) -> Sightings:
        """`found` is the embedder's search, which says where to read more closely."""
        seen, unread = self.stored(query, clip_ids), words.unread_in(self._store, clip_ids)
        waiting = [
            frame for frame in reads.frames_by_id(self._store, list(unread)) if query.bounds.admits(frame)
        ]
        parts = [(frame, WHOLE) for frame in waiting[::-1][:UNREAD_FRAMES]]
        if not any(sighting.confidence >= SURE for sighting in seen):
            parts = [*_closer(seen, found, query), *parts]
        for frame, box in parts:
            if time.monotonic() > until:
                break
            seen.append(_sighting(query, frame, self._looks.writing(frame, box, self._effort.ticket)))
            waiting = [other for other in waiting if box != WHOLE or other.id != frame.id]
        ranked = query.in_order(distinct(one for one in seen if one.holds), lambda one: one.best)
        ranked[:JUDGED] = [self._on_its_carrier(one, query) for one in ranked[:JUDGED]]
        ranked[JUDGED:] = [_doubted(one) if _carrier(query) else one for one in ranked[JUDGED:]]
        coverage = Coverage(frozenset(frame.clip_id for frame in waiting), tuple(waiting))
        return replace(found, all=ranked, coverage=coverage)

    def writing_on(self, sighting: Sighting) -> tuple[str, float]:
        """The words on a thing, and their probability. The reader is sure of its mistakes, so views vote."""
        part = sighting.box.with_side(max(SIDE, sighting.box.width))
        others = [sighting.frames[index] for index in np.argsort(-sighting.scores)]
        frames = [sighting.best, *(frame for frame in others if frame.id != sighting.best.id)][:READ_VIEWS]
        readings = [self._looks.writing(frame, part, self._effort.ticket) for frame in frames]
        readings += [
            [line for line in words.lines(self._store, frame.id) if part.holds(line.box.middle)]
            for frame in frames
        ]
        texts = [" ".join(line.text for line in lines) for lines in readings if lines]
        if not texts:
            return "", 0.0
        text = max(texts, key=lambda one: texts.count(one) * len(one))
        return text, spelling.EXACT if texts.count(text) > 1 else READ_ONCE

    def _on_its_carrier(self, sighting: Sighting, query: Query) -> Sighting:
        if not (carrier := _carrier(query)):
            return sighting
        odds = self._effort.attempt(
            lambda ticket: self._looks.shows(sighting.best, None, carrier, ticket), MLLM_SHARE
        )
        judged = replace(sighting, clues={**sighting.clues, "mllm": odds or 0.0})
        return judged if odds and odds > 0 else _doubted(judged)


def _carrier(query: Query) -> str:
    is_plain = not query.name or set(query.name.split()) - {"or"} <= _CARRIERS
    return "" if is_plain and not query.setting else f"{query.name or 'sign'} {query.setting}".strip()


def _doubted(sighting: Sighting) -> Sighting:
    return replace(sighting, confidence=min(sighting.confidence, spelling.DOUBTFUL))


def _sighting(query: Query, frame: StoredFrame, lines: Sequence[TextLine]) -> Sighting:
    chance, used = spelling.reading_of(query.text, lines, query.name)
    box = Box.enclosing(line.box for line in used) if used else WHOLE
    read = " ".join(line.text for line in used)
    return Sighting(
        [frame],
        np.array([box.width]),
        frame,
        chance,
        query.name,
        box,
        {"words": chance},
        is_checked=True,
        words=read,
    )


def _closer(seen: Sequence[Sighting], found: Sightings, query: Query) -> list[tuple[StoredFrame, Box]]:
    trace = found.trace
    best = [index for index in np.argsort(-trace.scores) if query.bounds.admits(trace.frames[index])]
    parts = [(one.best, one.box.with_side(max(SIDE, one.box.width))) for one in seen[:CLOSER_FRAMES]]
    for index in best[:CLOSER_FRAMES]:
        parts += [
            (trace.frames[index], WHOLE),
            (trace.frames[index], trace.glances[index].box.with_side(SIDE)),
        ]
    return parts
