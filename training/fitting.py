"""Fitting the tagger's network to tagged requests."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from random import Random

import torch
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence
from tqdm import tqdm

from focusgraph_ros.models.tagger import LABELS, SEVERAL, SMOOTHING, Bounds
from focusgraph_ros.models.tags import GROUPS, INTENTS, Tagged
from training.markup import parse
from training.network import Network
from training.variation import Variation

BATCH, LEARNING_RATE, WEIGHT_DECAY = 32, 3e-3, 0.05
LABEL_WEIGHT = 3.0
CORRECTING_RATE = 1.5e-3
OLD_LINES_PER_CORRECTION = 1.5
IGNORED = -100


def fit(lines: Sequence[str], epochs: int, in_bf16: bool = False) -> Network:
    torch.manual_seed(0)
    return _trained(Network(), [lines] * epochs, LEARNING_RATE, in_bf16)


def correct(
    network: Network, corrections: Sequence[str], learnt: Sequence[str], epochs: int, in_bf16: bool = False
) -> Network:
    """Go on from a fitted network. Each epoch repeats some of what it has learnt, or it would forget."""
    torch.manual_seed(0)
    random, count = Random(0), min(round(OLD_LINES_PER_CORRECTION * len(corrections)), len(learnt))
    lessons = [[*corrections, *random.sample(learnt, count)] for _ in range(epochs)]
    return _trained(network, lessons, CORRECTING_RATE, in_bf16)


def _trained(network: Network, epochs: Sequence[Sequence[str]], rate: float, in_bf16: bool) -> Network:
    random = Random(0)
    variation = Variation([line for lines in epochs for line in lines], random)
    optimiser = torch.optim.AdamW(network.train().learned().values(), weight_decay=WEIGHT_DECAY, fused=True)
    steps = sum(len(range(0, len(lines), BATCH)) for lines in epochs)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, steps, pct_start=0.1)
    for lines in tqdm(epochs, unit="epoch"):
        for requests in _batches([parse(variation.of(line)) for line in lines], random):
            with torch.autocast("cpu", enabled=in_bf16):
                loss = _loss(network, requests)
            loss.backward()
            torch.nn.utils.clip_grad_norm_(network.learned().values(), 1.0)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
    return network


def _batches(requests: list[Tagged], random: Random) -> Iterator[list[Tagged]]:
    """Of about equal lengths, so that little is padding."""
    requests = sorted(requests, key=lambda request: len(request.text) * random.uniform(0.7, 1.3))
    starts = range(0, len(requests), BATCH)
    return (requests[start : start + BATCH] for start in random.sample(starts, len(starts)))


def _loss(network: Network, requests: Sequence[Tagged]) -> torch.Tensor:
    def error(logits: torch.Tensor, truth: torch.Tensor) -> torch.Tensor:
        total = cross_entropy(
            logits.flatten(0, -2), truth.flatten(), reduction="sum", label_smoothing=SMOOTHING
        )
        return total / (truth != IGNORED).sum().clamp(min=1)

    bounds, logits = network([request.text for request in requests])
    by_word = pad_sequence(list(map(_truth, requests, bounds)), batch_first=True, padding_value=IGNORED)
    labels, *groups = by_word.unbind(-1)
    intents = [INTENTS.index(request.intent) for request in requests]
    counts = [min(sum(span.is_target for span in request.spans), SEVERAL) for request in requests]
    counts = [IGNORED if r.intent == "unsupported" else n for r, n in zip(requests, counts, strict=True)]
    return (
        error(logits.intents, torch.tensor(intents))
        + error(logits.counts, torch.tensor(counts))
        + LABEL_WEIGHT * error(logits.labels, labels)
        + sum(map(error, logits.groups, groups))
    )


def _truth(request: Tagged, bounds: Bounds) -> torch.Tensor:
    """For each word, its label and then its tag of each group."""

    def indices(tags: frozenset[str]) -> list[int]:
        return [next((1 + group.index(tag) for tag in tags if tag in group), 0) for group in GROUPS]

    if request.intent == "unsupported":  # it has no plan, so its words teach nothing about things
        return torch.full((len(bounds), 1 + len(GROUPS)), IGNORED)
    rows = [[IGNORED, *indices(request.tags)]]
    for start, _ in bounds[1:]:
        if span := next((span for span in request.spans if span.start <= start < span.end), None):
            label = f"{'begins' if start == span.start else 'continues'} {span.role}"
            rows.append([LABELS.index(label), *indices(span.tags)])
        else:
            rows.append([LABELS.index("outside"), *[IGNORED] * len(GROUPS)])
    return torch.tensor(rows)
