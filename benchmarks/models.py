"""The `cpu` profile's int8 models beside plain fp32 transformers, on one thread, in CPU time.

Both get the same pictures, batches, prompt and token limit. Ours also pools 25 windows of each frame. A
caption's fit is the cosine between it and its picture, by the fp32 embedder. One changed token changes the
rest of a caption, so the mean fit of 9 captions varies by several percent. A yes or no is measured as the
difference of the two words' logits.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing
from typing import Any

import cv2
import numpy as np

from benchmarks.harness import Row, cpu_seconds, footage
from focusgraph_ros.core.frames import Picture
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.index.captioner import PROSE_KEYFRAMES, PROSE_REQUEST, PROSE_WRITING
from focusgraph_ros.models import profiles
from focusgraph_ros.models.backends.labels import first_tokens
from focusgraph_ros.models.hub import Models
from focusgraph_ros.models.interfaces import Prompt, Vectors
from focusgraph_ros.settings import Settings

SETTINGS = Settings().changed({"models.profile": "cpu", "models.threads": 1}).models
PLAIN = "plain fp32 transformers"
FRAMES, BATCH, CLIPS = 12, 4, 3
THINGS = (
    "chair",
    "table",
    "door",
    "window",
    "plant",
    "sofa",
    "sink",
    "bottle",
    "box",
    "screen",
    "bin",
    "lamp",
)


def measure() -> list[Row]:
    profiles.hardware(SETTINGS)
    pictures = footage()
    pictures = pictures[:: max(len(pictures) // FRAMES, 1)][:FRAMES]
    with closing(Models(SETTINGS)) as models:
        models.load()
        plain = _Plain()
        return [
            *_embedding(models, plain, pictures),
            *_captioning(models, plain, pictures),
            *_checking(models, plain, pictures),
        ]


def _embedding(models: Models, plain: _Plain, pictures: list[Picture]) -> list[Row]:
    embedder, phrases = models.embedder(), [f"a {thing}" for thing in THINGS]
    ours_s, plain_s = cpu_seconds(
        lambda: embedder.views(pictures[:BATCH], Ticket()),
        lambda: plain.pictures(pictures[:BATCH]),
        repeats=3,
    )
    ours = embedder.views(pictures, Ticket()) @ embedder.phrases(phrases, Ticket()).T
    exact = plain.views(pictures) @ plain.phrases(phrases).T
    error = embedder.logit_scale * np.abs(ours - exact).mean()
    ranks = [scores.max(axis=1).argsort(axis=0).argsort(axis=0).ravel() for scores in (ours, exact)]
    return [
        Row("Embedding a frame", 1e3 * ours_s / BATCH, "ms", 1e3 * plain_s / BATCH, PLAIN, times_faster=2),
        Row("A window's score, mean distance from fp32", float(error), "logits", at_most=0.25),
        Row(
            "Ranking of frames, agreement with fp32",
            float(np.corrcoef(ranks)[0, 1]),
            "Spearman",
            at_least=0.98,
        ),
    ]


def _captioning(models: Models, plain: _Plain, pictures: list[Picture]) -> list[Row]:
    """Each turn takes a new clip, so that no picture's features are remembered."""
    shown = pictures[:: max(len(pictures) // (CLIPS * PROSE_KEYFRAMES), 1)]
    ours: list[str] = []
    theirs: list[str] = []

    def caption() -> None:
        prompts: list[Prompt] = [[picture, PROSE_REQUEST] for picture in shown[len(ours) :][:PROSE_KEYFRAMES]]
        ours.extend(models.generate_each(prompts, PROSE_WRITING, Ticket()))

    def caption_plainly() -> None:
        theirs.extend(plain.captions(shown[len(theirs) :][:PROSE_KEYFRAMES]))

    ours_s, plain_s = cpu_seconds(caption, caption_plainly, repeats=CLIPS)
    seen = plain.pictures(shown[: len(ours)])
    fit, plain_fit = (float((seen * plain.phrases(texts)).sum(axis=1).mean()) for texts in (ours, theirs))
    return [
        Row("Captioning a clip", ours_s, "s", plain_s, PLAIN, times_faster=2),
        Row("The captions' fit, as a share of fp32's", fit / plain_fit, "ratio", at_least=0.97),
    ]


def _checking(models: Models, plain: _Plain, pictures: list[Picture]) -> list[Row]:
    questions = [f"Is there a {thing} in this image?\nAnswer yes or no." for thing in THINGS]
    asked = [(picture, questions[at % 3 :: 3]) for at, picture in enumerate(pictures[::BATCH])]
    ours = [
        np.log(np.divide(*models.choose([picture, question], ["Yes", "No"], Ticket())))
        for picture, some in asked
        for question in some
    ]
    exact = np.concatenate([plain.yes_or_no(picture, some) for picture, some in asked])
    what = f"A yes or no, agreement with fp32 over {len(ours)} questions"
    return [Row(what, float(np.corrcoef(ours, exact)[0, 1]), "Pearson", at_least=0.98)]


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

    def pictures(self, pictures: Sequence[Picture]) -> Vectors:
        return _unit(self._look(pictures).pooler_output)

    def views(self, pictures: Sequence[Picture]) -> Vectors:
        from focusgraph_ros.models.backends.encoders import WindowedHead

        patches = self._look(pictures).last_hidden_state
        return _unit(
            WindowedHead(self._embedder.vision_model.head, round(patches.shape[1] ** 0.5)).pool(patches)
        )

    def phrases(self, texts: Sequence[str]) -> Vectors:
        inputs = self._embedder_inputs(
            text=[text.lower() for text in texts], padding="max_length", max_length=64, return_tensors="pt"
        )
        return _unit(self._embedder.get_text_features(**inputs).pooler_output)

    def captions(self, pictures: Sequence[Picture]) -> list[str]:
        turn = {"role": "user", "content": [{"type": "image"}, {"type": "text", "text": PROSE_REQUEST}]}
        chat = self._mllm_inputs.apply_chat_template([turn], add_generation_prompt=True)
        text = f"{chat} {PROSE_WRITING.opening}"
        inputs = self._mllm_inputs(
            text=[text] * len(pictures), images=[[image] for image in _rgb(pictures)], return_tensors="pt"
        )
        output = self._mllm.generate(**inputs, max_new_tokens=PROSE_WRITING.max_tokens, do_sample=False)
        return self._mllm_inputs.batch_decode(
            output[:, inputs["input_ids"].shape[1] - 1 :], skip_special_tokens=True
        )

    def yes_or_no(self, picture: Picture, questions: Sequence[str]) -> list[float]:
        tokenizer, seen, odds = self._mllm_inputs.tokenizer, None, []
        yes, no = (first_tokens(word, tokenizer.encode, tokenizer.decode) for word in ("Yes", "No"))
        for question in questions:
            turn = {"role": "user", "content": [{"type": "image"}, {"type": "text", "text": question}]}
            chat = self._mllm_inputs.apply_chat_template([turn], add_generation_prompt=True)
            inputs = self._mllm_inputs(text=[chat], images=[_rgb([picture])], return_tensors="pt")
            seen = seen or {"image": self._mllm.get_image_features(inputs["pixel_values"])}
            logits = self._mllm(inputs["input_ids"], mm_encoder_outputs=seen, logits_to_keep=1).logits[0, -1]
            odds.append(float(logits[yes].logsumexp(0) - logits[no].logsumexp(0)))
        return odds

    def _look(self, pictures: Sequence[Picture]) -> Any:
        return self._embedder.get_image_features(
            **self._embedder_inputs(images=_rgb(pictures), return_tensors="pt")
        )


def _rgb(pictures: Sequence[Picture]) -> list[Picture]:
    return [cv2.cvtColor(picture, cv2.COLOR_BGR2RGB) for picture in pictures]


def _unit(vectors: Any) -> Vectors:
    return (vectors / vectors.norm(dim=-1, keepdim=True)).numpy()
