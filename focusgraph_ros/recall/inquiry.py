"""The work on one question. `answer` and `find` are the whole method."""

from __future__ import annotations

import re
import time
from dataclasses import replace
from functools import partial

from focusgraph_ros.core.answers import Answer, Question
from focusgraph_ros.core.ticket import Effort
from focusgraph_ros.language.plan import LAST, Plan, Target, Thing
from focusgraph_ros.language.planner import make_plan
from focusgraph_ros.recall import queries
from focusgraph_ros.recall.notes import noted_sightings
from focusgraph_ros.recall.operators import Finding, choose
from focusgraph_ros.recall.present import Present
from focusgraph_ros.recall.responder import Responder, _Reply
from focusgraph_ros.recall.things.answers import Asked
from focusgraph_ros.recall.things.atlas import Atlas
from focusgraph_ros.recall.things.choice import WITH_GOALS, chosen
from focusgraph_ros.recall.things.routing import ANSWERERS, answer_from_the_map
from focusgraph_ros.search import qualifiers
from focusgraph_ros.search.candidates import Search
from focusgraph_ros.search.checks import Checker
from focusgraph_ros.search.clip_index import ClipIndex
from focusgraph_ros.search.looks import Looks
from focusgraph_ros.search.probes import Query, rival_names
from focusgraph_ros.search.scope import Scope
from focusgraph_ros.search.sightings import SURE, Sighting, Sightings, distinct
from focusgraph_ros.search.signs import Signs
from focusgraph_ros.search.spelling import respelt
from focusgraph_ros.selectors.choice import Selector
from focusgraph_ros.settings import Settings
from focusgraph_ros.store import places

SELECTED_CLIPS = 8  # by a selector that reads captions
CHECKING_SHARE = 0.7  # of the time left, shared among the things still to find


