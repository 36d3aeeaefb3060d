"""A simulation of a capable MLLM: a server that judges from the labels, and is wrong one time in twenty.

    python test/simulate_capable.py QUESTIONS.jsonl MEMORY.db [NAME=VALUE ...]

It knows only the frames that are right for the question, so it is told more than a real model could see.
"""

import base64
import math
import random
import sys
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np
from model_server import ModelServer, says

from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.evaluation import tables
from focusgraph_ros.evaluation.cases import read_cases
from focusgraph_ros.evaluation.judging import SLACK_FRAMES, frames_of, judge
from focusgraph_ros.evaluation.scores import Marked, summarise
from focusgraph_ros.models.hub import Models
from focusgraph_ros.recall.method import Recall
from focusgraph_ros.settings import Settings
from focusgraph_ros.store import reads
from focusgraph_ros.store.database import Store

WRONG = 0.05


def thumbnail(picture):
    return cv2.resize(picture, (12, 12), interpolation=cv2.INTER_AREA).ravel().astype(np.float32)


class Oracle:
    def __init__(self, store):
        self.frames = reads.all_frames(store)
        self.thumbnails = np.array([thumbnail(reads.picture(store, frame.id)) for frame in self.frames])
        self.case = None

    def respond(self, body):
        parts = body["messages"][-1]["content"]
        if not any("Is there a" in part.get("text", "") for part in parts):
            return says("Unsure")
        [url] = [part["image_url"]["url"] for part in parts if "image_url" in part]
        picture = cv2.imdecode(np.frombuffer(base64.b64decode(url.partition(",")[2]), np.uint8), 1)
        frame = self.frames[np.abs(self.thumbnails - thumbnail(picture)).sum(axis=1).argmin()]
        truths = [frames_of(target, self.frames).widened(SLACK_FRAMES) for target in self.case.targets]
        is_there = any((frame.session_id, frame.source_index) in truth for truth in truths)
        is_wrong = random.Random(f"{self.case.id} {frame.id}").random() < WRONG
        said, other = ("Yes", "No") if is_there != is_wrong else ("No", "Yes")
        odds = [{"token": said, "logprob": math.log(1 - WRONG)}, {"token": other, "logprob": math.log(WRONG)}]
        return says(said, logprobs={"content": [{"top_logprobs": odds}]})


def main(questions, memory, *assignments):
    with Store(memory) as store, ModelServer() as server:
        oracle, marked = Oracle(store), []
        server.respond = oracle.respond
        changes = {"models.url": server.url, "models.mllm": "served-7B", "models.mllm_kind": "small"}
        settings = Settings().changed(changes | dict(text.split("=", 1) for text in assignments))
        with closing(Models(settings.models)) as models:
            for oracle.case in (case for case in read_cases(Path(questions)) if not case.answers):
                case, answer = (
                    oracle.case,
                    Recall(store, models, settings).ask(oracle.case.question, Ticket()),
                )
                marks = judge(case, answer.to_dict(), oracle.frames)
                marked.append(Marked("simulated", "", case.id, case.kind, answer.status.value, marks))
    print(tables.headline(summarise(marked)))


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) > 2 else sys.exit(__doc__)
