"""Predicting relevance over time with a banded Gaussian process: appendix B.1 of the FORTE paper."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from numpy.linalg import LinAlgError

from focusgraph_ros.core.vectors import Floats

HALF_BANDWIDTH = 128  # w
MAX_HALF_BANDWIDTH = 1024
MAX_RECOVERY_NOISE = 1e-3


def predict(seen_s: Floats, scores: Floats, unseen_s: Floats, length_scale_s: float, noise: float) -> Floats:
    """The posterior mean μ at `unseen_s`, given scores at the ascending times `seen_s`."""
    weights, half_bandwidth = fit(seen_s, scores - scores.mean(), length_scale_s, noise)
    width = min(2 * half_bandwidth + 1, len(seen_s))
    first = np.clip(np.searchsorted(seen_s, unseen_s) - half_bandwidth, 0, len(seen_s) - width)
    mean = np.full(len(unseen_s), scores.mean())
    for offset in range(width):
        mean += weights[first + offset] * kernel(unseen_s - seen_s[first + offset], length_scale_s)
    return mean


def fit(seen_s: Floats, residuals: Floats, length_scale_s: float, noise: float) -> tuple[Floats, int]:
    """α = (K + εI)⁻¹ residuals, and the half-bandwidth at which K could be factorised."""
    from scipy.linalg import cho_solve_banded, cholesky_banded  # slow to import, and seldom needed

    for half_bandwidth, diagonal in recovery_schedule(len(seen_s), noise):
        band = np.zeros((half_bandwidth + 1, len(seen_s)))
        band[0] = 1 + diagonal
        for offset in range(1, half_bandwidth + 1):
            band[offset, :-offset] = kernel(seen_s[offset:] - seen_s[:-offset], length_scale_s)
        with suppress(LinAlgError):
            return cho_solve_banded((cholesky_banded(band, lower=True), True), residuals), half_bandwidth
    raise LinAlgError("The scored frames are too dense for a banded kernel at this length scale.")


def recovery_schedule(observations: int, noise: float) -> Iterator[tuple[int, float]]:
    """The (w, ε) to try, as cutting the band can leave K indefinite: ε grows tenfold, then w doubles."""
    diagonals = [noise]
    while diagonals[-1] < MAX_RECOVERY_NOISE * 0.999:  # tenfold steps don't land on it exactly
        diagonals.append(min(10 * diagonals[-1], MAX_RECOVERY_NOISE))
    widest = min(MAX_HALF_BANDWIDTH, observations - 1)
    widths = [min(HALF_BANDWIDTH, widest)]
    while widths[-1] < widest:
        widths.append(min(2 * widths[-1], widest))
    return ((width, diagonal) for width in widths for diagonal in diagonals)


def kernel(gap_s: Floats, length_scale_s: float) -> Floats:
    # The floor, e⁻¹⁰⁰, keeps subnormal numbers, which are very slow, out of the factorisation.
    return np.exp(-np.minimum(0.5 * (gap_s / length_scale_s) ** 2, 100))
