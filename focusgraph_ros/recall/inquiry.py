"""The work on one request: its plan, the reply of its kind, and the exit."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any

from focusgraph_ros.core.answers import Answer, Question, Status
from focusgraph_ros.core.ticket import Effort
from focusgraph_ros.language.plan import Plan
from focusgraph_ros.language.planner import make_plan
from focusgraph_ros.recall import wording
from focusgraph_ros.recall.exit import Reply, answer_of
from focusgraph_ros.recall.finding import Finder
from focusgraph_ros.recall.operations import Operations
from focusgraph_ros.recall.present import Present
from focusgraph_ros.recall.replies import REPLIES
from focusgraph_ros.recall.replies.asked import Asked
from focusgraph_ros.recall.results import Result
from focusgraph_ros.recall.scopes import scope_of
from focusgraph_ros.search.clip_index import ClipIndex
from focusgraph_ros.search.looks import Looks
from focusgraph_ros.search.scope import Scope
from focusgraph_ros.selectors.choice import Selector
from focusgraph_ros.settings import Settings
from focusgraph_ros.store import places
from focusgraph_ros.world.survey import Survey

SELECTED_CLIPS = 8  # by a selector that reads captions
UNNAMED = (
    "nearby",
    "summary",
    "changes",
    "rooms",
    "travelled",
    "stayed",
    "whereabouts",
    "room",
    "describe",
    "check",
    "read",
)


@dataclass
class Inquiry:
    looks: Looks
    settings: Settings
    index: ClipIndex
    selector: Selector
    question: Question
    effort: Effort
    survey: type[Survey] = Survey
    results: list[Result[Any]] = field(default_factory=list)  # of the operations, for an explanation

    def __post_init__(self) -> None:
        self.present = Present.of(self.looks.store, self.question)

    def plan(self) -> Plan:
        with self.effort.stage("plan"):
            taught = [place.name for place in places.places(self.looks.store)]
            return make_plan(self.question, taught, self.looks.models, self.effort)

    def operations(self) -> Operations:
        given = (self.looks, self.settings, self.index, self.present, self.effort, self.question.picture)
        return Operations(Finder(*given, survey=self.survey))

    def answer(self, plan: Plan) -> Answer:
        """To the plan, and to its further questions."""
        first, *others = (self._answer(one) for one in (plan, *plan.then))
        return reduce(_joined, others, first)

    def _answer(self, plan: Plan) -> Answer:
        question = replace(self.question, text=plan.text or self.question.text)
        ops, scope = self.operations(), scope_of(question, plan.time, self.present)
        with self.effort.stage("select"):
            reply = _without_search(plan) or REPLIES[plan.intent](
                Asked(ops, plan, self._narrowed(scope), question)
            )
        with self.effort.stage("keyframes"):
            answer = answer_of(reply, ops, plan, is_choice=bool(question.choices))
        with self.effort.stage("answer"):
            self.results += ops.results
            return replace(answer, plan=plan.shown() | scope.shown())

    def _narrowed(self, scope: Scope) -> Scope:
        """A selector that reads captions decides among the clips that have one."""
        if not self.selector.reads_captions:
            return scope
        clips = self.index.clips(scope)
        chosen = self.selector.select(self.question.text, SELECTED_CLIPS, self.effort.ticket, scope)
        return replace(scope, clip_ids=frozenset([*chosen, *clips["id"][clips["vector_id"] == 0].tolist()]))


def _without_search(plan: Plan) -> Reply | None:
    if plan.intent == "help":
        return Reply(wording.WHAT_TO_ASK, 1.0)
    if plan.intent not in REPLIES:
        return Reply.declined(plan.reason or "I can't answer that.")
    if any(target.is_referent for target in plan.targets) or not (plan.targets or plan.intent in UNNAMED):
        return Reply.declined("I can't tell which thing you mean.")
    return None


def _joined(first: Answer, second: Answer) -> Answer:
    """Only the first may drive, so the second's goals are added only where the first does not."""
    answered = [one for one in (first, second) if one.status is not Status.UNSUPPORTED] or [first]
    return replace(
        first,
        status=answered[0].status,
        answer=f"{first.answer} {second.answer}",
        message=" ".join(dict.fromkeys(filter(None, (first.message, second.message)))),
        confidence=min(one.confidence for one in answered),
        goals=first.goals if first.plan.get("may_drive") else (*first.goals, *second.goals),
        evidence=(*first.evidence, *second.evidence),
        unsearched=tuple(dict.fromkeys((*first.unsearched, *second.unsearched))),
    )
