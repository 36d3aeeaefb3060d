"""Which selector chooses the clips that a question is answered from."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Protocol

from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.models.hub import Models
from focusgraph_ros.search.clip_index import ClipIndex
from focusgraph_ros.search.scope import ALL, Scope
from focusgraph_ros.selectors.learned.config import CONFIG_FILE
from focusgraph_ros.selectors.learned.selector import LearnedSelector
from focusgraph_ros.selectors.prompted import PromptedSelector
from focusgraph_ros.selectors.retrieval import RetrievalSelector
from focusgraph_ros.settings import Settings
from focusgraph_ros.store.database import Store

_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")


class Selector(Protocol):
    reads_captions: bool  # and so knows nothing of a clip that has none yet

    def select(self, question: str, limit: int, ticket: Ticket, scope: Scope = ALL) -> list[int]:
        """The ids of at most `limit` clips, best first."""


def make_selector(
    store: Store, models: Models, settings: Settings, index: ClipIndex | None = None
) -> Selector:
    """No model is loaded until the first question."""
    name = settings.selector.name
    if name == "retrieval":
        return RetrievalSelector(store, models, index)
    if name == "prompted":
        return PromptedSelector(store, models, settings.selector)
    check_checkpoint(name)
    return LearnedSelector(store, models, settings.selector)


def check_checkpoint(name: str) -> None:
    """Refuse at once what can be neither a checkpoint's folder nor a name on the hub."""
    if not name:
        raise InputError(
            "The paper's selector has no public checkpoint: train one with `focusgraph selector train` and "
            "give --selector DIR (the setting selector.name), or give `prompted` or `retrieval`."
        )
    try:
        is_folder = (Path(name).expanduser() / CONFIG_FILE).is_file()
        is_on_hub = _HUB_NAME.fullmatch(name) and not Path(name).parent.exists()
    except (OSError, RuntimeError):
        is_folder, is_on_hub = False, None
    if not is_folder and not is_on_hub:
        raise InputError(
            f"There is no selector {name!r}; give `retrieval`, `prompted`, a folder that "
            "`focusgraph selector train` wrote, or its name on the hub."
        )
