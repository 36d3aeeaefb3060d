import sys
from contextlib import nullcontext
from types import SimpleNamespace

import pytest
import torch

from focusgraph_ros.core.errors import ModelError
from focusgraph_ros.core.ticket import Priority
from focusgraph_ros.models import devices, profiles
from focusgraph_ros.settings.models import ModelSettings


@pytest.fixture
def gpu(monkeypatch):
    """A computer with NVIDIA's driver."""
    monkeypatch.setattr(devices, "NVIDIA_FILES", [__file__])
    monkeypatch.setattr(devices, "JETSON_FILES", [])
    monkeypatch.setattr(devices, "cuda_fault", devices.cuda_fault.__wrapped__)
    profiles._warn_once.cache_clear()


@pytest.mark.parametrize(
    ("total_gb", "budget_gb", "part_of_name"),
    [(24, 0, "2.5-VL-7B"), (16, 0, "2-VL-2B"), (80, 8, "2-VL-2B"), (8, 0, "SmolVLM2"), (4, 64, "SmolVLM2")],
)
def test_a_gpu_gets_the_largest_model_within_its_budget(gpu, monkeypatch, total_gb, budget_gb, part_of_name):
    monkeypatch.setattr(devices, "_compute_on_cuda", lambda: None)
    monkeypatch.setattr(
        torch.cuda, "get_device_properties", lambda _: SimpleNamespace(total_memory=total_gb * 1e9)
    )
    assert part_of_name in profiles.mllm_name(ModelSettings(gpu_memory_gb=budget_gb))


@pytest.mark.parametrize(("jetson_files", "source"), [([], "whl/cu126"), ([__file__], "jp6/cu126")])
def test_a_gpu_that_torch_finds_but_cannot_use_is_left_with_one_line(
    gpu, monkeypatch, caplog, jetson_files, source
):
    def no_kernel(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available\nfor execution on the device")

    monkeypatch.setattr(devices, "JETSON_FILES", jetson_files)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", no_kernel)

    assert [profiles.mllm_name(ModelSettings()) for _ in range(2)] == [profiles.CPU_MLLM] * 2
    (line,) = caplog.text.splitlines()
    assert "no kernel image" in line and source in line
    with pytest.raises(ModelError, match="needs CUDA"):
        profiles.device(ModelSettings(profile="gpu"))


def test_a_gpu_that_computes_is_used(gpu, monkeypatch):
    ones = torch.ones
    monkeypatch.setattr(torch, "ones", lambda shape, device: ones(shape))
    assert profiles.device(ModelSettings()) == "cuda"


def test_without_the_extra_a_gpu_and_what_needs_torch_say_what_to_install(gpu, monkeypatch, caplog):
    monkeypatch.setitem(sys.modules, "transformers", None)

    assert profiles.device(ModelSettings()) == "cpu"
    (line,) = caplog.text.splitlines()
    assert "pip install '.[torch]'" in line
    with pytest.raises(ModelError, match=r"pip install '\.\[torch\]'"):
        profiles.hardware(ModelSettings(profile="cpu"))


@pytest.mark.parametrize(("offline", "is_refused"), [("4-7\n", True), ("\n", False)])
def test_an_onnx_runtime_that_aborts_with_cores_off_is_an_error_and_no_crash(
    tmp_path, monkeypatch, offline, is_refused
):
    (tmp_path / "onnxruntime.py").write_text("import os; os.kill(os.getpid(), 9)")
    (tmp_path / "offline").write_text(offline)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    monkeypatch.setattr(devices.platform, "machine", lambda: "aarch64")
    monkeypatch.setattr(devices, "OFFLINE_CORES", tmp_path / "offline")

    with pytest.raises(ModelError, match="turn every core on") if is_refused else nullcontext():
        devices.check_onnx_runtime.__wrapped__()


def test_a_cpu_without_bf16_instructions_computes_in_fp32(monkeypatch):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    assert profiles.hardware(ModelSettings(profile="cpu")).dtype is torch.float32


def test_the_models_leave_half_of_a_large_computer_s_cores():
    assert [profiles.default_threads(cores) for cores in (1, 2, 4, 12, 64)] == [1, 2, 2, 6, 8]


def test_background_work_keeps_to_one_thread_unless_they_are_set(monkeypatch):
    monkeypatch.setattr(profiles.os, "sched_getaffinity", lambda _: range(12))
    priorities = (Priority.QUESTION, Priority.EMBEDDING, Priority.CAPTION)
    assert [profiles.threads(0, priority) for priority in priorities] == [6, 1, 1]
    assert [profiles.threads(3, priority) for priority in priorities] == [3, 3, 3]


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
