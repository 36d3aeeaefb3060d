"""The network of section 3.2. Training and decoding both build their sequences from these pieces."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from focusgraph_ros.selectors.learned.adapter import QUESTION, Adapter, Pointer
from focusgraph_ros.selectors.learned.config import SelectorConfig

PREAMBLE = "Choose the clips that answer the question.\n"


@dataclass(frozen=True)
class Clips:
    """A history as the LLM meets it. Each tensor has one row a clip."""

    vectors: Tensor  # the paper's z
    ids: Tensor  # the token that names the clip
    tokens: Tensor  # clips × tokens a clip × width


class Network(nn.Module):
    def __init__(self, config: SelectorConfig, llm: Any, tokenizer: Any, encoder_width: int) -> None:
        super().__init__()
        self.config, self.llm, self.tokenizer = config, llm, tokenizer
        words = llm.get_input_embeddings().weight
        self.adapter = Adapter(encoder_width, words.shape[1])
        self.pointer = Pointer(words.shape[1]) if config.pointer else None
        self.register_buffer("word_length", words.detach().float().norm(dim=1).mean())

    def token_ids(self, text: str) -> Tensor:
        ids = self.tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True)
        return torch.tensor(ids, dtype=torch.long, device=self.llm.device)

    def words(self, text: str) -> Tensor:
        return self.llm.get_input_embeddings()(self.token_ids(text)).float()

    def marker(self, name: str) -> Tensor:
        return self.word_length * self.adapter.markers[name][None]

    def clips(self, captions: Tensor) -> Clips:
        """Equation 1: `<clip> z id </clip>` for each clip. With a pointer, z and the id are one token."""
        vectors, numbers = self.adapter(captions), self.adapter.ids(len(captions))
        ids = self.word_length * (numbers + vectors if self.pointer else numbers)
        inside = [ids] if self.pointer else [self.word_length * vectors, ids]
        opening, closing = (self.marker(name).expand_as(ids) for name in ("clip", "end_of_clip"))
        return Clips(vectors, ids, torch.stack([opening, *inside, closing], 1))

    def asked(self, questions: Tensor) -> Tensor:
        return self.adapter(questions, QUESTION)

    def prompt(self, question: str, asked: Tensor | None) -> Tensor:
        """The question's tokens, then the one after which the LLM writes ids."""
        cue = self.marker("answer") if asked is None else self.marker("answer") + self.word_length * asked
        return torch.cat([self.words(question), cue])

    def read(
        self, tokens: Tensor, positions: Tensor | None = None, sees: Tensor | None = None, cache: Any = None
    ) -> Tensor:
        """The LLM's last states. Token i attends to token j where `sees[i, j]`; by default, if j ≤ i."""
        output = self.llm.base_model(
            None,
            None if sees is None else sees[None, None],
            None if positions is None else positions[None],
            cache,  # by position: its keyword differs between versions of transformers
            inputs_embeds=tokens[None].to(self.llm.dtype),
            use_cache=cache is not None,
        )
        return output.last_hidden_state[0].float()

    def id_logits(self, states: Tensor, asked: Tensor | None, clips: Clips, clip_states: Tensor) -> Tensor:
        """For each state, a logit for each id of this history and a last one for the end: no others exist."""
        if self.pointer and asked is not None:
            matches = (asked @ clips.vectors.T).expand(len(states), -1)
            return self.pointer(states, matches, clip_states, clips.ids / self.word_length).float()
        return (states @ torch.cat([clips.ids, self.marker("end")]).T).float() / states.shape[1] ** 0.5


def clip_states(states: Tensor, clips: Clips) -> Tensor:
    """Of the states of the clips' tokens, those at their ids."""
    tokens_per_clip = clips.tokens.shape[1]
    return states[tokens_per_clip - 2 :: tokens_per_clip]
