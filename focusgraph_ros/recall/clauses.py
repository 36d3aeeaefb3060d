"""The targets of a request: its steps, and in each step the "before" and "after" clauses."""

from __future__ import annotations

import re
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
_GOING |= listed("continuing proceeding have")


def targets_in(words: Words, in_sequence: bool) -> list[Target]:
    steps = _steps(words) if in_sequence else [words]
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


def _steps(words: Words) -> list[Words]:
    """The parts of "go to A, then B and finally C". A part that names nothing stays with its neighbour."""
    phrases = noun_phrases(words)
    inside = {at for phrase in phrases for at in range(phrase.start, phrase.end)}
    steps: list[Words] = [[]]
    for at, word in enumerate(words):
        if at not in inside and _ends_step(steps[-1], words[at:]) and _names_a_goal(steps[-1]):
            steps.append([])
        steps[-1].append(Word("then", "RB") if len(steps) > 1 and _is_after_that(words[at:]) else word)
    if len(steps) > 1 and not _names_a_goal(steps[-1]):
        steps[-2:] = [steps[-2] + steps[-1]]
    is_an_aside = len(steps) == 2 and not any(_orders_steps(word) for word in words)
    return [words] if is_an_aside else steps  # "the small table, on wheels"


def _orders_steps(word: Word) -> bool:
    return word.text in _SEQUENCE or word.text in ("and", "next", "after", "before", "first", "second")


def _names_a_goal(step: Words) -> bool:
    return bool(thing_in(_clauses(step)[0]).name)


def _is_after_that(rest: Words) -> bool:
    return text_of(rest[:2]) in ("after that", "after which") and not any(word.is_open for word in rest[2:3])


def _ends_step(step: Words, rest: Words) -> bool:
    if rest[0].text == "and":  # unless it joins two things that make or describe one
        named = next((phrase.end for phrase in noun_phrases(step) if phrase.name), 0)
        is_describing = any(word.text in ("with", "has") for word in step[named:])
        is_describing |= any(word.text in ("between", *_RELATIONS) for word in step)
        is_bare = len(rest) > 1 and rest[1].is_open and any(p.start == 1 for p in noun_phrases(rest))
        return not is_describing and not (is_bare and step and step[0].tag != ",")
    return rest[0].text == "," or rest[0].text in _SEQUENCE or _is_after_that(rest)


def _clauses(words: Words) -> tuple[Words, list[tuple[Relation, Words]]]:
    main: Words = []
    clauses: list[tuple[Relation, Words]] = []
    current = main
    for word in words:
        if word.text in _RELATIONS:
            current = []
            clauses.append((_RELATIONS[word.text], current))
            continue
        resumes = word.text in ("you", "there") and not thing_in(main).name and thing_in(current).name
        if resumes or word.tag in (",", "WRB", "WP"):
            current = main
        current.append(word)
    return main, clauses
