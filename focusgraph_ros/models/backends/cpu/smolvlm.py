"""The `cpu` profile's MLLM."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray
from PIL import Image
from scipy.special import logsumexp, softmax
from tokenizers import Tokenizer

from focusgraph_ros.core.errors import ModelError
from focusgraph_ros.core.frames import Picture
from focusgraph_ros.core.ticket import Priority, Ticket
from focusgraph_ros.core.vectors import Vectors
from focusgraph_ros.models.backends.cpu import towers
from focusgraph_ros.models.backends.cpu.decoder import Decoder, empty_cache
from focusgraph_ros.models.backends.cpu.sizes import CONTEXT_TOKENS, PICTURE_TOKENS, SMOLVLM_SIDE
from focusgraph_ros.models.backends.cpu.stages import Stages, patches
from focusgraph_ros.models.backends.files import Weights, loading, model_file
from focusgraph_ros.models.backends.labels import first_tokens
from focusgraph_ros.models.interfaces import Prompt, Writing, as_text, fitted

REMEMBERED_PICTURES = 256  # at 120 kB each
REMEMBERED_PREFIX_TOKENS = 600  # at 82 kB each: those of 8 pictures
_PICTURE = f"<fake_token_around_image><global-img>{'<image>' * PICTURE_TOKENS}<fake_token_around_image>"
_END = "<end_of_utterance>"


@dataclass(frozen=True)
class _Chat:
    ids: list[int]
    pictures: list[Picture]


class SmolVlm:
    def __init__(self, name: str, threads: int) -> None:
        self.name = name
        with loading(name):
            self._weights = Weights(name)
            self._tokenizer = Tokenizer.from_file(str(model_file(name, "tokenizer.json")))
            self._picture_tower = Stages(self._weights, towers.smolvlm_pictures, threads)
            self._decoder = Decoder(self._weights, threads)
        self._picture_id, self._end_id = map(self._tokenizer.token_to_id, ("<image>", _END))
        # Seeing a picture is most of a call's cost, and reading its tokens is most of the rest.
        self._features: LRUCache[bytes, NDArray[np.float16]] = LRUCache(REMEMBERED_PICTURES)
        self._prefixes: LRUCache[tuple, Vectors] = LRUCache(REMEMBERED_PREFIX_TOKENS, lambda c: c.shape[3])

    def generate(self, prompts: Sequence[Prompt], writing: Writing, ticket: Ticket) -> list[str]:
        chats = [self._chat(prompt, writing.opening) for prompt in prompts]
        lengths = np.array([len(chat.ids) for chat in chats])
        most = min(writing.max_tokens, CONTEXT_TOKENS + 1 - lengths.max())
        cache = empty_cache(len(chats), lengths.max() + most)
        states = np.array(
            [self._read(chat, cache[:, row : row + 1], ticket) for row, chat in enumerate(chats)]
        )
        written: list[list[int]] = [[] for _ in chats]
        for count in range(1, most + 1):
            ids = self._decoder.logits(states, ticket)[0].argmax(axis=1).tolist()
            for reply, id_ in zip(written, ids, strict=True):
                if self._end_id not in reply[-1:]:
                    reply.append(id_)
                    ticket.tokens += 1
            if count == most or all(reply[-1] == self._end_id for reply in written):
                break
            states = self._decoder.step(self._embedded(ids)[:, None], cache, lengths + count - 1, ticket)
        return [(writing.opening + self._tokenizer.decode(reply)).strip() for reply in written]

    def choose(self, prompt: Prompt, labels: Sequence[str], ticket: Ticket) -> NDArray[np.float64]:
        chat = self._chat(prompt, "")
        last = self._read(chat, empty_cache(1, len(chat.ids)), ticket)
        _, (state,) = self._decoder.logits(last[None], ticket)
        # The few logits that count come from the exact weights.
        spellings = [first_tokens(label, self._ids, self._tokenizer.decode) for label in labels]
        logits = [self._weights.rows("lm_head.weight", ids) @ state.astype(float) for ids in spellings]
        return softmax([logsumexp(each) for each in logits])

    def _chat(self, prompt: Prompt, opening: str) -> _Chat:
        """The model's chat template, with one tile a picture rather than thirteen."""
        content = "".join(as_text(part) if isinstance(part, str) else _PICTURE for part in prompt)
        gap = "" if content.startswith(_PICTURE) else " "
        ids = self._ids(
            f"<|im_start|>User:{gap}{content}{_END}\nAssistant:{f' {opening}' if opening else ''}"
        )
        if len(ids) > CONTEXT_TOKENS:
            raise ModelError(
                f"The prompt has {len(ids)} tokens and {self.name} reads {CONTEXT_TOKENS}; shorten it."
            )
        return _Chat(ids, [fitted(part) for part in prompt if not isinstance(part, str)])

    def _read(self, chat: _Chat, cache: Vectors, ticket: Ticket) -> Vectors:
        """Fill the cache, and give the last token's state. The part up to the last picture is remembered."""
        ticket.tokens += len(chat.ids)
        is_picture = np.array(chat.ids) == self._picture_id
        known = int(np.flatnonzero(is_picture)[-1]) + 2 if chat.pictures else 0
        digests = [hashlib.sha256(p.tobytes() + repr(p.shape).encode()).digest() for p in chat.pictures]
        key = (*chat.ids[:known], *digests)
        if key in self._prefixes:
            cache[..., :known, :] = self._prefixes[key]
        elif known:
            rows = self._embedded(chat.ids[:known])
            seen = [self._seen(*each, ticket) for each in zip(chat.pictures, digests, strict=True)]
            rows[is_picture[:known]] = np.concatenate(seen)
            self._decoder.read(rows, cache, 0, ticket)
            if known <= REMEMBERED_PREFIX_TOKENS and ticket.priority is Priority.QUESTION:
                self._prefixes[key] = cache[..., :known, :].copy()
        return self._decoder.read(self._embedded(chat.ids[known:]), cache, known, ticket)

    def _seen(self, picture: Picture, digest: bytes, ticket: Ticket) -> NDArray[np.float16]:
        if digest not in self._features:
            self._features[digest] = self._picture_tower(_patches(picture)[None], ticket)[0].astype(
                np.float16
            )
        return self._features[digest]

    def _ids(self, text: str) -> list[int]:
        return self._tokenizer.encode(text, add_special_tokens=False).ids

    def _embedded(self, ids: Sequence[int]) -> Vectors:
        return self._weights.rows("model.text_model.embed_tokens.weight", ids)


def _patches(picture: Picture) -> Vectors:
    """In two steps, as the model's own processor does it: to its longest side, and then to a square."""
    image = Image.fromarray(cv2.cvtColor(picture, cv2.COLOR_BGR2RGB))
    sides = [max(SMOLVLM_SIDE * side // max(image.size), 1) for side in image.size]
    for width, height in ([side + side % 2 for side in sides], (SMOLVLM_SIDE, SMOLVLM_SIDE)):
        image = image.resize((width, height), Image.Resampling.LANCZOS)
    return patches(np.asarray(image))
