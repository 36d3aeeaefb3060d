"""The one judge of "is it in this picture?". Each check adds clues, and fitted weights give a probability."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import logit, softmax

from focusgraph_ros.core.boxes import WHOLE, Box
from focusgraph_ros.core.noun_phrases import mentions
from focusgraph_ros.core.things import SEEN, SURE, UNCHECKED, Thing, ThingView, Verdict
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.core.vectors import Floats, Vectors
from focusgraph_ros.search import vocabulary
from focusgraph_ros.search.looks import Looks
from focusgraph_ros.search.probes import Probe, Query, as_noun, phrase_vectors, probe_for
from focusgraph_ros.search.trace import Glance, spot

MARGIN, LEAST_SIDE = 1.5, 0.2  # of a close-up: around the box, and as a share of the picture
DOUBTFUL = (0.3, 0.9)  # between these, a second view is judged
OPPOSITES = {"on": "under", "under": "on", "above": "below", "below": "above", "inside": "outside"}


class Claim(NamedTuple):
    """One of several things that may be true of a view."""

    phrase: str  # for the embedder: "open door"
    question: str  # for the MLLM: "Is the door open?"


def close_up(box: Box) -> Box:
    return box.grown(MARGIN, LEAST_SIDE)


def weigh(looks: Looks, view: ThingView, claims: Sequence[Claim], ticket: Ticket, keep: int = 0) -> Floats:
    """The probability of each claim, given that one holds.

    A small MLLM says yes to most questions, so only its difference between two counts. It is asked about
    the two that the embedder likes best, among which are the first `keep`.
    """
    phrases = phrase_vectors(looks.embedder, [claim.phrase for claim in claims], ticket)
    matches = (_inside(looks, view, ticket) @ phrases.T).max(axis=0)
    asked = [*range(keep), *(keep + np.argsort(-matches[keep:]))][: None if looks.models.capable else 2][:4]
    odds = np.zeros(len(claims))
    odds[asked] = [looks.yes(view.frame, close_up(view.box), claims[n].question, ticket) for n in asked]
    odds[asked] -= odds[asked].mean()
    return softmax(looks.embedder.calibration.odds("choice", {"enlarged": matches, "mllm": odds}))


@dataclass(frozen=True)
class Judge:
    """Of the candidates for one query."""

    looks: Looks
    query: Query
    probe: Probe

    @classmethod
    def of(cls, looks: Looks, query: Query, ticket: Ticket) -> Judge:
        return cls(looks, query, probe_for(query, looks.embedder, ticket))

    def candidate(self, view: ThingView, ticket: Ticket, lookalikes: float = 0.0) -> Thing:
        """For what is in the view's box. In a whole picture, that is the part that matches best."""
        windows, views = self.looks.embedder.windows, self.looks.views(view.frame, WHOLE, ticket)
        shares = np.array([view.box.shared(Box(*window)) for window in windows[1:].tolist()])
        near = views if view.box == WHOLE or not len(shares) else views[1:][shares >= shares.max() / 2]
        glance = Glance.of(self.probe, near)
        box = spot(windows, glance.matches) if view.box == WHOLE else view.box
        view = replace(view, box=box, score=glance.score)
        return self.proposed(Thing(0, self.query.names[glance.alternative], (view,)), lookalikes)

    def proposed(self, thing: Thing, lookalikes: float) -> Thing:
        """With the first clues, which need no model."""
        return self._rated(thing, thing.best, {"match": thing.best.score, "lookalikes": lookalikes})

    def settled(self, thing: Thing, ticket: Ticket, worth: float = 0.0) -> Thing:
        """After all its checks, or as many as it was at least so likely for."""
        while not thing.verdict.is_settled and self.chance(thing) >= worth:
            thing = self.checked(thing, ticket)
        return thing

    def chance(self, thing: Thing) -> float:
        """Without the cap on what is unchecked."""
        if thing.verdict.is_settled:
            return thing.confidence
        return float(self.looks.embedder.calibration.probability(thing.verdict.clues))

    def checked(self, thing: Thing, ticket: Ticket) -> Thing:
        """After its next check: the embedder's close look, or else the MLLM's."""
        clues, view = thing.verdict.clues, thing.best
        if "enlarged" not in clues:
            return self._enlarged(thing, view, ticket)
        thing = self.asked(thing, ticket)
        if DOUBTFUL[0] <= thing.confidence < DOUBTFUL[1]:
            thing = self.seen_again(thing, ticket)
        return self.qualified(thing, ticket) if thing.holds else thing

    def asked(self, thing: Thing, ticket: Ticket) -> Thing:
        """A small model says yes to much, so it is asked about the strongest rival too."""
        view, query, is_small = thing.best, self.query, not self.looks.models.capable
        frame, box, clues = view.frame, close_up(view.box), dict(thing.verdict.clues)
        if query.example is not None:
            if is_small:  # it can't compare two pictures
                return thing.rated(thing.confidence, is_settled=True)
            question = "Does the first image show the same thing as the second?"
            clues["mllm"] = self.looks.yes(frame, box, question, ticket, query.example)
        else:
            box = WHOLE if query.setting or (not is_small and not view.extent) else box
            clues["mllm"] = self.looks.yes(frame, box, self._question(query.label_of(thing.name)), ticket)
        if is_small and thing.verdict.rival:
            clues["mllm_rival"] = self.looks.yes(frame, box, self._question(thing.verdict.rival), ticket)
        if is_small and vocabulary.usual(thing.name) in self._detected_names:
            named = (one for one in self.looks.outlines(frame, ticket) if self.is_its_name(one.name))
            chances = [one.chance for one in named if max(one.box.shared(box), box.shared(one.box)) > SEEN]
            clues["mllm_detector"] = 2 * max(chances, default=0.0) - 1
        return self._rated(thing, view, clues, is_settled=True)

    def seen_again(self, thing: Thing, ticket: Ticket) -> Thing:
        """With the verdict on a second view weighed in. The surer of the two becomes its best."""
        if self.query.example is not None or not (view := _other_view(thing)):
            return thing
        first = {"match": view.score, "lookalikes": thing.verdict.clues.get("lookalikes", 0.0)}
        other = self.asked(
            self._enlarged(Thing(0, thing.name, (view,), Verdict(first)), view, ticket), ticket
        )
        chances = np.clip([thing.confidence, other.confidence], 0.01, 0.99)
        clues = {**thing.verdict.clues, "again": logit(chances.min()), "again_surer": logit(chances.max())}
        return self._rated(thing, view if chances.argmax() else thing.best, clues)

    def qualified(self, thing: Thing, ticket: Ticket) -> Thing:
        """Less likely by each of the request's other words that its best view speaks against."""
        view, (said, noun) = thing.best, vocabulary.qualities(thing.name)
        contests: list[tuple[ThingView, list[Claim], list[str]]] = []
        for word in said:
            words = [word, *(other for other in vocabulary.unlike(word) if other not in said)]
            claims = [Claim(f"{one} {noun}", f"Is the {noun} {one}?") for one in words]
            contests.append((view, claims, [f"it is {one}" for one in words]))
        relation, _, landmark = self.query.setting.partition(" ")
        if relation in OPPOSITES:
            settings = [f"{word} {landmark}" for word in (relation, OPPOSITES[relation])]
            claims = [Claim(f"{noun} {one}", f"Is the {noun} {one}?") for one in settings]
            contests.append((ThingView(view.frame), claims, [f"it is not {self.query.setting}"] * 2))
        flaws = [self._setting_flaw(view, ticket)]
        for shown, claims, faults in contests:
            chances = weigh(self.looks, shown, claims, ticket, keep=1)
            flaws.append((float(chances[0] / chances.max()), faults[chances.argmax()]))
        fit, flaw = min(flaws)
        confidence = fit * thing.confidence
        return thing.rated(confidence, flaw=flaw if confidence < SEEN else "")

    def is_depicted(self, thing: Thing, ticket: Ticket) -> bool:
        return False

    def is_its_name(self, name: str) -> bool:
        return vocabulary.usual(name) in self._usual_names

    @property
    def can_detect(self) -> bool:
        return bool(self._usual_names & self._detected_names)

    @cached_property
    def _usual_names(self) -> set[str]:
        return {vocabulary.usual(vocabulary.qualities(name)[1]) for name in self.query.names}

    @cached_property
    def _detected_names(self) -> set[str]:
        return set(map(vocabulary.usual, self.looks.models.detected_names))

    def _enlarged(self, thing: Thing, view: ThingView, ticket: Ticket) -> Thing:
        """Enlarged, a small thing scores higher and a chance likeness lower."""
        probe, views = self.probe, _inside(self.looks, view, ticket)
        scores = probe.scores(views)
        lead, rival = probe.lead(views[scores.argmax()], probe.rivals)
        clues = {
            **thing.verdict.clues,
            "enlarged": float(scores.max()),
            "enlarged_whole": float(scores[0]),
            "enlarged_lead": lead,
            "enlarged_kin": probe.lead(views[scores.argmax()], probe.kin)[0],
        }
        return self._rated(thing, view, clues, rival=rival)

    def _setting_flaw(self, view: ThingView, ticket: Ticket) -> tuple[float, str]:
        """What it is said to be on or by has to be in the picture too."""
        setting = self.query.setting
        if not (named := [one.entity for one in mentions(setting)[0] if one.entity] if setting else []):
            return 1.0, ""
        judge = Judge.of(self.looks, Query(" ".join([*named[-1].attributes, named[-1].name])), ticket)
        landmark = judge.checked(judge.candidate(ThingView(view.frame), ticket), ticket)
        if judge.chance(landmark) < SURE:
            landmark = judge.asked(landmark, ticket)
        return min(landmark.confidence / DOUBTFUL[0], 1.0), f"it is not {setting}"

    def _rated(
        self, thing: Thing, view: ThingView, clues: dict[str, float], is_settled: bool = False, **rest: str
    ) -> Thing:
        chance = float(self.looks.embedder.calibration.probability(clues))
        is_judged = "mllm" in clues
        confidence = chance if is_judged else min(chance, UNCHECKED)
        return thing.rated(confidence, view, clues=clues, is_settled=is_settled or is_judged, **rest)

    @staticmethod
    def _question(label: str) -> str:
        return f"Is there a {as_noun(label)} in this image?"


def _inside(looks: Looks, view: ThingView, ticket: Ticket) -> Vectors:
    """The views of its close-up: the whole of it, and the windows whose middle is in the thing's own box."""
    part = close_up(view.box)
    windows = (part.part(Box(*window)) for window in looks.embedder.windows[1:].tolist())
    return looks.views(view.frame, part, ticket)[[True, *(view.box.holds(one.middle) for one in windows)]]


def _other_view(thing: Thing) -> ThingView | None:
    """The next clearest. One that was taken right beside the best would only repeat it."""
    best, *others = thing.clearest
    apart = [view for view in others if abs(view.frame.id - best.frame.id) > 1]
    return next(iter(apart or others), None)
