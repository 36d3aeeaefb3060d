"""The everyday things that serve a purpose."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

import yaml

from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.core.vectors import unit
from focusgraph_ros.language.plan import Plan
from focusgraph_ros.models.hub import Models

MOST_THINGS = 3
FLOOR, MARGIN = 0.38, 0.06  # of cosine similarity: the least that counts, and how far below the best
PROVIDER_FLOOR = 0.53  # FLOOR for a named thing: any lower, and "paper towels" would match a printer
PROVIDING = re.compile(r"(?:get(?! rid)|make|buy|have|drink|eat|print|play) ")


def add_alternatives(plan: Plan, request: str, models: Models, ticket: Ticket) -> None:
    for target in (target for target in plan.targets if target.purpose):
        is_named = bool(target.alternatives)
        # The words of a need often lean on the rest of the request: "top it up".
        context = [] if is_named or len(plan.targets) > 1 else [request]
        serving = things_for([target.purpose, *context], models, ticket, is_named)
        target.alternatives = list(dict.fromkeys([*serving, *target.alternatives]))


def things_for(
    wordings: Sequence[str], models: Models, ticket: Ticket, names_a_thing: bool = False
) -> list[str]:
    """For a purpose that is worded in one way or several, best first.

    For a thing that is named, only what provides it: a latte leads to a coffee machine, but a wheelchair
    to no chair.
    """
    pairs = [(name, use) for name, use in _uses() if not names_a_thing or PROVIDING.match(use)]
    names, uses = zip(*pairs, strict=True)
    likeness = models.sentences(uses, ticket) @ unit(models.sentences(wordings, ticket).sum(axis=0))
    least = max(likeness.max() - MARGIN, PROVIDER_FLOOR if names_a_thing else FLOOR)
    serving = dict.fromkeys(names[index] for index in (-likeness).argsort() if likeness[index] >= least)
    return list(serving)[:MOST_THINGS]


@cache
def _uses() -> list[tuple[str, str]]:
    table = yaml.safe_load(files(__package__).joinpath("purposes.yaml").read_bytes())
    return [(name, use) for name, uses in table.items() for use in (name, *uses)]
