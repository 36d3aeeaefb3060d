"""The encoder is frozen, so each distinct text is embedded once and kept on disk."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np
from accelerate import PartialState
from numpy.typing import NDArray
from tqdm import tqdm

from focusgraph_ros.models.backends.encoders import MeanPooledEncoder
from focusgraph_ros.models.interfaces import Vectors
from focusgraph_ros.models.profiles import Hardware

SHARD = 512


def embed_once(
    texts: Iterable[str], encoder: str, hardware: Hardware, folder: Path
) -> Callable[[Sequence[str]], Vectors]:
    """Returns a lookup of these texts' vectors. Each process embeds its share of those not in `folder`."""
    processes = PartialState()
    keys = {text: _digest(f"{encoder}\n{text}") for text in texts}
    known = _read(folder)
    missing = sorted((text for text in keys if keys[text] not in known), key=lambda text: (len(text), text))
    processes.wait_for_everyone()
    if share := missing[processes.process_index :: processes.num_processes]:
        embed = MeanPooledEncoder(encoder, hardware).sentences
        folder.mkdir(parents=True, exist_ok=True)
        for start in tqdm(range(0, len(share), SHARD), "Embedding", disable=None, unit_scale=SHARD):
            shard = share[start : start + SHARD]
            vectors = embed(shard)
            unfinished = folder / f"{keys[shard[0]]}.part"
            with unfinished.open("wb") as file:
                np.savez(file, keys=[keys[text] for text in shard], vectors=vectors.astype(np.float16))
            unfinished.replace(unfinished.with_suffix(".npz"))
    processes.wait_for_everyone()
    known = _read(folder)
    return lambda some: np.array([known[keys[text]] for text in some], np.float32)


def _read(folder: Path) -> dict[str, NDArray[np.float16]]:
    known: dict[str, NDArray[np.float16]] = {}
    for path in folder.glob("*.npz"):
        with np.load(path) as shard:
            known.update(zip(shard["keys"].tolist(), shard["vectors"], strict=True))
    return known


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]
