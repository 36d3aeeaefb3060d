"""Which models run where, and in which precision. torch is imported only where the answer depends on it."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal

from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.paths import expanded
from focusgraph_ros.models.faults import ModelUnavailableError
from focusgraph_ros.settings.models import ModelSettings

CPU_EMBEDDER = "google/siglip2-base-patch16-224"
CPU_MLLM = "HuggingFaceTB/SmolVLM2-500M-Video-Instruct"
# Each with the GB that it and the embedders need in half precision. All are Apache-2.0; Qwen2.5-VL-3B is
# missing because its licence is for research only.
GPU_MLLMS = (
    ("Qwen/Qwen2.5-VL-7B-Instruct", 20.0),
    ("Qwen/Qwen2-VL-2B-Instruct", 7.0),
    (CPU_MLLM, 0.0),
)
GPU_SHARE = 0.85  # of the GPU's memory, where no budget is set
MOST_THREADS = 8
# Of NVIDIA's driver on a PC, a Jetson and WSL, and of AMD's. Without any, torch need not be loaded and asked.
GPU_FILES = (
    "/dev/nvidiactl",
    "/proc/driver/nvidia",
    "/etc/nv_tegra_release",
    "/dev/nvmap",
    "/dev/dxg",
    "/dev/kfd",
)


@dataclass(frozen=True)
class Hardware:
    device: Literal["cpu", "cuda"]
    dtype: Any  # a torch.dtype


def is_tethered(settings: ModelSettings) -> bool:
    if settings.profile == "tethered" and not settings.url:
        raise InputError("The tethered profile needs a server: set models.url, such as http://host:8000/v1.")
    return settings.profile in ("auto", "tethered") and bool(settings.url)


def device(settings: ModelSettings) -> Literal["cpu", "cuda"]:
    """Where the models on the robot run."""
    if settings.profile == "cpu":
        return "cpu"
    may_have_gpu = settings.profile == "gpu" or any(Path(file).exists() for file in GPU_FILES)
    if may_have_gpu and _torch().cuda.is_available():
        return "cuda"
    if settings.profile == "gpu":
        raise ModelUnavailableError(
            "The gpu profile needs CUDA and torch finds none; set models.profile=cpu."
        )
    return "cpu"


def mllm_name(settings: ModelSettings) -> str:
    if settings.mllm:
        return settings.mllm
    if device(settings) == "cpu":
        return CPU_MLLM
    total_gb = _torch().cuda.get_device_properties(0).total_memory / 1e9
    budget_gb = min(settings.gpu_memory_gb or GPU_SHARE * total_gb, total_gb)
    return next(name for name, needed_gb in GPU_MLLMS if needed_gb <= budget_gb)


def is_capable(name: str) -> bool:
    """SmolVLM loops on JSON, as do models whose name gives a size under a billion, such as `500M`."""
    config = expanded(name) / "config.json"
    if config.is_file() and b"smolvlm" in config.read_bytes():
        return False
    return not re.search(r"smolvlm|(?<![a-z\d.])(\d{2,3}m|0\.\db)(?![a-z])", name.lower())


def default_threads(cores: int) -> int:
    """Half the cores, so that the robot's control loops keep theirs, but two where there are two."""
    return min(max(cores // 2, 2), cores, MOST_THREADS)


def threads(settings: ModelSettings) -> int:
    return settings.threads or default_threads(len(os.sched_getaffinity(0)))


def hardware(settings: ModelSettings) -> Hardware:
    """Set torch up. Call this before importing anything else that imports torch."""
    torch = _torch()
    if torch.get_num_threads() != threads(settings):
        torch.set_num_threads(threads(settings))
    if device(settings) == "cuda":
        has_bf16 = torch.cuda.is_bf16_supported(including_emulation=False)
        return Hardware("cuda", torch.bfloat16 if has_bf16 else torch.float16)
    has_bf16 = torch.cpu._is_avx512_bf16_supported() and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    return Hardware("cpu", torch.bfloat16 if has_bf16 else torch.float32)


@cache
def _torch() -> Any:
    # OpenMP reads this once, as torch loads. Its threads would otherwise spin while they wait for each other,
    # which makes the models several times slower as soon as another process wants a core.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    import torch

    return torch
