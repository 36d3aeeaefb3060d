"""Episodes in the fake models' world of colours."""

import json
import os
from functools import cache
from pathlib import Path

from fakes import HANG, FakeModels, paint
from recordings import scene, write_folder

FRAMES_A_COLOUR = 10


def pictures_of(colours, height=48):
    """Frames of each colour in turn, each with a strip of its own so that none repeats."""
    pictures = [paint(colour, height) for colour in colours for _ in range(FRAMES_A_COLOUR)]
    for index, picture in enumerate(pictures):
        picture[-4:] = scene(index, 64, 4)
    return pictures


def frames_of(colours, colour):
    first = colours.index(colour) * FRAMES_A_COLOUR
    return [[first, first + FRAMES_A_COLOUR - 1]]


def write_questions(folder, questions):
    (folder / "questions.jsonl").write_text("".join(json.dumps(question) + "\n" for question in questions))


def write_episode(folder, colours=("grey", "red", "green", "blue")):
    write_folder(folder / "frames", pictures_of(colours))
    questions = [
        {"id": colour, "question": f"Where is the {colour} box?", "goals": [frames_of(colours, colour)]}
        for colour in colours[1:]
    ]
    questions.append({"id": "absent", "question": "Where is the magenta box?", "goals": []})
    choices = ["magenta", colours[1]]
    questions.append(
        {
            "id": "choice",
            "question": f"Was the box {colours[1]}, or magenta?",
            "choices": choices,
            "answers": choices[1:],
        }
    )
    write_questions(folder, questions)
    return folder


@cache
def worker_fakes(settings):
    """A worker's models. With HANG_NOTE set, it writes that file and hangs at the magenta box."""
    models = FakeModels(settings)
    if note := os.environ.get("HANG_NOTE"):

        def is_time(texts):
            if "where is the magenta box?" not in [text.lower() for text in texts]:
                return False
            Path(note).touch()
            return True

        models.fail("phrases", HANG, when=is_time)
    return models
