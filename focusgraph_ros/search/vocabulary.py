"""Everyday names, their synonyms, and the words for qualities. `names.yaml` lists them."""

from __future__ import annotations

from functools import cache
from importlib.resources import files
from itertools import takewhile

import yaml

from focusgraph_ros.core.names import head_name, singular

_SHADES = ("dark", "light", "bright", "pale", "and")


@cache
def _listed() -> dict[str, dict[str, list[list[str]]]]:
    parts = yaml.safe_load(files(__package__).joinpath("names.yaml").read_bytes())
    return {
        part: {group: [entry.split("|") for entry in entries] for group, entries in groups.items()}
        for part, groups in parts.items()
    }


def everyday(*parts: str, group: str = "") -> list[str]:
    """The usual names of "things", of "rivals", or by default of both."""
    groups = (item for part in parts or ("things", "rivals") for item in _listed()[part].items())
    return [names[0] for title, entries in groups if group in ("", title) for names in entries]


@cache
def synonyms() -> dict[str, str]:
    """The usual name for each name."""
    groups = (entries for part in ("things", "rivals") for entries in _listed()[part].values())
    return {name: names[0] for entries in groups for names in entries for name in names}


def usual(name: str) -> str:
    """The same for "Couches" and "sofa"."""
    name = " ".join(name.casefold().split())
    return synonyms().get(name) or synonyms().get(singular(name), singular(name))


def is_kind_of(narrow: str, wide: str) -> bool:
    """Whether every `narrow` is a `wide`. A spare battery is a battery, and a key for the van is no van."""
    words = head_name(narrow.casefold()).split()
    names = [usual(narrow)]
    for start in range(len(words)):
        names.append(usual(" ".join(words[start:])))
        if names[-1] in everyday("things"):  # a trash can is no can
            break
    return bool(wide) and usual(wide) in names


def qualities(name: str) -> tuple[list[str], str]:
    """The words of colour and material that begin a name, and the rest of it. "Orange" alone is a fruit."""
    *before, last = name.replace(",", " ").split() or [""]
    leading = list(takewhile(lambda word: word in _SHADES or unlike(word), before))
    said = [word for word in leading if word not in _SHADES]
    if not said or usual(name) in synonyms():
        return [], name
    return said, " ".join([*before[len(leading) :], last])


def unlike(word: str) -> list[str]:
    """The words of the same kind that can't be true of a thing that `word` is true of."""
    for entries in _listed()["qualities"].values():
        own = [words for words in entries if words[0] == word] or [one for one in entries if word in one]
        if own:
            return [words[0] for words in entries if not any(words[0] in alike for alike in own)]
    return []