class Inquiry:
    def __init__(
        self, looks: Looks, settings: Settings, index: ClipIndex, question: Question, effort: Effort
    ) -> None:
        self._store, self._models, self._index = looks.store, looks.models, index
        self._question, self._effort = question, effort
        self._present = Present.of(self._store, question)
        self._search = Search(self._store, self._models, settings, index, effort.ticket)
        self._checker, self._signs = Checker(looks, settings, effort), Signs(looks, effort)
        self._responder = Responder(looks, settings, index, question, self._present, effort)
        self._settings, self._atlas = settings, Atlas(looks, settings, index, self._present, effort)
        self._things_left = 1

    def answer(self, selector: Selector) -> tuple[Answer, list[Finding]]:
        with self._effort.stage("plan"):
            plan, scope = self.plan()
        with self._effort.stage("select"):
            scope = self._narrowed(scope, selector)
        if plan.intent not in ANSWERERS:
            return self._by_sightings(plan, scope)
        given = (plan, scope, self._question, self._present, self._settings.recall, self._effort, self._atlas)
        return answer_from_the_map(Asked(*given, lambda other: self._by_sightings(other, scope)[0])), []

    def _by_sightings(self, plan: Plan, scope: Scope) -> tuple[Answer, list[Finding]]:
        find = partial(self.find, intent=plan.intent)
        with self._effort.stage("select"):
            self._things_left = sum(1 + len(target.landmarks) for target in plan.things_to_find)
            findings = [chosen(t, plan, scope, self._atlas, self._present, find) for t in plan.things_to_find]
        return self._responder.respond(plan, findings, scope), findings

    def find(self, thing: Thing, scope: Scope, intent: str = "goal") -> Finding:
        anchors = tuple(self.find(anchor, scope) for anchor in thing.landmarks)
        until = self._time_for_one_thing()
        if intent in WITH_GOALS and (lately := self._on_the_last_visits(thing, scope, until)):
            return lately
        query = self.query_for(thing, scope, intent, anchors)
        if known := queries.known(query, anchors, self._store, self._index):
            return known
        candidates = self._search.candidates(query)
        finding = choose(query, self._checked(candidates, query, until), anchors)
        if finding.sightings or finding.instead or query.text:
            return finding
        if (name := respelt(thing.name, rival_names())) != thing.name:
            return self.find(thing.model_copy(update={"name": name}), scope, intent)
        return replace(finding, instead=self._instead(query, until))

    def plan(self) -> tuple[Plan, Scope]:
        taught = [place.name for place in places.places(self._store)]
        plan = make_plan(self._question, taught, self._models, self._effort)
        scope, _ = queries.scope_of(replace(self._question, text=plan.time), self._present)
        is_answered = plan.intent in ANSWERERS or hasattr(_Reply, f"_{plan.intent}")
        if not is_answered or any(target.is_referent for target in plan.targets):
            plan = Plan.declined(plan.reason or "I can't answer that.")
        return plan, scope

    def query_for(self, thing: Thing, scope: Scope, intent: str, anchors: tuple[Finding, ...] = ()) -> Query:
        query = queries.query_for(thing, scope, anchors, self._store, self._present, self._question.picture)
        return queries.for_intent(query, intent, self._store, self._index)

    def _on_the_last_visits(self, thing: Thing, scope: Scope, until: float) -> Finding | None:
        """A sure sighting near a place that the robot has often passed. It saves reading all those visits."""
        if not (isinstance(thing, Target) and thing.near and thing.name) or thing.anchors or thing.nearest:
            return None
        query = self.query_for(thing.model_copy(update={"near": ""}), scope, "goal")
        if query.occurrence != LAST or places.place(self._store, thing.name):
            return None
        if not (bounds := queries.last_visits(self._store, thing.near, scope, self._present)):
            return None
        query = replace(query, bounds=bounds)
        finding = choose(query, self._checked(self._search.candidates(query), query, until), ())
        return finding if finding.sighting and finding.confidence >= SURE else None

    def _checked(self, candidates: Sightings, query: Query, until: float) -> Sightings:
        """A user's note that places the thing is a sighting too, and so is a sign with its proper name."""
        if query.text:
            read = self._signs.sightings(candidates, query, self._clip_ids(query), until)
            return replace(read, all=self._search.taught.undenied(query, read.all))
        known = self._search.taught.undenied(query, noted_sightings(self._store, query.name, query.bounds))
        if _is_proper_name(query.label, self._question.text):
            written = self._signs.stored(replace(query, text=query.name), self._clip_ids(query))
            written = self._search.taught.undenied(query, written)
            if sure := [one for one in written if one.confidence >= SURE]:
                return replace(candidates, all=distinct([*known, *sure]))
        known = [replace(one, name=query.name) for one in known]
        return self._checker.sightings(replace(candidates, all=[*candidates.all, *known]), query, until)

    def _instead(self, query: Query, until: float) -> Sighting | None:
        """A sure sighting of the bare thing, with what is wrong about its colour, material or setting."""
        bare = replace(query, name=qualifiers.split(query.name)[1], setting="", occurrence=-1)
        if not query.name or bare.label == query.label or time.monotonic() > until:
            return None
        found = self._search.candidates(bare)
        likeliest = sorted(found.all, key=lambda one: -one.confidence)[:1]
        checked = self._checker.sightings(replace(found, all=likeliest), bare, until).all
        if not (checked and checked[0].confidence >= SURE):
            return None
        return replace(checked[0], flaw=self._checker.flaw(checked[0], query))

    def _clip_ids(self, query: Query) -> list[int]:
        return self._index.clips(query.bounds)["id"].tolist()

    def _time_for_one_thing(self) -> float:
        share, self._things_left = CHECKING_SHARE / self._things_left, max(self._things_left - 1, 1)
        return time.monotonic() + share * self._effort.ticket.remaining_s

    def _narrowed(self, scope: Scope, selector: Selector) -> Scope:
        """A selector that reads captions decides among the clips that have one."""
        if not selector.reads_captions:
            return scope
        clips = self._index.clips(scope)
        chosen = selector.select(self._question.text, SELECTED_CLIPS, self._effort.ticket, scope)
        return replace(scope, clip_ids=frozenset([*chosen, *clips["id"][clips["vector_id"] == 0].tolist()]))


def _is_proper_name(label: str, request: str) -> bool:
    """Such as "the White Swan", in a request that is not all in capitals."""
    said = re.search(re.escape(label), request, re.IGNORECASE)
    return bool(said and " " in label and said[0].istitle() and not request.istitle())
