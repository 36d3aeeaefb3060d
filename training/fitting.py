"""Fitting the tagger's network to tagged requests."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from itertools import compress, islice
from random import Random

import torch
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence
from tqdm import tqdm

from focusgraph_ros.models.tagger import HEADS, LABELS, SEVERAL, SMOOTHING, Bounds
from focusgraph_ros.models.tags import GROUPS, INTENTS, OF_THINGS, Tagged
from training.markup import LOOSE, parse
from training.network import Network
from training.variation import JOINED, Variation

BATCH, LEARNING_RATE, WEIGHT_DECAY = 16, 1e-3, 0.05
SHARE_JOINED, SHARE_HARD = 0.07, 0.25  # of the requests: two in one, and lines that were lately misread
HARD_LINES, KNOWN = 1000, 0.6  # how many of those are kept, and the least probability that is no misreading
WEIGHTS = {"label": 3.0, "break": 5.0}  # of the heads' losses; 1 for the others
IGNORED = -100


def fit(network: Network, sets: Sequence[Sequence[str]], steps: int, rate: float = LEARNING_RATE) -> None:
    torch.manual_seed(0)
    optimiser = torch.optim.AdamW(network.train().learned().values(), weight_decay=WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, steps, pct_start=0.1)
    for error in tqdm(islice(losses(network, sets, Random(0)), steps), total=steps, disable=None):
        error.backward()
        torch.nn.utils.clip_grad_norm_(network.learned().values(), 1.0)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()


def losses(network: Network, sets: Sequence[Sequence[str]], random: Random) -> Iterator[torch.Tensor]:
    """Of batches without end. A batch's requests are of about equal lengths, so that little is padding."""
    variation, hard = Variation(sets, random), deque[str](maxlen=HARD_LINES)

    def drawn(chance: float) -> str:
        if chance < SHARE_JOINED:
            return JOINED
        return random.choice(hard) if hard and chance > 1 - SHARE_HARD else variation.drawn()

    while True:
        pool = [(line := drawn(random.random()), parse(variation.of(line))) for _ in range(32 * BATCH)]
        pool.sort(key=lambda pair: len(pair[1].text))
        for start in random.sample(range(0, len(pool), BATCH), len(pool) // BATCH):
            lines, requests = zip(*pool[start : start + BATCH], strict=True)
            bounds, words = network.words([request.text for request in requests])
            error, least = _loss(network(words), *_truth(requests, bounds))
            hard.extend(compress(lines, least < KNOWN))
            yield error


def _loss(
    logits: dict[str, torch.Tensor], allowed: torch.Tensor, values: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor]:
    """The loss, and the least probability that each request gave to something true of it."""
    intents = logits["intent"][:, 0].log_softmax(-1)
    right = intents.masked_fill(~allowed, -torch.inf).logsumexp(-1)
    total, worst = -((1 - SMOOTHING) * right + SMOOTHING * intents.mean(-1)).mean(), -right
    for name, wanted in zip(HEADS, values.unbind(-1), strict=True):
        said = logits[name].transpose(1, 2)
        error = cross_entropy(said, wanted, reduction="sum", label_smoothing=SMOOTHING * (name == "drive"))
        total = total + WEIGHTS.get(name, 1.0) * error / (wanted != IGNORED).sum().clamp(min=1)
        worst = worst.maximum(cross_entropy(said, wanted, reduction="none").amax(1))
    return total, (-worst).exp()


def _truth(requests: Sequence[Tagged], bounds: Sequence[Bounds]) -> tuple[torch.Tensor, torch.Tensor]:
    """The intents allowed (requests × intents), and the other heads' values (requests × words × heads)."""
    allowed = [
        [one in LOOSE.get(request.intent, (request.intent,)) for one in INTENTS] for request in requests
    ]
    values = [
        torch.tensor([[word.get(name, IGNORED) for name in HEADS] for word in _values(request, places)])
        for request, places in zip(requests, bounds, strict=True)
    ]
    return torch.tensor(allowed), pad_sequence(values, batch_first=True, padding_value=IGNORED)


def _values(request: Tagged, bounds: Bounds) -> list[dict[str, int]]:
    """What is known of each word."""
    whole = {"drive": round(request.driving)}
    words = [{"break": int(start in request.breaks)} for start, _ in bounds[1:]]
    if request.intent in OF_THINGS:
        whole |= _groups(request.tags) | {"count": min(sum(s.is_target for s in request.spans), SEVERAL)}
        for word, (start, _) in zip(words, bounds[1:], strict=True):
            word["label"] = LABELS.index("outside")
            if span := next((span for span in request.spans if span.start <= start < span.end), None):
                label = f"{'begins' if start == span.start else 'continues'} {span.role}"
                word |= _groups(span.tags) | {"label": LABELS.index(label)}
    return [whole, *words]


def _groups(tags: frozenset[str]) -> dict[str, int]:
    return {
        f"group{index}": next((1 + group.index(tag) for tag in tags if tag in group), 0)
        for index, group in enumerate(GROUPS)
    }
