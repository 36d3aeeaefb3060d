"""Holding a local model to a JSON schema, by ruling out each token that would break it."""

from __future__ import annotations

import torch
from llguidance import LLMatcher, LLTokenizer
from llguidance.hf import from_tokenizer
from pydantic import BaseModel
from transformers import LogitsProcessor, PreTrainedTokenizerFast

from focusgraph_ros.models.schemas import json_schema


def vocabulary_of(tokenizer: PreTrainedTokenizerFast, size: int) -> LLTokenizer:
    """`size` is the model's, which is often padded beyond the tokenizer's."""
    return from_tokenizer(tokenizer, n_vocab=size)


class SchemaMask(LogitsProcessor):
    """For one call of `generate`."""

    def __init__(self, schema: type[BaseModel], vocabulary: LLTokenizer, rows: int) -> None:
        grammar = LLMatcher.grammar_from_json_schema(json_schema(schema), {"whitespace_flexible": False})
        self._matchers = [LLMatcher(vocabulary, grammar, log_level=0) for _ in range(rows)]
        self._has_begun = False

    def __call__(self, input_ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:  # type: ignore[override]
        for row, matcher in enumerate(self._matchers):
            if self._has_begun and not matcher.is_stopped():
                matcher.consume_token(int(input_ids[row, -1]))
            allowed = torch.frombuffer(bytearray(matcher.compute_logit_bias()), dtype=torch.uint8)
            if matcher.is_error():  # it would end the reply and say nothing
                raise ValueError(f"it can't be held to the schema: {matcher.get_error()}")
            scores[row, allowed.to(scores.device) == 0] = -torch.inf
        self._has_begun = True
        return scores
