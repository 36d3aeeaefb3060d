"""FocusGraph as published: select clips, choose keyframes among their frames, and ask the MLLM."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby

from pydantic import BaseModel, ValidationError

from focusgraph_ros.core.answers import Answer, Question, Span, Status
from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.frames import Picture
from focusgraph_ros.core.records import StoredFrame
from focusgraph_ros.core.things import ThingView
from focusgraph_ros.core.ticket import Effort, Ticket
from focusgraph_ros.language.planner import make_plan
from focusgraph_ros.models.hub import Models
from focusgraph_ros.psfr.programs import keyframes_of, load_select
from focusgraph_ros.recall.exit import evidence_at
from focusgraph_ros.recall.goals import goal_at
from focusgraph_ros.recall.looking import reply
from focusgraph_ros.recall.present import Present
from focusgraph_ros.recall.scopes import scope_of
from focusgraph_ros.search.scope import Scope
from focusgraph_ros.selectors.choice import Selector
from focusgraph_ros.selectors.learned.config import MAX_IDS
from focusgraph_ros.settings import Settings
from focusgraph_ros.store import reads
from focusgraph_ros.store.database import Store


class GoalFrames(BaseModel):
    frames: list[str]


def answer(
    store: Store, models: Models, settings: Settings, selector: Selector, question: Question, effort: Effort
) -> Answer:
    if question.picture is not None:
        raise InputError("The paper's method takes no example picture; set recall.method=sightings.")
    select_keyframes = load_select(settings.selector.keyframes)
    present = Present.of(store, question)
    plan, ticket, stage = make_plan(question, (), models, effort), effort.ticket, effort.stage
    scope = scope_of(question, plan.time, present)
    with stage("select"):
        clip_ids = selector.select(question.text, MAX_IDS, ticket, scope)
    with stage("keyframes"):
        if frames := scope.frames_of(store, clip_ids):
            signals = reads.signals(store, [frame.id for frame in frames])
            frames = reads.frames_by_id(
                store, keyframes_of(signals, settings.recall.keyframes, select_keyframes)
            )
    unsearched = _uncaptioned(store, scope) if selector.reads_captions else ()
    if not frames:
        why = "Some clips have no caption yet, so the selector can't read them." if unsearched else ""
        return Answer(Status.NOT_SEEN, message=why or "The selector chose no clip.", unsearched=unsearched)
    with stage("answer"):
        text, confidence = reply(store, models, question, frames, ticket)
        goals = (
            [] if question.choices else _goal_frames(store, models, question.text, frames, confidence, ticket)
        )
    scores = {frame.id: score for frame, score in goals}
    return Answer(
        Status.ANSWERED,
        text,
        confidence=min(scores.values(), default=confidence),
        goals=tuple(goal_at(frame, question.text, score, present) for frame, score in goals),
        evidence=tuple(
            evidence_at(ThingView(frame, confidence=scores.get(frame.id, 0.0))) for frame in frames
        ),
        plan={"clips": clip_ids, "may_drive": plan.may_drive},
        unsearched=unsearched,
    )


def _goal_frames(
    store: Store, models: Models, task: str, frames: Sequence[StoredFrame], confidence: float, ticket: Ticket
) -> list[tuple[StoredFrame, float]]:
    """A capable model names a frame for each goal. Any other gives each frame a probability, for one goal."""
    lettered = {chr(ord("A") + number): frame for number, frame in enumerate(frames)}
    prompt: list[str | Picture] = ["These are frames of a robot's video, oldest first."]
    for letter, frame in lettered.items():
        prompt += [f"\nFrame {letter}: ", reads.picture(store, frame.id)]
    prompt.append(f"\nTask: {task}\n")
    if models.capable:
        request = (
            "Give the letter of the frame that best shows each place to go to, in the order to visit them."
        )
        written = models.generate([*prompt, request], ticket, max_tokens=64, schema=GoalFrames)
        with suppress(ValidationError, KeyError):
            if letters := GoalFrames.model_validate_json(written).frames:
                return [(lettered[letter], confidence) for letter in letters]
    odds = models.choose(
        [*prompt, "Which frame best shows the place? Answer with its letter."], [*lettered], ticket
    )
    return [(frames[int(odds.argmax())], float(odds.max()))]


def _uncaptioned(store: Store, scope: Scope) -> tuple[Span, ...]:
    spans = []
    runs = groupby(
        reads.clips(store, scope.since_ns, scope.until_ns),
        lambda clip: (clip.session_id, clip.state == "captioned"),
    )
    for (session_id, is_captioned), run in runs:
        if not is_captioned:
            clips = list(run)
            spans.append(Span(session_id, clips[0].start_ns, clips[-1].end_ns))
    return tuple(spans)
