"""The one owner of the models. Every call blocks, is thread-safe and goes through the queue."""

from __future__ import annotations

import atexit
import json
import math
import string
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from focusgraph_ros.core.boxes import Outline, TextLine
from focusgraph_ros.core.errors import InputError, ModelError
from focusgraph_ros.core.frames import Picture
from focusgraph_ros.core.paths import expanded
from focusgraph_ros.core.ticket import Priority, Ticket
from focusgraph_ros.core.vectors import Vectors
from focusgraph_ros.models import backends, profiles
from focusgraph_ros.models.calibration import SHIPPED, Calibration
from focusgraph_ros.models.faults import ModelUnavailableError
from focusgraph_ros.models.interfaces import (
    Detector,
    Mllm,
    PictureEncoder,
    Prompt,
    SentenceEncoder,
    Tagger,
    TextReader,
    Writing,
)
from focusgraph_ros.models.scheduler import Scheduler
from focusgraph_ros.models.schemas import json_schema
from focusgraph_ros.models.tags import Tagged
from focusgraph_ros.settings.models import ModelSettings

T = TypeVar("T")

AT_ONCE = 4  # clips in a batch on CUDA or a server, and calls that wait on a server
RELOAD_AFTER_S = 60.0  # until then, a model that failed to load fails again at once
_OWN_LABELS = frozenset({"yes", "no", *string.ascii_lowercase})
_MLLM, _TAGGER = ("mllm", ""), ("requests", "request tagger")
_LOADING = threading.Lock()  # transformers changes process-wide state while it loads


