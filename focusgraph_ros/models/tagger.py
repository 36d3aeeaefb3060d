"""The request tagger: a small encoder, adapted to label a request and each of its words."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import nn
from transformers import AutoModel, AutoTokenizer

from focusgraph_ros.models.backends.networks import loading, pretrained
from focusgraph_ros.models.interfaces import encodable
from focusgraph_ros.models.tags import ENCODER, GROUPS, INTENTS, ROLES, Phrase, Tagged

WEIGHTS = Path(__file__).with_suffix(".safetensors")
RANK = 16
SMOOTHING = 0.03  # the probability that training teaches it to leave to the wrong labels
# A word is outside every span, begins one, or goes on with the one before it.
LABELS = ("outside", *(f"{place} {role}" for role in ROLES for place in ("begins", "continues")))
NONE, ONE, SEVERAL = COUNTS = range(3)  # of targets
URGING = (0.0, 2.0, 4.0, 8.0)  # what "outside" loses, in turn, until the target that there must be is found

Bounds = list[tuple[int, int]]  # each word's characters; the first stands for the whole request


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
        bounds, first_tokens = zip(*map(_words, inputs.encodings), strict=True)
        chosen = nn.utils.rnn.pad_sequence(list(first_tokens), batch_first=True)
        states = self.encoder(**inputs).last_hidden_state.take_along_dim(chosen[..., None], 1)
        whole, groups = states[:, 0], [group(states) for group in self.groups]
        return list(bounds), Logits(self.intents(whole), self.counts(whole), self.labels(states), groups)


class RequestTagger:
    """It is small, so it stays on the CPU in full precision, and plans are the same everywhere."""

    def __init__(self, *_: object) -> None:
        with loading(ENCODER):
            self._network = Network().eval()
            self._network.load_state_dict(self._network.state_dict() | load_file(WEIGHTS))

    @torch.inference_mode()
    def tag(self, text: str) -> Tagged:
        [bounds], logits = self._network([encodable(text)])
        count, labels = int(logits.counts.argmax()), logits.labels[0].log_softmax(-1)
        for urging in URGING:
            runs = _runs(_likeliest(labels - urging * torch.eye(len(LABELS))[0]))
            spans = {
                Phrase(bounds[run.start][0], bounds[run.stop - 1][1], role, _tags(logits, run)): run
                for run, role in runs
            }
            targets = [span for span in spans if span.is_target]
            if targets or count == NONE:
                break
        chance, intent = logits.intents[0].softmax(-1).max(0)
        chances = [chance]
        if count == ONE and len(targets) > 1:
            targets.sort(key=lambda span: float(labels[spans[span], 0].mean()))
            chances.append(logits.counts[0].softmax(-1)[ONE])
            spans = {span: run for span, run in spans.items() if span not in targets[1:]}
        chances += [1 - labels[run, 0].min().exp() for span, run in spans.items() if span.is_target]
        confidence = min(float(min(chances)) / (1 - SMOOTHING), 1.0)
        return Tagged(text, INTENTS[int(intent)], tuple(spans), _tags(logits, range(1)), confidence)


def _words(encoding: Any) -> tuple[Bounds, torch.Tensor]:
    words = sorted(set(encoding.word_ids) - {None})
    first_tokens = [encoding.word_to_tokens(word)[0] for word in words]
    return [(0, 0), *map(encoding.word_to_chars, words)], torch.tensor([0, *first_tokens])


def _tags(logits: Logits, words: range) -> frozenset[str]:
    best = [int(group[0, words].sum(0).argmax()) for group in logits.groups]
    return frozenset(group[index - 1] for group, index in zip(GROUPS, best, strict=True) if index)


def _likeliest(labels: torch.Tensor) -> list[str]:
    """Viterbi's path, on which a word continues only a span of its own role."""
    barred = torch.tensor(
        [[to.startswith("continues") and to.split()[-1] != by.split()[-1] for to in LABELS] for by in LABELS]
    )
    best = torch.eye(len(LABELS))[0].log()
    sources = []
    for scores in labels[1:]:
        best, source = torch.where(barred, -torch.inf, best[:, None] + scores).max(0)
        sources.append(source)
    path = [int(best.argmax())]
    for source in reversed(sources):
        path.append(int(source[path[-1]]))
    return [LABELS[index] for index in reversed(path)]


def _runs(labels: Sequence[str]) -> list[tuple[range, str]]:
    """Each span's words and role."""
    runs: list[tuple[range, str]] = []
    for at, label in enumerate(labels):
        place, _, role = label.partition(" ")
        if role:
            runs.append((range(at if place == "begins" else runs.pop()[0].start, at + 1), role))
    return runs
