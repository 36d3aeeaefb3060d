"""The index's backlog, with the chores that need the judge."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from focusgraph_ros.core.records import SceneGraph
from focusgraph_ros.index.backlog import Backlog
from focusgraph_ros.models.hub import Models
from focusgraph_ros.search.looks import Looks
from focusgraph_ros.settings import Settings
from focusgraph_ros.store.database import Store
from focusgraph_ros.world.graphs import confirmed
from focusgraph_ros.world.inventory import Inventory


def backlog(
    store: Store,
    models: Models,
    settings: Settings,
    on_caption: Callable[[int, SceneGraph], None] | None = None,
) -> Backlog:
    looks = Looks(store, models)
    return Backlog(
        store, models, settings, on_caption, Inventory(looks, settings).step, partial(confirmed, looks)
    )
