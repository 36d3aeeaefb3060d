"""Questions of place, time and order, written by template from the things that each clip shows."""

from __future__ import annotations

import random
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import zip_longest

from focusgraph_ros.selectors.captions import Caption
from focusgraph_ros.selectors.training.dataset import Example

Scene = tuple[Caption, Collection[str]]  # a clip, and the names of the things in it
Fact = tuple[str, str, dict[int, float]]  # a kind of question, its subject and the clips that answer it

WORDINGS = {
    "plain": (
        "Where is the {}?",
        "Did you see a {}?",
        "Take me to the {}.",
        "What colour was the {}?",
        "Find the {}",
        "What was next to the {}?",
    ),
    "first": (
        "Where did you first see the {}?",
        "Go to the first {} you saw.",
        "When did a {} first appear?",
    ),
    "last": ("Where did you last see the {}?", "Go to the last {} you saw.", "Find the most recent {}."),
    "before": ("What did you see just before the {}?", "Go to where you were before you passed the {}."),
    "after": ("What did you see right after the {}?", "Go to where you were after you passed the {}."),
    "start": ("What did you see at the very beginning?", "Go back to where you started."),
    "end": ("What did you see at the very end?", "Where were you a moment ago?"),
    "clock": ("What did you see at {}?",),
}


def write_questions(scenes: Sequence[Scene], count: int, chance: random.Random) -> list[Example]:
    """Up to `count` questions, as evenly spread over the kinds as the history allows."""
    by_kind = defaultdict(list)
    for kind, subject, relevance in _facts(scenes):
        text = chance.choice(WORDINGS[kind]).format(subject)
        by_kind[kind].append(Example(text=text, kind=kind, relevance=relevance))
    shuffled = [chance.sample(examples, len(examples)) for examples in by_kind.values()]
    return [example for round_ in zip_longest(*shuffled) for example in round_ if example][:count]


def _facts(scenes: Sequence[Scene]) -> Iterator[Fact]:
    showing, during = defaultdict(list), defaultdict(list)
    for place, (caption, things) in enumerate(scenes):
        for thing in sorted(set(things)):
            showing[thing].append(place)
        during[caption.start[:5]].append(place)
    places = range(len(scenes))
    for thing, seen in showing.items():
        yield from _facts_about(thing, seen, places)
    for minute, seen in during.items():
        if minute and len(_runs(seen)) == 1:  # the same minute of two days would be ambiguous
            yield "clock", minute, dict.fromkeys(seen, 1.0)
    yield "start", "", _graded(places[:2])
    yield "end", "", _graded(places[::-1][:2])


def _facts_about(thing: str, seen: list[int], places: range) -> Iterator[Fact]:
    yield "plain", thing, dict.fromkeys(seen, 1.0)
    sightings = _runs(seen)
    if len(sightings) > 1:
        yield "first", thing, _graded(sightings[0])
        yield "last", thing, _graded(sightings[-1][::-1])
        return
    if earlier := places[: seen[0]][::-1]:
        yield "before", thing, _graded(earlier[:2])
    if later := places[seen[-1] + 1 :]:
        yield "after", thing, _graded(later[:2])


def _runs(places: Sequence[int]) -> list[list[int]]:
    runs: list[list[int]] = []
    for place in places:
        if not runs or place != runs[-1][-1] + 1:
            runs.append([])
        runs[-1].append(place)
    return runs


def _graded(places: Sequence[int]) -> dict[int, float]:
    """The first clip answers the question, and the others help."""
    return dict.fromkeys(places, 0.5) | {places[0]: 1.0}
