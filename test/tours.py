"""Memories of a robot that drives past coloured things, and questions to them."""

from functools import cache

from fakes import FakeModels, paint
from recordings import START_NS, frames_from, memory_of, pose_at

from focusgraph_ros.core.answers import Question
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.index.backlog import Backlog
from focusgraph_ros.models.hub import Models
from focusgraph_ros.recall.method import Recall
from focusgraph_ros.settings import Settings

EVERY_FRAME = {"recording.skip_unchanged": False, "recording.clip_frames": 8}
STEP_M = 0.5


def tour(*stretches, start_ns=START_NS, frame="map"):
    """Eight frames, four seconds and four metres, of each colour."""
    pictures = [paint(colour) for colour in stretches for _ in range(8)]
    poses = [pose_at(STEP_M * index, frame=frame) for index in range(len(pictures))]
    return frames_from(pictures, start_ns=start_ns, poses=poses)


def stretches_of(answer):
    return [goal.source_index // 8 for goal in answer.goals]


@cache
def real_tagger():
    return Models(Settings().models)._load_tagger()


class Robot:
    """Its eyes are fake, but it reads requests with the real tagger."""

    def __init__(self, folder, frames, changes=None, *, models=None, worked_off=True, **origin):
        self.settings = Settings().changed(EVERY_FRAME | (changes or {}))
        self.store = memory_of(folder / "memory.db", frames, EVERY_FRAME, **origin)
        self.models = models or FakeModels()
        self.models.tagger = real_tagger()
        self.recall = Recall(self.store, self.models, self.settings)
        if worked_off:
            self.work_off()

    def work_off(self):
        Backlog(self.store, self.models, self.settings).drain()

    def ask(self, text, *choices, timeout_s=60, **fields):
        return self.recall.ask(Question(text, choices, **fields), Ticket.within(timeout_s))
