"""Writing clip ids, with the history's KV cache kept from one question to the next."""

from __future__ import annotations

import math
from dataclasses import dataclass

import torch
from torch import Tensor
from transformers import DynamicCache

from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.models.scheduler import checkpoint
from focusgraph_ros.selectors.learned.network import PREAMBLE, Clips, Network, clip_states

CLIPS_PER_READ = 128  # between looks at the deadline


@dataclass(frozen=True)
class _Beam:
    log_probability: float
    ids: tuple[int, ...]
    slots: tuple[int, ...]  # where those ids' tokens lie in the cache


class Decoder:
    def __init__(self, network: Network) -> None:
        self.network = network
        self._cache = DynamicCache()
        self._captions = self._states = torch.empty(0, device=network.llm.device)
        self._clips: Clips | None = None

    @torch.inference_mode()
    def choose(
        self,
        captions: Tensor,
        question: str,
        vector: Tensor | None,
        limit: int,
        beams: int,
        ticket: Ticket,
        at_least: int = 1,
    ) -> list[int]:
        """Up to `limit` distinct places in `captions`, best first. The end is barred before `at_least`."""
        device = self.network.llm.device
        clips = self._read_history(captions.to(device), ticket)
        asked = None if vector is None else self.network.asked(vector.to(device))
        states = self._read(self.network.prompt(question, asked), ticket)[-1:]
        return self._search(states, asked, clips, at_least, min(limit, len(captions)), beams, ticket)

    def _read_history(self, captions: Tensor, ticket: Ticket) -> Clips:
        """Read only from the first clip that differs from the last question's history."""
        shared = min(len(captions), len(self._captions))
        same = int((captions[:shared] == self._captions[:shared]).all(1).cumprod(0).sum()) if shared else 0
        if self._clips is None or not same == len(captions) == len(self._clips.ids):
            self._clips = self.network.clips(captions)
        clips, preamble = self._clips, self.network.words(PREAMBLE)
        self._captions, self._states = captions[:same], self._states[:same]
        if not self._cache.get_seq_length():
            self._read(preamble, ticket)
        self._cache.crop(len(preamble) + same * clips.tokens.shape[1] - self._cache.get_seq_length())
        for start in range(same, len(captions), CLIPS_PER_READ):
            states = self._read(clips.tokens[start : start + CLIPS_PER_READ].flatten(0, 1), ticket)
            self._states = torch.cat([self._states, clip_states(states, clips)])
            self._captions = captions[: len(self._states)]
        return clips

    def _read(
        self, tokens: Tensor, ticket: Ticket, positions: Tensor | None = None, sees: Tensor | None = None
    ) -> Tensor:
        checkpoint()
        ticket.tokens += len(tokens)
        return self.network.read(tokens, positions, sees, self._cache)

    def _search(
        self,
        states: Tensor,
        asked: Tensor | None,
        clips: Clips,
        at_least: int,
        limit: int,
        width: int,
        ticket: Ticket,
    ) -> list[int]:
        """Beam search. The beams branch within one sequence, so the history's cache is never copied."""
        trunk, end = self._cache.get_seq_length(), len(clips.ids)
        beams, best = [_Beam(0.0, (), ())], _Beam(-math.inf, (), ())
        while True:
            logits = self.network.id_logits(states, asked, clips, self._states)
            for row, beam in zip(logits, beams, strict=True):
                row[[*beam.ids, end] if len(beam.ids) < at_least else [*beam.ids]] = -math.inf
            so_far = logits.new_tensor([beam.log_probability for beam in beams])
            top = (logits.log_softmax(1) + so_far[:, None]).flatten().topk(min(width, logits.numel()))
            parents, beams = beams, []
            for score, index in zip(top.values.tolist(), top.indices.tolist(), strict=True):
                parent, id_ = parents[index // (end + 1)], index % (end + 1)
                ids = parent.ids if id_ == end else (*parent.ids, id_)
                if score <= best.log_probability:
                    break
                if id_ == end or len(ids) == limit:
                    best = _Beam(score, ids, ())
                else:
                    slot = self._cache.get_seq_length() + len(beams)
                    beams.append(_Beam(score, ids, (*parent.slots, slot)))
            if not beams:
                return list(best.ids)
            states = self._advance(beams, clips, trunk, ticket)

    def _advance(self, beams: list[_Beam], clips: Clips, trunk: int, ticket: Ticket) -> Tensor:
        tokens = clips.ids[[beam.ids[-1] for beam in beams]]
        sees = tokens.new_zeros((len(beams), self._cache.get_seq_length() + len(beams)), dtype=torch.bool)
        sees[:, :trunk] = True
        for row, beam in zip(sees, beams, strict=True):
            row[list(beam.slots)] = True
        positions = tokens.new_full((len(beams),), trunk + len(beams[0].ids) - 1, dtype=torch.long)
        return self._read(tokens, ticket, positions, sees)
