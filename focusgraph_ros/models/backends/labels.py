"""How a local MLLM's choice is read from its logits."""

from __future__ import annotations

from collections.abc import Callable


def first_tokens(
    label: str, encode: Callable[[str], list[int]], decode: Callable[[list[int]], str]
) -> list[int]:
    """The tokens with which a reply can begin to say `label`."""
    cases = {label, label.lower(), label.capitalize()} if len(label) > 1 else {label}
    spellings = [encode(space + case) for case in cases for space in ("", " ")]
    return sorted({ids[0] for ids in spellings if ids and decode(ids[:1]).strip()})
