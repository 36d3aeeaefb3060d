"""Finding a thing by the words on it. Only what was read counts: to the embedder, any sign matches."""

from __future__ import annotations

import math
import time
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from focusgraph_ros.core.boxes import WHOLE, Box, TextLine
from focusgraph_ros.core.records import StoredFrame
from focusgraph_ros.core.things import SURE, UNCHECKED, Thing, ThingView, Verdict
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.search import spelling
from focusgraph_ros.search.candidates import Proposal
from focusgraph_ros.search.deciding import joined
from focusgraph_ros.search.looks import Looks
from focusgraph_ros.search.probes import Query
from focusgraph_ros.search.trace import spot
from focusgraph_ros.store import reads, words

MOST_MATCHES = 1000  # of the frames whose stored words may match, the most wanted
UNREAD_FRAMES = 32  # of those that wait to be read, the newest are read at once
CLOSER_FRAMES = 12  # that are read again, enlarged
READ_VIEWS = 4  # of a thing that is read out
READING_SIDE = 0.4  # the least share of a picture that is enlarged


def stored_signs(looks: Looks, query: Query, clip_ids: Sequence[int]) -> list[Thing]:
    likely = spelling.may_say(query.text, words.texts_in(looks.store, clip_ids))
    frames = [frame for frame in reads.frames_by_id(looks.store, likely) if query.scope.admits(frame)]
    wanted = query.in_order(frames, lambda frame: frame)[:MOST_MATCHES]
    return _signs(looks, query, [(frame, words.lines(looks.store, frame.id)) for frame in wanted])


def signs(
    looks: Looks, query: Query, proposal: Proposal, clip_ids: Sequence[int], ticket: Ticket, until: float
) -> tuple[list[Thing], dict[int, float]]:
    """Those that say the query's text, and the share of each clip that is still not read."""
    found, unread = stored_signs(looks, query, clip_ids), words.unread_in(looks.store, clip_ids)
    waiting = [frame for frame in reads.frames_by_id(looks.store, list(unread)) if query.scope.admits(frame)]
    parts = [(frame, WHOLE) for frame in waiting[::-1][:UNREAD_FRAMES]]
    if not any(one.confidence >= SURE for one in found):
        parts = [*_closer(looks, found, proposal), *parts]
    readings = [(view.frame, words.lines(looks.store, view.frame.id)) for one in found for view in one.views]
    for frame, box in dict.fromkeys(parts):
        if time.monotonic() < until:
            readings.append((frame, looks.writing(frame, box, ticket)))
            waiting = [other for other in waiting if box != WHOLE or other.id != frame.id]
    all_unread = Counter(unread.values())
    shares = {id_: count / all_unread[id_] for id_, count in Counter(f.clip_id for f in waiting).items()}
    return _signs(looks, query, readings), shares


def writing_on(looks: Looks, thing: Thing, ticket: Ticket) -> tuple[str, float]:
    """The words on a thing, and their probability. The reader is sure of its mistakes, so views vote."""
    readings = []
    for view in thing.clearest[:READ_VIEWS]:
        part = view.box.grown(1.5, READING_SIDE)
        stored = [line for line in words.lines(looks.store, view.frame.id) if part.holds(line.box.middle)]
        readings += [looks.writing(view.frame, part, ticket), stored]
    if not (texts := [" ".join(line.text for line in lines) for lines in readings if lines]):
        return "", 0.0
    text = max(texts, key=lambda one: texts.count(one) * len(one))
    return text, texts.count(text) / (len(texts) + 1)


def _signs(looks: Looks, query: Query, readings: Sequence[tuple[StoredFrame, list[TextLine]]]) -> list[Thing]:
    """Readings that follow each other are of one sign, which is the likelier for each that agrees."""
    calibration, found, read_in = looks.embedder.calibration, list[Thing](), Counter[int]()

    def rated(sign: Thing, count: int) -> Thing:
        clues = {**sign.verdict.clues, "words_readings": math.log(min(count, READ_VIEWS))}
        chance = float(calibration.probability(clues))
        return sign.rated(min(chance, UNCHECKED) if clues["words_before"] else chance, clues=clues)

    for frame, lines in readings:
        if reading := spelling.reading_of(query.text, lines, query.name):
            view = ThingView(frame, Box.enclosing(line.box for line in reading.lines))
            clues = {
                "words": reading.likeness,
                "words_reader": min(line.score for line in reading.lines),
                "words_before": float(reading.is_qualified),
            }
            verdict = Verdict(clues, words=" ".join(line.text for line in reading.lines))
            found = joined(rated(Thing(0, query.name, (view,), verdict), 1), found)
            read_in[frame.id] += 1
    return [rated(sign, sum(read_in[view.frame.id] for view in sign.views)) for sign in found]


def _closer(looks: Looks, found: Sequence[Thing], proposal: Proposal) -> Iterator[tuple[StoredFrame, Box]]:
    """Where the words were read in part, and where the embedder sees such a sign."""
    trace = proposal.trace
    for view in [view for one in found for view in one.clearest[:2]][:CLOSER_FRAMES]:
        yield view.frame, view.box.grown(2, READING_SIDE)
    best = np.argsort(-trace.scores)[:CLOSER_FRAMES]
    yield from ((trace.frames[at], WHOLE) for at in best[:READ_VIEWS])  # the index may have left it unread
    for at in best:
        yield (
            trace.frames[at],
            spot(looks.embedder.windows, trace.glances[at].matches).grown(1.5, READING_SIDE),
        )
