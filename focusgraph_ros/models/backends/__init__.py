"""The back ends. To add one, write a class to a protocol of `models.interfaces` and give it a row here."""

from __future__ import annotations

import pkgutil
from collections.abc import Callable
from typing import Any, NamedTuple

from focusgraph_ros.models import devices, profiles
from focusgraph_ros.settings.models import ModelSettings


class Backend(NamedTuple):
    role: str
    path: str  # of its class, which is imported only when needed, and is given the model's name and place
    place: Callable[[ModelSettings], Any] = lambda settings: profiles.hardware(settings)
    suits: Callable[[ModelSettings], bool] = lambda settings: True
    only: str = ""  # the one model that it can run, if it can't run any


def _threads(settings: ModelSettings) -> int:
    """For a model on ONNX Runtime. 0 leaves it to each job's priority."""
    devices.check_onnx_runtime()
    return settings.threads


def _for_cpu(role: str, path: str, name: str) -> Backend:
    return Backend(role, path, _threads, lambda settings: profiles.device(settings) == "cpu", name)


BACKENDS = (
    Backend("mllm", "backends.tethered_mllm:TetheredMllm", lambda given: given.url, profiles.is_tethered),
    _for_cpu("mllm", "backends.cpu.smolvlm:SmolVlm", profiles.CPU_MLLM),
    _for_cpu("pictures", "backends.cpu.siglip:Siglip", profiles.CPU_EMBEDDER),
    _for_cpu("sentences", "backends.cpu.minilm:MiniLm", "sentence-transformers/all-MiniLM-L6-v2"),
    Backend("mllm", "backends.local_mllm:LocalMllm"),
    Backend("pictures", "backends.encoders:DualEncoder"),
    Backend("sentences", "backends.encoders:MeanPooledEncoder"),
    Backend("outlines", "backends.cpu.detr:Detr", _threads, only=profiles.DETECTOR),
    Backend("writing", "backends.ocr:RapidOcr", lambda settings: _threads(settings) or 1),
    Backend("requests", "tagger:RequestTagger", _threads),
)


def backend_for(role: str, name: str, settings: ModelSettings) -> Backend:
    return next(
        row for row in BACKENDS if row.role == role and row.only in ("", name) and row.suits(settings)
    )


def load(role: str, name: str, settings: ModelSettings) -> Any:
    """The model, on the first back end for its role and name that suits the settings."""
    backend = backend_for(role, name, settings)
    place = backend.place(settings)  # first, since torch must be set up before it is imported
    return pkgutil.resolve_name(f"focusgraph_ros.models.{backend.path}")(name, place)
