"""Settings for answering questions."""

from typing import Literal

from pydantic import Field

from focusgraph_ros.settings.group import Group


class RecallSettings(Group):
    method: Literal["sightings", "paper"] = "sightings"
    """`sightings`: plan the question and reason over sightings. `paper`: FocusGraph as published."""
    clips: int = Field(64, ge=4, le=4096)
    """Clips whose frames are searched for each thing that a question names."""
    checks: int = Field(4, ge=1, le=256)
    """The most candidates that the MLLM judges for each thing. More checks also search more closely."""
    keyframes: int = Field(8, ge=1, le=64)
    """Frames given as evidence (K)."""
    timeout_s: float = Field(60.0, gt=0, le=3600)
    """A question's deadline, where it brings none."""
    stand_off_m: float = Field(1.0, gt=0, le=20)
    """How far from a thing the pose that faces it should be."""
    field_of_view_deg: float = Field(0.0, ge=0, lt=170)
    """From the picture's left to its right. With it, a camera with no depth places things. 0: unknown."""
    max_speed_mps: float = Field(2.5, gt=0, le=100)
    """Poses that move faster than this are a jump in localisation."""


class SelectorSettings(Group):
    name: str = "retrieval"
    """`retrieval`, `prompted`, or the folder or hub name of a trained Scene-Caption LLM Selector."""
    beams: int = Field(1, ge=1, le=16)
    """A trained selector's beams: 1 is FocusGraph-s, and 5 is FocusGraph-m."""
    min_clips: int = Field(8, ge=1, le=8)
    """The fewest clips that a trained selector names. With 1 it stops when it likes, as in the paper."""
    time_ranges: bool = True
    """Whether the prompted and trained selectors read each clip's time range with its caption."""
    keyframes: str = "psfr"
    """The paper method's keyframes: `psfr`, `uniform`, or a Python file with `select`, which is run."""
