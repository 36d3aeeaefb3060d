"""What `Models` needs of each kind of model, wherever it runs, and how a prompt's parts are prepared."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from focusgraph_ros.core.boxes import Outline, TextLine
from focusgraph_ros.core.frames import Picture
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.core.vectors import Vectors
from focusgraph_ros.models.tags import Tagged

Prompt = Sequence[str | Picture]
LONGEST_SIDE = 672  # pixels: about 430 tokens of Qwen2.5-VL at 4:3
STATED_CHOICE = 0.9  # the probability given to a choice that comes as text alone
THOUGHTS = re.compile(r"(?s)\A(.*</think>|\s*<think>.*)")  # where they are left in a reply
_CONTROL_TOKEN = re.compile(r"<(?=[^\s<>]+>)|\[(?=/?[A-Z_]{3,}\])")


@dataclass(frozen=True)
class Writing:
    """How a reply is to be written."""

    max_tokens: int  # with a schema: of JSON on one line, with every key
    schema: type[BaseModel] | None = None  # enforced where the model's server can
    opening: str = ""  # words that a local model's reply is made to start with


class Mllm(Protocol):
    name: str

    def generate(self, prompts: Sequence[Prompt], writing: Writing, ticket: Ticket) -> list[str]: ...

    def choose(self, prompt: Prompt, labels: Sequence[str], ticket: Ticket) -> NDArray[np.float64]:
        """The probability that the reply starts with each label, given that it starts with one."""


class PictureEncoder(Protocol):
    windows: NDArray[np.float32]  # V × 4: left, top, right and bottom of each view, as fractions
    logit_scale: float

    def views(self, pictures: Sequence[Picture], ticket: Ticket) -> Vectors: ...

    def phrases(self, texts: Sequence[str], ticket: Ticket) -> Vectors: ...


class SentenceEncoder(Protocol):
    def sentences(self, texts: Sequence[str], ticket: Ticket) -> Vectors: ...


class Detector(Protocol):
    def outlines(self, picture: Picture, ticket: Ticket) -> list[Outline]: ...


class TextReader(Protocol):
    def read(self, picture: Picture, ticket: Ticket) -> list[TextLine]: ...


class Tagger(Protocol):
    def tag(self, text: str) -> Tagged: ...


def as_text(text: str) -> str:
    """Break up whatever a tokenizer could read as a control token: `<image>`, `<|im_end|>`, `[INST]`."""
    return _CONTROL_TOKEN.sub(r"\g<0> ", encodable(text))


def encodable(text: str) -> str:
    """Without the lone surrogates that stand for a command line's undecodable bytes."""
    return text.encode(errors="replace").decode()


def fitted(picture: Picture) -> Picture:
    """The picture, no larger than a model needs."""
    height, width = picture.shape[:2]
    scale = LONGEST_SIDE / max(height, width)
    if scale >= 1:
        return picture
    size = (max(round(width * scale), 1), max(round(height * scale), 1))
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
