"""Settings for what anyone on the robot's ROS network may do."""

from focusgraph_ros.settings.group import Group


class AccessSettings(Group):
    allow_forget: bool = False
    """Let `memory/forget` erase frames. The command `focusgraph forget` always works."""
    allow_any_picture: bool = False
    """Let `memory/get_picture` and `memory/teach` take any id, not only one that a reply or an alert gave."""
