"""The process of the caption and query nodes, which share one copy of each model."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from focusgraph_ros.nodes.process import main_of

if TYPE_CHECKING:
    from focusgraph_ros.nodes.managed import ManagedNode

NICENESS = 10


def _nodes() -> list[ManagedNode]:
    from focusgraph_ros.models.hub import Models
    from focusgraph_ros.nodes.caption import CaptionNode
    from focusgraph_ros.nodes.query import QueryNode

    query = QueryNode(Models)
    return [query, CaptionNode(query.models)]


def main() -> None:
    os.nice(NICENESS)  # before any thread starts, as each inherits it
    main_of(_nodes)


if __name__ == "__main__":
    main()
