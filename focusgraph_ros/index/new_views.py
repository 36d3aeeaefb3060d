"""Enlarged tiles of a frame, which show small things."""

from __future__ import annotations

import time
from collections.abc import Sequence
from itertools import product

import numpy as np
from numpy.typing import NDArray

from focusgraph_ros.core.boxes import Box
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.core.vectors import Vectors
from focusgraph_ros.models.hub import Embedder
from focusgraph_ros.store import reads, tiles
from focusgraph_ros.store.database import Store

# Stored views are in this order, so a change here is a change of the memory's format.
TILE_SIDE = 0.56  # over a half, so that a thing on a border is whole in one tile
TILES = [Box(x, y, x + TILE_SIDE, y + TILE_SIDE) for y, x in product((0, 1 - TILE_SIDE), repeat=2)]


def tile_now(store: Store, embedder: Embedder, frame_ids: Sequence[int], ticket: Ticket, until: float) -> int:
    """Give tiles to those of these frames that lack them, until that time, and say how many that was."""
    has_tiles, count = tiles.tile_views(store, embedder.name, frame_ids), 0
    for id_ in frame_ids:
        if id_ not in has_tiles and time.monotonic() < until:
            tiles.add_views(store, embedder.name, {id_: _embed_tiles(store, embedder, id_, ticket)})
            count += 1
    return count


def _embed_tiles(store: Store, embedder: Embedder, frame_id: int, ticket: Ticket) -> Vectors:
    picture = reads.picture(store, frame_id)
    embedded = embedder.views([tile.cut_from(picture) for tile in TILES], ticket)
    return np.concatenate(embedded[:, kept_windows(embedder.windows)])


def kept_windows(windows: NDArray[np.float32]) -> list[int]:
    """The whole tile, and those of its windows that don't overlap. More took room and found no more."""
    kept: list[int] = []
    for index, (left, top, right, bottom) in enumerate(windows[1:], 1):
        others = windows[kept].T
        if not np.any((others[0] < right) & (left < others[2]) & (others[1] < bottom) & (top < others[3])):
            kept.append(index)
    return [0, *kept]


def tile_boxes(windows: NDArray[np.float32]) -> list[Box]:
    """Where in its frame each stored view of the tiles lies."""
    return [tile.part(Box(*window)) for tile in TILES for window in windows[kept_windows(windows)].tolist()]
