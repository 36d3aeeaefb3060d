"""A checkpoint is a folder: the LLM as transformers saves it, `adapter.safetensors` and `selector.json`."""

from __future__ import annotations

from pathlib import Path

import torch
from huggingface_hub import snapshot_download
from safetensors.torch import load_file, save_file
from transformers import AutoModelForCausalLM, AutoTokenizer

from focusgraph_ros.models.backends.networks import loading, pretrained
from focusgraph_ros.models.profiles import Hardware
from focusgraph_ros.selectors.learned.config import CONFIG_FILE, SelectorConfig, read_config
from focusgraph_ros.selectors.learned.network import Network

ADAPTER_FILE = "adapter.safetensors"


def untrained(config: SelectorConfig, encoder_width: int) -> Network:
    with loading(config.llm):
        llm = pretrained(AutoModelForCausalLM, config.llm, dtype=torch.float32, attn_implementation="sdpa")
        tokenizer = pretrained(AutoTokenizer, config.llm)
    if config.llm_layers:
        llm.base_model.layers = llm.base_model.layers[: config.llm_layers]
        llm.config.num_hidden_layers = len(llm.base_model.layers)
        if getattr(llm.config, "layer_types", None):
            llm.config.layer_types = llm.config.layer_types[: config.llm_layers]
    return Network(config, llm, tokenizer, encoder_width)


def save(network: Network, folder: Path) -> None:
    network.llm.save_pretrained(folder)
    network.tokenizer.save_pretrained(folder)
    added = {name: each.contiguous() for name, each in network.state_dict().items() if name[:4] != "llm."}
    save_file(added, folder / ADAPTER_FILE)
    (folder / CONFIG_FILE).write_text(network.config.model_dump_json(indent=2))


def load(name: str, hardware: Hardware) -> Network:
    """The checkpoint in a folder or on the hub, ready to decode."""
    with loading(name):
        folder = _find(name)
        added = load_file(folder / ADAPTER_FILE)
        llm = AutoModelForCausalLM.from_pretrained(folder, dtype=hardware.dtype, attn_implementation="sdpa")
        config, tokenizer = read_config(folder / CONFIG_FILE), pretrained(AutoTokenizer, str(folder))
        network = Network(config, llm, tokenizer, added["adapter.means"].shape[1])
        network.load_state_dict(llm.state_dict(prefix="llm.") | added)
    return network.to(hardware.device).eval()


def _find(name: str) -> Path:
    """The hub is asked only for what isn't here yet."""
    if Path(name).expanduser().is_dir():
        return Path(name).expanduser()
    try:
        return Path(snapshot_download(name, ignore_patterns="training/*", local_files_only=True))
    except OSError:
        return Path(snapshot_download(name, ignore_patterns="training/*"))
