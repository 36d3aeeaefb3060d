"""Expected failures. Each message is one line that names the cause and, where there is one, the remedy."""


class FocusGraphError(Exception):
    """The base of every expected failure."""


class InputError(FocusGraphError):
    """A source, question, setting or other input can't be used as given."""


class MemoryFileError(FocusGraphError):
    """The memory file is missing, foreign, damaged, too new, in use or out of room."""


class MissingFrameError(InputError):
    """There is no such frame, perhaps because it has just been forgotten."""

    def __init__(self, path: object, frame_id: int) -> None:
        self.args, self.frame_id = (path, frame_id), frame_id

    def __str__(self) -> str:
        return "{} has no frame {}; use an image_id from an answer.".format(*self.args)


class DamagedFrameError(MemoryFileError):
    """A stored picture can't be decoded."""

    def __init__(self, path: object, frame_id: int) -> None:
        self.args, self.frame_id = (path, frame_id), frame_id

    def __str__(self) -> str:
        return "Frame {1} of {0} is damaged; only a backup can bring it back.".format(*self.args)


class EmptyMemoryError(FocusGraphError):
    """Nothing has been recorded that a question could be about."""


class ModelError(FocusGraphError):
    """A model could not be loaded or reached, or it failed."""


class DeadlineError(FocusGraphError):
    """The work was not done by its deadline."""


class CancelledError(FocusGraphError):
    """Whoever asked for the work has withdrawn it."""
