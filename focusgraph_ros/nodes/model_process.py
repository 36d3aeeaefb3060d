"""The process of the caption and query nodes, which share one copy of each model."""

from __future__ import annotations

import ctypes
import os
from typing import TYPE_CHECKING

from focusgraph_ros.nodes.process import main_of

if TYPE_CHECKING:
    from focusgraph_ros.nodes.lifecycle import ManagedNode

NICENESS = 10
M_ARENA_MAX = -8
EXIT_WITHIN_S = 4.0  # it has nothing to save, and on a busy machine it gets little time to tidy up


def _nodes() -> list[ManagedNode]:
    from focusgraph_ros.models.hub import Models
    from focusgraph_ros.nodes.caption import CaptionNode
    from focusgraph_ros.nodes.query.node import QueryNode

    query = QueryNode(Models)
    return [query, CaptionNode(query.models)]


def main() -> None:
    os.nice(NICENESS)  # before any thread starts, as each inherits it
    # With a heap for each thread, the C library would keep what each has freed.
    ctypes.CDLL(None).mallopt(M_ARENA_MAX, 1)
    main_of([f"{__package__}.query.node", f"{__package__}.caption"], _nodes, EXIT_WITHIN_S)


if __name__ == "__main__":
    main()
