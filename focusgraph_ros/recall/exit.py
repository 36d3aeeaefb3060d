"""The one way out: a reply becomes an answer, which is no surer than the looking was, and says so."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import and_

from focusgraph_ros.core.answers import Answer, Evidence, Goal, Status
from focusgraph_ros.core.things import SEEN, UNCHECKED, ThingView
from focusgraph_ros.forte import selection
from focusgraph_ros.forte.acquisition import normalise
from focusgraph_ros.language.plan import Plan
from focusgraph_ros.recall import wording
from focusgraph_ros.recall.operations import Operations
from focusgraph_ros.recall.results import Found
from focusgraph_ros.search.coverage import NOTICEABLE, Coverage
from focusgraph_ros.search.trace import by_stream, end_to_end_s
from focusgraph_ros.settings import Settings

UNCALIBRATED = "The confidence is not calibrated for these models; see `focusgraph calibrate`."


@dataclass(frozen=True)
class Reply:
    text: str
    confidence: float = 0.0
    status: Status = Status.ANSWERED
    goals: Sequence[Goal] = ()
    is_yes: bool | None = None
    message: str = ""
    evidence: Sequence[ThingView] = ()  # to show before that of the operations

    @classmethod
    def declined(cls, sentence: str) -> Reply:
        return cls(sentence, 0.0, Status.UNSUPPORTED, message=sentence)


def answer_of(reply: Reply, ops: Operations, plan: Plan, is_choice: bool = False) -> Answer:
    """The text of a choice must be that choice alone, so what else there is to say goes in the message."""
    results, finder = ops.results, ops.finder
    found = [each for one in results if isinstance(one, Found) for each in (*one.anchors, one)]
    coverage = reduce(and_, (one.coverage for one in results if one.needs_all), Coverage())
    bound = min(plan.confidence, coverage.share, 1.0 if coverage.is_checked else UNCHECKED)
    if not coverage.is_checked and reply.status is Status.NOT_SEEN:
        bound = min(bound, SEEN)
    shortfall = "" if reply.status is Status.UNSUPPORTED else _shortfall(coverage)
    goals = tuple(replace(goal, confidence=min(goal.confidence, bound)) for goal in reply.goals)
    evidence = _evidence(
        [*reply.evidence, *(view for one in results for view in one.evidence)], found, finder.settings
    )
    seers = dict.fromkeys(one.robot or "this robot" for one in goals or evidence if one.image_id)
    is_credited = (
        seers and reply.status is Status.ANSWERED and any(s.robot for s in ops.present.sessions.values())
    )
    notices = [
        reply.message,
        shortfall,
        *(one.doubt for one in found),
        *(goal.message for goal in goals),
        f"Seen by {', '.join(seers)}." if is_credited else "",
        UNCALIBRATED
        if any(one.trace for one in found) and not finder.looks.embedder.calibration.is_fitted
        else "",
    ]
    return Answer(
        reply.status,
        reply.text if is_choice or not coverage.recorded else f"{reply.text} {shortfall}".strip(),
        " ".join(filter(None, dict.fromkeys(notices))),
        min(reply.confidence, bound),
        goals,
        evidence,
        unsearched=reduce(and_, (one.coverage for one in results), Coverage()).unindexed,
        is_yes=reply.is_yes,
    )


def evidence_at(view: ThingView) -> Evidence:
    frame = view.frame
    box = None if view.box.area == 1 else view.box
    return Evidence(
        frame.id, frame.session_id, frame.source_index, frame.stamp_ns, view.confidence, frame.robot, box
    )


def _shortfall(coverage: Coverage) -> str:
    if not coverage.recorded:
        return wording.NOTHING_RECORDED
    sentences = {
        f"I was recording for only {coverage.recorded:.0%} of that time.": coverage.recorded < NOTICEABLE,
        f"I have not been through {1 - coverage.indexed:.0%} of my pictures yet.": coverage.indexed
        < NOTICEABLE,
        "I could not check everything.": not coverage.is_checked,
    }
    return " ".join(sentence for sentence, holds in sentences.items() if holds)


def _evidence(views: Sequence[ThingView], found: Sequence[Found], settings: Settings) -> tuple[Evidence, ...]:
    """What the reply rests on, then the likeliest candidates, then FORTE's choice of keyframes."""
    chosen: dict[int, ThingView] = {}
    for view in (*views, *(thing.best for one in found if (thing := one.likeliest))):
        chosen.setdefault(view.frame.id, view)
    relevant: dict[int, ThingView] = {}
    for one in found:
        if one.trace and one.trace.frames and one.chances is not None:
            for frame, relevance, chance in zip(
                one.trace.frames, normalise(one.trace.scores), one.chances, strict=True
            ):
                if frame.id not in chosen and relevance >= relevant.get(frame.id, ThingView(frame)).score:
                    relevant[frame.id] = ThingView(
                        frame, confidence=min(float(chance), UNCHECKED), score=relevance
                    )
    if relevant and (count := settings.recall.keyframes - len(chosen)) > 0:
        pool = [relevant[frame.id] for frame in by_stream([view.frame for view in relevant.values()])]
        times_s, scores = end_to_end_s([view.frame for view in pool]), [view.score for view in pool]
        picks = selection.select(times_s, scores, count, times_s[-1], settings.forte.coverage_weight)
        chosen |= {pool[at].frame.id: pool[at] for at in sorted(picks, key=lambda at: -scores[at])}
    return tuple(map(evidence_at, chosen.values()))
