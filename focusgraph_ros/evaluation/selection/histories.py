"""Histories with questions: from memories, from the simulator's scripts, and from made-up tours."""

from __future__ import annotations

import math
import random
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from focusgraph_ros.core.answers import MAX_QUESTION_CHARACTERS
from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.times import SECOND_NS
from focusgraph_ros.evaluation.cases import read_cases
from focusgraph_ros.evaluation.selection.questions import Scene, write_questions
from focusgraph_ros.evaluation.selection.tours import tours
from focusgraph_ros.evaluation.selection.truth import goal_frames
from focusgraph_ros.evaluation.simulator.world import View, World
from focusgraph_ros.selectors.captions import Caption, captioned_clips, captions_of, spans_days, time_of_day
from focusgraph_ros.selectors.training.dataset import Example, History
from focusgraph_ros.settings.recording import RecordingSettings
from focusgraph_ros.store import reads
from focusgraph_ros.store.database import Store
from focusgraph_ros.store.graphs import graphs

QUESTIONS_PER_TOUR = 24
QUESTIONS_PER_CLIP = 4
# Lengths in clips, with their odds. Short tours teach as much for less, and long ones teach the later ids.
TOUR_CLIPS = {24: 6, 48: 8, 96: 3, 160: 2, 450: 0.5}
SIMULATED_CLIPS = 24
CLIPS_PER_ROUND = 4  # at least, of the simulated house
FRAMES_TO_NOTICE = 3


def from_tours(count: int, clips: int | None, chance: random.Random) -> list[History]:
    """`count` tours of at least `clips` clips each, or of mixed lengths."""
    lengths = [clips] * count if clips else chance.choices([*TOUR_CLIPS], [*TOUR_CLIPS.values()], k=count)
    return [_scripted(tour, "tour", chance) for tour in tours(lengths, chance)]


def from_simulator(count: int, clips: int | None, chance: random.Random) -> list[History]:
    """Captions are written from what each frame would show, so nothing is rendered."""
    histories, size = [], RecordingSettings().clip_frames
    rounds = math.ceil((clips or SIMULATED_CLIPS) / CLIPS_PER_ROUND)
    for _ in range(count):
        world = World(chance.randrange(10**6, 10**9), tours=rounds)
        scenes = [_scene(world.views[start : start + size]) for start in range(0, len(world.views), size)]
        histories.append(_scripted(scenes, f"simulator, seed {world.seed}", chance))
    return histories


def from_memory(store: Store, questions: Path | None, chance: random.Random) -> History:
    """With the questions of a labelled file, or else with ones written from the scene graphs."""
    with store.read():
        captions = captions_of(store, captioned_clips(store), spans_days(store))
        described = graphs(store, list(captions))
    if not captions:
        raise InputError(f"{store.path} has no captions; run `focusgraph ingest` without --no-captions.")
    if questions:
        examples = _labelled(store, list(captions), questions)
    else:
        scenes: list[Scene] = [
            (caption, {thing.name.lower()[:80] for thing in described[id_].objects})
            for id_, caption in captions.items()
        ]
        examples = write_questions(scenes, QUESTIONS_PER_CLIP * len(scenes), chance)
    return History(
        source=str(store.path.resolve()),
        labels=f"model-labelled captions, questions from {questions.name}" if questions else "model-labelled",
        clip_ids=list(captions),
        clips=list(captions.values()),
        questions=examples,
    )


def _scripted(scenes: Sequence[Scene], source: str, chance: random.Random) -> History:
    questions = write_questions(scenes, QUESTIONS_PER_TOUR, chance)
    return History(source=source, labels="scripted", clips=[clip for clip, _ in scenes], questions=questions)


def _scene(views: Sequence[View]) -> Scene:
    frames = Counter((placement.colour, placement.name) for view in views for placement in view.near)
    seen = [thing for thing, count in frames.items() if count >= FRAMES_TO_NOTICE]
    rooms = " and the ".join(dict.fromkeys(view.room.name for view in views))
    things = ", ".join(f"{colour} {name}" if colour else name for colour, name in seen) or "none"
    start, end = (time_of_day(view.stamp_ns // SECOND_NS) for view in (views[0], views[-1]))
    text = f"The robot drives through the {rooms}. Objects: {things}."
    return Caption(text=text, start=start, end=end), {name for _, name in seen}


def _labelled(store: Store, clip_ids: list[int], path: Path) -> list[Example]:
    """A clip's grade is the number of its frames that show a goal, over that of the best clip."""
    frames, places = reads.frames_of(store, clip_ids), {id_: place for place, id_ in enumerate(clip_ids)}
    examples = []
    for case in read_cases(path):
        if counts := Counter(places[frame.clip_id] for goal in goal_frames(case, frames) for frame in goal):
            relevance = {place: count / max(counts.values()) for place, count in counts.items()}
            if 0 < len(case.question.text) <= MAX_QUESTION_CHARACTERS:
                examples.append(Example(text=case.question.text, kind=case.kind, relevance=relevance))
    if not examples:
        raise InputError(f"No question of {path} has `goals` or `times` in a captioned clip of {store.path}.")
    return examples
