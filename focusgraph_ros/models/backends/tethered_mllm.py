"""An MLLM on an OpenAI-compatible server: vLLM, llama.cpp, Ollama, `transformers serve` or a hosted one."""

from __future__ import annotations

import base64
import logging
import math
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import AliasChoices, BaseModel, Field

from focusgraph_ros.core.errors import ModelError
from focusgraph_ros.core.frames import Picture
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.models.backends.server import RefusedError, Server
from focusgraph_ros.models.faults import ModelUnavailableError, cause
from focusgraph_ros.models.interfaces import STATED_CHOICE, THOUGHTS, Prompt, Writing, as_text, fitted
from focusgraph_ros.models.schemas import json_schema

log = logging.getLogger(__name__)

JPEG_QUALITY = 90
TOP_LOGPROBS = 20
FEWEST_TOKENS = 16  # OpenAI's Responses API, to which gateways pass a request, refuses a lower limit
INDENTING = 3  # JSON takes up to this many times the tokens, since a server may lay it out as it likes
SIGHT_QUESTION = "Which colour fills this picture? Answer in one word."
SIGHT_COLOURS = {"red": (0, 0, 255), "blue": (255, 0, 0)}
MOST_TOKENS = 1_000_000  # a request that is said to have cost more is not counted
# Ollama reads the first. vLLM and llama.cpp read both, and their older releases the second.
_NO_THINKING = {"reasoning_effort": "none", "chat_template_kwargs": {"enable_thinking": False}}
_LOGPROBS = {"logprobs", "top_logprobs"}
# What is given up, in turn, when a server refuses a request without naming a field.
_SUSPECTS = (set(_NO_THINKING), {"response_format", *_LOGPROBS})
_OPTIONAL_FIELDS = {"temperature", "max_tokens"}.union(*_SUSPECTS)
_LEAD_IN = re.compile(r"(?i)\W*((the )?answer( is)?\W*)?")


class _Candidate(BaseModel):
    token: str
    logprob: float


class _Token(BaseModel):
    top_logprobs: list[_Candidate] = []


class _Logprobs(BaseModel):
    content: list[_Token] | None = None


class _Message(BaseModel):
    content: str | None = None
    reasoning: str | None = Field(None, validation_alias=AliasChoices("reasoning_content", "reasoning"))


class _Choice(BaseModel):
    message: _Message
    logprobs: _Logprobs | None = None
    finish_reason: str | None = None

    @property
    def text(self) -> str:
        return THOUGHTS.sub("", self.message.content or "").strip()

    @property
    def has_thoughts(self) -> bool:
        return bool(self.message.reasoning or THOUGHTS.match(self.message.content or ""))


class _Usage(BaseModel):
    total_tokens: float | None = None


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None

    @property
    def tokens(self) -> int:
        tokens = (self.usage and self.usage.total_tokens) or 0
        return int(tokens) if 0 <= tokens <= MOST_TOKENS else 0


class _Listed(BaseModel):
    id: str


class _Listing(BaseModel):
    data: list[_Listed]


