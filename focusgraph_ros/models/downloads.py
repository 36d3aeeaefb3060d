"""Which models this computer needs, which of them it lacks, and whether they work."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from focusgraph_ros.core.errors import ModelError
from focusgraph_ros.core.paths import expanded
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.models import profiles, tags
from focusgraph_ros.models.hub import Models
from focusgraph_ros.settings.models import ModelSettings

WEIGHTS = ("model.safetensors", "model.safetensors.index.json", "pytorch_model.bin")


def needed(settings: ModelSettings) -> list[str]:
    """The models that run on this computer."""
    mllm = [] if profiles.is_tethered(settings) else [profiles.mllm_name(settings)]
    others = (settings.sentence_embedder, tags.ENCODER, profiles.DETECTOR)
    return list(dict.fromkeys([settings.embedder, *others, *mllm]))


def missing(settings: ModelSettings) -> list[str]:
    """Those that are neither a folder nor in the Hugging Face cache. This uses no network."""
    # On a CPU the default embedder reads a tokenizer that transformers doesn't fetch with the weights.
    also = {profiles.CPU_EMBEDDER: ["tokenizer.model"]} if profiles.device(settings) == "cpu" else {}
    return [
        name
        for name in needed(settings)
        if not (_is_here(name, WEIGHTS) and _is_here(name, also.get(name, WEIGHTS)))
    ]


def try_models(models: Models) -> None:
    """Give each model on this machine a small job, since one that loads may still fail at every call."""
    picture, text, ticket = np.full((240, 320, 3), 128, np.uint8), "Where is the door?", Ticket()
    jobs: dict[str, Callable[[], object]] = {
        "picture embedder": lambda: models.embedder().views([picture], ticket),
        "phrase embedder": lambda: models.embedder().phrases([text], ticket),
        "sentence embedder": lambda: models.sentences([text], ticket),
        "detector": lambda: models.outlines(picture, ticket),
        "reader of writing": lambda: models.read(picture, ticket),
        "request tagger": lambda: models.tag(text, ticket),
    }
    if not models.is_tethered:
        jobs["MLLM"] = lambda: models.generate([picture, text], ticket, max_tokens=2)
    for name, job in jobs.items():
        try:
            result = job()
        except Exception as error:  # a broken library may raise anything
            raise ModelError(f"The {name} does not work: {' '.join(str(error).split())}") from error
        if isinstance(result, np.ndarray) and not np.isfinite(result).all():
            raise ModelError(f"The {name} does not work: its vectors are not finite.")


def _is_here(name: str, files: Sequence[str]) -> bool:
    from huggingface_hub import try_to_load_from_cache

    if expanded(name).is_dir():
        return True
    try:
        return any(isinstance(try_to_load_from_cache(name, file), str) for file in files)
    except ValueError:  # no repository can have this name
        return False
