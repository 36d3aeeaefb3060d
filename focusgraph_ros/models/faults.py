"""How a model's failure is reported."""

from focusgraph_ros.core.errors import ModelError

_LONGEST_CAUSE = 200
# The last is torch on a Jetson, whose report of the failure itself fails.
_OUT_OF_MEMORY = ("out of memory", "allocate memory", "NVML_SUCCESS == r")


class ModelUnavailableError(ModelError):
    """The model can't be loaded or reached. That says nothing of the input, so the work should wait."""


def cause(error: BaseException | str) -> str:
    """A library's or a server's complaint as one short line."""
    if isinstance(error, MemoryError) or any(words in str(error) for words in _OUT_OF_MEMORY):
        return "it ran out of memory; free some, or set models.mllm to a smaller model"
    return " ".join(str(error).split())[:_LONGEST_CAUSE].rstrip(".") or type(error).__name__
