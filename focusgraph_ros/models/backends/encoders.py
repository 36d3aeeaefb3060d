"""Embedders in this process, on torch."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import product
from typing import Any

import cv2
import numpy as np
import torch
from cachetools import LRUCache
from torch.nn.functional import linear
from transformers import AutoModel, AutoProcessor, AutoTokenizer

from focusgraph_ros.core.frames import Picture
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.core.vectors import Vectors
from focusgraph_ros.models.backends.networks import inference, loading, network, pretrained
from focusgraph_ros.models.interfaces import encodable
from focusgraph_ros.models.profiles import Hardware
from focusgraph_ros.models.scheduler import running_ticket

PICTURES_AT_ONCE = {"cpu": 4, "cuda": 32}
TEXTS_AT_ONCE = 16
LONGEST_SENTENCE_TOKENS = 256
REMEMBERED_TEXTS = 2048
WHOLE_PICTURE = np.array([(0, 0, 1, 1)], np.float32)
WINDOWS_A_SIDE = 5
WINDOW_SHARE = 2 / 7  # of a side: 4 patches of 14


class DualEncoder:
    """SigLIP, CLIP, or any other model that puts pictures and phrases in one space."""

    def __init__(self, name: str, hardware: Hardware) -> None:
        with loading(name):
            self.model = network(AutoModel, name, hardware)
            if not hasattr(self.model, "get_text_features"):
                raise TypeError("it does not embed both pictures and text")
            self.processor = pretrained(AutoProcessor, name)
        self.hardware = hardware
        self.logit_scale = float(self.model.logit_scale.float().exp())
        self.head = WindowedHead.taken_from(self.model)
        self.windows = self.head.windows if self.head else WHOLE_PICTURE
        self._phrases = _Remembered(self._encode_phrases)

    def views(self, pictures: Sequence[Picture], ticket: Ticket) -> Vectors:
        with inference(self.model, ticket):
            return _in_batches(self._encode_pictures, pictures, PICTURES_AT_ONCE[self.hardware.device])

    def phrases(self, texts: Sequence[str], ticket: Ticket) -> Vectors:
        with inference(self.model, ticket):
            return self._phrases(texts)

    def _encode_pictures(self, pictures: Sequence[Picture]) -> torch.Tensor:
        inputs = self.processor.image_processor(
            [cv2.cvtColor(picture, cv2.COLOR_BGR2RGB) for picture in pictures],
            input_data_format="channels_last",
            return_tensors="pt",
        )
        output = self.model.get_image_features(**inputs.to(self.hardware.device, self.hardware.dtype))
        return self.head.pool(output.last_hidden_state) if self.head else output.pooler_output[:, None]

    def _encode_phrases(self, texts: Sequence[str]) -> torch.Tensor:
        # SigLIP was trained on lower case padded to full length, and reads its last position.
        inputs = self.processor.tokenizer(
            [text.lower() for text in texts],
            padding="max_length",
            truncation=True,
            max_length=self.model.config.text_config.max_position_embeddings,
            split_special_tokens=True,
            return_tensors="pt",
        )
        return self.model.get_text_features(inputs["input_ids"].to(self.hardware.device)).pooler_output


class WindowedHead:
    """SigLIP's pooling head, shown the whole picture and then each window of a grid, row by row."""

    def __init__(self, head: Any, patches_a_side: int) -> None:
        self._head = head
        size = max(round(WINDOW_SHARE * patches_a_side), 1)
        starts = np.linspace(0, patches_a_side - size, WINDOWS_A_SIDE).round().astype(int)
        boxes = [(0, 0, patches_a_side, patches_a_side)]
        boxes += [(left, top, left + size, top + size) for top, left in product(starts, starts)]
        self.windows = (np.array(boxes) / patches_a_side).astype(np.float32)
        hidden = torch.ones(len(boxes), patches_a_side, patches_a_side, dtype=torch.bool)
        for mask, (left, top, right, bottom) in zip(hidden, boxes, strict=True):
            mask[top:bottom, left:right] = False
        self._hidden = hidden.flatten(1).to(head.probe.device)

    @classmethod
    def taken_from(cls, model: Any) -> WindowedHead | None:
        """The model's own head, which the model then no longer runs. None if it has none of this kind."""
        if model.config.model_type != "siglip":
            return None
        model.vision_model.use_head = False
        config = model.config.vision_config
        return cls(model.vision_model.head, config.image_size // config.patch_size)

    def pool(self, patches: torch.Tensor) -> torch.Tensor:
        """n × V × d, from n × patches × d."""
        head, attention = self._head, self._head.attention
        weights, biases = attention.in_proj_weight.chunk(3), attention.in_proj_bias.chunk(3)
        probe, keys, values = (
            linear(tokens, weight, bias).unflatten(-1, (attention.num_heads, -1)).transpose(1, 2).float()
            for tokens, weight, bias in zip((head.probe, patches, patches), weights, biases, strict=True)
        )
        logits = (probe * keys).sum(-1)[:, :, None] / probe.shape[-1] ** 0.5
        shares = torch.where(self._hidden, -torch.inf, logits).softmax(-1)
        pooled = attention.out_proj((shares @ values).transpose(1, 2).flatten(2).to(patches.dtype))
        return pooled + head.mlp(head.layernorm(pooled))


class MeanPooledEncoder:
    """A sentence embedder whose vector is the mean of its tokens'."""

    def __init__(self, name: str, hardware: Hardware) -> None:
        with loading(name):
            self.model = network(AutoModel, name, hardware)
            self.tokenizer = pretrained(AutoTokenizer, name)
        self._sentences = _Remembered(self._encode)

    def sentences(self, texts: Sequence[str], ticket: Ticket | None = None) -> Vectors:
        with inference(self.model, ticket or running_ticket()):
            return self._sentences(texts)

    def _encode(self, texts: Sequence[str]) -> torch.Tensor:
        inputs = self.tokenizer(
            list(texts),
            padding=True,
            truncation=True,
            max_length=LONGEST_SENTENCE_TOKENS,
            split_special_tokens=True,
            return_tensors="pt",
        ).to(self.model.device)
        return (self.model(**inputs).last_hidden_state.float() * inputs["attention_mask"][..., None]).sum(1)


class _Remembered:
    """Encodes only the texts that it has not met lately."""

    def __init__(self, encode: Callable[[Sequence[str]], torch.Tensor]) -> None:
        self._encode = encode
        self._vectors: LRUCache[str, Vectors] = LRUCache(REMEMBERED_TEXTS)

    def __call__(self, texts: Sequence[str]) -> Vectors:
        found = {text: self._vectors[text] for text in texts if text in self._vectors}
        missing = [text for text in dict.fromkeys(texts) if text not in found]
        for start in range(0, len(missing), TEXTS_AT_ONCE):  # kept as they come, in case the deadline is near
            batch = missing[start : start + TEXTS_AT_ONCE]
            vectors = _in_batches(self._encode, [encodable(text) for text in batch], TEXTS_AT_ONCE)
            for text, vector in zip(batch, vectors, strict=True):
                found[text] = self._vectors[text] = vector.copy()
        return np.array([found[text] for text in texts], np.float32)


def _in_batches(encode: Callable[[Any], torch.Tensor], items: Sequence[Any], size: int) -> Vectors:
    if not len(items):
        return np.zeros((0, 0), np.float32)
    vectors = torch.cat([encode(items[start : start + size]) for start in range(0, len(items), size)]).float()
    if not vectors.isfinite().all():
        raise ArithmeticError("its vectors are not finite")
    return torch.nn.functional.normalize(vectors, dim=-1).cpu().numpy()
