"""An MLLM in this process, on torch."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any

import cv2
import numpy as np
import torch
from cachetools import LRUCache
from llguidance import LLTokenizer
from numpy.typing import NDArray
from transformers import AutoModelForImageTextToText, AutoProcessor, LogitsProcessorList
from transformers.modeling_outputs import BaseModelOutputWithPooling

from focusgraph_ros.core.errors import ModelError
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.models.backends.grammar import SchemaMask, vocabulary_of
from focusgraph_ros.models.backends.labels import first_tokens
from focusgraph_ros.models.backends.networks import inference, loading, network, pretrained
from focusgraph_ros.models.faults import ModelUnavailableError
from focusgraph_ros.models.interfaces import THOUGHTS, Prompt, Writing, as_text, fitted
from focusgraph_ros.models.profiles import Hardware

REMEMBERED_PICTURES = 256  # at about 120 kB each
LEAST_SHARE = 0.01  # of the first token's probability. With less on the labels, their odds are noise.
_REMEDY = "set models.mllm to an instruct model, which does not think first"


class LocalMllm:
    def __init__(self, name: str, hardware: Hardware) -> None:
        self.name = name
        self.hardware = hardware
        with loading(name):
            self.model = network(AutoModelForImageTextToText, name, hardware)
            self.processor = pretrained(AutoProcessor, name)
            self.tokenizer = self.processor.tokenizer
        if self._chat([""], "").rstrip().endswith("<think>"):
            raise ModelUnavailableError(f"{name} begins every reply by thinking; {_REMEDY}.")
        self.tokenizer.padding_side = "left"
        self._is_smolvlm = self.model.config.model_type == "smolvlm"
        self._features: LRUCache[bytes, torch.Tensor] = LRUCache(REMEMBERED_PICTURES)
        if self._is_smolvlm:  # one tile a picture, rather than thirteen
            images = self.processor.image_processor
            images.do_image_splitting, images.size.longest_edge = False, images.max_image_size["longest_edge"]

    def generate(self, prompts: Sequence[Prompt], writing: Writing, ticket: Ticket) -> list[str]:
        with inference(self.model, self.hardware, ticket):
            inputs, pad = self._inputs(prompts, writing.opening, ticket), self.tokenizer.pad_token_id
            held = [SchemaMask(writing.schema, self._vocabulary, len(prompts))] if writing.schema else []
            output = self.model.generate(
                **inputs,
                logits_processor=LogitsProcessorList(held),
                max_new_tokens=writing.max_tokens,
                do_sample=False,
                pad_token_id=pad,
            )
        written = output[:, inputs["input_ids"].shape[1] :]
        ticket.tokens += int((written != pad).sum())
        replies = self.tokenizer.batch_decode(written, skip_special_tokens=True)
        texts = [THOUGHTS.sub("", writing.opening + reply).strip() for reply in replies]
        if any(THOUGHTS.match(reply) and not text for reply, text in zip(replies, texts, strict=True)):
            raise ModelError(f"{self.name} spent its {writing.max_tokens} tokens on thinking; {_REMEDY}.")
        return texts

    def choose(self, prompt: Prompt, labels: Sequence[str], ticket: Ticket) -> NDArray[np.float64]:
        with inference(self.model, self.hardware, ticket):
            output = self.model(**self._inputs([prompt], "", ticket), use_cache=False, logits_to_keep=1)
        logits = output.logits[0, -1].double()
        scores = torch.stack([logits[self._first_tokens(label)].logsumexp(0) for label in labels])
        if not scores.isfinite().all():
            raise ArithmeticError("its logits are not finite")
        if (scores.logsumexp(0) - logits.logsumexp(0)).exp() < LEAST_SHARE:
            raise ModelError(f"{self.name} chose none of the options; {_REMEDY}.")
        return scores.softmax(0).cpu().numpy()

    @cached_property
    def _vocabulary(self) -> LLTokenizer:
        return vocabulary_of(self.tokenizer, self.model.config.get_text_config().vocab_size)

    def _first_tokens(self, label: str) -> list[int]:
        encode = partial(self.tokenizer.encode, add_special_tokens=False)
        return first_tokens(label, encode, self.tokenizer.decode)

    def _inputs(self, prompts: Sequence[Prompt], opening: str, ticket: Ticket) -> dict[str, Any]:
        images = [
            [cv2.cvtColor(fitted(part), cv2.COLOR_BGR2RGB) for part in prompt if not isinstance(part, str)]
            for prompt in prompts
        ]
        batch = self.processor(
            text=[self._chat(prompt, opening) for prompt in prompts],
            images=images if any(images) else None,
            input_data_format="channels_last",
            padding=True,
            add_special_tokens=False,
            return_tensors="pt",
        )
        length = batch["input_ids"].shape[1]
        limit = self.model.config.get_text_config().max_position_embeddings
        if length > limit:
            raise ModelError(f"The prompt has {length} tokens and {self.name} reads {limit}; shorten it.")
        ticket.tokens += int(batch["attention_mask"].sum())
        inputs = dict(batch.to(self.hardware.device, self.hardware.dtype))
        if self._is_smolvlm and any(images):
            tiles = inputs.pop("pixel_values")
            del inputs["pixel_attention_mask"]  # every tile is square and full
            features = [
                self._features_of(image, tiles[row, column])
                for row, listed in enumerate(images)
                for column, image in enumerate(listed)
            ]
            inputs["mm_encoder_outputs"] = {"image": BaseModelOutputWithPooling(pooler_output=features)}
        return inputs

    def _chat(self, prompt: Prompt, opening: str) -> str:
        content = [
            {"type": "text", "text": as_text(p)} if isinstance(p, str) else {"type": "image"} for p in prompt
        ]
        chat = self.processor.apply_chat_template(
            [{"role": "user", "content": content}], add_generation_prompt=True, enable_thinking=False
        )
        return chat + (" " if opening and not chat[-1].isspace() else "") + opening

    def _features_of(self, image: NDArray[np.uint8], tile: torch.Tensor) -> torch.Tensor:
        """Seeing a picture is most of a call's cost, and questions ask about the same few again."""
        key = hashlib.sha256(image.tobytes() + repr(image.shape).encode()).digest()
        if key not in self._features:
            self._features[key] = self.model.get_image_features(tile[None, None]).pooler_output[0]
        return self._features[key]
