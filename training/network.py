"""The tagger's network in torch, for training. `RequestTagger` runs its weights without torch."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import nn
from transformers import AutoModel, AutoTokenizer

from focusgraph_ros.models.backends.networks import pretrained
from focusgraph_ros.models.tagger import COUNTS, LABELS, Bounds, words_of
from focusgraph_ros.models.tags import ENCODER, GROUPS, INTENTS

RANK = 16


@dataclass(frozen=True)
class Logits:
    intents: torch.Tensor  # requests × intents
    counts: torch.Tensor  # requests × counts
    labels: torch.Tensor  # requests × words × labels
    groups: list[torch.Tensor]  # each requests × words × (none, then its tags)


class Adapted(nn.Module):
    """A frozen layer and a low-rank change to it (LoRA), so that the change alone has to be shipped."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.layer = layer
        self.down, self.up = nn.Linear(layer.in_features, RANK, False), nn.Linear(RANK, layer.out_features)
        for weights in self.up.parameters():
            nn.init.zeros_(weights)

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        return self.layer(rows) + self.up(self.down(rows))


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.tokenizer = pretrained(AutoTokenizer, ENCODER)
        self.encoder = pretrained(AutoModel, ENCODER, add_pooling_layer=False).requires_grad_(False)
        for name, layer in list(self.encoder.named_modules()):
            if isinstance(layer, nn.Linear):
                self.encoder.set_submodule(name, Adapted(layer))
        width = self.encoder.config.hidden_size
        self.intents, self.counts = nn.Linear(width, len(INTENTS)), nn.Linear(width, len(COUNTS))
        self.labels = nn.Linear(width, len(LABELS))
        self.groups = nn.ModuleList(nn.Linear(width, 1 + len(group)) for group in GROUPS)

    def learned(self) -> dict[str, torch.Tensor]:
        return {name: weights for name, weights in self.named_parameters() if weights.requires_grad}

    def forward(self, texts: Sequence[str]) -> tuple[list[Bounds], Logits]:
        """A word's state is that of its first token."""
        inputs = self.tokenizer(
            list(texts), padding=True, truncation=True, split_special_tokens=True, return_tensors="pt"
        )
        bounds, first_tokens = zip(*map(words_of, inputs.encodings), strict=True)
        chosen = nn.utils.rnn.pad_sequence(list(map(torch.tensor, first_tokens)), batch_first=True)
        states = self.encoder(**inputs).last_hidden_state.take_along_dim(chosen[..., None], 1)
        whole, groups = states[:, 0], [group(states) for group in self.groups]
        return list(bounds), Logits(self.intents(whole), self.counts(whole), self.labels(states), groups)
