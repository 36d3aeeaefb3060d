"""The model process, with models that need no weights."""

from collections import defaultdict, deque

from fakes import FakeModels

from focusgraph_ros.nodes.caption import CaptionNode
from focusgraph_ros.nodes.process import main_of
from focusgraph_ros.nodes.query.node import QueryNode


def nodes():
    query = QueryNode(FakeModels)
    query.models.calls = defaultdict(lambda: deque(maxlen=0))  # or it would keep every picture
    return [query, CaptionNode(query.models)]


if __name__ == "__main__":
    main_of([], nodes)
