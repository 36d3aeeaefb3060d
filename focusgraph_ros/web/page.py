"""The page's one file, with its style and its scripts inside."""

from __future__ import annotations

import base64
import hashlib
import json
from importlib.resources import files
from string import Template

from focusgraph_ros.search import vocabulary
from focusgraph_ros.web.floor_plan import Entry

SCRIPTS = (  # they share one scope, in this order
    *("elements", "source", "times", "search", "address", "pictures", "steering", "plan", "timeline"),
    *("actions", "answers", "details", "page"),
)


def render(report: Entry | None = None) -> str:
    """With no `report`, the page reads the memory from the server that gave it."""
    script = "\n".join(_read(f"scripts/{name}.js") for name in SCRIPTS)
    data = {"report": report, "synonyms": vocabulary.synonyms()}
    return Template(_read("page.html")).substitute(
        style=_read("page.css"),
        script=script,
        # The page's policy lets this one script run, and nothing load from elsewhere.
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        sources="data:" if report else "data: 'self'",
        # With no "<" in it, a caption can't close the element that holds it.
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
    )


def _read(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")
