"""From findings to the answer: one method for each intent."""

from __future__ import annotations

from dataclasses import dataclass, replace

from focusgraph_ros.core.answers import Answer, Goal, Question, Status
from focusgraph_ros.core.records import StoredFrame
from focusgraph_ros.core.ticket import Effort
from focusgraph_ros.core.times import EARLIEST_NS
from focusgraph_ros.language import wording
from focusgraph_ros.language.plan import HERE, Plan, Target
from focusgraph_ros.language.states import State, state_in
from focusgraph_ros.models.hub import Models
from focusgraph_ros.recall import evidence, goals
from focusgraph_ros.recall.descriptions import describe, weigh_state
from focusgraph_ros.recall.operators import Finding
from focusgraph_ros.recall.present import Present
from focusgraph_ros.recall.queries import around
from focusgraph_ros.recall.summaries import summarise
from focusgraph_ros.recall.things.goals import answer_of_gone, goal_for, said_gone
from focusgraph_ros.search.clip_index import ClipIndex
from focusgraph_ros.search.looks import Looks
from focusgraph_ros.search.qualifiers import split
from focusgraph_ros.search.scope import Scope
from focusgraph_ros.search.sightings import SURE
from focusgraph_ros.search.signs import Signs
from focusgraph_ros.settings import Settings
from focusgraph_ros.store import places, reads
from focusgraph_ros.store.database import Store
from focusgraph_ros.store.places import NEWEST

PRESUMED = 0.1  # the least confidence in a thing at which a question about it is answered
SURE_OF_STATE = 0.8  # under this, a state ties with its opposite
UNCALIBRATED = "The confidence is not calibrated for these models; see `focusgraph calibrate`."


@dataclass(frozen=True)
class Responder:
    looks: Looks
    settings: Settings
    index: ClipIndex
    question: Question
    present: Present
    effort: Effort

    @property
    def store(self) -> Store:
        return self.looks.store

    @property
    def models(self) -> Models:
        return self.looks.models

    def respond(self, plan: Plan, findings: list[Finding], scope: Scope) -> Answer:
        if plan.intent == "unsupported":
            return _declined(f"{plan.reason} {wording.WHAT_TO_ASK}", plan)
        with self.effort.stage("keyframes"):
            shown = evidence.keyframes(findings, self.settings)
        with self.effort.stage("answer"):
            frames = {
                frame.id: frame for frame in reads.frames_by_id(self.store, [e.image_id for e in shown])
            }
            keyframes = [frames[e.image_id] for e in shown if e.image_id in frames]
            reply = _Reply(**vars(self), plan=plan, findings=findings, scope=scope, keyframes=keyframes)
            answer = getattr(reply, f"_{plan.intent}")()
        answer = replace(answer, evidence=answer.evidence or tuple(shown), plan=plan.shown() | scope.shown())
        answer = evidence.qualified(answer, findings, self.index)
        notices = [answer.message, *(finding.doubt for finding in findings)]
        if evidence.searches_of(findings) and not self.looks.embedder.calibration.is_fitted:
            notices.append(UNCALIBRATED)
        return replace(
            answer,
            message=" ".join(filter(None, dict.fromkeys(notices))),
            confidence=min(answer.confidence, plan.confidence),
            goals=tuple(replace(g, confidence=min(g.confidence, plan.confidence)) for g in answer.goals),
        )


def _declined(sentence: str, plan: Plan) -> Answer:
    return Answer(Status.UNSUPPORTED, sentence, sentence, plan=plan.shown())


