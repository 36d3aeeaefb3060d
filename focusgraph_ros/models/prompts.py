"""Preparing a prompt's parts for any MLLM."""

from __future__ import annotations

import re

import cv2

from focusgraph_ros.sources.frames import Picture

LONGEST_SIDE = 672  # pixels: about 430 tokens of Qwen2.5-VL at 4:3
_CONTROL_TOKEN = re.compile(r"<(?=[^\s<>]+>)|\[(?=/?[A-Z_]{3,}\])")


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
