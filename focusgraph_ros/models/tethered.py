"""An MLLM on an OpenAI-compatible server: vLLM, llama.cpp, Ollama, `transformers serve` or a hosted one."""

from __future__ import annotations

import base64
import math
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from focusgraph_ros.errors import ModelError
from focusgraph_ros.models.faults import ModelUnavailableError, cause
from focusgraph_ros.models.interfaces import Prompt, Writing
from focusgraph_ros.models.prompts import as_text, fitted
from focusgraph_ros.models.server import RefusedError, Server
from focusgraph_ros.models.ticket import Ticket
from focusgraph_ros.sources.frames import Picture

JPEG_QUALITY = 90
TOP_LOGPROBS = 20
STATED_CHOICE = 0.9  # the probability given to a choice that comes as text alone
_OPTIONAL_FIELDS = {"response_format", "logprobs", "top_logprobs"}


class _Candidate(BaseModel):
    token: str
    logprob: float


class _Token(BaseModel):
    top_logprobs: list[_Candidate] = []


class _Logprobs(BaseModel):
    content: list[_Token] | None = None


class _Message(BaseModel):
    content: str


class _Choice(BaseModel):
    message: _Message
    logprobs: _Logprobs | None = None


class _Usage(BaseModel):
    total_tokens: int = 0


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None


class _Listed(BaseModel):
    id: str


class _Listing(BaseModel):
    data: list[_Listed]


class TetheredMllm:
    def __init__(self, server: Server, name: str, ticket: Ticket) -> None:
        self.server = server
        self.name = name or self._only_model(ticket)
        self._refused: set[str] = set()

    def generate(self, prompts: Sequence[Prompt], writing: Writing, ticket: Ticket) -> list[str]:
        fields: dict[str, Any] = {"max_tokens": writing.max_tokens}
        if writing.schema:
            schema = {"name": writing.schema.__name__, "schema": writing.schema.model_json_schema()}
            fields["response_format"] = {"type": "json_schema", "json_schema": schema}
        return [reply.message.content.strip() for reply in self._complete(prompts, fields, ticket)]

    def choose(self, prompt: Prompt, labels: Sequence[str], ticket: Ticket) -> NDArray[np.float64]:
        prompt = [*prompt, f"\nReply with just one of these: {', '.join(labels)}."]
        fields = {"max_tokens": 12, "logprobs": True, "top_logprobs": TOP_LOGPROBS}
        (reply,) = self._complete([prompt], fields, ticket)
        weights = _from_logprobs(reply, labels)
        if weights is None:
            weights = _from_text(reply.message.content, labels)
        if weights is None:
            raise ModelError(f"{self.server.address} chose none of the options; check the model {self.name}.")
        return weights / weights.sum()

    def _only_model(self, ticket: Ticket) -> str:
        (listing,) = self.server.ask("models", [None], _Listing, ticket)
        names = [model.id for model in listing.data]
        if len(names) != 1:
            raise ModelUnavailableError(
                f"{self.server.address} lists {len(names)} models; "
                f"name one in models.mllm: {cause(', '.join(names))}."
            )
        return names[0]

    def _complete(self, prompts: Sequence[Prompt], fields: dict[str, Any], ticket: Ticket) -> list[_Choice]:
        """A server that refuses an optional field is asked without it, then and from then on."""
        messages = [[{"role": "user", "content": [_part(part) for part in prompt]}] for prompt in prompts]

        def ask(without: set[str]) -> list[_Completion]:
            kept = {name: value for name, value in fields.items() if name not in without}
            bodies = [{"model": self.name, "messages": turn, "temperature": 0, **kept} for turn in messages]
            return self.server.ask("chat/completions", bodies, _Completion, ticket)

        try:
            completions = ask(self._refused)
        except RefusedError:
            if not (suspects := fields.keys() & _OPTIONAL_FIELDS - self._refused):
                raise
            completions = ask(self._refused | suspects)
            self._refused = self._refused | suspects
        ticket.tokens += sum(completion.usage.total_tokens for completion in completions if completion.usage)
        return [completion.choices[0] for completion in completions]


def _part(part: str | Picture) -> dict[str, Any]:
    if isinstance(part, str):
        return {"type": "text", "text": as_text(part)}
    jpeg = cv2.imencode(".jpg", fitted(part), [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes()
    return {
        "type": "image_url",
        "image_url": {"url": f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"},
    }


def _from_logprobs(reply: _Choice, labels: Sequence[str]) -> NDArray[np.float64] | None:
    """None unless the reply's first token is more likely a label than not."""
    if not (reply.logprobs and reply.logprobs.content):
        return None
    chances: dict[str, float] = defaultdict(float)
    for candidate in reply.logprobs.content[0].top_logprobs:
        chances[candidate.token.strip().lower()] += math.exp(min(candidate.logprob, 0))
    weights = np.array([chances[label.lower()] for label in labels])
    return weights + 1e-6 if weights.sum() > 0.5 else None


def _from_text(text: str, labels: Sequence[str]) -> NDArray[np.float64] | None:
    """The first label in the text. A letter counts only in its own case, and not as the article "A"."""
    patterns = [
        rf"(?i:\b{re.escape(label)}\b)"
        if len(label) > 1
        else rf"(?<!\w){re.escape(label)}(?!\w| (?!is\b)[a-z])"
        for label in labels
    ]
    found = re.search("|".join(f"({pattern})" for pattern in patterns), text)
    if not found or not found.lastindex:
        return None
    weights = np.full(len(labels), (1 - STATED_CHOICE) / max(len(labels) - 1, 1))
    weights[found.lastindex - 1] = STATED_CHOICE
    return weights
