"""Settings for PSFR and FORTE."""

from pydantic import Field

from focusgraph_ros.settings.group import Group


class PsfrSettings(Group):
    retention_threshold: float = Field(0.5, gt=0, le=1)
    """A patch that keeps less than this share of its tracks is lost (τ_r)."""
    event_patches: int = Field(3, ge=1, le=13)
    """A frame that loses this many of the 13 patches is an event (k_min)."""


class ForteSettings(Group):
    coverage_weight: float = Field(1.0, ge=0, le=1000)
    """How much keyframes are spread over time, against relevance (β_sel). 0: the most relevant."""
    exploration_weight: float = Field(3.5, ge=0, le=1000)
    """How much scoring is spread over time, against predicted relevance (β_acq)."""
    check_spread: float = Field(0.5, ge=0, le=1000)
    """The same for the checks of candidates. 0: the most likely are checked, wherever they are."""
    length_scale_s: float = Field(10.0, ge=0.01, le=3600)
    """How far in time a frame's score says something of its neighbours (ℓ)."""
    noise: float = Field(0.01, ge=1e-12, le=1)
    """The variance of a score (ε). The paper's 1e-12 overshoots where scored frames are close together."""
