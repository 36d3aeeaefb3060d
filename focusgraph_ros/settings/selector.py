"""Settings for choosing clips."""

from focusgraph_ros.settings.group import Group


class SelectorSettings(Group):
    name: str = "retrieval"
    """`retrieval`, `prompted`, or the folder or hub name of a trained Scene-Caption LLM Selector."""
