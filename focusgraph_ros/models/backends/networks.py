"""Pretrained torch networks: loaded quietly and from the cache, and run ready to yield."""

from __future__ import annotations

import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import torch
import transformers
from huggingface_hub import constants
from torch import nn

from focusgraph_ros.core.paths import expanded
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.models.backends import files
from focusgraph_ros.models.profiles import Hardware, threads


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Whatever goes wrong inside becomes one line."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    with files.loading(name):
        yield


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
    files.announce(name)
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


def network(kind: Any, name: str, hardware: Hardware) -> Any:
    return pretrained(kind, name, dtype=hardware.dtype, device_map=hardware.device).requires_grad_(False)


@contextmanager
def inference(model: Any, hardware: Hardware, ticket: Ticket) -> Iterator[None]:
    """Inside, this thread reaches the ticket's checkpoint before each of the model's layers."""
    thread = threading.get_ident()

    def checkpoint(*_: object) -> None:
        if threading.get_ident() == thread:  # while it is paused, other jobs use the model
            ticket.checkpoint()

    with torch.inference_mode(), ExitStack() as hooks:
        hooks.callback(torch.set_num_threads, torch.get_num_threads())  # OpenMP's count is this thread's own
        torch.set_num_threads(threads(hardware.threads, ticket.priority))
        for stack in model.modules():
            for layer in stack if isinstance(stack, nn.ModuleList) else ():
                hooks.enter_context(layer.register_forward_pre_hook(checkpoint))
        yield
