"""How a model's failure is reported."""

from focusgraph_ros.core.errors import ModelError

_LONGEST_CAUSE = 200


class ModelUnavailableError(ModelError):
    """The model can't be loaded or reached. That says nothing of the input, so the work should wait."""


def cause(error: BaseException | str) -> str:
    """A library's or a server's complaint as one short line."""
    return " ".join(str(error).split())[:_LONGEST_CAUSE].rstrip(".") or type(error).__name__
