"""A network's int8 copy: made once, kept in the Hugging Face cache, and run stage by stage."""

from __future__ import annotations

import ctypes
import os
import shutil
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
import onnxruntime as ort
from filelock import FileLock
from huggingface_hub import cached_assets_path

from focusgraph_ros.core.frames import Picture
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.core.vectors import Vectors
from focusgraph_ros.models import profiles
from focusgraph_ros.models.backends.cpu import towers
from focusgraph_ros.models.backends.cpu.graph import pairs_overflow
from focusgraph_ros.models.backends.cpu.sizes import PATCH
from focusgraph_ros.models.backends.files import Weights
from focusgraph_ros.models.scheduler import running_ticket

FORMAT = 2  # raise it with any change to the int8 graphs
Tower = Callable[[Weights], towers.Stages]


class Stages:
    def __init__(self, weights: Weights, tower: Tower, threads: int) -> None:
        self._paths = sorted(_converted(weights, tower).glob("*.onnx"))
        self._threads = threads
        self._open: dict[int, tuple[int, ort.InferenceSession]] = {}
        for index in range(len(self)):
            self._session(index, running_ticket())

    def __len__(self) -> int:
        return len(self._paths)

    def __call__(self, rows: Vectors, ticket: Ticket) -> Vectors:
        for index in range(len(self)):
            (rows,) = self.stage(index, ticket).run(None, {"x": rows})
        return rows

    def stage(self, index: int, ticket: Ticket) -> ort.InferenceSession:
        """In the job's turn. Let go of it before the next, or a pause would keep its weights twice."""
        ticket.checkpoint()
        return self._session(index, ticket)

    def _session(self, index: int, ticket: Ticket) -> ort.InferenceSession:
        """A session has a fixed number of threads and its own weights, so another number replaces it."""
        threads = profiles.threads(self._threads, ticket.priority)
        if self._open.get(index, (0,))[0] != threads:
            self._open.pop(index, None)
            self._open[index] = threads, session(self._paths[index], threads)
        return self._open[index][1]


def session(model: Path | bytes, threads: int) -> ort.InferenceSession:
    """0 threads, as in the settings, is one: a small model gains little from more."""
    options = ort.SessionOptions()
    options.intra_op_num_threads = threads or 1
    options.log_severity_level = 4  # an error is raised, and need not be printed too
    options.enable_mem_pattern = False
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # it would take others' cores
    options.add_session_config_entry("session.use_env_allocators", "1")
    options.add_session_config_entry("session.use_device_allocator_for_initializers", "1")
    _share_one_arena()
    opened = ort.InferenceSession(model, options, ["CPUExecutionProvider"])
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)  # or glibc keeps what the loading and the last session have freed
    return opened


def patches(rgb: Picture) -> Vectors:
    """A square picture as patches × (colour, row, column), from −1 to 1."""
    side = len(rgb) // PATCH
    cut = rgb.reshape(side, PATCH, side, PATCH, 3).transpose(0, 2, 4, 1, 3).reshape(side * side, -1)
    return cut.astype(np.float32) / 127.5 - 1


@cache
def _share_one_arena() -> None:
    """Or each stage would keep memory of its own for its activations."""
    memory = ort.OrtMemoryInfo("Cpu", ort.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, ort.OrtMemType.DEFAULT)
    ort.create_and_register_allocator(memory, ort.OrtArenaCfg({"arena_extend_strategy": 1}))


def _converted(weights: Weights, tower: Tower) -> Path:
    """The folder of the tower's stages. It gets its name only when it is whole."""
    revision = weights.path.parent.name
    kind = f"int8-{FORMAT}{'-paired' if pairs_overflow() else ''}"
    folder = cached_assets_path("focusgraph_ros", kind, revision) / tower.__name__
    if folder.exists():
        return folder
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            unfinished = folder.with_suffix(".part")
            shutil.rmtree(unfinished, ignore_errors=True)
            unfinished.mkdir()
            for index, (graph, outputs) in enumerate(tower(weights)):
                graph.save(unfinished / f"{index:02}.onnx", outputs)
            for path in unfinished.iterdir():  # or a power cut could leave them empty
                with path.open() as file:
                    os.fsync(file)
            unfinished.rename(folder)
    return folder
