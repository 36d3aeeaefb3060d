"""Settings for what anyone on the robot's network may do."""

from pydantic import Field

from focusgraph_ros.settings.group import Group


class AccessSettings(Group):
    allow_forget: bool = False
    """Let `memory/forget` erase frames. The command `focusgraph forget` always works."""
    allow_any_picture: bool = False
    """Let `memory/get_picture` and `memory/teach` take any id, not only one that a reply or an alert gave."""


class WebSettings(Group):
    host: str = Field("127.0.0.1", min_length=1)
    """The address on which the live page listens. `0.0.0.0` lets other machines open its link."""
    port: int = Field(8470, ge=0, le=65535)
    """The live page's port. 0 takes any that is free."""
