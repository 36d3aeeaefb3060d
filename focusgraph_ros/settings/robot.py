"""Settings for the nodes, and for driving."""

from pydantic import Field

from focusgraph_ros.settings.group import Group


class LifecycleSettings(Group):
    autostart: bool = True
    """Configure and activate the nodes at once. Turn it off under a lifecycle manager."""


class DrivingSettings(Group):
    enabled: bool = False
    """Allow the action to send goals to Nav2. Setting it false on the query node cancels a drive."""
    min_confidence: float = Field(0.8, ge=0, le=1)
    """An answer or a goal with less confidence is not driven to."""
    max_time_s: float = Field(600.0, gt=0, le=86400)
    """The longest that an errand takes, where it brings no limit."""
    max_distance_m: float = Field(200.0, gt=0, le=10000)
    """The farthest that an errand drives, where it brings no limit."""
