"""Settings for the models and where they run."""

from typing import Literal

from pydantic import Field

from focusgraph_ros.settings.group import Group


class ModelSettings(Group):
    profile: Literal["auto", "cpu", "gpu", "tethered"] = "auto"
    """Where the MLLM runs. `auto`: tethered if `url` is set, else on CUDA if there is one, else the CPU."""
    mllm: str = ""
    """The MLLM's name or folder, or its name on the server. Empty: the profile's own."""
    mllm_kind: Literal["auto", "capable", "small"] = "auto"
    """A `capable` MLLM can write JSON, and a `small` one is asked in plain words. `auto`: by its name."""
    embedder: str = "google/siglip2-base-patch16-224"
    """The model that embeds frames and phrases. A memory keeps its own until it is reindexed."""
    sentence_embedder: str = "sentence-transformers/all-MiniLM-L6-v2"
    """The model that embeds captions and questions."""
    calibration: str = ""
    """A file from `focusgraph calibrate`. Empty: the one that was fitted to the `cpu` profile's models."""
    url: str = ""
    """An OpenAI-compatible server, such as `http://host:8000/v1`. Its key is `FOCUSGRAPH_API_KEY`."""
    threads: int = Field(0, ge=0, le=256)
    """CPU threads for the models. 0: one for background work, and half the cores for a question."""
    gpu_memory_gb: float = Field(0.0, ge=0)
    """The GPU memory within which the `gpu` profile picks its MLLM. 0: 85% of the GPU's."""
