"""Reading the writing in the chosen frames, and in any other frame that seems to hold some."""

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
    waiting = words.unread(store, limit, oldest_first)
    for id_ in waiting:
        lines = (
            [] if words.is_known_to_have_none(store, id_) else models.read(reads.picture(store, id_), ticket)
        )
        words.add_lines(store, id_, [line for line in lines if _is_writing(line)])
    return len(waiting)


def _is_writing(line: TextLine) -> bool:
    """The reader takes a handle or a socket for one character."""
    return line.score >= LEAST_SCORE and sum(map(str.isalnum, line.text)) > 1
