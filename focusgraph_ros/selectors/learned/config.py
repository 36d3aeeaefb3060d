"""What a selector is made of and how it is trained. A checkpoint keeps its own as `selector.json`."""

from __future__ import annotations

from pathlib import Path

import yaml
from pydantic import Field, ValidationError

from focusgraph_ros.core.errors import InputError
from focusgraph_ros.selectors.captions import Caption
from focusgraph_ros.settings.group import Group

MAX_IDS = 8
CONFIG_FILE = "selector.json"


class SelectorConfig(Group):
    """The defaults are the paper's."""

    encoder: str = "answerdotai/ModernBERT-large"
    caption_prefix: str = ""
    question_prefix: str = ""
    llm: str = "Qwen/Qwen2.5-3B-Instruct"
    llm_layers: int = Field(default=0, ge=0)
    """Keep only the LLM's first layers. 0: all."""
    pointer: bool = False
    """Tie each id's token to its clip's vector, give the LLM the question's vector, freeze its words."""
    time_ranges: bool = True
    max_clips: int = Field(default=2048, ge=MAX_IDS)
    """The longest history that the LLM reads at once."""
    llm_learning_rate: float = Field(default=1e-5, gt=0)
    adapter_learning_rate: float = Field(default=1e-4, gt=0)
    questions_per_step: int = Field(default=128, ge=1)
    questions_per_pass: int = Field(default=8, ge=1)
    """Questions packed behind one reading of their history."""
    captions_per_pass: int = Field(default=8, ge=0)
    """Captions to reconstruct in each pass."""
    caption_weight: float = Field(default=1.0, ge=0)
    gradient_checkpointing: bool = True
    save_every: int = Field(default=100, ge=1)
    """Steps between checkpoints."""
    seed: int = Field(default=0, ge=0, lt=2**32)

    def reading(self, time_ranges: bool) -> SelectorConfig:
        """Time ranges can be left out when asking, but not given to a selector that was trained without."""
        return self.model_copy(update={"time_ranges": self.time_ranges and time_ranges})

    def caption_input(self, caption: Caption) -> str:
        return self.caption_prefix + caption.augmented(self.time_ranges)

    def question_input(self, question: str) -> str:
        return self.question_prefix + question


CONFIGS = {
    "paper": SelectorConfig(),
    "small": SelectorConfig(
        encoder="nomic-ai/modernbert-embed-base",
        caption_prefix="search_document: ",
        question_prefix="search_query: ",
        llm="HuggingFaceTB/SmolLM2-135M-Instruct",
        llm_layers=3,
        pointer=True,
        max_clips=512,
        llm_learning_rate=1e-3,
        adapter_learning_rate=5e-4,
        questions_per_step=24,
        questions_per_pass=24,
        captions_per_pass=1,
        caption_weight=0.1,
        gradient_checkpointing=False,
    ),
}


def read_config(name: str | Path) -> SelectorConfig:
    """`small`, `paper`, or a YAML or JSON file of changes to the one that its `base` names."""
    if name in CONFIGS:
        return CONFIGS[str(name)]
    try:
        changes = dict(yaml.safe_load(Path(name).read_bytes()))
        return SelectorConfig.model_validate(CONFIGS[changes.pop("base", "paper")].model_dump() | changes)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{name}: {first['loc'][0]} can't be {first['input']!r}: {first['msg']}.") from None
    except (OSError, yaml.YAMLError, KeyError, TypeError, ValueError):
        raise InputError(
            f"Can't read a selector configuration from {name}; give `small`, `paper`, "
            "or a YAML file such as `{base: small, llm_layers: 4}`."
        ) from None
