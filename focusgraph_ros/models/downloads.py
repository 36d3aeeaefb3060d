"""Which models this computer needs, and which of them it lacks."""

from __future__ import annotations

from focusgraph_ros.core.paths import expanded
from focusgraph_ros.models import profiles, tags
from focusgraph_ros.settings.models import ModelSettings

WEIGHTS = ("model.safetensors", "model.safetensors.index.json", "pytorch_model.bin")


def needed(settings: ModelSettings) -> list[str]:
    """The models that run on this computer."""
    mllm = [] if profiles.is_tethered(settings) else [profiles.mllm_name(settings)]
    return list(dict.fromkeys([settings.embedder, settings.sentence_embedder, tags.ENCODER, *mllm]))


def missing(settings: ModelSettings) -> list[str]:
    """Those that are neither a folder nor in the Hugging Face cache. This uses no network."""
    return [name for name in needed(settings) if not _is_here(name)]


def _is_here(name: str) -> bool:
    from huggingface_hub import try_to_load_from_cache

    if expanded(name).is_dir():
        return True
    try:
        return any(isinstance(try_to_load_from_cache(name, file), str) for file in WEIGHTS)
    except ValueError:  # no repository can have this name
        return False
