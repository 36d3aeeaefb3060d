"""Models that need no weights, behind the real queue.

Their world is colours: a picture's vector says how much of it is red, green, blue..., a phrase's says which
colours it names, and the MLLM sees "a red box" in a red picture. `paint("red")` makes such a picture.
"""

import json
import re
import threading
import time
import zlib
from collections import defaultdict
from functools import cached_property

import numpy as np

from focusgraph_ros.core.boxes import Box, TextLine
from focusgraph_ros.core.records import SceneGraph
from focusgraph_ros.models.calibration import SHIPPED, Calibration
from focusgraph_ros.models.hub import Models
from focusgraph_ros.models.tags import Phrase, Tagged
from focusgraph_ros.settings.models import ModelSettings

COLOURS = {  # BGR
    "red": (0, 0, 255),
    "green": (0, 255, 0),
    "blue": (255, 0, 0),
    "yellow": (0, 255, 255),
    "cyan": (255, 255, 0),
    "magenta": (255, 0, 255),
    "white": (255, 255, 255),
    "black": (0, 0, 0),
    "grey": (128, 128, 128),
}
DIMENSIONS = 64
VISIBLE_SHARE = 0.1
HANG = "hang"


def paint(colour, height=48, width=64):
    return np.full((height, width, 3), COLOURS[colour], np.uint8)


