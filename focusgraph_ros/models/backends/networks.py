"""Pretrained torch networks: loaded quietly and from the cache, made faster, and run ready to yield."""

from __future__ import annotations

import logging
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from typing import Any

import torch
import transformers
from huggingface_hub import constants, hf_hub_download
from torch import nn
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

from focusgraph_ros.core.paths import expanded
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.models.faults import ModelUnavailableError, cause
from focusgraph_ros.models.profiles import Hardware

log = logging.getLogger(__name__)

FEW_ROWS = 4  # up to here, reading the weights takes longer than multiplying by them
SCORES_IN_CACHE = 500_000
_ATTENTION = "focusgraph_bf16"
_KNOWN_MODELS = ("siglip", "smolvlm")  # others may read their layers' weights themselves


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Whatever goes wrong inside becomes one line."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        yield
    except Exception as error:
        raise ModelUnavailableError(
            f"Can't load the model {name}: {cause(error)}. Check the name and the network; "
            "`focusgraph models pull` fetches models for use offline."
        ) from None


def pretrained(kind: Any, name: str, **options: Any) -> Any:
    """`kind.from_pretrained`, which touches the network only for what isn't cached."""
    constants.HF_HUB_DISABLE_TELEMETRY = True  # or the hub is called even for a cached model
    options["trust_remote_code"] = False
    folder = expanded(name)
    if folder.is_dir():
        return _whole(kind.from_pretrained(str(folder), local_files_only=True, **options))
    if name.startswith(("/", "~", ".")):
        raise FileNotFoundError("there is no such folder")
    with suppress(OSError, ValueError):  # the weights may be cached and the tokenizer not
        return _whole(kind.from_pretrained(name, local_files_only=True, **options))
    _announce(name)
    if sys.stderr.isatty():
        transformers.logging.enable_progress_bar()
    return _whole(kind.from_pretrained(name, **options))


def _whole(part: Any) -> Any:
    """Given a model's configuration alone, transformers makes a tokenizer to which every word is unknown."""
    tokenizer = getattr(part, "tokenizer", part)
    is_tokenizer = isinstance(tokenizer, transformers.PreTrainedTokenizerBase)
    if is_tokenizer and len(tokenizer) <= len(tokenizer.added_tokens_decoder):
        raise FileNotFoundError("its tokenizer's files are missing")
    return part


@cache
def _announce(name: str) -> None:
    hf_hub_download(name, "config.json")  # a wrong name fails here, before a download is announced
    log.info("Downloading %s.", name)


def network(kind: Any, name: str, hardware: Hardware) -> Any:
    model = pretrained(kind, name, dtype=hardware.dtype, device_map=hardware.device).requires_grad_(False)
    accelerate(model)
    return model


@contextmanager
def inference(model: Any, ticket: Ticket) -> Iterator[None]:
    """Inside, this thread reaches the ticket's checkpoint before each of the model's layers."""
    thread = threading.get_ident()

    def checkpoint(*_: object) -> None:
        if threading.get_ident() == thread:  # while it is paused, other jobs use the model
            ticket.checkpoint()

    with torch.inference_mode(), ExitStack() as hooks:
        for stack in model.modules():
            for layer in stack if isinstance(stack, nn.ModuleList) else ():
                hooks.enter_context(layer.register_forward_pre_hook(checkpoint))
        yield


class PackedLinear(nn.Module):
    """The same sums by oneDNN, with the weights laid out for it once instead of at every call."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self._weight = torch.ops.mkldnn._reorder_linear_weight(layer.weight, None)
        self._bias = None if layer.bias is None else layer.bias.clone()

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        return torch.ops.mkldnn._linear_pointwise(rows, self._weight, self._bias, "none", [], "")


class DecodingLinear(nn.Module):
    """Reads int8 weights while tokens are written one by one, and the exact ones for a whole prompt.

    Activations stay floats: rounding them too was hardly faster, and four times further from fp32's scores.
    """

    def __init__(self, layer: nn.Linear, exact: nn.Module) -> None:
        super().__init__()
        weight = layer.weight.float()
        self._scales = (weight.abs().amax(1).clamp_min(1e-8) / 127).bfloat16()
        self._codes = (weight / self._scales[:, None]).round().clamp(-127, 127).to(torch.int8)
        self.exact = exact

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        if rows.shape[1] > 1 or len(rows) > FEW_ROWS:
            return self.exact(rows)
        product = torch._weight_int8pack_mm(rows[:, 0].bfloat16().contiguous(), self._codes, self._scales)
        return product[:, None].to(rows.dtype)


def _bf16_attention(
    module: Any, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, mask: Any, **options: Any
) -> tuple[torch.Tensor, None]:
    """torch's fused attention leaves the bf16 instructions unused, and is slower in bf16 than in fp32."""
    if mask is not None or module.is_causal:
        output, _ = sdpa_attention_forward(module, query.float(), key.float(), value.float(), mask, **options)
        return output.to(query.dtype), None
    heads_at_once = max(SCORES_IN_CACHE // query.shape[2] ** 2, 1)
    heads = [
        part.flatten(0, 1).contiguous().split(heads_at_once)
        for part in (query * options["scaling"], key, value)
    ]
    output = torch.cat([(q @ k.mT).softmax(-1) @ v for q, k, v in zip(*heads, strict=True)])
    return output.view(query.shape).transpose(1, 2).contiguous(), None


transformers.AttentionInterface.register(_ATTENTION, _bf16_attention)
transformers.AttentionMaskInterface.register(_ATTENTION, sdpa_mask)


def accelerate(model: Any) -> None:
    """Faster layers for the default models on a CPU, from kernels that ship with torch."""
    if model.device.type != "cpu" or model.config.model_type not in _KNOWN_MODELS:
        return
    if model.dtype is torch.bfloat16:
        model.set_attn_implementation(_ATTENTION)
    # With AVX2 alone, torch's usual kernels are a little faster than oneDNN's.
    can_pack = torch.backends.cpu.get_cpu_capability() == "AVX512" and torch.backends.mkldnn.is_available()
    for name, layer in list(model.named_modules()):
        if type(layer) is nn.Linear and (".layers." in name or name == "lm_head"):
            faster = PackedLinear(layer) if can_pack and name != "lm_head" else layer
            # The int8 kernel reads whole vectors of 32 values, and adds no bias.
            is_decoder = model.can_generate() and "vision_model" not in name
            if is_decoder and layer.bias is None and layer.in_features % 32 == 0:
                faster = DecodingLinear(layer, faster)
            model.set_submodule(name, faster)
