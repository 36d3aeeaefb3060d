"""The work on one request: its plan, the reply of its kind, and the exit."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any

from focusgraph_ros.core.answers import Answer, Question, Status, Subject
from focusgraph_ros.core.ticket import Effort
from focusgraph_ros.language.plan import Plan
from focusgraph_ros.language.planner import make_plan
from focusgraph_ros.recall.exit import Reply, answer_of, evidence_at
from focusgraph_ros.recall.finding import Finder
from focusgraph_ros.recall.operations import Operations
from focusgraph_ros.recall.present import Present
from focusgraph_ros.recall.replies import REPLIES, reply_to
from focusgraph_ros.recall.replies.asked import Asked
from focusgraph_ros.recall.results import Found, Result
from focusgraph_ros.recall.scopes import scope_of
from focusgraph_ros.search.clip_index import ClipIndex
from focusgraph_ros.search.looks import Looks
from focusgraph_ros.search.scope import Scope
from focusgraph_ros.selectors.choice import Selector
from focusgraph_ros.settings import Settings
from focusgraph_ros.store import places
from focusgraph_ros.world.survey import Survey

SELECTED_CLIPS = 8  # by a selector that reads captions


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
    subjects: Sequence[Found] = ()  # of the last reply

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
        return joined([self.answer_to(one) for one in (plan, *plan.then)])

    def answer_to(
        self, plan: Plan, reply_of: Callable[[Asked], Reply] = reply_to, known: Sequence[Found] = ()
    ) -> Answer:
        """To one question. `known` is what its referents point at."""
        question = replace(self.question, text=plan.text or self.question.text)
        ops, scope = self.operations(), scope_of(question, plan.time, self.present)
        with self.effort.stage("select"):
            searched = self._narrowed(scope) if plan.intent in REPLIES and not known else scope
            reply = reply_of(asked := Asked(ops, plan, searched, question, known))
        with self.effort.stage("keyframes"):
            answer = answer_of(reply, ops, plan, is_choice=bool(question.choices))
        with self.effort.stage("answer"):
            self.results += ops.results
            self.subjects = asked.subjects
            subjects = [Subject(one.target, one.thing_id, one.image_id, one.box) for one in answer.goals] or [
                Subject(one.label, thing.id, thing.best.frame.id, evidence_at(thing.best).box)
                for one in asked.subjects
                if (thing := one.thing)
            ]
            return replace(answer, plan=plan.shown() | scope.shown(), subjects=tuple(subjects))

    def _narrowed(self, scope: Scope) -> Scope:
        """A selector that reads captions decides among the clips that have one."""
        if not self.selector.reads_captions:
            return scope
        clips = self.index.clips(scope)
        chosen = self.selector.select(self.question.text, SELECTED_CLIPS, self.effort.ticket, scope)
        return replace(scope, clip_ids=frozenset([*chosen, *clips["id"][clips["vector_id"] == 0].tolist()]))


def joined(answers: Sequence[Answer]) -> Answer:
    return reduce(_joined, answers)


def _joined(first: Answer, second: Answer) -> Answer:
    """The first decides whether to drive. A goal that was only asked about never becomes one of its stops."""
    is_added = not first.plan.get("may_drive") or first.act == second.act == "go"
    answered = [one for one in (first, second) if one.status is not Status.UNSUPPORTED] or [first]
    return replace(
        first,
        status=answered[0].status,
        answer=first.answer
        if first.answer == second.answer and not second.subjects
        else f"{first.answer} {second.answer}",
        message=" ".join(dict.fromkeys(filter(None, (first.message, second.message)))),
        confidence=min(one.confidence for one in answered),
        goals=(*first.goals, *second.goals) if is_added else first.goals,
        subjects=_subjects(first, second) if is_added else first.subjects,
        evidence=(*first.evidence, *second.evidence),
        unsearched=tuple(dict.fromkeys((*first.unsearched, *second.unsearched))),
    )


def _subjects(*answers: Answer) -> tuple[Subject, ...]:
    with_goals = [answer for answer in answers if answer.goals]
    return tuple(one for answer in with_goals or answers for one in answer.subjects)
