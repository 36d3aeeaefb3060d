"""A scene graph from a small model's plain sentences, and the tidying that any model's graph gets."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import dropwhile

from focusgraph_ros.core.noun_phrases import Mention, Word, mentions, tagged
from focusgraph_ros.core.records import Action, Entity, Relation, SceneGraph

MOST_ROWS = 40  # of each kind, for one clip
LONGEST_DESCRIPTION = 2000
LONGEST_PHRASE = 80
FEWEST_WORDS = 3
_PREAMBLE = re.compile(
    r"^(?:in )?th(?:e|is) (?:image|picture|photo),? (?:shows|depicts|features|(?:i|we) can see) "
    r"|(?: is shown)? in (?:a|the|this) (?:video|image|picture)(?=\.)| is shown(?=\.)",
    re.IGNORECASE,
)
_AUXILIARIES = frozenset({"is", "are", "was", "were", "be", "being", "appears", "seems", "seen", "shown"})
_CONJUNCTIONS = frozenset({"that", "while", "as"})
_HAVING = frozenset({"with", "has", "have", "contains", "containing", "features", "featuring", "including"})


def graph_from_prose(replies: Sequence[str]) -> SceneGraph | None:
    """One graph from the replies about a clip's frames. None if they hold no sentence."""
    sentences = list(dict.fromkeys(sentence for reply in replies for sentence in _sentences(reply)))
    sentences = [s for s in sentences if any(mention.entity for mention in mentions(s)[0])] or sentences
    graph = SceneGraph(description=" ".join(sentences))
    for sentence in sentences:
        _add_sentence(graph, sentence)
    return tidied(graph) if sentences else None


def tidied(graph: SceneGraph) -> SceneGraph:
    """In lower case, without repeats or blanks, and of bounded size."""
    entities: dict[str, Entity] = {}
    for entity in graph.objects:
        if name := _phrase(entity.name):
            known = entities.setdefault(name, Entity(name=name, kind=entity.kind))
            attributes = filter(None, map(_phrase, entity.attributes))
            known.attributes = list(dict.fromkeys([*known.attributes, *attributes]))[:MOST_ROWS]
    relations = dict.fromkeys(
        tuple(map(_phrase, (r.subject, r.predicate, r.object))) for r in graph.relations
    )
    actions = dict.fromkeys((_phrase(action.actor), _phrase(action.action)) for action in graph.actions)
    return SceneGraph(
        description=_line(graph.description)[:LONGEST_DESCRIPTION],
        objects=list(entities.values())[:MOST_ROWS],
        relations=[Relation(subject=s, predicate=p, object=o) for s, p, o in filter(all, relations)][
            :MOST_ROWS
        ],
        actions=[Action(actor=actor, action=action) for actor, action in filter(all, actions)][:MOST_ROWS],
    )


def _sentences(reply: str) -> list[str]:
    """Those that don't loop. One that the token limit cut short ends at its last noun."""
    kept = []
    for sentence in re.split(r"(?<=[.!?])\s+", _line(reply)[:LONGEST_DESCRIPTION]):
        sentence = _PREAMBLE.sub("", sentence)
        if not sentence.endswith((".", "!", "?", '."')):
            sentence = _up_to_last_noun(sentence)
        words = re.findall(r"[^\W\d_]+", sentence.lower())
        if len(set(words)) >= max(FEWEST_WORDS, len(words) / 3) and not re.search(r"[{}]", sentence):
            kept.append(sentence[0].upper() + sentence[1:])
    return kept


def _up_to_last_noun(fragment: str) -> str:
    nouns = [word.text for word in tagged(fragment) if word.tag.startswith("NN")]
    found = nouns and re.match(rf".*\b{re.escape(nouns[-1])}\b", fragment, re.IGNORECASE)
    return f"{found[0]}." if found else ""


def _add_sentence(graph: SceneGraph, sentence: str) -> None:
    found, rest = mentions(sentence)
    graph.objects += [mention.entity for mention in found if mention.entity]
    subject: Entity | None = None
    previous: Entity | None = None
    list_owner: Entity | None = None  # the kitchen, in "a kitchen with a sink, a stove and a fridge"
    for mention in found:
        entity, predicate = mention.entity, _predicate(mention.before)
        owner = subject if _speaks_of_subject(mention.before) else previous
        if mention.is_pronoun:
            _turn_around(graph, predicate)
            continue
        if _is_listed(mention):
            owner, predicate = list_owner, "has"
        elif predicate == "has":
            list_owner = owner
        if owner and entity and predicate and owner.name != entity.name:
            graph.relations.append(Relation(subject=owner.name, predicate=predicate, object=entity.name))
        _add_action(graph, [previous, subject], mention.before, entity)
        if not subject and not predicate:  # "On the table, there is a cup" is about the cup
            subject = entity
        if entity and not (predicate == "of" and previous):  # "a bowl of fruit on a table" places the bowl
            previous = entity
    _add_action(graph, [previous, subject], rest, None)
    if subject and rest and rest[0].text in ("is", "are") and all(word.text != "not" for word in rest):
        subject.attributes += [word.text for word in rest if word.tag == "JJ"]


def _is_listed(mention: Mention) -> bool:
    return bool(mention.before) and all(word.text in (",", "and") for word in mention.before)


def _speaks_of_subject(words: list[Word]) -> bool:
    """After a comma or a finite verb, a sentence is back at its subject."""
    return any(word.tag in (",", "VBZ", "VBP") for word in words)


def _predicate(words: list[Word]) -> str:
    if any(word.text in _HAVING for word in words):
        return "has"
    if any(word.tag == "EX" for word in words):
        return ""
    verbs = [word.text for word in words if _is_main_verb(word)]
    prepositions = [word.text for word in words if word.tag == "IN" and word.text not in _CONJUNCTIONS]
    if prepositions[-1:] in (["by"], ["to"]):  # "surrounded by", "attached to"
        return " ".join([*verbs[-1:], prepositions[-1]])
    return " ".join(prepositions[-1:] or verbs[-1:])


def _is_main_verb(word: Word) -> bool:
    return word.tag.startswith("VB") and word.text not in _AUXILIARIES | _HAVING


def _turn_around(graph: SceneGraph, predicate: str) -> None:
    """In "a table with a cup on it", the cup is on the table."""
    having = next((relation for relation in reversed(graph.relations) if relation.predicate == "has"), None)
    if having and predicate:
        having.subject, having.predicate, having.object = having.object, predicate, having.subject


def _add_action(
    graph: SceneGraph, doers: list[Entity | None], words: list[Word], target: Entity | None
) -> None:
    actor = next((entity for entity in doers if entity and entity.kind != "object"), None)
    said = [word for word in dropwhile(lambda word: not _is_main_verb(word), words) if word.tag != ","]
    if actor and said:
        action = [word.text for word in said] + [target.name] if target else [said[0].text]
        graph.actions.append(Action(actor=actor.name, action=" ".join(action)))


def _line(text: str) -> str:
    return " ".join("".join(letter if letter.isprintable() else " " for letter in text).split())


def _phrase(text: str) -> str:
    return _line(text).lower()[:LONGEST_PHRASE]
