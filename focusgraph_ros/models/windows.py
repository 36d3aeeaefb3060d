"""Vectors for parts of a picture, almost free: SigLIP's pooling head, shown only some of the patches."""

from __future__ import annotations

from itertools import product
from typing import Any

import numpy as np
import torch
from torch.nn.functional import linear

WHOLE_PICTURE = np.array([(0, 0, 1, 1)], np.float32)
WINDOWS_A_SIDE = 5
WINDOW_SHARE = 2 / 7  # of a side: 4 patches of 14


class WindowedHead:
    """Pools the whole picture, then each window of a grid, row by row."""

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
