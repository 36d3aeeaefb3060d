"""One thing's evidence along the frames that were searched."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from focusgraph_ros.selectors.probes import Probe
from focusgraph_ros.store.records import StoredFrame

CUT_S = 10.0  # what any longer gap between frames counts as


@dataclass(frozen=True)
class Trace:
    probe: Probe
    frames: list[StoredFrame]  # in the order recorded
    scores: NDArray[np.float64]  # logits; NaN for a frame that is not embedded
    is_complete: bool  # no clip that was likely to hold the thing was left out


def end_to_end_s(frames: Sequence[StoredFrame]) -> NDArray[np.float64]:
    """The frames' times with standstills and the gaps between clips closed up, so that hours swamp nothing."""
    gaps_s = [
        min(max(frame.stamp_ns - previous.until_ns, 0) / 1e9, CUT_S)
        if frame.session_id == previous.session_id
        else CUT_S
        for previous, frame in pairwise(frames)
    ]
    return np.cumsum([0.0, *gaps_s])[: len(frames)]
