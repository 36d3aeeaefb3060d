"""A recording's identity, from samples of its content, so that it is quick and survives a move."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

SAMPLED_FILES = 64
SAMPLED_BLOCKS = 16
BLOCK_BYTES = 2**16


def fingerprint(files: Sequence[Path], detail: str = "") -> str:
    sizes = [file.stat().st_size for file in files]
    digest = hashlib.sha256(repr((detail, sizes)).encode())
    for place in _spread(len(files), SAMPLED_FILES):
        with files[place].open("rb") as file:
            for block in _spread(sizes[place] // BLOCK_BYTES + 1, SAMPLED_BLOCKS):
                file.seek(block * BLOCK_BYTES)
                digest.update(file.read(BLOCK_BYTES))
    return digest.hexdigest()[:32]


def _spread(count: int, limit: int) -> list[int]:
    """Up to `limit` of `range(count)`, evenly spaced, with the first and the last."""
    return sorted({step * (count - 1) // (limit - 1) for step in range(limit)})
