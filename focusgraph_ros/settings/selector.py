"""Settings for choosing clips, and for choosing keyframes among them."""

from pydantic import Field

from focusgraph_ros.settings.group import Group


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
