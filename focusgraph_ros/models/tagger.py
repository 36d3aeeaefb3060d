"""The request tagger: a small encoder, adapted to label a request and each of its words."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file
from scipy.special import log_softmax
from tokenizers import Encoding

from focusgraph_ros.core.vectors import Vectors
from focusgraph_ros.models.backends.cpu.minilm import Bert
from focusgraph_ros.models.backends.files import loading
from focusgraph_ros.models.interfaces import encodable
from focusgraph_ros.models.tags import ENCODER, GROUPS, INTENTS, OF_THINGS, ROLES, Phrase, Tagged

WEIGHTS = Path(__file__).with_suffix(".safetensors")
MOST_TOKENS = 512
SMOOTHING = 0.03  # the probability that training teaches it to leave to the wrong labels
# A word is outside every span, begins one, or goes on with the one before it.
LABELS = ("outside", *(f"{place} {role}" for role in ROLES for place in ("begins", "continues")))
NONE, ONE, SEVERAL = COUNTS = range(3)  # of targets
# What is learned of each word, and how many values it has. The first "word" stands for the whole request.
HEADS = {"intent": len(INTENTS), "drive": 2, "count": len(COUNTS), "label": len(LABELS), "break": 2}
HEADS |= {f"group{index}": 1 + len(group) for index, group in enumerate(GROUPS)}
URGING = (0.0, 2.0, 4.0, 8.0)  # what "outside" loses, in turn, until the target that there must be is found
# The tokenizer splits these at each mark: "to-do", "A/C", "2.5".
_COMPOUND = re.compile(r"\w+(?:[-/&]\w+|\.\d\w*)+")

Bounds = list[tuple[int, int]]  # each word's characters


class RequestTagger:
    """It is small, so it stays on the CPU in full precision, and plans are the same everywhere."""

    def __init__(self, _name: str = "", threads: int = 1, weights: Path = WEIGHTS) -> None:
        with loading(ENCODER):
            self._learned = {key: tensor.astype(np.float32) for key, tensor in load_file(weights).items()}
            self._encoder = Bert(ENCODER, threads, MOST_TOKENS, self._adapted)

    def tag(self, text: str) -> Tagged:
        tokens, states = self._encoder.read(encodable(text))
        bounds, first_tokens = words_of(tokens)
        words = states[first_tokens]
        words[0] += states.mean(0)
        intents, drive, counts = (np.exp(self._head(name, words[0])) for name in ("intent", "drive", "count"))
        labels, breaks = self._head("label", words), self._head("break", words).argmax(-1)
        groups = [self._head(f"group{index}", words) for index in range(len(GROUPS))]
        for urging in URGING:
            path = _likeliest(labels - urging * np.eye(len(LABELS))[0])
            runs = _runs(_with_whole_compounds(path, bounds, text), counts.argmax() == ONE)
            spans = {
                Phrase(bounds[run.start][0], bounds[run.stop - 1][1], role, _tags(groups, run)): run
                for run, role in runs
            }
            targets = [span for span in spans if span.is_target]
            if targets or counts.argmax() == NONE:
                break
        chances = [intents.max()]
        if counts.argmax() == ONE and len(targets) > 1:
            targets.sort(key=lambda span: float(labels[spans[span], 0].mean()))
            chances.append(counts[ONE])
            spans = {span: run for span, run in spans.items() if span not in targets[1:]}
        chances += [1 - np.exp(labels[run, 0].min()) for span, run in spans.items() if span.is_target]
        intent = INTENTS[int(intents.argmax())]
        least = min(chances) if intent in OF_THINGS else intents.max()
        return Tagged(
            text,
            intent,
            tuple(spans),
            _tags(groups, range(1)),
            confidence=min(float(least) / (1 - SMOOTHING), 1.0),
            driving=0.0 if tokens.overflowing else float(drive[1]),  # what is cut off may take it back
            breaks=tuple(bounds[at][0] for at in range(2, len(bounds)) if breaks[at]),
        )

    def _head(self, name: str, states: Vectors) -> Vectors:
        """Log probabilities."""
        weight, bias = (self._learned[f"heads.{name}.{part}"] for part in ("weight", "bias"))
        return log_softmax(states @ weight.T + bias, -1)

    def _adapted(self, key: str, tensor: Vectors) -> Vectors:
        """An encoder's tensor with its low-rank change added in."""
        layer, _, part = f"encoder.{key}".rpartition(".")
        if (change := self._learned.get(f"{layer}.up.{part}")) is None:
            return tensor
        return tensor + (change if part == "bias" else change @ self._learned[f"{layer}.down.weight"])


def words_of(tokens: Encoding) -> tuple[Bounds, list[int]]:
    """Each word's characters, and its first token."""
    words = groupby(range(len(tokens.ids)), tokens.word_ids.__getitem__)
    runs, offsets = [list(run) for word, run in words if word is not None], tokens.offsets
    bounds = [(offsets[run[0]][0], offsets[run[-1]][1]) for run in runs]
    return [(0, 0), *bounds], [0, *(run[0] for run in runs)]


def _tags(groups: Sequence[Vectors], words: range) -> frozenset[str]:
    best = [int(group[words].sum(0).argmax()) for group in groups]
    return frozenset(group[index - 1] for group, index in zip(GROUPS, best, strict=True) if index)


def _likeliest(labels: np.ndarray) -> list[str]:
    """Viterbi's path, on which a word continues only a span of its own role."""
    barred = [
        [to.startswith("continues") and to.split()[-1] != by.split()[-1] for to in LABELS] for by in LABELS
    ]
    best = np.where(np.arange(len(LABELS)), -np.inf, 0.0)
    sources = []
    for scores in labels[1:]:
        paths = np.where(barred, -np.inf, best[:, None] + scores)
        best = paths.max(0)
        sources.append(paths.argmax(0))
    path = [int(best.argmax())]
    for source in reversed(sources):
        path.append(int(source[path[-1]]))
    return [LABELS[index] for index in reversed(path)]


def _with_whole_compounds(labels: Sequence[str], bounds: Bounds, text: str) -> list[str]:
    """A name that begins inside a compound takes in all of it.

    A name that ends inside one is left as it is: the hyphen may be a dash, as in "the sofa-then the door".
    """
    whole = list(labels)
    for compound in _COMPOUND.finditer(text):
        first, after = (bisect_left(bounds, (edge, edge + 1)) for edge in compound.span())
        parts = whole[first:after]
        if parts and parts[0] == "outside" and parts[-1].endswith("thing"):
            whole[first:after] = ["begins thing"] + ["continues thing"] * (len(parts) - 1)
    return whole


def _runs(labels: Sequence[str], is_of_one: bool) -> list[tuple[range, str]]:
    """Each span's words and role. In a request for one thing, two names that touch are one."""
    runs: list[tuple[range, str]] = []
    for at, label in enumerate(labels):
        place, _, role = label.partition(" ")
        is_joined = is_of_one and role == "thing" and labels[at - 1].endswith(role)
        if role:
            runs.append(
                (range(at if place == "begins" and not is_joined else runs.pop()[0].start, at + 1), role)
            )
    return runs
