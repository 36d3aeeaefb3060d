"""Reading the writing in the chosen frames, and in the frames around those that have some."""

from __future__ import annotations

from focusgraph_ros.core.boxes import TextLine
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.models.hub import Models
from focusgraph_ros.store import reads, words
from focusgraph_ros.store.database import Store

LEAST_SCORE = 0.8


def read_backlog(store: Store, models: Models, ticket: Ticket, limit: int, oldest_first: bool = False) -> int:
    """Read up to `limit` of the frames that wait, and say how many that was.

    Words are never copied from an earlier visit, since a changed number is too small a change to be noticed.
    """

    def read(frame_id: int) -> list[TextLine]:
        return [line for line in models.read(reads.picture(store, frame_id), ticket) if _is_writing(line)]

    waiting = words.unread(store, limit, oldest_first)
    for frame_id in waiting:
        lines = [] if words.is_known_to_have_none(store, frame_id) else read(frame_id)
        for neighbour_id in words.left_out_beside(store, frame_id) if lines else ():
            words.add_lines(store, neighbour_id, read(neighbour_id))
        words.add_lines(store, frame_id, lines)
    return len(waiting)


def _is_writing(line: TextLine) -> bool:
    """The reader takes a handle or a socket for one character."""
    return line.score >= LEAST_SCORE and (sum(map(str.isalnum, line.text)) > 1)
