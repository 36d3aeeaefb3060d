"""A long visual memory for robots. What this module exports is the whole public Python interface."""

import importlib
import pkgutil
from typing import TYPE_CHECKING, Any

from focusgraph_ros.core.errors import FocusGraphError, InputError, MemoryFileError, ModelError

if TYPE_CHECKING:
    from focusgraph_ros.core.answers import Answer, Evidence, Goal, Point, Pose, Span, Status, Subject
    from focusgraph_ros.memory import Memory

__all__ = [
    "Answer",
    "Evidence",
    "FocusGraphError",
    "Goal",
    "InputError",
    "Memory",
    "MemoryFileError",
    "ModelError",
    "Point",
    "Pose",
    "Span",
    "Status",
    "Subject",
]
__version__ = "0.2.0"
# The generated msg, srv and action modules may be installed apart from these sources.
__path__ = pkgutil.extend_path(__path__, __name__)


def __getattr__(name: str) -> Any:
    """These load late: ROS clients import `focusgraph_ros.srv` under a Python without our dependencies."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = "memory" if name == "Memory" else "core.answers"
    return getattr(importlib.import_module(f"{__name__}.{module}"), name)
