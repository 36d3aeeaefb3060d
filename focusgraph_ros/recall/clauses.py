"""The targets of a request: its steps, and in each step the "before" and "after" clauses."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Literal

from focusgraph_ros.recall.plan import HERE, MAX_ANCHORS, Anchor, Target
from focusgraph_ros.recall.things import thing_in
from focusgraph_ros.recall.words import Word, Words, listed, noun_phrases, text_of

Relation = Literal["before", "after"]

_RELATIONS: dict[str, Relation] = {
    **dict.fromkeys(listed("before prior until"), "before"),
    **dict.fromkeys(listed("after following since once"), "after"),
}
_SEQUENCE = listed("then finally lastly afterwards afterward followed subsequently")
# In "go to A before going to B" both are goals, where "before you went to B" looks back.
_GOING = listed("go going head heading visit visiting drive driving take taking move moving return returning")


def targets_in(words: Words, in_sequence: bool) -> list[Target]:
    steps = list(_steps(words)) if in_sequence else [words]
    targets: list[Target] = []
    anchors: list[Anchor] = []
    for step in steps:
        main, clauses = _clauses(step)
        stops: dict[Relation, list[Target]] = {"before": [], "after": []}
        for relation, clause in clauses:
            thing = thing_in(clause)
            if thing.name and in_sequence and any(word.text in _GOING for word in clause[:3]):
                stops[relation].append(Target(**thing.model_dump()))
            elif thing.name:
                anchors.append(Anchor(relation=relation, **thing.model_dump()))
        thing = thing_in(main, ordinals_order_steps=len(steps) > 1 or any(stops.values()))
        if thing.name or step is steps[-1]:
            target = Target(
                **thing.model_dump(),
                anchors=anchors[:MAX_ANCHORS],
                near=HERE if re.search(r"\b(?:nearby|(?:near|around) (?:here|me))\b", text_of(main)) else "",
                nearest=any(word.text in ("nearest", "closest") for word in main) and not thing.setting,
            )
            targets += [*stops["after"], target, *stops["before"]]
            anchors = []
    return [target for target in targets if target.name or target.anchors] or targets


def _steps(words: Words) -> Iterator[Words]:
    """The parts of "go to A, then B and finally C"."""
    inside = {at for phrase in noun_phrases(words) for at in range(phrase.start, phrase.end)}
    step: Words = []
    for at, word in enumerate(words):
        if at in inside or not _ends_step(step, word, text_of(words[at : at + 2])):
            step.append(word)
        elif thing_in(_clauses(step)[0]).name:
            yield step
            step = []
        elif word.text == ",":
            step.append(word)
    if step:
        yield step


def _ends_step(step: Words, word: Word, two_words: str) -> bool:
    if word.text == "and":  # unless it joins two things that describe one
        return not any(earlier.text in ("between", "with", *_RELATIONS) for earlier in step)
    return word.text == "," or word.text in _SEQUENCE or two_words in ("after that", "after which")


def _clauses(words: Words) -> tuple[Words, list[tuple[Relation, Words]]]:
    main: Words = []
    clauses: list[tuple[Relation, Words]] = []
    current = main
    for word in words:
        if word.text in _RELATIONS:
            current = []
            clauses.append((_RELATIONS[word.text], current))
            continue
        if word.tag in (",", "WRB", "WP"):
            current = main
        current.append(word)
    return main, clauses