def colour_shares(picture):
    step = max(min(picture.shape[:2]) // 24, 1)
    pixels = picture[::step, ::step].reshape(-1, 1, 3).astype(np.int32)
    nearest = ((pixels - np.array(list(COLOURS.values()))) ** 2).sum(axis=2).argmin(axis=1)
    return np.bincount(nearest, minlength=len(COLOURS)) / len(nearest)


def colours_in(prompt):
    """The colours that the prompt's pictures show, the most visible first."""
    shares = [colour_shares(part) for part in prompt if not isinstance(part, str)]
    best = dict(zip(COLOURS, np.max(shares, axis=0), strict=True)) if shares else {}
    return sorted((name for name in best if best[name] >= VISIBLE_SHARE), key=lambda name: -best[name])


def words_in(prompt):
    return re.findall(r"\w+", " ".join(part for part in prompt if isinstance(part, str)).lower())


def _text_vector(text, weight_of_other_words):
    vector = np.zeros(DIMENSIONS)
    vector[-1] = 1e-3
    for word in words_in([text]):
        if word in COLOURS:
            vector[list(COLOURS).index(word)] += 1
        else:
            vector[len(COLOURS) + zlib.crc32(word.encode()) % (DIMENSIONS - len(COLOURS))] += (
                weight_of_other_words
            )
    return vector


def _unit(rows):
    vectors = np.array(rows, np.float32).reshape(-1, DIMENSIONS)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


class FakeModels(Models):
    """`Models` with fake weights. The kinds of call are the names of `_Weights`' methods.

    `calls[kind]` lists each call's input, `delay_s[kind]` makes it slow but able to yield, and `fail` scripts
    faults. `reply` and `choice`, functions of the prompt (and the labels), replace what the MLLM would say.
    """

    names = ("wall", "clock", "chair", "shelf", "book", "tape", "rope", "ball")
    detected_names = ()

    def __init__(self, settings=None, *, capable=False, reply=None, choice=None):
        settings = settings or ModelSettings()
        name = "fake/mllm-7B" if capable else "fake/mllm-100M"
        super().__init__(settings.model_copy(update={"profile": "cpu", "mllm": name}))
        self._queue.linger_s = 0.0
        self.reply, self.choice, self.tagger = reply, choice, None
        self.writing = {}  # the lines that are read in a picture of each colour
        self.calls = defaultdict(list)
        self.delay_s = defaultdict(float)
        self._faults = {}
        self._released = threading.Event()

    @cached_property
    def calibration(self):
        """A colour that fills a window is sure, and the MLLM has the last word."""
        match = {"bias": -4.0, "match": 0.6}
        enlarged = {"bias": -4.0, "match": 0.3, "enlarged": 0.3}
        again = {"bias": -4.0, "match": 0.3, "again": 0.3}
        weights = Calibration.read(SHIPPED).weights | {
            "match": match,
            "enlarged": enlarged,
            "again": again,
            "mllm": again | {"mllm": 1.5},
            "none": {"bias": 0.0, "none": -1.0, "none_text": -4.0},
        }
        vectors = dict(zip(self.names, _unit([_text_vector(name, 1) for name in self.names]), strict=True))
        return Calibration(self.settings.embedder, self.mllm_name, weights, vectors)

    def fail(self, kind, fault, times=float("inf"), when=lambda given: True):
        """Make calls of a kind raise `fault`, or hang until `close` if it is HANG. `times=0` mends them."""
        self._faults[kind] = (fault, times, when)

    def close(self):
        self._released.set()
        super().close()

    def _call(self, kind, given, ticket):
        self.calls[kind].append(given)
        fault, times, when = self._faults.get(kind, (None, 0, None))
        if times > 0 and when(given):
            self._faults[kind] = (fault, times - 1, when)
            if fault != HANG:
                raise fault
            self._released.wait()
        for _ in range(round(self.delay_s[kind] / 0.005)):
            ticket.checkpoint()
            time.sleep(0.005)

    def _load(self, role, name):
        return (role == "requests" and self.tagger) or _Weights(self)


def _crop(picture, window):
    left, top, right, bottom = window * np.tile(picture.shape[1::-1], 2)
    return picture[int(top) : int(np.ceil(bottom)), int(left) : int(np.ceil(right))]


class _Weights:
    windows = np.array([(0, 0, 1, 1), (0, 0, 0.5, 1), (0.5, 0, 1, 1)], np.float32)
    logit_scale = 22.0

    def __init__(self, models):
        self.models = models
        self.name = models.settings.mllm

    def views(self, pictures, ticket):
        self.models._call("views", pictures, ticket)
        shares = [colour_shares(_crop(picture, window)) for picture in pictures for window in self.windows]
        vectors = _unit([np.pad(share, (0, DIMENSIONS - len(COLOURS))) for share in shares])
        return vectors.reshape(len(pictures), len(self.windows), DIMENSIONS)

    def phrases(self, texts, ticket):
        self.models._call("phrases", texts, ticket)
        return _unit([_text_vector(text, 0.2) for text in texts])

    def sentences(self, texts, ticket):
        self.models._call("sentences", texts, ticket)
        return _unit([_text_vector(text, 0.5) for text in texts])

    def read(self, picture, ticket):
        self.models._call("read", picture, ticket)
        lines = self.models.writing.get(next(iter(colours_in([picture])), None), ())
        return [TextLine(text, Box(0.1, n / 8, 0.4, (n + 1) / 8), 0.99) for n, text in enumerate(lines)]

    def outlines(self, picture, ticket):
        return []

    def tag(self, text):
        """The things are the coloured ones, or else what follows "the". Only "what" asks about them."""
        coloured = list(re.finditer(rf"\b(?:{'|'.join(COLOURS)}|purple)(?: \w+)?", text))
        things = coloured or re.finditer(r"(?<=\bthe )[\w ]+", text)
        intent = "describe" if text.startswith("What") else "goal"
        tags = frozenset({"first", "last"} & set(text.split()))
        return Tagged(text, intent, tuple(Phrase(*thing.span(), tags=tags) for thing in things))

    def generate(self, prompts, writing, ticket):
        return [self._reply(prompt, writing, ticket) for prompt in prompts]

    def _reply(self, prompt, writing, ticket):
        self.models._call("generate", prompt, ticket)
        ticket.tokens += len(words_in(prompt)) + 64 * sum(not isinstance(part, str) for part in prompt)
        if self.models.reply:
            return self.models.reply(prompt)
        seen = colours_in(prompt)
        description = " ".join(f"A {colour} box is on the floor." for colour in seen) or "Nothing."
        if writing.schema is not SceneGraph:
            return description
        return json.dumps({"description": description, "objects": [{"name": "box", "attributes": seen}]})

    def choose(self, prompt, labels, ticket):
        """Yes if the text names a colour that is seen; among letters, the choices that name one."""
        self.models._call("choose", prompt, ticket)
        ticket.tokens += len(words_in(prompt)) + 64 * sum(not isinstance(part, str) for part in prompt)
        if self.models.choice:
            return np.array(self.models.choice(prompt, labels), float)
        seen = set(colours_in(prompt))
        text = "\n".join(part for part in prompt if isinstance(part, str))
        is_seen = bool(seen & set(words_in(prompt)))
        right = {"yes": is_seen, "no": not is_seen}
        for letter, option in re.findall(r"^(\w)[.)] (.*)$", text, re.MULTILINE):
            right[letter.lower()] = bool(seen & set(words_in([option])))
        weights = np.array([19.0 if right.get(label.lower()) else 1.0 for label in labels])
        return weights / weights.sum()
