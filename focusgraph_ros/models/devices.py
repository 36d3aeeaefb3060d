"""What this computer can run models on. torch is an extra, and is imported only where there may be a GPU."""

from __future__ import annotations

import os
import platform
import subprocess
import sys
import warnings
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from focusgraph_ros.models.faults import ModelUnavailableError, cause

TORCH_EXTRA = ("torch", "torchvision", "transformers", "accelerate", "llguidance")
INSTALL_TORCH = "run `make setup TORCH=yes`, or `pip install '.[torch]'` in the package's folder"
JETSON_FILES = ("/etc/nv_tegra_release", "/dev/nvmap")
NVIDIA_FILES = ("/dev/nvidiactl", "/proc/driver/nvidia", "/usr/lib/wsl/lib/nvidia-smi")
OTHER_GPU_FILES = ("/dev/kfd", "/dev/dxg")  # AMD's, which torch calls CUDA too, and any under WSL
# JetPack 6's own torch is too old, and this index's later ones need a library that JetPack lacks.
JETSON_TORCH = (
    "on JetPack 6, run `make setup TORCH_INDEX=https://pypi.jetson-ai-lab.io/jp6/cu126 "
    "TORCH='torch==2.8.0 torchvision==0.23.0'`"
)
OLDER_GPU_TORCH = (
    "for an older GPU or driver, run `make setup TORCH_INDEX=https://download.pytorch.org/whl/cu126`"
)
OFFLINE_CORES = Path("/sys/devices/system/cpu/offline")


def has_nvidia_gpu() -> bool:
    return _any_of(*NVIDIA_FILES, *JETSON_FILES)


def may_have_gpu() -> bool:
    return has_nvidia_gpu() or _any_of(*OTHER_GPU_FILES)


@cache
def cuda_fault() -> str:
    """Why the models can't use a GPU, and the remedy. Empty if they can."""
    is_jetson = _any_of(*JETSON_FILES)
    if not _has_torch():
        return f"the torch extra is not installed; {JETSON_TORCH if is_jetson else INSTALL_TORCH}"
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            _compute_on_cuda()
    except Exception as error:  # a torch that was built for another system may fail in any way
        return f"torch can't use CUDA ({cause(error)}); {JETSON_TORCH if is_jetson else OLDER_GPU_TORCH}"
    return ""


def torch() -> Any:
    """Import it through this, before anything else that imports it."""
    if not _has_torch():
        raise ModelUnavailableError(
            f"Training, and models other than the defaults, need the torch extra: {INSTALL_TORCH}."
        )
    # OpenMP reads this once, as torch loads. Its threads would otherwise spin while they wait for each other,
    # which makes the models several times slower as soon as another process wants a core.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    import torch

    return torch


@cache
def check_onnx_runtime() -> None:
    """On ARM, older releases abort the process as they start if some cores are off. So try it in another."""
    if platform.machine() != "aarch64" or not (OFFLINE_CORES.exists() and OFFLINE_CORES.read_bytes().strip()):
        return
    start = "from focusgraph_ros.models.backends.cpu.graph import pairs_overflow; pairs_overflow()"
    if subprocess.run([sys.executable, "-c", start], capture_output=True).returncode < 0:
        raise ModelUnavailableError(
            "This ONNX Runtime crashes while some cores are off; run `pip install --upgrade onnxruntime`, "
            "or turn every core on (on a Jetson, with `nvpmodel`)."
        )


def _compute_on_cuda() -> None:
    """torch finds a GPU even if it has no code for it, as PyPI's has none for a GTX 10xx or a V100."""
    ones = torch().ones((1, 1, 8, 8), device="cuda")
    torch().conv2d(ones @ ones, ones).item()


def _has_torch() -> bool:
    return all(map(find_spec, TORCH_EXTRA))


def _any_of(*files: str) -> bool:
    return any(Path(file).exists() for file in files)
