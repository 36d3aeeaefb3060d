"""The task of one episode: make its memory, ask its questions, and mark the answers. It resumes."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from tqdm import tqdm

from focusgraph_ros.core.answers import Answer, Status
from focusgraph_ros.core.errors import DeadlineError, InputError, ModelError
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.dialogue.dialogue import Dialogue
from focusgraph_ros.evaluation import peers
from focusgraph_ros.evaluation.baselines import Baselines, Unchecked
from focusgraph_ros.evaluation.cases import Case
from focusgraph_ros.evaluation.cluster import worker_models
from focusgraph_ros.evaluation.episodes import Episode
from focusgraph_ros.evaluation.judging import Prediction, costs, judge
from focusgraph_ros.evaluation.scores import Marked
from focusgraph_ros.ingest import ingest
from focusgraph_ros.models.hub import Models
from focusgraph_ros.settings import Settings
from focusgraph_ros.settings.models import ModelSettings
from focusgraph_ros.sources.images import read_picture
from focusgraph_ros.store import reads
from focusgraph_ros.store.database import Store
from focusgraph_ros.world.survey import Survey

OURS = "focusgraph"
METHODS = ("uniform", "top-k", "captions", "psfr", "forte", *peers.WEIGHTS, "windows", OURS)
_SURVEYS = {"windows": Unchecked, OURS: Survey}
# A question that ended with any other status is asked again when the run resumes.
SETTLED = (Status.ANSWERED, Status.NOT_SEEN, Status.EMPTY_MEMORY, Status.UNSUPPORTED)


@dataclass(frozen=True)
class Run:
    out: Path
    settings: Settings
    methods: tuple[str, ...] = (OURS,)
    memory_dir: Path | None = None  # else `memories` in `out`
    captions: bool = True
    replies: bool = True  # whether the baselines put questions of fact to the MLLM
    models: Callable[[ModelSettings], Models] = worker_models

    def memory_of(self, episode: Episode) -> Path:
        return episode.memory or (self.memory_dir or self.out / "memories") / f"{episode.name}.db"


def run_episode(run: Run, episode: Episode) -> list[Marked]:
    models = run.models(run.settings.models)
    with _opened(run, episode) as (store, fill):
        ask = _asker(run, store, models)  # first, so that a missing selector is not found after hours
        fill()
        stored = reads.all_frames(store)
        marked = []
        for method in run.methods:
            for case, prediction in zip(episode.cases, _predict(run, episode, method, ask), strict=True):
                marks = judge(case, prediction, stored, is_benchmark=episode.is_benchmark) | costs(prediction)
                if method not in _SURVEYS and not run.replies:
                    marks = {name: mark for name, mark in marks.items() if name not in ("answer", "choice")}
                marked.append(
                    Marked(method, episode.name, case.id, case.kind, _status(prediction), marks, case.tag)
                )
        return marked


@contextmanager
def memory_for(run: Run, episode: Episode) -> Iterator[Store]:
    with _opened(run, episode) as (store, fill):
        fill()
        yield store


@contextmanager
def _opened(run: Run, episode: Episode) -> Iterator[tuple[Store, Callable[[], None]]]:
    """The episode's memory, and a function that ingests what it lacks."""
    path = run.memory_of(episode)
    sources = [episode.open(source, run.settings.camera, **episode.options) for source in episode.sources]
    if not sources and not path.exists():
        raise InputError(
            f"There is no recording beside the questions, and no {path}: give --source or --memory."
        )

    def fill() -> None:
        for source in sources:
            ingest(source, store, run.settings, run.models(run.settings.models), captions=run.captions)

    with Store(path, create=bool(sources)) as store:
        yield store, fill


def _asker(run: Run, store: Store, models: Models) -> Callable[[str, Case], Answer]:
    recalls = {
        method: Dialogue(store, models, run.settings, survey)
        for method, survey in _SURVEYS.items()
        if method in run.methods
    }
    made = cache(lambda kind: kind(store, models, run.settings))

    def ask(method: str, case: Case) -> Answer:
        question, timeout_s = case.question, run.settings.recall.timeout_s
        try:
            if case.choice_pictures:
                question = replace(question, choices=tuple(map(read_picture, case.choice_pictures)))
            question.check()
        except InputError as error:
            return Answer(Status.INVALID_REQUEST, message=str(error))
        if method in recalls:
            return recalls[method].ask(question, Ticket.within(timeout_s))
        wants_reply = run.replies and bool(case.answers)
        try:
            baseline = made(peers.Peers if method in peers.WEIGHTS else Baselines)
            return baseline.ask(method, question, Ticket.within(timeout_s), wants_reply=wants_reply)
        except (ModelError, DeadlineError) as error:
            status = Status.TIMEOUT if isinstance(error, DeadlineError) else Status.MODEL_ERROR
            return Answer(status, message=str(error))

    return ask


def _predict(run: Run, episode: Episode, method: str, ask: Callable[[str, Case], Answer]) -> list[Prediction]:
    """Each is saved as it comes. One is reused only if its question is still the same."""
    path = run.out / "predictions" / method / f"{episode.name}.jsonl"
    saved = {prediction["asked"]: prediction for prediction in _read(path)}
    reusable = [saved[key] for case in episode.cases if (key := _asked(case)) in saved]
    done = {prediction["id"]: prediction for prediction in reusable if _status(prediction) in SETTLED}
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(".part")
    draft.write_text("".join(json.dumps(prediction) + "\n" for prediction in done.values()))
    draft.replace(path)
    waiting = [case for case in episode.cases if case.id not in done]
    with path.open("a") as file:
        for case in tqdm(waiting, f"{episode.name}: {method}", unit="question", disable=None, leave=False):
            line = json.dumps({"id": case.id, "asked": _asked(case)} | ask(method, case).to_dict())
            print(line, file=file, flush=True)
            done[case.id] = json.loads(line)
    return [done[case.id] for case in episode.cases]


def _status(prediction: Prediction) -> str:
    return "degraded" if prediction["degraded"] else prediction["status"]


def _read(path: Path) -> list[Prediction]:
    predictions = []
    for line in path.read_bytes().splitlines() if path.exists() else []:
        with suppress(ValueError):  # the line that was being written when a run was killed
            predictions.append(json.loads(line))
    return predictions


def _asked(case: Case) -> str:
    """A digest of all that a method is told, so that correcting the truth costs no model call."""
    told = (case.id, case.question, [path.name for path in case.choice_pictures], bool(case.answers))
    return hashlib.sha256(repr(told).encode()).hexdigest()[:16]