class TetheredMllm:
    def __init__(self, name: str, url: str) -> None:
        self.name, self.server = name, Server(url)  # an empty name is asked of the server at the first call
        self._sees = False
        # By the schema's name, since a server that refuses one schema may take another.
        self._refused: dict[str, set[str]] = defaultdict(set)

    def generate(self, prompts: Sequence[Prompt], writing: Writing, ticket: Ticket) -> list[str]:
        limit = max(writing.max_tokens * (INDENTING if writing.schema else 1), FEWEST_TOKENS)
        fields: dict[str, Any] = {"max_tokens": limit}
        if writing.schema:
            schema = {"name": writing.schema.__name__, "schema": json_schema(writing.schema)}
            fields["response_format"] = {"type": "json_schema", "json_schema": schema}
        replies = self._ask(prompts, fields, ticket)
        if writing.schema and any(reply.finish_reason == "length" for reply in replies):
            log.warning("%s's JSON was cut short, at %d tokens or a full context.", self.name, limit)
        return [reply.text for reply in replies]

    def choose(self, prompt: Prompt, labels: Sequence[str], ticket: Ticket) -> NDArray[np.float64]:
        prompt = [*prompt, f"\nReply with just one of these: {', '.join(labels)}."]
        fields = {"max_tokens": FEWEST_TOKENS, "logprobs": True, "top_logprobs": TOP_LOGPROBS}
        (reply,) = self._ask([prompt], fields, ticket)
        weights = _from_logprobs(reply, labels)
        if weights is None:
            weights = _from_text(reply, labels)
        if weights is None:
            raise ModelError(f"{self.server.address} chose none of the options; check the model {self.name}.")
        return weights / weights.sum()

    def _ask(self, prompts: Sequence[Prompt], fields: dict[str, Any], ticket: Ticket) -> list[_Choice]:
        try:
            if not self._sees and any(not isinstance(part, str) for prompt in prompts for part in prompt):
                self._check_sight(ticket)
            return self._complete(prompts, fields, ticket)
        except ModelUnavailableError:
            self._sees = False  # it may come back with another model
            raise

    def _check_sight(self, ticket: Ticket) -> None:
        """Some servers drop pictures without an error. Their model can guess one colour, but not two."""
        prompts: list[Prompt] = [
            [np.full((224, 224, 3), bgr, np.uint8), SIGHT_QUESTION] for bgr in SIGHT_COLOURS.values()
        ]
        replies = self._complete(prompts, {"max_tokens": 2 * FEWEST_TOKENS}, ticket)
        for colour, reply in zip(SIGHT_COLOURS, replies, strict=True):
            if SIGHT_COLOURS.keys() & re.findall(r"\w+", reply.text.lower()) != {colour}:
                raise self.server.unavailable(
                    f"does not see pictures: {self.name} did not call a {colour} one {colour}; "
                    "serve a vision model, with its projector"
                )
        self._sees = True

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
        self.name = self.name or self._only_model(ticket)
        messages = [[{"role": "user", "content": [_part(part) for part in prompt]}] for prompt in prompts]
        fields = {"temperature": 0, **_NO_THINKING, **fields}
        kind = fields["response_format"]["json_schema"]["name"] if "response_format" in fields else ""
        refused = self._refused[""] | self._refused[kind]
        while True:
            kept = {name: value for name, value in fields.items() if name not in refused}
            if "max_tokens" in refused:  # never both, and not this first: Ollama would ignore it
                kept["max_completion_tokens"] = fields["max_tokens"]
            bodies = [{"model": self.name, "messages": turn, **kept} for turn in messages]
            try:
                completions = self.server.ask("chat/completions", bodies, _Completion, ticket)
                break
            except RefusedError as refusal:
                named = _OPTIONAL_FIELDS & (
                    refusal.words | (_LOGPROBS if refusal.words & _LOGPROBS else set())
                )
                if not (suspects := next(filter(None, (kept.keys() & s for s in (named, *_SUSPECTS))), None)):
                    raise
                refused = refused | suspects
        self._refused[kind] = refused
        ticket.tokens += sum(completion.tokens for completion in completions)
        return [self._checked(completion.choices[0], fields["max_tokens"]) for completion in completions]

    def _checked(self, reply: _Choice, max_tokens: int) -> _Choice:
        if not reply.text and reply.finish_reason == "content_filter":
            raise ModelError(f"The content filter of {self.server.address} withheld the reply.")
        if not reply.text and (reply.has_thoughts or reply.finish_reason == "length"):
            self._refused.clear()  # a passing fault can look like a refusal
            raise ModelError(
                f"The model {self.name} spent its {max_tokens} tokens on thinking, and gave no reply; "
                "turn thinking off on the server, or set models.mllm to an instruct model."
            )
        return reply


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
    if reply.has_thoughts or not (reply.logprobs and reply.logprobs.content):
        return None
    chances: dict[str, float] = defaultdict(float)
    for candidate in reply.logprobs.content[0].top_logprobs:
        chances[candidate.token.strip().lower()] += math.exp(min(candidate.logprob, 0))
    weights = np.array([chances[label.lower()] for label in labels])
    return weights + 1e-6 if weights.sum() > 0.5 else None


def _from_text(reply: _Choice, labels: Sequence[str]) -> NDArray[np.float64] | None:
    """The first label in the text. A letter counts only in its own case, and not as the article "A"."""
    patterns = [
        rf"(?i:\b{re.escape(label)}\b)"
        if len(label) > 1
        else rf"(?<!\w){re.escape(label)}(?!\w| (?!is\b)[a-z])"
        for label in labels
    ]
    found = re.search("|".join(f"({pattern})" for pattern in patterns), reply.text)
    if not found or not found.lastindex:
        return None
    if reply.finish_reason == "length" and not _LEAD_IN.fullmatch(reply.text[: found.start()]):
        return None  # it was still musing: "The user wants a yes or a no, so"
    weights = np.full(len(labels), (1 - STATED_CHOICE) / max(len(labels) - 1, 1))
    weights[found.lastindex - 1] = STATED_CHOICE
    return weights
