"""The trained selector over a memory. torch is imported at the first question."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from focusgraph_ros.core.errors import MemoryFileError
from focusgraph_ros.core.records import Clip
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.models import profiles
from focusgraph_ros.models.hub import Models
from focusgraph_ros.models.interfaces import Vectors
from focusgraph_ros.search.scope import ALL, Scope
from focusgraph_ros.selectors.captions import captioned_clips, captions_of, spans_days
from focusgraph_ros.settings.recall import SelectorSettings
from focusgraph_ros.store.database import Store
from focusgraph_ros.store.vectors import add_clip_vectors, clip_vectors

if TYPE_CHECKING:
    from focusgraph_ros.selectors.learned.reader import Reader

CAPTIONS_PER_JOB = 32


class LearnedSelector:
    reads_captions = True

    def __init__(self, store: Store, models: Models, settings: SelectorSettings) -> None:
        self._store, self._models, self._settings = store, models, settings

    def select(self, question: str, limit: int, ticket: Ticket, scope: Scope = ALL) -> list[int]:
        clips = captioned_clips(self._store, scope)
        if not clips or limit < 1:
            return []
        reader = load_reader(self._models, self._settings.name, ticket)
        vectors = self._vectors(reader, clips, ticket)
        ids = [clip.id for clip in clips if clip.id in vectors]
        if not ids:
            return []
        history = np.stack([vectors[id_] for id_ in ids])
        places = self._models.run(
            lambda: reader.choose(
                history, question, limit, self._settings.beams, ticket, self._settings.min_clips
            ),
            ticket,
        )
        return [ids[place] for place in places]

    def _vectors(self, reader: Reader, clips: Sequence[Clip], ticket: Ticket) -> dict[int, Vectors]:
        """Each caption is embedded once. What a question embeds before its deadline is kept for the next."""
        config = reader.config.reading(self._settings.time_ranges)
        dated = config.time_ranges and spans_days(self._store)
        times = "dated" if dated else "timed" if config.time_ranges else "untimed"
        model = f"{config.encoder} ({config.caption_prefix}{times})"
        vectors = clip_vectors(self._store, model, [clip.id for clip in clips])
        missing = [clip for clip in clips if clip.id not in vectors]
        for start in range(0, len(missing), CAPTIONS_PER_JOB):
            if captions := captions_of(self._store, missing[start : start + CAPTIONS_PER_JOB], dated):
                texts = [config.caption_input(caption) for caption in captions.values()]
                # Rounded as they are stored, so that the next question finds its history unchanged.
                new = self._models.run(partial(reader.embed, texts), ticket).astype("f2").astype("f4")
                vectors.update(zip(captions, new, strict=True))
                with suppress(MemoryFileError):  # questions are answered on a full disk too
                    add_clip_vectors(self._store, model, list(captions), new)
        return vectors


def load_reader(models: Models, name: str, ticket: Ticket) -> Reader:
    def load() -> Reader:
        hardware = profiles.hardware(models.settings)
        from focusgraph_ros.selectors.learned.reader import Reader

        return Reader.load(name, hardware)

    return models.model(("selector", name), load, ticket)
