"""A model's files: from the cache if they are there, and read a tensor or a few rows at a time."""

from __future__ import annotations

import logging
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import numpy as np
from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache, utils
from safetensors import safe_open

from focusgraph_ros.core.vectors import Vectors
from focusgraph_ros.models.faults import ModelUnavailableError, cause

log = logging.getLogger(__name__)


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Whatever goes wrong inside becomes one line."""
    constants.HF_HUB_DISABLE_TELEMETRY = True  # or the hub is called even for a cached model
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        yield
    except Exception as error:
        raise ModelUnavailableError(
            f"Can't load the model {name}: {cause(error)}. Check the name and the network; "
            "`focusgraph models pull` fetches models for use offline."
        ) from None


def model_file(name: str, file: str) -> Path:
    """This touches the network only for what isn't cached."""
    if isinstance(cached := try_to_load_from_cache(name, file), str):
        return Path(cached)
    announce(name)
    if not sys.stderr.isatty():
        utils.disable_progress_bars()
    return Path(hf_hub_download(name, file))


@cache
def announce(name: str) -> None:
    hf_hub_download(name, "config.json")  # a wrong name fails here, before a download is announced
    log.info("Downloading %s.", name)


class Weights:
    """A model's tensors, left on disk. The file is mapped only during a read, so it takes no memory."""

    def __init__(self, name: str, adapted: Callable[[str, Vectors], Vectors] | None = None) -> None:
        self.path = model_file(name, "model.safetensors")
        self._adapted = adapted or (lambda key, tensor: tensor)

    def __getitem__(self, key: str) -> Vectors:
        with safe_open(self.path, "numpy") as file:
            return self._adapted(key, file.get_tensor(key))

    def rows(self, key: str, indices: Iterable[int]) -> Vectors:
        """For tables of tokens, of which a text needs a few rows in 256,000."""
        with safe_open(self.path, "numpy") as file:
            table = file.get_slice(key)
            return np.concatenate([table[index : index + 1] for index in indices])
