"""Loading pretrained models: quietly, from the cache if they are there, and ready to yield."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers

from focusgraph_ros.models.acceleration import accelerate
from focusgraph_ros.models.faults import ModelUnavailableError, cause
from focusgraph_ros.models.profiles import Hardware
from focusgraph_ros.models.scheduler import checkpoint

log = logging.getLogger(__name__)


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
            f"Can't load the model {name}: {cause(error)}. Check the name, or run `focusgraph models pull`."
        ) from None


def pretrained(kind: Any, name: str, **options: Any) -> Any:
    """`kind.from_pretrained`, which touches the network only for what isn't cached."""
    source = str(Path(name).expanduser()) if name.startswith("~") else name
    options["trust_remote_code"] = False
    try:
        return kind.from_pretrained(source, local_files_only=True, **options)
    except OSError:
        if Path(source).exists():
            raise
    log.info("Downloading %s.", name)
    return kind.from_pretrained(source, **options)


def network(kind: Any, name: str, hardware: Hardware) -> Any:
    """The model on its device, with a checkpoint before each of its layers."""
    model = pretrained(kind, name, dtype=hardware.dtype).to(hardware.device).eval().requires_grad_(False)
    accelerate(model)
    for stack in model.modules():
        if isinstance(stack, torch.nn.ModuleList):
            for layer in stack:
                layer.register_forward_pre_hook(lambda *_: checkpoint())
    return model
