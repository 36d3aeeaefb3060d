"""Expected failures. Each message is one line that names the cause and, where there is one, the remedy."""


class FocusGraphError(Exception):
    """The base of every expected failure."""


class InputError(FocusGraphError):
    """A source, question, setting or other input can't be used as given."""


class MemoryFileError(FocusGraphError):
    """The memory file is missing, foreign, damaged, too new, in use or out of room."""


class EmptyMemoryError(FocusGraphError):
    """Nothing has been recorded that a question could be about."""


class ModelError(FocusGraphError):
    """A model could not be loaded or reached, or it failed."""


class DeadlineError(FocusGraphError):
    """The work was not done by its deadline."""


class CancelledError(FocusGraphError):
    """Whoever asked for the work has withdrawn it."""
