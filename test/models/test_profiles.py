from types import SimpleNamespace

import pytest
import torch

from focusgraph_ros.core.errors import ModelError
from focusgraph_ros.models import profiles
from focusgraph_ros.settings.models import ModelSettings


@pytest.mark.parametrize(
    ("total_gb", "budget_gb", "part_of_name"),
    [(24, 0, "2.5-VL-7B"), (16, 0, "2-VL-2B"), (80, 8, "2-VL-2B"), (8, 0, "SmolVLM2"), (4, 64, "SmolVLM2")],
)
def test_a_gpu_gets_the_largest_model_within_its_budget(monkeypatch, total_gb, budget_gb, part_of_name):
    monkeypatch.setattr(profiles, "GPU_FILES", [__file__])
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(
        torch.cuda, "get_device_properties", lambda _: SimpleNamespace(total_memory=total_gb * 1e9)
    )
    assert part_of_name in profiles.mllm_name(ModelSettings(gpu_memory_gb=budget_gb))


def test_without_cuda_auto_is_the_cpu_and_gpu_is_refused(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert profiles.mllm_name(ModelSettings()) == profiles.CPU_MLLM
    with pytest.raises(ModelError, match="needs CUDA"):
        profiles.device(ModelSettings(profile="gpu"))


def test_a_cpu_without_bf16_instructions_computes_in_fp32(monkeypatch):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    assert profiles.hardware(ModelSettings(profile="cpu")).dtype is torch.float32


def test_the_models_leave_half_of_a_large_computer_s_cores():
    assert [profiles.default_threads(cores) for cores in (1, 2, 4, 12, 64)] == [1, 2, 2, 6, 8]


@pytest.mark.parametrize(
    ("name", "is_capable"),
    [
        (profiles.CPU_MLLM, False),
        ("llava-onevision-qwen2-0.5b-ov", False),
        ("LFM2-VL-450M", False),
        ("Qwen/Qwen2.5-VL-7B-Instruct", True),
        ("qwen2.5vl:7b-q4_K_M", True),
        ("gpt-4o-mini", True),
    ],
)
def test_only_small_models_are_spared_the_schema(name, is_capable):
    assert profiles.is_capable(name) is is_capable
