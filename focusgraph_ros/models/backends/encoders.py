"""Embedders in this process, on torch."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
import torch
from torch.nn.functional import linear
from transformers import AutoModel, AutoProcessor, AutoTokenizer

from focusgraph_ros.core.frames import Picture
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.core.vectors import Vectors
from focusgraph_ros.models.backends.embeddings import (
    LONGEST_SENTENCE_TOKENS,
    Remembered,
    in_batches,
    window_grid,
)
from focusgraph_ros.models.backends.networks import inference, loading, network, pretrained
from focusgraph_ros.models.profiles import Hardware
from focusgraph_ros.models.scheduler import running_ticket

PICTURES_AT_ONCE = {"cpu": 4, "cuda": 32}
WHOLE_PICTURE = np.array([(0, 0, 1, 1)], np.float32)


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
        self._phrases = Remembered(self._encode_phrases)

    def views(self, pictures: Sequence[Picture], ticket: Ticket) -> Vectors:
        with inference(self.model, self.hardware, ticket):
            return in_batches(self._encode_pictures, pictures, PICTURES_AT_ONCE[self.hardware.device])

    def phrases(self, texts: Sequence[str], ticket: Ticket) -> Vectors:
        with inference(self.model, self.hardware, ticket):
            return self._phrases(texts)

    def _encode_pictures(self, pictures: Sequence[Picture]) -> Vectors:
        inputs = self.processor.image_processor(
            [cv2.cvtColor(picture, cv2.COLOR_BGR2RGB) for picture in pictures],
            input_data_format="channels_last",
            return_tensors="pt",
        )
        output = self.model.get_image_features(**inputs.to(self.hardware.device, self.hardware.dtype))
        pooled = self.head.pool(output.last_hidden_state) if self.head else output.pooler_output[:, None]
        return _array(pooled)

    def _encode_phrases(self, texts: Sequence[str]) -> Vectors:
        # SigLIP was trained on lower case padded to full length, and reads its last position.
        inputs = self.processor.tokenizer(
            [text.lower() for text in texts],
            padding="max_length",
            truncation=True,
            max_length=self.model.config.text_config.max_position_embeddings,
            split_special_tokens=True,
            return_tensors="pt",
        )
        return _array(
            self.model.get_text_features(inputs["input_ids"].to(self.hardware.device)).pooler_output
        )


class WindowedHead:
    """SigLIP's pooling head, shown the whole picture and then each window of a grid, row by row."""

    def __init__(self, head: Any, patches_a_side: int) -> None:
        self._head = head
        self.windows, outside = window_grid(patches_a_side)
        self._hidden = torch.from_numpy(outside).to(head.probe.device)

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
        self.hardware = hardware
        self._sentences = Remembered(self._encode)

    def sentences(self, texts: Sequence[str], ticket: Ticket | None = None) -> Vectors:
        with inference(self.model, self.hardware, ticket or running_ticket()):
            return self._sentences(texts)

    def _encode(self, texts: Sequence[str]) -> Vectors:
        inputs = self.tokenizer(
            list(texts),
            padding=True,
            truncation=True,
            max_length=LONGEST_SENTENCE_TOKENS,
            split_special_tokens=True,
            return_tensors="pt",
        ).to(self.model.device)
        states = self.model(**inputs).last_hidden_state.float()
        return _array((states * inputs["attention_mask"][..., None]).sum(1))


def _array(vectors: torch.Tensor) -> Vectors:
    return vectors.float().cpu().numpy()
