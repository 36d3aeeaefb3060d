"""Settings for the nodes, and for driving."""

from focusgraph_ros.settings.group import Group


class DrivingSettings(Group):
    enabled: bool = False
    """Allow the action to send goals to Nav2."""
