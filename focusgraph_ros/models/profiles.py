"""Which models run where, in which precision and on how many threads."""

from __future__ import annotations

import logging
import os
import re
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.paths import expanded
from focusgraph_ros.core.ticket import Priority
from focusgraph_ros.models import devices
from focusgraph_ros.models.faults import ModelUnavailableError
from focusgraph_ros.settings.models import ModelSettings

log = logging.getLogger(__name__)

CPU_EMBEDDER = "google/siglip2-base-patch16-224"
CPU_MLLM = "HuggingFaceTB/SmolVLM2-500M-Video-Instruct"
DETECTOR = "facebook/detr-resnet-50"
DETECTED_NAMES = [  # those of COCO, on which it was trained
    name.replace("_", " ")
    for name in """person traffic_light fire_hydrant stop_sign parking_meter bench bird cat dog
    horse bicycle sheep cow elephant bear zebra giraffe backpack umbrella car handbag tie suitcase
    frisbee skis snowboard sports_ball kite baseball_bat motorcycle baseball_glove skateboard
    surfboard tennis_racket bottle wine_glass cup fork knife airplane spoon bowl banana apple
    sandwich orange broccoli carrot hot_dog pizza bus donut cake chair couch potted_plant bed
    dining_table train toilet tv laptop mouse remote keyboard cell_phone microwave oven truck
    toaster sink refrigerator book clock vase scissors teddy_bear hair_drier boat toothbrush""".split()  # noqa: SIM905
]
# Each with the GB that it and the embedders need in half precision. All are Apache-2.0; Qwen2.5-VL-3B is
# missing because its licence is for research only.
GPU_MLLMS = (
    ("Qwen/Qwen2.5-VL-7B-Instruct", 20.0),
    ("Qwen/Qwen2-VL-2B-Instruct", 7.0),
    (CPU_MLLM, 0.0),
)
GPU_SHARE = 0.85  # of the GPU's memory, where no budget is set
MOST_THREADS = 8


@dataclass(frozen=True)
class Hardware:
    device: Literal["cpu", "cuda"]
    dtype: Any  # a torch.dtype
    threads: int = 0  # as in the settings


def is_tethered(settings: ModelSettings) -> bool:
    if settings.profile == "tethered" and not settings.url:
        raise InputError("The tethered profile needs a server: set models.url, such as http://host:8000/v1.")
    return settings.profile in ("auto", "tethered") and bool(settings.url)


def device(settings: ModelSettings) -> Literal["cpu", "cuda"]:
    """Where the models on the robot run."""
    if settings.profile == "cpu" or not (settings.profile == "gpu" or devices.may_have_gpu()):
        return "cpu"
    if not (fault := devices.cuda_fault()):
        return "cuda"
    if settings.profile == "gpu":
        raise ModelUnavailableError(f"The gpu profile needs CUDA, but {fault}. Or set models.profile=cpu.")
    if devices.has_nvidia_gpu():
        _warn_once(f"The GPU goes unused, because {fault}.")
    return "cpu"


def mllm_name(settings: ModelSettings) -> str:
    if settings.mllm:
        return settings.mllm
    if device(settings) == "cpu":
        return CPU_MLLM
    total_gb = devices.torch().cuda.get_device_properties(0).total_memory / 1e9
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


def threads(setting: int, priority: Priority) -> int:
    """Unless it is set, only a question gets more than one."""
    return setting or (default_threads(len(os.sched_getaffinity(0))) if priority is Priority.QUESTION else 1)


def hardware(settings: ModelSettings) -> Hardware:
    """Set torch up. Call this before importing anything else that imports torch."""
    torch = devices.torch()
    torch.set_num_threads(threads(settings.threads, Priority.QUESTION))
    if device(settings) == "cuda":
        has_bf16 = torch.cuda.is_bf16_supported(including_emulation=False)
        return Hardware("cuda", torch.bfloat16 if has_bf16 else torch.float16, settings.threads)
    has_bf16 = torch.cpu._is_avx512_bf16_supported() and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    return Hardware("cpu", torch.bfloat16 if has_bf16 else torch.float32, settings.threads)


@cache
def _warn_once(message: str) -> None:
    log.warning(message)
