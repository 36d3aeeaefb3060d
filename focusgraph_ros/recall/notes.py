"""Users' notes as sightings. A note is one only where it says that the thing is where the note was left."""

from __future__ import annotations

import re

from focusgraph_ros.core.names import plain
from focusgraph_ros.core.things import Thing
from focusgraph_ros.search.scope import Scope
from focusgraph_ros.store import places, reads
from focusgraph_ros.store.database import Store

# Anywhere in a note, these keep a robot away from all that it names.
_WARNING = re.compile(
    r"\b(?:danger\w*|hazard\w*|unsafe|beware|avoid|off[- ]limits|(?:keep|stay) (?:out|away|off|clear)"
    r"|no (?:entry|access|robots?)|(?:never|not|don'?t) (?:\w+ )?(?:enter|come|go|drive|approach))\b"
)
_ABSENCE = re.compile(
    r"\?|\b(?:no|not|never|none|nothing|without|\w+n't|(?:is|are|was|do|does|ca)nt|cannot|out of(?! order)"
    r"|missing|gone|lost|stolen|taken|took|removed|moved|borrowed|returned|used to|was|were|formerly"
    r"|needs?|needed|wanted|should|must|will|would|might|maybe|if|to ?do|ordered|belongs?|goes|go"
    r"|elsewhere|upstairs|downstairs|next door|(?:an)?other|instead|reserved|(?:space|room|place|spot) for)\b"
)
_LEAD = (
    r"(?:(?:note|fyi|the|an?|my|our|your|one|two|three|\d+|here(?: is| are|'s)|there(?: is| are|'s)"
    r"|th(?:is|ese) (?:is|are)(?: where)?|(?:i|we) (?:have )?(?:left|put|keep|found|store|stored"
    r"|parked))\W+)*"
)
_VERB = r"(?:is|are|lives?|hangs?|stands?|sits?|kept|stored|parked|located|left)"
_PLACING = r"(?:in|inside|on|at|by|near|under|behind|beside|next to|above|below|opposite|here)"
# Before a thing, these make it part of what is said about another: "the key to the shed".
_JOINING = rf"\b(?:{_VERB}|{_PLACING}|to|for|of|from|with|about|the|an?|bring|take|get|buy|fetch|find|ask)\b"
_NOT_HERE = (
    r"\b(?:in|at|on) (?:room|building|floor|level|the (?:\w+ )?(?:\w*room|kitchen|garage|office|lab"
    r"|basement))\b"
)


def noted(store: Store, name: str, scope: Scope) -> list[Thing]:
    ids = [frame_id for frame_id, text in places.notes(store) if says_it_is_here(text, name)]
    return [Thing.certain(name, frame) for frame in reads.frames_by_id(store, ids) if scope.admits(frame)]


def says_it_is_here(note: str, name: str) -> bool:
    """Whether the thing is what a sentence is about, and no sentence about it says that it is absent."""
    note, words = plain(note), re.findall(r"\w+", plain(name))
    if not words or _WARNING.search(note):
        return False
    thing = r"\b" + r"\W+(?:\w+\W+)??".join(rf"{word.removesuffix('s')}(?:e?s)?" for word in words) + r"\b"
    sentences = re.findall(r"[^.;!?]+[.;!?]*", note)
    about_it = [text for text in sentences if re.search(rf"{thing}|\b(?:it|they|them)\b", text)]
    if any(_ABSENCE.search(re.sub(thing, "_", text)) for text in about_it):
        return False
    return any(_places(sentence.strip(), thing) for sentence in about_it)


def _places(sentence: str, thing: str) -> bool:
    subject = re.match(rf"{_LEAD}(?P<before>[\w ,'-]*?){thing}(?P<after>.*)", sentence)
    if not subject or re.search(_JOINING, re.sub(r"(?:and|,) (?:the|an?) ", "", subject["before"])):
        return False
    after = subject["after"]
    is_elsewhere = re.search(_NOT_HERE, after) and not re.search(r"\b(?:here|this|these)\b", sentence)
    return not is_elsewhere and bool(re.match(rf"\s*(?:[^\w\s']|$)| (?:{_VERB}|{_PLACING}|and|for)\b", after))
