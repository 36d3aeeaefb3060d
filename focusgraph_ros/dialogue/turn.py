"""One request in a conversation: what it points at, its answer, and any question back."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from num2words import num2words

from focusgraph_ros.core.answers import Answer, Status
from focusgraph_ros.core.things import SEEN, SURE, Thing
from focusgraph_ros.dialogue import agent, referents
from focusgraph_ros.dialogue.conversation import Conversation, Line, Topic
from focusgraph_ros.language.plan import Plan, Target
from focusgraph_ros.recall import wording
from focusgraph_ros.recall.exit import Reply
from focusgraph_ros.recall.inquiry import Inquiry, joined
from focusgraph_ros.recall.replies import UNKNOWN_THING, reply_to
from focusgraph_ros.recall.replies.asked import Asked
from focusgraph_ros.recall.results import Found
from focusgraph_ros.store import reads

MOST_CHOICES = 4  # that are told when the robot asks which
HERE_M = 0.5  # a frame that was taken so near stands for where the robot is
THERE = Target(is_referent=True)


@dataclass
class Turn:
    inquiry: Inquiry
    talk: Conversation  # as it was, and then as this request leaves it
    offers: bool = False  # to go to the answer's goals

    def answer(self) -> Answer:
        """Even a request that stands alone is a conversation: "Is the door open, and how far is it?"."""
        plan, question = self.inquiry.plan(), self.inquiry.question
        others = plan.then
        if (
            self._can_think
            and plan.intent != "goal"
            and others
            and "open" in (p.intent for p in (plan, *others))
        ):
            plan, others = Plan(intent="open"), []
        answers = [self._answer(plan)]
        for other in others:
            if other.intent != "back":
                answers.append(self._answer(other))
            elif answers[0].act == "go":
                answers.append(self._back(other, ends_tour=True))
        answer = joined(answers)
        # Only a request of one part is asked back, so that "yes" can mean only one thing.
        if question.conversation and not others:
            answer = self._asking_back(answer)
        shown = frozenset(one.image_id for one in answer.evidence)
        self.talk = self.talk.with_line(Line(question.text, answer.answer, shown))
        return answer

    @property
    def _can_think(self) -> bool:
        return self.inquiry.looks.models.capable and not self.inquiry.question.choices

    def _answer(self, plan: Plan) -> Answer:
        was_asked, self.talk = self.talk.has_asked, replace(self.talk, has_asked=False)
        if was_asked and self.talk.at is None:
            plan = referents.as_choice(plan)
        if plan.intent in ("no", "stop"):
            return self._aside(plan, Reply("All right.", 1.0))
        if plan.intent == "yes" and not was_asked:
            return self._aside(plan, Reply.declined("I have asked you nothing; say what you would like."))
        if plan.intent == "yes":
            self.talk = replace(self.talk, at=self.talk.at or 0)
            answer = self._about_things(_going(plan, may_drive=True))
        elif plan.intent == "other":
            answer = self._other(plan, was_asked)
        else:
            answer = self._back(plan) if plan.intent == "back" else self._about_things(plan)
        if answer.act == "go":
            self._set_out()
        return answer

    def _about_things(self, plan: Plan) -> Answer:
        inquiry, talk = self.inquiry, self.talk
        said = plan.model_copy(update={"text": plan.text or inquiry.question.text, "then": []})
        known: Sequence[Found] = ()
        if talk.topics and any(target.is_referent for target in plan.targets):
            talk = referents.picked(talk, plan, inquiry.operations().finder.distance_m)
            plan, known = referents.resolved(said, talk, inquiry.looks.store)
        answer = inquiry.answer_to(plan, partial(agent.helped, talk) if self._can_think else reply_to, known)
        self.offers = bool(plan.offer)
        if known and all(one.is_referent for one in plan.targets[: None if plan.intent == "goal" else 1]):
            self.talk = replace(talk, plan=said, is_fresh=True)
        elif topics := Topic.all_of(plan, inquiry.subjects):
            is_tour = plan.intent == "goal" and len(plan.targets) > 1
            is_open = len(inquiry.subjects) > max(len(plan.targets), 1) or referents.leaves_a_choice(said)
            at = None if is_open else 0
            self.talk = replace(talk, plan=said, topics=topics, at=at, is_tour=is_tour, is_fresh=True)
        else:
            self.talk = talk.interrupted()
        return answer

    def _other(self, plan: Plan, was_asked: bool) -> Answer:
        """The last request again, for the next thing that fits it."""
        talk = self.talk
        if talk.is_tour or not (talk.plan and (last := talk.meant[0]).label):
            return self._aside(plan, Reply.declined(UNKNOWN_THING))
        at, topics = (talk.at or 0) + 1, list(talk.topics)

        def search(asked: Asked) -> Reply:
            found = asked.find(last.words, wants_all=True)
            for topic in Topic.all_in(found, [last.words]):
                if topic.thing and not any(map(topic.is_same, topics)):
                    topics.append(topic)
            return Reply(f"I know of no other {last.label}.", found.confidence, Status.NOT_SEEN)

        if at == len(topics) and (answer := self.inquiry.answer_to(plan, search)) and at == len(topics):
            self.talk = talk.interrupted()
            return answer
        self.talk = replace(talk, topics=tuple(topics), at=at, is_fresh=True)
        if talk.plan.intent != "goal" and talk.plan.intent in referents.OF_ONE_THING and not plan.may_drive:
            return self._about_things(
                talk.plan.model_copy(update={"targets": [THERE, *talk.plan.targets[1:]]})
            )
        is_chosen = (plan.may_drive and talk.is_fresh) or (was_asked and talk.at is None and len(topics) == 2)
        answer = self._about_things(_going(plan, may_drive=is_chosen))
        self.offers = (talk.plan.intent == "goal" or plan.may_drive) and not is_chosen
        if all(one.thing and one.thing.placed for one in topics):
            return answer
        return replace(answer, answer=f"{answer.answer} It may be the same one, seen at another time.")

    def _back(self, plan: Plan, ends_tour: bool = False) -> Answer:
        talk, present = self.talk, self.inquiry.present
        left = [one for one in talk.origins if present.distance_m(one) > HERE_M and not ends_tour]
        origins = [Topic(Target(), thing=Thing.certain("", one)) for one in (left or talk.origins)[-1:]]
        if not (origins and (found := origins[0].found(self.inquiry.looks.store))):
            return self._aside(plan, Reply.declined("I don't know where to come back to; name the place."))

        def way_back(asked: Asked) -> Reply:
            text = f"{'Then back' if ends_tour else 'Back'} to where I set out."
            return Reply(text, 1.0, goals=[asked.goal(asked.find())])

        going = _going(plan, may_drive=plan.may_drive or ends_tour)
        stops, self.offers = (*(talk.meant if ends_tour else ()), *origins), not going.may_drive
        self.talk = replace(talk, plan=going, topics=stops, at=0, is_tour=ends_tour, is_fresh=True)
        return self.inquiry.answer_to(going, way_back, [found])

    def _asking_back(self, answer: Answer) -> Answer:
        if not (answer.goals and all(goal.drivable for goal in answer.goals)):
            return answer
        if answer.act == "go" and self.talk.at is None and (question := self._which()):
            answer = question
        elif self.offers and answer.confidence >= SEEN:
            self.talk = replace(self.talk, at=self.talk.at or 0)
            answer = replace(
                answer, answer=f"{answer.answer} Shall I{'' if 'offer' in answer.plan else ' go'}?"
            )
        else:
            return answer
        self.talk = replace(self.talk, has_asked=True)
        return replace(answer, plan=answer.plan | {"asks_back": True})

    def _which(self) -> Answer | None:
        """If several are sure to fit. Sightings with no position may be of one thing, so they don't count."""
        store, distance_m = self.inquiry.looks.store, self.inquiry.operations().finder.distance_m
        fits = [
            (topic, found)
            for topic in self.talk.topics
            if (found := topic.found(store))
            and found.thing
            and found.thing.placed
            and found.confidence >= SURE
        ]
        apart: list[tuple[Topic, Found]] = []  # to go to one of two that stand together is to go to both
        for topic, fit in sorted(fits, key=lambda fit: distance_m(fit[1].value[0])):
            gaps_m = (fit.value[0].extent.gap_m(other.value[0].extent) for _, other in apart)
            apart += [(topic, fit)] * (min(gaps_m, default=math.inf) > HERE_M)
        if len(apart) < 2:
            return None
        topics, known = zip(*apart, strict=True)
        self.talk = replace(self.talk, topics=topics)
        plan = Plan(intent="goal", targets=[topics[0].words])
        return self.inquiry.answer_to(plan, partial(_choice, known[:MOST_CHOICES], len(known)), known)

    def _set_out(self) -> None:
        """A goal needs a frame, by which a later jump or correction of its pose is noticed."""
        present = self.inquiry.present
        frame = reads.newest_frame(self.inquiry.looks.store, present.horizon_ns, only_own=True)
        left = [one for one in self.talk.origins if present.distance_m(one) > HERE_M][-1:]
        is_here = frame and present.distance_m(frame) <= HERE_M
        self.talk = replace(self.talk, origins=(*left, frame) if frame and is_here else ())

    def _aside(self, plan: Plan, reply: Reply) -> Answer:
        self.talk = self.talk.interrupted()
        return self.inquiry.answer_to(plan, lambda _: reply)


def _going(request: Plan, may_drive: bool) -> Plan:
    return Plan(intent="goal", targets=[THERE], may_drive=may_drive, confidence=request.confidence)


def _choice(told: Sequence[Found], count: int, asked: Asked) -> Reply:
    is_one_name = len({one.label for one in told}) == 1
    each = (
        f"the {num2words(number, to='ordinal')} is "
        + wording.listed(["" if is_one_name else asked.named(one.label), asked.place_of(one.value[0])])
        for number, one in enumerate(told, 1)
    )
    text = f"I know of {count}: {'; '.join(each)}. Shall I go to the first, or to another?"
    evidence, confidence = [one.value[0].best for one in told], min(one.confidence for one in told)
    return Reply(text, confidence, goals=[asked.goal(one) for one in told], evidence=evidence)
