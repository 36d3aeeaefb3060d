"""The default embedder."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np
from PIL import Image
from sentencepiece import SentencePieceProcessor

from focusgraph_ros.core.frames import Picture
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.core.vectors import Vectors
from focusgraph_ros.models.backends.cpu import towers
from focusgraph_ros.models.backends.cpu.sizes import PATCH, PHRASE_TOKENS, SIGLIP_SIDE
from focusgraph_ros.models.backends.cpu.stages import Stages, patches
from focusgraph_ros.models.backends.embeddings import Remembered, in_batches, window_grid
from focusgraph_ros.models.backends.files import Weights, loading, model_file
from focusgraph_ros.models.scheduler import running_ticket

PHRASES_AT_ONCE = 4  # pictures go one by one, which is as fast


class Siglip:
    def __init__(self, name: str, threads: int) -> None:
        with loading(name):
            self._weights = Weights(name)
            # The same tokens as tokenizer.json gives, in far less memory.
            self._tokenizer = SentencePieceProcessor(model_file=str(model_file(name, "tokenizer.model")))
            self._picture_tower = Stages(self._weights, towers.siglip_pictures, threads)
            self._phrase_tower = Stages(self._weights, towers.siglip_phrases, threads)
        self.logit_scale = float(np.exp(self._weights["logit_scale"].item()))
        self.windows, _ = window_grid(SIGLIP_SIDE // PATCH)
        self._phrases = Remembered(lambda texts: in_batches(self._encode_phrases, texts, PHRASES_AT_ONCE))

    def views(self, pictures: Sequence[Picture], ticket: Ticket) -> Vectors:
        return in_batches(lambda one: self._picture_tower(_patches(one[0])[None], ticket), pictures, 1)

    def phrases(self, texts: Sequence[str], ticket: Ticket) -> Vectors:
        return self._phrases(texts)

    def tokens(self, text: str) -> list[int]:
        """SigLIP was trained on lower case padded to full length."""
        ids = [*self._tokenizer.encode(text.lower())[: PHRASE_TOKENS - 1], self._tokenizer.eos_id()]
        return ids + [self._tokenizer.pad_id()] * (PHRASE_TOKENS - len(ids))

    def _encode_phrases(self, texts: Sequence[str]) -> Vectors:
        ids = [id_ for text in texts for id_ in self.tokens(text)]
        rows = self._weights.rows("text_model.embeddings.token_embedding.weight", ids)
        return self._phrase_tower(rows.reshape(len(texts), PHRASE_TOKENS, -1), running_ticket())


def _patches(picture: Picture) -> Vectors:
    image = Image.fromarray(cv2.cvtColor(picture, cv2.COLOR_BGR2RGB))
    return patches(np.asarray(image.resize((SIGLIP_SIDE, SIGLIP_SIDE), Image.Resampling.BILINEAR)))
