"""Questions with exact answers, from the scripts of an episode's sessions."""

from __future__ import annotations

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timezone
from itertools import groupby
from typing import Any

from focusgraph_ros.evaluation.simulator.things import COLOURS, THINGS
from focusgraph_ros.evaluation.simulator.world import Placement, View, World

Record = dict[str, Any]

NEVER_THERE = ["bicycle", "guitar", "backpack", "television"]
NUMBERS = ["zero", "one", "two", "three"]
WHERE = [
    "Where is the {}?",
    "Take me to the {}.",
    "Where did you last see the {}?",
    "I'm looking for the {}.",
    "Can you find the {} for me?",
    "Any idea where the {} ended up?",
    "Go to the {}.",
]
FIRST = [
    "Where did you first see the {}?",
    "Where was the {} originally?",
    "Go to the place where you saw the {} for the first time.",
]
LAST = ["Where did you see the {} most recently?", "Where was the {} the last time you saw it?"]
BEFORE = ["Where was the {} before you first saw the {}?", "Before you ever saw the {1}, where was the {0}?"]
AFTER = [
    "Where did you see the {} after you last saw the {}?",
    "Since you last saw the {1}, where has the {0} been?",
]
SEVERAL = [
    "Go to the {}, then to the {}.",
    "First find the {} and after that the {}.",
    "Visit the {1} after you visit the {0}.",
]
COLOUR = ["What colour is the {}?", "What was the color of the {}?"]
COUNT = ["How many {}s are there?", "How many {}s were standing together?"]
SEEN = ["Did you see a {}?", "Was there a {} anywhere?", "Have you come across a {}?"]


@dataclass(frozen=True)
class Seen:
    """A placement, and the frames that show it."""

    placement: Placement
    session: int
    views: list[View]

    @property
    def start_ns(self) -> int:
        return self.views[0].stamp_ns

    @property
    def end_ns(self) -> int:
        return self.views[-1].stamp_ns

    @property
    def near_ns(self) -> list[int]:
        return [view.stamp_ns for view in self.views if self.placement in view.near]

    @property
    def ranges(self) -> list[list[int]]:
        runs = groupby(enumerate(view.index for view in self.views), key=lambda pair: pair[1] - pair[0])
        return [[run[0][1], run[-1][1]] for run in (list(pairs) for _, pairs in runs)]


def histories(worlds: Sequence[World]) -> dict[str, list[Seen]]:
    """The places where each thing was seen, oldest first."""
    found: dict[str, list[Seen]] = {}
    for world in worlds:
        for placement in world.things:
            views = [view for view in world.views if placement in view.visible]
            found.setdefault(placement.name, []).append(Seen(placement, world.session, views))
    return found


def questions(worlds: Sequence[World]) -> list[Record]:
    """The questions of an episode, in the format that `focusgraph eval` reads."""
    seed = worlds[0].seed
    rng = random.Random(seed)
    seen = histories(worlds)
    absent = rng.sample([name for name in [*THINGS, *NEVER_THERE] if name not in seen], 4)
    records = [
        *_places(rng, seen, worlds[-1].session),
        *_times(rng, seen),
        *_orders(rng, seen),
        *(_record("absent", _word(rng, WHERE, name), []) for name in absent[:3]),
        *_facts(rng, seen, absent[2:]),
    ]
    return [{"id": f"sim{seed}-{n:03}"} | record for n, record in enumerate(records, 1)]


def _places(rng: random.Random, seen: dict[str, list[Seen]], session: int) -> Iterator[Record]:
    for name, places in seen.items():
        kind = "other_map" if places[-1].session != session else "moved" if len(places) > 1 else "object"
        yield _record(kind, _word(rng, WHERE, name), [places[-1]])
    for _ in range(2):
        names = rng.sample([name for name in seen if seen[name][-1].session == session], 2)
        yield _record("multi", _word(rng, SEVERAL, *names), [seen[name][-1] for name in names])


def _times(rng: random.Random, seen: dict[str, list[Seen]]) -> Iterator[Record]:
    moved = [name for name, places in seen.items() if len(places) > 1]
    rng.shuffle(moved)
    for name, (wordings, which) in zip(moved, [(FIRST, 0), (LAST, -1), (FIRST, 0)], strict=False):
        yield _record("first_last", _word(rng, wordings, name), [seen[name][which]])
    for name in moved[-2:]:
        then, later = seen[name][-2:]
        between = datetime.fromtimestamp((then.end_ns + later.start_ns) / 2e9, timezone.utc)
        yield _record("asked_at", _word(rng, WHERE, name), [then], asked_at=between.isoformat())


def _orders(rng: random.Random, seen: dict[str, list[Seen]]) -> Iterator[Record]:
    """Only where one place alone fits, whether or not a glimpse through a door counts as seeing."""
    before, after = [], []
    for name, places in seen.items():
        for other, anchors in seen.items():
            if len(places) < 2 or len(anchors) > 1:
                continue
            anchor = anchors[0]
            if places[0].near_ns[0] < anchor.start_ns and anchor.near_ns[0] < places[1].start_ns:
                before.append(_record("order", _word(rng, BEFORE, name, other), [places[0]]))
            if places[-2].end_ns < anchor.near_ns[-1] and anchor.end_ns < places[-1].near_ns[-1]:
                after.append(_record("order", _word(rng, AFTER, name, other), [places[-1]]))
    for candidates in (before, after):
        yield from rng.sample(candidates, min(2, len(candidates)))


def _facts(rng: random.Random, seen: dict[str, list[Seen]], absent: list[str]) -> Iterator[Record]:
    for name, places in seen.items():
        looks = {(place.placement.colour, place.placement.count) for place in places}
        colour, count = looks.pop()
        if colour and not looks:
            yield _fact("attribute", _word(rng, COLOUR, name), places, [colour])
        if count > 1 and not looks:
            yield _fact("count", _word(rng, COUNT, name), places, [str(count), NUMBERS[count]])
    for name in rng.sample(list(seen), len(absent)):
        yield _fact("yes_no", _word(rng, SEEN, name), seen[name], ["yes"])
    for name in absent:
        yield _fact("yes_no", _word(rng, SEEN, name), [], ["no"])
    present = rng.choice(list(seen))
    choices = rng.sample([present, *absent], len(absent) + 1)
    yield _fact("choice", "Which of these did you see?", seen[present], [present], choices=choices)
    for name, (*_, last) in seen.items():
        if last.placement.colour and len({place.placement.colour for place in seen[name]}) == 1:
            text = f"Which of these is the colour of the {name}?"
            yield _fact("choice", text, seen[name], [last.placement.colour], choices=list(COLOURS))
            break


def _word(rng: random.Random, wordings: list[str], *names: str) -> str:
    return rng.choice(wordings).format(*names).replace(" a umbrella", " an umbrella")


def _record(kind: str, text: str, goals: list[Seen], **more: Any) -> Record:
    record: Record = {"kind": kind, "question": text, "goals": [goal.ranges for goal in goals]}
    if goals:
        record["sessions"] = [goal.session for goal in goals]
        record["positions"] = [[round(goal.placement.x, 3), round(goal.placement.y, 3)] for goal in goals]
    return record | more


def _fact(kind: str, text: str, places: list[Seen], answers: list[str], **more: Any) -> Record:
    """Any frame of the thing is evidence. A goal names one session, so a thing seen in two has none."""
    sessions = {place.session for place in places}
    record: Record = {"kind": kind, "question": text, "answers": answers, "goals": []}
    if len(sessions) == 1:
        record |= {"goals": [[span for place in places for span in place.ranges]], "sessions": [*sessions]}
    return record | more