@dataclass(frozen=True)
class _Reply(Responder):
    plan: Plan
    findings: list[Finding]
    scope: Scope
    keyframes: list[StoredFrame]

    def _goal(self) -> Answer:
        if missing := self._missing():
            return missing
        is_of_now = self.plan.intent == "goal" and not self.plan.is_of_past
        if is_of_now and (gone := answer_of_gone(self.findings, self.question.text, self.present)):
            return gone
        found = [self._goal_for(finding) for finding in self.findings]
        return Answer(
            Status.ANSWERED,
            " ".join(map(self._where, found, self.findings)),
            " ".join(dict.fromkeys(goal.message for goal in found if goal.message)),
            min(goal.confidence for goal in found),
            tuple(found),
        )

    def _where(self, goal: Goal, finding: Finding) -> str:
        """Where words were not read in full, the reply has those that were."""
        if finding.thing and finding.thing.is_gone:
            return said_gone(finding.thing, wording.named(goal.target, self.question.text), self.present)
        if (seen := finding.sighting) and seen.words and seen.confidence < SURE:
            goal = replace(goal, target=f'the words "{seen.words}"')
        return wording.where(goal, places.notes(self.store), self.question.text)

    def _when(self) -> Answer:
        if missing := self._missing():
            return missing
        answer = self._goal()
        if not (times := list(map(self._time_of, self.findings, self.plan.targets))) or not all(times):
            return _declined("I can tell only when I was at a place, or when I saw a thing.", self.plan)
        return replace(answer, answer=" ".join(times))

    def _time_of(self, finding: Finding, target: Target) -> str:
        """A frame stands for as long as its view stayed the same: "first" is its start, "last" its end."""
        if not finding.sighting:
            return ""
        frame = finding.sighting.best
        is_first = (target.occurrence or target.usual_occurrence) > 0
        moment_ns = frame.stamp_ns if is_first else min(frame.until_ns, self.present.horizon_ns)
        age_s = self.present.age_s(replace(frame, until_ns=moment_ns))
        return wording.when(self.present.local(moment_ns, frame.session_id), age_s)

    def _times(self) -> Answer:
        if missing := self._missing():
            return missing
        [finding, *_] = self.findings
        count = len(finding.sightings)
        bound = "At least " if finding.searched and not finding.searched.coverage.is_complete else ""
        return Answer(
            Status.ANSWERED, f"{bound}{count} {'time' if count == 1 else 'times'}.", "", finding.confidence
        )

    def _exists(self) -> Answer:
        if missing := self._missing():
            return replace(missing, answer=f"No. {missing.answer}")
        answer = self._goal()
        return replace(answer, answer=f"Yes. {answer.answer}")

    def _which(self) -> Answer:
        seen = [(finding.sighting, name) for finding, name in self._options() if finding.sighting]
        occurrence = self.plan.targets[0].occurrence
        if not (seen and occurrence):
            finding, name = max(self._options(), key=lambda option: option[0].confidence)
            return Answer(Status.ANSWERED if seen else Status.NOT_SEEN, name, confidence=finding.confidence)
        seen.sort(
            key=lambda option: option[0].frames[0 if occurrence > 0 else -1].order, reverse=occurrence < 0
        )
        sighting, name = seen[min(abs(occurrence), len(seen)) - 1]
        return Answer(Status.ANSWERED, name, confidence=sighting.confidence)

    def _which_not(self) -> Answer:
        finding, name = min(self._options(), key=lambda option: option[0].confidence)
        return Answer(Status.ANSWERED, name, confidence=1 - finding.confidence)

    def _sequence(self) -> Answer:
        """By the first sighting of each."""
        if missing := self._missing():
            return missing
        if len(firsts := [f.sightings[0].frames[0] for f in self.findings if f.sightings]) != 2:
            return self._describe()
        word = "before" if firsts[0].order < firsts[1].order else "after"
        said = [option for option in self.question.options if word in option.lower()]
        confidence = min(finding.confidence for finding in self.findings)
        return Answer(Status.ANSWERED, said[0] if said else f"{word.title()}.", confidence=confidence)

    def _options(self) -> list[tuple[Finding, str]]:
        names = self.question.options
        if len(names) != len(self.findings):
            names = [finding.label for finding in self.findings]
        return list(zip(self.findings, names, strict=True))

    def _check(self) -> Answer:
        if state := self._state_asked():
            return self._state(state)
        return self._describe(is_yes_or_no=not self.question.choices)

    def _state_asked(self) -> State | None:
        if self.question.choices or not self.findings:
            return None
        return state_in(self.question.text, self.plan.targets[0].name)

    def _state(self, state: State) -> Answer:
        if missing := self._missing():
            return missing
        [finding, *_] = self.findings
        chance = weigh_state(state, self.keyframes, finding, self.store, self.models, self.effort)
        if (confidence := max(chance, 1 - chance)) < SURE_OF_STATE:
            return _declined(f"I can't tell {state.name} from {state.opposite} in what I saw.", self.plan)
        word = state.name if chance > 0.5 else state.opposite
        text = f"{word.capitalize()}." if state.is_either else "Yes" if word == state.name else "No"
        return Answer(Status.ANSWERED, text, confidence=min(confidence, finding.confidence))

    def _read(self) -> Answer:
        """From the reader alone: a small MLLM makes up what it can't read."""
        if not self.findings:
            return _declined("Say what I should read, such as the sign by the door.", self.plan)
        [finding, *_] = self.findings
        signs = Signs(self.looks, self.effort)
        read, chance = signs.writing_on(finding.sighting) if finding.sighting else ("", 0.0)
        if not read:
            text = (
                f"I have read nothing on {wording.named(finding.label, self.question.text, is_seen=False)}."
            )
            return Answer(Status.NOT_SEEN, text, confidence=1 - finding.confidence)
        return Answer(Status.ANSWERED, f'It says "{read}".', "", finding.confidence * chance)

    def _describe(self, is_yes_or_no: bool = False) -> Answer:
        """A thing that is only doubtful is still described, since the question takes it for granted."""
        if (state := self._state_asked()) and state.is_either:
            return self._state(state)
        finding = next(iter(self.findings), None)
        is_absent = finding and finding.confidence < PRESUMED and not self.question.choices
        if is_absent or not self.keyframes:
            missing = self._missing() or Answer(Status.NOT_SEEN, wording.NOTHING_RECORDED, confidence=1.0)
            return replace(missing, answer=f"No. {missing.answer}") if is_yes_or_no else missing
        text, confidence = describe(
            self.question, self.keyframes, finding, self.store, self.models, self.effort, is_yes_or_no
        )
        if finding and not self.question.choices:
            confidence = min(confidence, finding.confidence)
        return Answer(Status.ANSWERED, text, confidence=confidence)

    def _nearby(self) -> Answer:
        near = next((target.near or target.name for target in self.plan.targets), "") or HERE
        return self._summary(around(self.store, near, self.scope, self.present, NEWEST))

    def _summary(self, scope: Scope | None = None) -> Answer:
        count, horizon_ns = self.settings.recall.keyframes, self.present.horizon_ns
        return summarise(
            self.question,
            scope or self.scope,
            self.index.clips(scope or self.scope),
            count,
            horizon_ns,
            self.store,
            self.models,
            self.effort,
        )

    def _missing(self) -> Answer | None:
        """A tour with a stop missing gives no goals at all."""
        if not (missing := [finding for finding in self.findings if not finding.is_found]):
            return None
        confidence = 1 - min(finding.confidence for finding in missing)
        sought = [
            (f.label, t) for f, t in zip(self.findings, self.plan.targets, strict=True) if not f.is_found
        ]
        is_timed = self.scope.since_ns > EARLIEST_NS or self.scope.until_ns < self.present.now_ns
        text = wording.not_seen(sought, self.question.text, any(f.sightings for f in missing), is_timed)
        instead = [wording.but(split(other.name)[1], other.flaw) for f in missing if (other := f.instead)]
        return Answer(Status.NOT_SEEN, " ".join([text, *instead]), confidence=confidence)

    def _goal_for(self, finding: Finding) -> Goal:
        if finding.place:
            return goals.goal_of(finding.place, self.present)
        if finding.thing:
            goal = goal_for(finding.thing, self.present, self.settings.recall, finding.label)
            return replace(goal, confidence=finding.confidence)
        sighting, searched, settings = finding.sighting, finding.searched, self.settings.recall
        assert sighting
        goal = goals.goal_at(
            self.store, sighting.best, finding.label, finding.confidence, self.present, settings
        )
        if searched is None:
            return goal
        windows = self.looks.embedder.windows
        return goals.with_position(
            self.store, goal, sighting, searched.trace, windows, self.present, settings
        )
