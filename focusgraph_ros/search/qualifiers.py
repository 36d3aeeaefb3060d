"""Checking the words that describe a thing: its colour, its material and its setting.

A small model says yes to most questions, so each word is weighed against the others of its kind.
"""

from __future__ import annotations

import re
from itertools import takewhile
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from focusgraph_ros.core.boxes import WHOLE
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.search.looks import SIDE, Looks
from focusgraph_ros.search.probes import landmark_in, name_probe, phrase_vectors
from focusgraph_ros.search.sightings import UNCHECKED, Sighting

# Each word, with those that people and cameras don't reliably tell from it.
COLOURS = {
    "red": "pink maroon crimson burgundy",
    "orange": "yellow red copper",
    "yellow": "orange gold golden",
    "green": "teal turquoise olive lime",
    "blue": "navy teal turquoise cyan",
    "purple": "pink violet lilac magenta",
    "pink": "red purple magenta",
    "brown": "beige tan bronze copper",
    "beige": "brown white grey cream tan",
    "white": "beige cream silver",
    "grey": "gray silver black white beige",
    "black": "grey",
}
MATERIALS = {
    "wooden": "wood timber bamboo",
    "metal": "steel metallic aluminium aluminum iron",
    "plastic": "rubber",
    "glass": "",
    "fabric": "cloth leather",
    "cardboard": "paper",
    "stone": "concrete brick marble ceramic",
}
OPPOSITES = {"on": "under", "under": "on", "above": "below", "below": "above", "inside": "outside"}
EMBEDDER_WEIGHT = 0.5  # of its logits, beside the MLLM's log odds
LEAD = 0.5  # in log odds, by which another word must win
CLEAR_LEAD = 1.5  # and by which the word asked for must win, once the MLLM has named another
FAINT = 0.2  # the probability under which a landmark is not there

_KINDS = ((COLOURS, "What color is the {}?"), (MATERIALS, "What is the {} made of?"))
_KNOWN = {word for table, _ in _KINDS for item in table.items() for word in " ".join(item).split()}
_SHADES = {"dark", "light", "bright", "pale", "and"}


class Flaw(NamedTuple):
    text: str  # such as "it is red"; empty where the word is only in doubt
    chance: float  # that the request's word is true after all


def split(name: str) -> tuple[list[str], str]:
    """The words of colour and material that begin a name, and the rest of it. "Orange" alone is a fruit."""
    *before, head = re.split(r"[ ,]+", name.strip())
    leading = list(takewhile((_KNOWN | _SHADES).__contains__, before))
    said = [word for word in leading if word in _KNOWN]
    return (said, " ".join([*before[len(leading) :], head])) if said else ([], name)


def flaw(sighting: Sighting, setting: str, looks: Looks, ticket: Ticket) -> Flaw | None:
    """The first of the words about a sighting that its best view contradicts."""
    said, noun = split(sighting.name)
    doubt = None
    for table, question in _KINDS:
        if alike := [family for word in said if (family := _alike(word, table))]:
            reply = looks.reply(sighting.best, question.format(noun), ticket)
            seen = [word for word in re.findall(r"\w+", reply.lower()) if _alike(word, table)]
            if seen and not any(family.intersection(seen) for family in alike):
                asked = next(word for word in said if _alike(word, table))
                if (lead := _lead(seen[0], asked, noun, sighting, looks, ticket)) >= LEAD:
                    return Flaw(f"it is {seen[0]}", float(expit(-lead)))
                doubt = Flaw("", UNCHECKED) if lead > -CLEAR_LEAD else doubt
    return _setting_flaw(sighting, noun, setting, looks, ticket) or doubt


def _alike(word: str, table: dict[str, str]) -> set[str]:
    """The words that may mean the same as `word`; none if it is not of the table's kind."""
    word = "grey" if word == "gray" else word
    heads = [word] if word in table else [head for head, others in table.items() if word in others.split()]
    family = {word, *heads, *(table[word].split() if word in table else ())}
    return family | ({"gray"} if "grey" in family else set()) if heads else set()


def _lead(other: str, asked: str, noun: str, sighting: Sighting, looks: Looks, ticket: Ticket) -> float:
    """The log odds of the other word against the one asked for, by both models."""
    views = looks.views(sighting.best, sighting.box.with_side(SIDE), ticket)
    phrases = phrase_vectors(looks.embedder, [f"{other} {noun}", f"{asked} {noun}"], ticket)
    matches = (views @ phrases.T).max(axis=0)
    odds = [looks.yes(sighting.best, f"Is the {noun} {word}?", ticket) for word in (other, asked)]
    return float(odds[0] - odds[1] + EMBEDDER_WEIGHT * (matches[0] - matches[1]))


def _setting_flaw(sighting: Sighting, noun: str, setting: str, looks: Looks, ticket: Ticket) -> Flaw | None:
    """The landmark has to be in the picture too, and the relation has to beat its opposite."""
    if not (landmark := landmark_in(setting)):
        return None
    frame, text = sighting.best, f"it is not {setting}"
    views = np.concatenate([looks.views(frame, box, ticket) for box in (WHOLE, sighting.box.with_side(SIDE))])
    score = float(name_probe(looks.embedder, landmark, ticket).scores(views).max())
    odds = looks.shows(frame, None, landmark, ticket)
    chance = looks.embedder.calibration.probability({"match": score, "enlarged": score, "mllm": odds})
    if chance < FAINT:
        return Flaw(text, float(chance))
    relation, _, rest = setting.partition(" ")
    if opposite := OPPOSITES.get(relation):
        yes = [looks.yes(frame, f"Is the {noun} {word} {rest}?", ticket) for word in (opposite, relation)]
        if (lead := yes[0] - yes[1]) >= LEAD:
            return Flaw(text, float(expit(-lead)))
    return None