class Models:
    """Loads each model when it is first used."""

    def __init__(self, settings: ModelSettings) -> None:
        self.settings = settings
        self.is_tethered = profiles.is_tethered(settings)
        self._tethered = backends.load("mllm", settings.mllm, settings) if self.is_tethered else None
        self._queue = Scheduler()
        # A server's work takes none of the robot's cores, so it waits in a line of its own.
        self._mllm_queue = Scheduler(AT_ONCE) if self.is_tethered else self._queue
        self._loaded: dict[tuple[str, str], Any] = {}
        self._load_failures: dict[tuple[str, str], tuple[float, str]] = {}
        self._mllm_error = ""
        self._loads_ahead = False
        atexit.register(self.close)

    @property
    def capable(self) -> bool:
        """Whether the MLLM can follow a schema. It is not loaded to find out."""
        kind = self.settings.mllm_kind
        return profiles.is_capable(self.mllm_name) if kind == "auto" else kind == "capable"

    @property
    def mllm_name(self) -> str:
        """Empty for a server that is to name its own model, until it has been reached."""
        if mllm := self._loaded.get(_MLLM):
            return mllm.name
        return self.settings.mllm if self.is_tethered else self._local_mllm_name

    @cached_property
    def _local_mllm_name(self) -> str:
        return profiles.mllm_name(self.settings)

    @property
    def clips_at_once(self) -> int:
        """How many clips are best captioned together."""
        return 1 if not self.is_tethered and profiles.device(self.settings) == "cpu" else AT_ONCE

    @cached_property
    def calibration(self) -> Calibration:
        """As in its file, whichever models that was fitted to."""
        return Calibration.read(expanded(self.settings.calibration or SHIPPED))

    def load(self, ticket: Ticket | None = None) -> None:
        """Load every local model now, so that the first question needn't."""
        self._loads_ahead = True
        self._load_all(ticket or Ticket(Priority.EMBEDDING))

    def prepare(self, ticket: Ticket) -> None:
        """Before a question: an MLLM on torch can take minutes to load, so the deadline waits for that.

        Not after `load`, since a caller of the nodes gives up at its own time.
        """
        if self._loads_ahead or self.is_tethered or _MLLM in self._loaded:
            return
        started = time.monotonic()
        with suppress(ModelError):  # it is for the call that needs the model to report
            if not backends.backend_for("mllm", self.mllm_name, self.settings).only:
                self._load_all(Ticket(cancelled=ticket.cancelled))
        ticket.deadline += time.monotonic() - started

    def _load_all(self, ticket: Ticket) -> None:
        self._encoder("pictures", self.settings.embedder, ticket)
        self._encoder("sentences", self.settings.sentence_embedder, ticket)
        self._tagger(ticket)
        if not self.is_tethered:
            self._mllm(ticket)

    def run(self, job: Callable[[], T], ticket: Ticket) -> T:
        """Run any other model's work in its turn. A long job calls `ticket.checkpoint` now and then."""
        return self._queue.run(job, ticket)

    def embedder(self, name: str | None = None) -> Embedder:
        return Embedder(self, name or self.settings.embedder)

    def sentences(self, texts: Sequence[str], ticket: Ticket) -> Vectors:
        encoder: SentenceEncoder = self._encoder("sentences", self.settings.sentence_embedder, ticket)
        return self.run(lambda: encoder.sentences(texts, ticket), ticket)

    def read(self, picture: Picture, ticket: Ticket) -> list[TextLine]:
        reader: TextReader = self._encoder("writing", "RapidOCR", ticket)
        return self.run(lambda: reader.read(picture, ticket), ticket)

    @property
    def detected_names(self) -> Sequence[str]:
        return profiles.DETECTED_NAMES

    def outlines(self, picture: Picture, ticket: Ticket) -> list[Outline]:
        detector: Detector = self._encoder("outlines", profiles.DETECTOR, ticket)
        return self.run(lambda: detector.outlines(picture, ticket), ticket)

    def tag(self, request: str, ticket: Ticket) -> Tagged:
        tagger = self._tagger(ticket)
        return self.run(lambda: tagger.tag(request), ticket)

    def generate(
        self, prompt: Prompt, ticket: Ticket, *, max_tokens: int, schema: type[BaseModel] | None = None
    ) -> str:
        """The reply. A schema is asked for but can't always be enforced, so validate what comes back."""
        return self.generate_each([prompt], Writing(max_tokens, schema), ticket)[0]

    def generate_each(self, prompts: Sequence[Prompt], writing: Writing, ticket: Ticket) -> list[str]:
        """A reply to each prompt, written as one batch."""
        if writing.schema:
            shape = json.dumps(json_schema(writing.schema), separators=(",", ":"))
            prompts = [
                [*prompt, f"\nReply with one line of JSON, to this schema: {shape}"] for prompt in prompts
            ]
        replies = self._ask(lambda mllm: mllm.generate(prompts, writing, ticket), ticket, len(prompts))
        return [_without_fence(reply) for reply in replies] if writing.schema else replies

    def choose(self, prompt: Prompt, options: Sequence[str], ticket: Ticket) -> NDArray[np.float64]:
        """Each option's probability. Options other than yes, no or single letters are listed by letter."""
        if not 1 <= len(options) <= len(string.ascii_uppercase):
            raise InputError(f"A model can choose among 1 to 26 options, not {len(options)}.")
        labels = list(options)
        if not _OWN_LABELS.issuperset(option.lower() for option in options):
            labels = list(string.ascii_uppercase[: len(options)])
            listing = "".join(f"{label}. {option}\n" for label, option in zip(labels, options, strict=True))
            prompt = [*prompt, f"\nChoices:\n{listing}Answer with the letter."]
        return self._ask(lambda mllm: mllm.choose(prompt, labels, ticket), ticket)

    def status(self) -> dict[str, Any]:
        """For diagnostics. It never waits for a model or a server."""
        jobs = [priority for queue in {self._queue, self._mllm_queue} for priority in queue.priorities()]
        failures = [message for _, message in list(self._load_failures.values())]
        names = [name or model.name for (_, name), model in list(self._loaded.items())]
        return {
            "loaded": sorted(filter(None, names)),
            "jobs": len(jobs),
            "question_jobs": jobs.count(Priority.QUESTION),
            "error": next(iter(failures), self._mllm_error),
        }

    def close(self) -> None:
        """Cancel all work and let go of the models."""
        atexit.unregister(self.close)
        self._queue.close()
        self._mllm_queue.close()
        self._loaded.clear()

    def _ask(self, request: Callable[[Mllm], T], ticket: Ticket, prompts: int = 1) -> T:
        ticket.calls += prompts
        try:
            mllm = self._mllm(ticket)
            reply = self._mllm_queue.run(lambda: request(mllm), ticket)
        except ModelError as error:
            self._mllm_error = str(error)
            raise
        self._mllm_error = ""
        return reply

    def _mllm(self, ticket: Ticket) -> Mllm:
        if self._tethered:
            return self._loaded.setdefault(_MLLM, self._tethered)
        return self.model(_MLLM, lambda: self._load("mllm", self.mllm_name), ticket)

    def _encoder(self, role: str, name: str, ticket: Ticket) -> Any:
        return self.model((role, name), lambda: self._load(role, name), ticket)

    def _tagger(self, ticket: Ticket) -> Tagger:
        return self.model(_TAGGER, self._load_tagger, ticket)

    def model(self, key: tuple[str, str], load: Callable[[], T], ticket: Ticket) -> T:
        """The model of a (kind, name), loaded once. Loading outlasts its caller's deadline, for the next."""

        def load_once() -> T:
            with _LOADING:
                if key in self._loaded:
                    return self._loaded[key]
                failed_at, message = self._load_failures.get(key, (-math.inf, ""))
                if time.monotonic() - failed_at < RELOAD_AFTER_S:
                    raise ModelUnavailableError(message)
                try:
                    self._loaded[key] = load()
                except ModelUnavailableError as error:
                    self._load_failures[key] = (time.monotonic(), str(error))
                    raise
                self._load_failures.pop(key, None)
                return self._loaded[key]

        return self._loaded.get(key) or self._queue.run(load_once, ticket, may_be_silent=True)

    def _load(self, role: str, name: str) -> Any:
        return backends.load(role, name, self.settings)

    def _load_tagger(self) -> Tagger:
        return self._load(*_TAGGER)


@dataclass(frozen=True)
class Embedder:
    """Pictures and phrases in one space, as vectors of unit length."""

    models: Models
    name: str

    @property
    def windows(self) -> NDArray[np.float32]:
        """V × 4: each view's left, top, right and bottom as fractions. The first is the whole picture."""
        return self.models._encoder("pictures", self.name, Ticket()).windows

    @property
    def logit_scale(self) -> float:
        """What the model multiplies a cosine by."""
        return self.models._encoder("pictures", self.name, Ticket()).logit_scale

    @property
    def calibration(self) -> Calibration:
        models = self.models
        return models.calibration.for_models(self.name, models.mllm_name, models.capable)

    def views(self, pictures: Sequence[Picture], ticket: Ticket) -> Vectors:
        """n × V × d: a vector for each of `windows`."""
        encoder: PictureEncoder = self.models._encoder("pictures", self.name, ticket)
        return self.models.run(lambda: encoder.views(pictures, ticket), ticket)

    def phrases(self, texts: Sequence[str], ticket: Ticket) -> Vectors:
        encoder: PictureEncoder = self.models._encoder("pictures", self.name, ticket)
        return self.models.run(lambda: encoder.phrases(texts, ticket), ticket)


def _without_fence(reply: str) -> str:
    """The JSON object in a reply that wraps it in Markdown or prose."""
    start, end = reply.find("{"), reply.rfind("}")
    return reply[start : end + 1] if 0 <= start < end else reply
