"""Settings for answering questions."""

from typing import Literal

from pydantic import Field

from focusgraph_ros.settings.group import Group


class RecallSettings(Group):
    method: Literal["sightings", "paper"] = "sightings"
    """`sightings`: plan the question and reason over sightings. `paper`: FocusGraph as published."""
    keyframes: int = Field(8, ge=1, le=64)
    """Frames given as evidence (K)."""
    timeout_s: float = Field(60.0, gt=0, le=3600)
    """A question's deadline, where it brings none."""
