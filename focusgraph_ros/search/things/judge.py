"""Checking one mark, or one empty place, in a close-up. The weights are those of a sighting's checks."""

from __future__ import annotations

import time
from collections.abc import Mapping
from dataclasses import replace

import cv2
import numpy as np
from scipy.special import logit

from focusgraph_ros.core.boxes import Box
from focusgraph_ros.core.records import StoredFrame
from focusgraph_ros.core.ticket import Effort
from focusgraph_ros.core.vectors import Floats, Vectors
from focusgraph_ros.search.checks import ENLARGED_A_CHECK
from focusgraph_ros.search.looks import LEAST_DOUBT, MLLM_SHARE, Looks
from focusgraph_ros.search.probes import Probe
from focusgraph_ros.search.sightings import SURE
from focusgraph_ros.search.things.marks import Mark, Scene, close_up
from focusgraph_ros.search.things.scenes import Scenes
from focusgraph_ros.store import reads

WORTH_JUDGING = 0.08
OFF_CENTRE = 2.5  # a body that scores this much less than the best of its close-up only stands by the thing
LEAST_LEAD, LEAST_LATER_LEAD = -0.5, -1.5  # over the rivals, in a thing's first close-up and in others
THIN, BACKDROP = 2.5, 200  # a body's height over its width, and the grey around it when it is alone
PLACE_MARGIN = 1.6  # around an empty place, for the error in the pose


class Judge:
    def __init__(
        self,
        looks: Looks,
        scenes: Scenes,
        effort: Effort,
        name: str,
        probe: Probe,
        clues: Mapping[str, float],
        checks: int,
        until: float,
    ) -> None:
        """`clues` are those that all the name's candidates share."""
        self._looks, self._scenes, self._effort = looks, scenes, effort
        self._name, self._probe, self._clues = name, probe, clues
        self._calibration, self._until = looks.embedder.calibration, until
        self._checks, self.has_failed = checks, False
        self.renew()

    def renew(self) -> None:
        self._to_judge, self._to_enlarge = self._checks, ENLARGED_A_CHECK * self._checks

    @property
    def is_spent(self) -> bool:
        return self.has_failed or min(self._to_judge, self._to_enlarge) <= 0 or time.monotonic() > self._until

    def check(self, scene: Scene, mark: Mark, is_expected: bool = False) -> tuple[Mark, float]:
        """The mark, narrowed if it was a spot, and its probability.

        One that is expected, since a thing stood there, has no lookalikes to beat and may need no MLLM.
        """
        box = close_up(mark.box, scene.cloud)
        views, scores = self._enlarged(mark.frame, box)
        heat = self._spread(scene, box, scores)
        if not mark.is_body:
            mark = replace(scene.spot(heat) or mark, score=mark.score)
        is_aside = np.quantile(heat[mark.mask(scene.cloud)], 0.75) < heat.max() - OFF_CENTRE
        if is_aside or self._lead(scene, mark, box, views) < (
            LEAST_LATER_LEAD if is_expected else LEAST_LEAD
        ):
            return mark, 0.0
        if not is_expected and self._owes_it_to_a_neighbour(scene, mark, box):
            return mark, 0.0
        clues = {**({} if is_expected else self._clues), "match": mark.score, "enlarged": float(scores.max())}
        chance = float(self._calibration.probability(clues))
        if is_expected and chance >= SURE:
            return mark, SURE
        rival = self._probe.strongest_rival(views[scores.argmax()])
        return mark, (self._judged(mark.frame, box, clues, rival) or 0.0) if chance >= WORTH_JUDGING else 0.0

    def is_something_else(self, scene: Scene, mark: Mark) -> bool:
        """By the embedder alone."""
        box = close_up(mark.box, scene.cloud)
        return self._lead(scene, mark, box, self._enlarged(mark.frame, box)[0]) < LEAST_LATER_LEAD

    def absence(self, scene: Scene, place: Box, score: float) -> float:
        """The probability that the thing is not at that place. The embedder alone may refute it."""
        box = close_up(place, scene.cloud, PLACE_MARGIN)
        clues = {"match": score, "enlarged": float(self._enlarged(scene.frame, box)[1].max())}
        if self._calibration.probability(clues) > SURE:
            return 0.0
        chance = self._judged(scene.frame, box, clues, "")
        return 0.0 if chance is None else 1 - chance

    def _owes_it_to_a_neighbour(self, scene: Scene, mark: Mark, box: Box) -> bool:
        """A door post scores like what is seen past it, so a thin body is also shown by itself."""
        pixels = mark.mask(scene.cloud)
        if pixels.any(axis=1).sum() < THIN * pixels.any(axis=0).sum():
            return False
        picture = reads.picture(self._looks.store, mark.frame.id)
        shown = cv2.resize(pixels.astype(np.float32), picture.shape[1::-1])[..., None] > 0.25
        alone = box.cut_from(np.where(shown, picture, np.uint8(BACKDROP)))
        views = self._looks.embedder.views([alone], self._effort.ticket)[0]
        return self._lead(scene, mark, box, views) < LEAST_LATER_LEAD

    def _lead(self, scene: Scene, mark: Mark, box: Box, views: Vectors) -> float:
        """Of the name over its strongest rival, at the mark's own pixels."""
        leads = self._probe.matches(views).max(axis=1)
        if self._probe.rivals:
            leads = leads - self._probe.rival_matches(views).max(axis=1)
        return float(np.median(self._spread(scene, box, leads)[mark.mask(scene.cloud)]))

    def _spread(self, scene: Scene, box: Box, scores: Vectors) -> Floats:
        first = min(1, len(scores) - 1)
        return scene.heat([box.part(window) for window in self._scenes.windows[first:]], scores[first:])

    def _enlarged(self, frame: StoredFrame, box: Box) -> tuple[Vectors, Vectors]:
        self._to_enlarge -= 1
        views = self._looks.views(frame, box, self._effort.ticket)
        return views, self._probe.scores(views)

    def _judged(self, frame: StoredFrame, box: Box, clues: dict[str, float], rival: str) -> float | None:
        """None if the MLLM fails. It is not asked about the rival where no reply could matter."""

        def shows(name: str) -> float | None:
            return self._effort.attempt(lambda t: self._looks.shows(frame, None, name, t, box), MLLM_SHARE)

        if (odds := shows(self._name)) is None:
            self.has_failed = True
            return None
        self._to_judge -= 1
        clues = clues | {"mllm": odds}
        if rival and not self._looks.models.capable:
            strongest = float(logit(1 - LEAST_DOUBT))
            worst, best = (
                self._calibration.probability(clues | {"mllm_rival": sign * strongest}) for sign in (1, -1)
            )
            is_open = worst < 0.9 and best > 1 - SURE
            clues["mllm_rival"] = reply if is_open and (reply := shows(rival)) is not None else strongest
        return float(self._calibration.probability(clues))
