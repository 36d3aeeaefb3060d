"""The tagger's network in torch, for training. `RequestTagger` runs its weights without torch."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import nn
from transformers import AutoModel, AutoTokenizer

from focusgraph_ros.models.backends.networks import pretrained
from focusgraph_ros.models.tagger import HEADS, Bounds, words_of
from focusgraph_ros.models.tags import ENCODER

RANK = 16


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
        # The variation of the requests does the work of the encoder's own dropout, at less cost.
        calm = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}
        self.encoder = pretrained(AutoModel, ENCODER, add_pooling_layer=False, **calm).requires_grad_(False)
        for name, layer in list(self.encoder.named_modules()):
            if isinstance(layer, nn.Linear):
                self.encoder.set_submodule(name, Adapted(layer))
        width = self.encoder.config.hidden_size
        self.heads = nn.ModuleDict({name: nn.Linear(width, size) for name, size in HEADS.items()})

    def learned(self) -> dict[str, torch.Tensor]:
        return {name: weights for name, weights in self.named_parameters() if weights.requires_grad}

    def words(self, texts: Sequence[str]) -> tuple[list[Bounds], torch.Tensor]:
        """A word's state is that of its first token. The whole request's has the mean of all added."""
        inputs = self.tokenizer(
            list(texts), padding=True, truncation=True, split_special_tokens=True, return_tensors="pt"
        )
        bounds, first_tokens = zip(*map(words_of, inputs.encodings), strict=True)
        chosen = nn.utils.rnn.pad_sequence(list(map(torch.tensor, first_tokens)), batch_first=True)
        states, mask = self.encoder(**inputs).last_hidden_state, inputs.attention_mask[..., None]
        words = states.take_along_dim(chosen[..., None], 1)
        whole = words[:, 0] + (states * mask).sum(1) / mask.sum(1)
        return list(bounds), torch.cat([whole[:, None], words[:, 1:]], 1)

    def forward(self, words: torch.Tensor) -> dict[str, torch.Tensor]:
        """Each head's logits: requests × words × values."""
        return {name: head(words) for name, head in self.heads.items()}
