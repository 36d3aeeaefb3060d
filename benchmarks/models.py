"""The `cpu` profile's int8 models beside plain fp32 transformers, on one thread, in CPU time.

Both get the same pictures, batches, prompt and token limit. Ours also pools 25 windows of each frame.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing

import cv2

from benchmarks.harness import Row, cpu_seconds, footage
from focusgraph_ros.core.frames import Picture
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.core.vectors import spread
from focusgraph_ros.index.captioner import PROSE_REQUEST, PROSE_WRITING
from focusgraph_ros.models import profiles
from focusgraph_ros.models.hub import Models
from focusgraph_ros.settings import Settings

SETTINGS = Settings().changed({"models.profile": "cpu", "models.threads": 1}).models
PLAIN = "plain fp32 transformers"
EMBEDDED, CAPTIONED, TURNS = 4, 3, 3


def measure() -> list[Row]:
    profiles.hardware(SETTINGS)
    pictures = spread(footage(), CAPTIONED * TURNS)
    # Each turn takes new pictures, so that none has its features remembered.
    ours, theirs = (iter([pictures[turn::TURNS] for turn in range(TURNS)]) for _ in range(2))
    with closing(Models(SETTINGS)) as models:
        models.load()
        plain = _Plain()
        embed_s, plain_embed_s, caption_s, plain_caption_s = cpu_seconds(
            lambda: models.embedder().views(pictures[:EMBEDDED], Ticket()),
            lambda: plain.embed(pictures[:EMBEDDED]),
            lambda: models.generate_each(
                [[one, PROSE_REQUEST] for one in next(ours)], PROSE_WRITING, Ticket()
            ),
            lambda: plain.caption(next(theirs)),
            repeats=TURNS,
        )
    to_ms = 1000 / EMBEDDED
    return [
        Row("Embedding a frame", to_ms * embed_s, "ms", to_ms * plain_embed_s, PLAIN, times_faster=2),
        Row(f"Captioning {CAPTIONED} pictures", caption_s, "s", plain_caption_s, PLAIN, times_faster=2),
    ]


class _Plain:
    """The models as their cards load them, but with one tile a picture, as ours."""

    def __init__(self) -> None:
        import torch
        from transformers import AutoModel, AutoModelForImageTextToText, AutoProcessor

        from focusgraph_ros.models.backends.networks import pretrained

        self._embedder = pretrained(AutoModel, SETTINGS.embedder, dtype=torch.float32).requires_grad_(False)
        self._embedder_inputs = pretrained(AutoProcessor, SETTINGS.embedder)
        self._mllm = pretrained(AutoModelForImageTextToText, profiles.CPU_MLLM, dtype=torch.float32)
        self._mllm.requires_grad_(False)
        self._mllm_inputs = pretrained(
            AutoProcessor, profiles.CPU_MLLM, do_image_splitting=False, size={"longest_edge": 512}
        )

    def embed(self, pictures: Sequence[Picture]) -> None:
        self._embedder.get_image_features(**self._embedder_inputs(images=_rgb(pictures), return_tensors="pt"))

    def caption(self, pictures: Sequence[Picture]) -> None:
        turn = {"role": "user", "content": [{"type": "image"}, {"type": "text", "text": PROSE_REQUEST}]}
        chat = self._mllm_inputs.apply_chat_template([turn], add_generation_prompt=True)
        text = f"{chat} {PROSE_WRITING.opening}"
        inputs = self._mllm_inputs(
            text=[text] * len(pictures), images=[[image] for image in _rgb(pictures)], return_tensors="pt"
        )
        self._mllm.generate(**inputs, max_new_tokens=PROSE_WRITING.max_tokens, do_sample=False)


def _rgb(pictures: Sequence[Picture]) -> list[Picture]:
    return [cv2.cvtColor(picture, cv2.COLOR_BGR2RGB) for picture in pictures]
