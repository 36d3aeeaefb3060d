"""Shortest ways across a grid of cells."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import dijkstra


class Routes:
    """Cells go by their flat index, and distances are in cells."""

    def __init__(self, is_open: NDArray[np.bool_]) -> None:
        cells, around = np.argwhere(is_open), np.pad(is_open, 1)
        edges = []
        for down, across in ((0, 1), (1, 0), (1, 1), (1, -1)):
            rows, columns = cells.T + 1
            beside = around[rows + down, columns] & around[rows, columns + across]  # it cuts no corner
            starts = cells[beside & around[rows + down, columns + across]] @ (is_open.shape[1], 1)
            ends = starts + down * is_open.shape[1] + across
            edges.append((np.full(len(starts), math.hypot(down, across)), starts, ends))
        lengths, starts, ends = map(np.concatenate, zip(*edges, strict=True))
        self._graph = coo_matrix((lengths, (starts, ends)), (is_open.size, is_open.size)).tocsr()

    def distances(self, start: int) -> NDArray[np.float64]:
        """Infinite to a cell that can't be reached."""
        return dijkstra(self._graph, directed=False, indices=start)

    def way(self, start: int, end: int) -> list[int]:
        """With both ends. Empty if there is none."""
        _, towards = dijkstra(self._graph, directed=False, indices=end, return_predecessors=True)
        cells = [start]
        while cells[-1] != end and cells[-1] >= 0:
            cells.append(int(towards[cells[-1]]))
        return cells if cells[-1] == end else []
