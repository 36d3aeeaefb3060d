"""The shipped weights, with an MLLM that they were not fitted to."""

import math

import pytest
from scipy.special import logit

from focusgraph_ros.core.things import SEEN, SURE
from focusgraph_ros.models.calibration import SHIPPED, Calibration
from focusgraph_ros.models.interfaces import STATED_CHOICE

STRONG = {"match": 20.0, "enlarged": 20.0, "again": 20.0, "lookalikes": 0.0}
IN_WORDS = logit(STATED_CHOICE)


def unfitted(is_capable):
    shipped = Calibration.read(SHIPPED)
    return shipped.for_models(shipped.embedder, "another/model-7B", is_capable)


@pytest.mark.parametrize("is_capable", [False, True])
def test_its_no_outweighs_any_match_and_its_yes_confirms_one(is_capable):
    no, yes = (unfitted(is_capable).probability(STRONG | {"mllm": said}) for said in (-IN_WORDS, IN_WORDS))
    assert no < SEEN < SURE < yes


def test_one_firm_yes_does_not_make_a_weak_match_sure():
    calibration = unfitted(is_capable=False)
    matches = ({"match": score / 4, "again": score / 4, "lookalikes": math.log(100)} for score in range(80))
    weak = next(clues for clues in matches if calibration.probability(clues) >= 0.12)
    assert calibration.probability(weak | {"mllm": 20.0}) < SURE
