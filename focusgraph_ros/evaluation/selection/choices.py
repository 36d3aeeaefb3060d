"""The clips that a selector chooses for each question of labelled histories."""

from __future__ import annotations

from collections.abc import Callable

from tqdm import tqdm

from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.models.hub import Models
from focusgraph_ros.selectors.choice import check_checkpoint
from focusgraph_ros.selectors.learned.config import MAX_IDS
from focusgraph_ros.selectors.learned.selector import load_reader
from focusgraph_ros.selectors.prompted import choose_by_prompt
from focusgraph_ros.selectors.retrieval import RetrievalSelector
from focusgraph_ros.selectors.training.dataset import History
from focusgraph_ros.selectors.training.scoring import Chosen
from focusgraph_ros.settings.recall import SelectorSettings
from focusgraph_ros.store.database import Store


def choices(history: History, models: Models, settings: SelectorSettings) -> Chosen:
    def each(choose: Callable[[str], list[int]]) -> list[list[int]]:
        return [choose(question.text) for question in tqdm(history.questions, disable=None, leave=False)]

    ticket = Ticket()
    if settings.name == "retrieval":
        if not history.clip_ids:
            raise InputError("The retrieval selector needs pictures; score it on data made with --memory.")
        places = {id_: place for place, id_ in enumerate(history.clip_ids)}
        with Store(history.source) as store:
            selector = RetrievalSelector(store, models)
            ids = each(lambda text: selector.select(text, MAX_IDS, ticket))
        return Chosen(history, [[places.get(id_, -1) for id_ in chosen] for chosen in ids])
    if settings.name == "prompted":
        texts = [clip.augmented(settings.time_ranges) for clip in history.clips]
        return Chosen(history, each(lambda text: choose_by_prompt(models, texts, text, MAX_IDS, ticket)))
    check_checkpoint(settings.name)
    reader = load_reader(models, settings.name, ticket)
    config = reader.config.reading(settings.time_ranges)
    vectors = models.run(lambda: reader.embed([config.caption_input(clip) for clip in history.clips]), ticket)
    chosen = each(
        lambda text: models.run(
            lambda: reader.choose(vectors, text, MAX_IDS, settings.beams, ticket, settings.min_clips), ticket
        )
    )
    if not config.pointer:
        return Chosen(history, chosen)
    alone = each(lambda text: models.run(lambda: reader.choose_without_llm(vectors, text), ticket))
    return Chosen(history, chosen, alone)
