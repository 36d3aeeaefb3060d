"""The thing that a clause names, with the words that describe it and which sighting of it is meant."""

from __future__ import annotations

from focusgraph_ros.recall.plan import Thing
from focusgraph_ros.recall.words import AUXILIARIES, Words, listed, noun_phrases, ordinal, text_of

_BEFORE_A_SPATIAL_TO = listed("next close stuck attached fixed adjacent")


def thing_in(words: Words, ordinals_order_steps: bool = False) -> Thing:
    """In a list of steps, "first go to the door" says nothing of when the door was seen."""
    phrases = noun_phrases(words)
    named = [phrase for phrase in phrases if phrase.name]
    # In "which room has the piano", the room is the answer and the piano is what to look for.
    named = [p for p in named if not p.start or words[p.start - 1].text not in ("which", "what")] or named
    said = [phrase.occurrence for phrase in phrases if not phrase.name or phrase is named[0]]
    said += [
        ordinal(words, at)
        for at in range(len(words))
        if not ordinals_order_steps or any(word.text == "you" for word in words[max(at - 2, 0) : at])
    ]
    occurrence = next(filter(None, said), 0)
    if not named:
        return Thing(occurrence=occurrence)
    name, end = named[0].name, named[0].end
    for phrase in named:
        if phrase.start == end + 1 and words[end].text == "of":
            name, end = f"{name} {text_of(words[end : phrase.end])}", phrase.end
    return Thing(name=name, setting=_setting(words, end), occurrence=occurrence)


def _setting(words: Words, start: int) -> str:
    """What follows a thing's name, up to the last thing named before the clause moves on."""

    def moves_on(at: int) -> bool:
        return words[at].tag in ("PRP", "WRB", ",", "TO") and words[at - 1].text not in _BEFORE_A_SPATIAL_TO

    stop = next(filter(moves_on, range(start, len(words))), len(words))
    ends = [p.end for p in noun_phrases(words) if p.name and start <= p.start and p.end <= stop]
    kept = words[start : max(ends, default=start)]
    return text_of([word for word in kept if word.text not in AUXILIARIES | {"that", "which"}])
