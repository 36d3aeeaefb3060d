"""Putting the template, its style, its scripts and the data into one file."""

from __future__ import annotations

import base64
import hashlib
import json
from collections.abc import Mapping
from importlib.resources import files
from string import Template
from typing import Any

SCRIPTS = ("memory.js", "drawing.js", "timeline.js", "map.js", "details.js", "page.js")


def render(contents: Mapping[str, Any]) -> str:
    script = "\n".join(map(_read, SCRIPTS))
    return Template(_read("page.html")).substitute(
        style=_read("page.css"),
        script=script,
        # The page's policy lets this one script run, and nothing load.
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        # With no "<" in it, a caption can't close the element that holds it.
        data=json.dumps(contents, separators=(",", ":")).replace("<", "\\u003c"),
    )


def _read(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")
