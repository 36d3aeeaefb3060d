"""Products with a query, estimated from one bit a dimension, so that a month of clips fits in memory.

A view is its block's mean plus a rest, of which only the signs and one scale are kept. The scale is that of
RaBitQ (Gao and Long, 2024). A query is a sum of a few sign vectors, so each product is a Hamming distance.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.core.vectors import Vectors, unit
from focusgraph_ros.store.vectors import Entries

BLOCK_IDS = 256
QUERY_TERMS = 3


@dataclass(frozen=True)
class Queries:
    vectors: Vectors
    signs: NDArray[np.uint8]  # (terms · queries) × bytes
    weights: Vectors  # terms × queries × 1

    @classmethod
    def of(cls, vectors: Vectors) -> Queries:
        rest, signs, weights = vectors, [], []
        for _ in range(QUERY_TERMS):
            signs.append(np.packbits(rest > 0, axis=1))
            weights.append(np.abs(rest).mean(axis=1, keepdims=True))
            rest = rest - np.where(rest > 0, weights[-1], -weights[-1])
        return cls(vectors, np.concatenate(signs), np.array(weights, np.float32))


@dataclass(frozen=True)
class Block:
    ids: NDArray[np.int64]
    mean: Vectors
    signs: NDArray[np.uint8]  # (views · entries) × bytes
    scales: Vectors

    @classmethod
    def of(cls, ids: NDArray[np.int64], codes: NDArray[np.int8]) -> Block:
        rests = unit(codes.swapaxes(0, 1).reshape(-1, codes.shape[-1]))
        rests -= (mean := rests.mean(axis=0))
        scales = np.einsum("ij,ij->i", rests, rests) / np.maximum(np.abs(rests).sum(axis=1), 1e-9)
        return cls(ids, mean, np.packbits(rests > 0, axis=1), scales)

    def best_matches(self, queries: Queries) -> Vectors:
        """Entries × queries."""
        distances = np.array([_hamming(self.signs, signs) for signs in queries.signs])
        agreements = (len(self.mean) - 2 * distances).astype(np.float32)
        products = (queries.weights * agreements.reshape(QUERY_TERMS, len(queries.vectors), -1)).sum(axis=0)
        best = (products * self.scales).reshape(len(products), -1, len(self.ids)).max(axis=1)
        return best.T + queries.vectors @ self.mean


def _hamming(rows: NDArray[np.uint8], bits: NDArray[np.uint8]) -> NDArray[np.int32]:
    """NumPy can count bits only from version 2."""
    return cv2.batchDistance(rows, bits[None], cv2.CV_32S, normType=cv2.NORM_HAMMING, K=1)[0]


class SignIndex:
    """Entries never change and their ids only rise, so each is read when it is first needed, and kept."""

    def __init__(self, read: Callable[[Sequence[int]], Entries]) -> None:
        self._read = read
        self._blocks: dict[int, Block] = {}
        self._lock = threading.Lock()

    @property
    def size_bytes(self) -> int:
        with self._lock:
            return sum(part.nbytes for block in self._blocks.values() for part in vars(block).values())

    def best_matches(self, ids: NDArray[np.int64], vectors: Vectors, ticket: Ticket) -> Vectors:
        """Ids × queries: about the greatest product with one of the entry's views, or NaN if it is gone."""
        matches = np.full((len(ids), len(vectors)), np.nan, np.float32)
        queries = Queries.of(vectors)
        for rows, block in self._blocks_of(ids, ticket):
            places = np.searchsorted(block.ids, ids[rows]).clip(max=len(block.ids) - 1)
            is_held = block.ids[places] == ids[rows]
            matches[rows[is_held]] = block.best_matches(queries)[places[is_held]]
        return matches

    def load(self, ids: NDArray[np.int64], ticket: Ticket) -> None:
        for _ in self._blocks_of(ids, ticket):
            pass

    def keep_only(self, ids: NDArray[np.int64]) -> None:
        """Let go of the blocks that hold none of these."""
        needed = set(np.unique(ids[ids > 0] // BLOCK_IDS).tolist())
        with self._lock:
            self._blocks = {number: block for number, block in self._blocks.items() if number in needed}

    def _blocks_of(self, ids: NDArray[np.int64], ticket: Ticket) -> Iterator[tuple[NDArray[np.intp], Block]]:
        order = np.argsort(ids, kind="stable")[np.count_nonzero(ids == 0) :]
        for rows in filter(len, np.split(order, np.flatnonzero(np.diff(ids[order] // BLOCK_IDS)) + 1)):
            ticket.check()
            if block := self._block_up_to(int(ids[rows[-1]])):
                yield rows, block

    def _block_up_to(self, last_id: int) -> Block | None:
        number = last_id // BLOCK_IDS
        with self._lock:
            if number not in self._blocks or self._blocks[number].ids[-1] < last_id:
                ids, codes = self._read(range(number * BLOCK_IDS, (number + 1) * BLOCK_IDS))
                if len(ids):
                    self._blocks[number] = Block.of(ids, codes)
            return self._blocks.get(number)
