"""The one judge of "is it in this picture?". Each check adds clues, and fitted weights give a probability."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from focusgraph_ros.core.boxes import WHOLE, Box
from focusgraph_ros.core.noun_phrases import mentions
from focusgraph_ros.core.things import SEEN, SURE, UNCHECKED, Thing, ThingView
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.core.vectors import Floats, Vectors, spread
from focusgraph_ros.search import vocabulary
from focusgraph_ros.search.looks import Looks
from focusgraph_ros.search.probes import Probe, Query, as_noun, phrase_vectors, probe_for
from focusgraph_ros.search.trace import GAP_S, Glance, spot
from focusgraph_ros.store import reads

MARGIN, LEAST_SIDE = 1.5, 0.2  # of a close-up: around the box, and as a share of the picture
DOUBTFUL = (0.3, 0.9)  # under the first a thing is unlikely; over the second, one view of it is enough
OTHER_VIEWS, CLEARER = 3, 1.0  # so many more are enlarged, and one that scores so much better is the clearest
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
        detected = float(np.mean(sorted(view.detected for view in thing.seen)[-2:]))
        clues = {"match": thing.best.score, "lookalikes": lookalikes}
        return self._rated(thing, thing.best, clues | ({"detector": detected} if detected else {}))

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
        """After its next check: the embedder's close look, the same for its other views, or the MLLM's."""
        if next_check(thing) == "enlarged":
            score, rival = self._enlarged(thing.best, ticket)
            if not thing.best.extent:  # a spot may be too small a part of a large, plain thing to show it
                score = max(score, thing.best.score - 2 * CLEARER)
            again = {"again": score} if self.looks.models.capable else {}  # whose word needs no second view
            return self._rated(thing, thing.best, {"enlarged": score, **again}, rival=rival)
        if next_check(thing) == "again":
            return self._seen_again(thing, ticket)
        thing = self.asked(thing, ticket)
        # A capable MLLM was asked about all the words.
        return self.qualified(thing, ticket) if thing.holds and not self.looks.models.capable else thing

    def asked(self, thing: Thing, ticket: Ticket) -> Thing:
        """After the MLLM's check of an enlarged view."""
        view, query, is_small = thing.best, self.query, not self.looks.models.capable
        frame, box, clues = view.frame, close_up(view.box), {"again": thing.verdict.clues["enlarged"]}
        clues |= thing.verdict.clues
        if query.example is not None:
            if is_small:  # it can't compare two pictures
                return thing.rated(thing.confidence, is_settled=True)
            question = "Does the first image show the same thing as the second?"
        else:
            name = vocabulary.synonyms().get(thing.name, thing.name)  # a small model knows the usual one best
            question = f"Is there a {as_noun(query.label_of(name))} in this image?"
            if not is_small:
                question += (
                    " One that is only printed or on a screen does not count, unless that is what it is."
                )
            box = WHOLE if query.setting or (not is_small and not view.extent) else box
        clues["mllm"] = self.looks.yes(frame, box, question, ticket, query.example)
        return self._rated(thing, view, clues)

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
        flaws = [
            self._setting_flaw(view, ticket),
            (float(not self.is_depicted(thing, ticket)), "it is a picture"),
        ]
        for shown, claims, faults in contests:
            chances = weigh(self.looks, shown, claims, ticket, keep=1)
            flaws.append((float(chances[0] / chances.max()), faults[chances.argmax()]))
        fit, flaw = min(flaws)
        confidence = fit * thing.confidence
        return thing.rated(confidence, flaw=flaw if confidence < SEEN else "")

    def is_depicted(self, thing: Thing, ticket: Ticket) -> bool:
        """Whether a poster or a screen is around it, and it looks more like a poster of the thing too."""
        embedder, depictions = self.looks.embedder, vocabulary.everyday(group="depictions")
        if not set(depictions) <= self.probe.rivals.keys():
            return False  # a picture is what is asked for
        theirs = np.array([self.probe.rivals[name] for name in depictions])

        def looks_so(view: ThingView) -> bool:
            windows = (Box(*window) for window in embedder.windows.tolist())
            around = [view.box.shared(one) > SEEN or one.shared(view.box) > SURE for one in windows]
            views = self.looks.views(view.frame, WHOLE, ticket)[around]
            least = self.probe.matches(views).max() + CLEARER
            if (views @ theirs.T).max() < least:
                return False
            return (views @ phrase_vectors(embedder, [f"poster of a {thing.name}"], ticket).T).max() > least

        # Close up, a poster's edge is out of view, so the far views count too.
        return bool(np.mean(list(map(looks_so, spread(thing.seen, 2 * OTHER_VIEWS)))) >= 1 / OTHER_VIEWS)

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

    def _enlarged(self, view: ThingView, ticket: Ticket) -> tuple[float, str]:
        """Its score, and any other name that fits it better. Enlarged, a chance likeness scores lower."""
        views = _inside(self.looks, view, ticket)
        scores = self.probe.scores(views)
        lead, rival = self.probe.lead(views[scores.argmax()])
        return float(scores.max()), rival if lead < 0 else ""

    def _seen_again(self, thing: Thing, ticket: Ticket) -> Thing:
        """A real thing has some view that shows it well, so the best of several says more than their mean."""
        best, score = thing.best, thing.verdict.clues["enlarged"]
        others = self._other_views(thing) if self.chance(thing) < DOUBTFUL[1] else []
        scores = [self._enlarged(view, ticket)[0] for view in others]
        if max(scores, default=score) > score + CLEARER:
            best = replace(others[int(np.argmax(scores))], confidence=1.0)  # so that it stands for its frame
            thing = thing.with_views([best])
        return self._rated(thing, best, {"again": max([score, *scores])})

    def _other_views(self, thing: Thing) -> list[ThingView]:
        """The clearest of those that depth has placed. Else the frames beside it, and its next clearest."""
        best, *others = thing.clearest
        if best.extent:
            return others[:OTHER_VIEWS]
        own, near = {view.frame.id: view for view in others}, range(best.frame.id - 4, best.frame.id + 5)
        frames = [
            one for one in reads.frames_by_id(self.looks.store, near) if one.stream == best.frame.stream
        ]
        at = next((at for at, one in enumerate(frames) if one.id == best.frame.id), len(frames) + 1)
        beside = [
            replace(own.get(frame.id, best), frame=frame, box=best.box, confidence=0.0)
            for frame in (*frames[:at][-1:], *frames[at + 1 :][:1])
            if self.query.scope.admits(frame) and abs(frame.stamp_ns - best.frame.stamp_ns) <= GAP_S * 1e9
        ]
        others = [view for view in others if all(view.frame.id != one.frame.id for one in beside)]
        return [*beside, *others][:OTHER_VIEWS]

    def _setting_flaw(self, view: ThingView, ticket: Ticket) -> tuple[float, str]:
        """What it is said to be on or by has to be in the picture too."""
        setting = self.query.setting
        if not (named := [one.entity for one in mentions(setting)[0] if one.entity] if setting else []):
            return 1.0, ""
        judge = Judge.of(self.looks, Query(" ".join([*named[0].attributes, named[0].name])), ticket)
        landmark = judge.checked(judge.candidate(ThingView(view.frame), ticket), ticket)
        if judge.chance(landmark) < SURE:
            landmark = judge.asked(landmark, ticket)
        return min(landmark.confidence / DOUBTFUL[0], 1.0), f"it is not {setting}"

    def _rated(self, thing: Thing, view: ThingView, new: dict[str, float], **verdict: str) -> Thing:
        clues = {**thing.verdict.clues, **new}
        chance, is_judged = float(self.looks.embedder.calibration.probability(clues)), "mllm" in clues
        confidence = chance if is_judged else min(chance, UNCHECKED)
        return thing.rated(confidence, view, clues=clues, is_settled=is_judged, **verdict)


def next_check(thing: Thing) -> str:
    return next((check for check in ("enlarged", "again") if check not in thing.verdict.clues), "mllm")


def _inside(looks: Looks, view: ThingView, ticket: Ticket) -> Vectors:
    """The views of its close-up: the whole of it, and the windows whose middle is in the thing's own box."""
    part = close_up(view.box)
    windows = (part.part(Box(*window)) for window in looks.embedder.windows[1:].tolist())
    return looks.views(view.frame, part, ticket)[[True, *(view.box.holds(one.middle) for one in windows)]]
