"""A plan from a question's grammar, for profiles whose MLLM is too small to write one. English only."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import groupby

from focusgraph_ros.recall.clauses import targets_in
from focusgraph_ros.recall.intents import intent_of, states_a_need
from focusgraph_ros.recall.plan import FIRST, HERE, MAX_TARGETS, UNSAID, Intent, Plan, Target
from focusgraph_ros.recall.things import thing_in
from focusgraph_ros.recall.words import DETERMINERS, Word, Words, listed, noun_phrases, tagged, text_of

_SUBJECTS = DETERMINERS | listed("i we it there something someone somebody")
_ASKING = listed("need want like go take bring lead show find place spot thing")
_GETTING = listed("get need want use grab borrow buy fetch")
_PARTICLES = listed("up out down away off")


def parse(question: str, choices: Sequence[str] = ()) -> Plan:
    sentences = [list(words) for is_end, words in groupby(tagged(question), _ends_sentence) if not is_end]
    requests = [words for words in sentences if not _is_statement(words)] or sentences
    request = [word for words in requests for word in (*words, Word(",", ","))][:-1]
    intent = intent_of(text_of(request))
    targets = _targets(request, sentences, intent)
    target = targets[0]

    if choices or _alternatives(request):
        if plan := _among(request, target, choices):
            return plan
    elif _is_by_purpose(sentences, request, target, intent):
        need = Target(purpose=_purpose(sentences), alternatives=_wanted(sentences))
        return Plan(intent="exists" if intent == "exists" else "goal", targets=[need])
    if intent == "nearby":
        return Plan(intent="nearby", targets=[Target(near=HERE)])
    if intent == "summary" or not (target.name or target.anchors or intent == "goal"):
        return Plan(intent="summary")
    if intent == "exists" and not re.search(r"\b(?:you|there)\b", text_of(request)):
        intent = "describe"  # "Was the door open?" asks about the door, not whether there is one
    return Plan(intent=intent, targets=targets[:MAX_TARGETS])


def _ends_sentence(word: Word) -> bool:
    return word.text in ".?!;"


def _is_statement(words: Words) -> bool:
    return words[0].text in _SUBJECTS and not any(word.tag == "WRB" or word.text == "me" for word in words)


def _targets(request: Words, sentences: list[Words], intent: Intent) -> list[Target]:
    """A request that names nothing refers back: "I lost my keys. Where are they?"."""
    targets = targets_in(request, in_sequence=intent == "goal") or [Target()]
    if re.search(r"\byou (?:start|begin|began)", text_of(request)) and not targets[0].name:
        targets[0].occurrence = FIRST
    named = [thing for words in sentences if (thing := thing_in(words)).name]
    if named and not any(target.name or target.anchors for target in targets):
        return [Target(name=named[-1].name, setting=named[-1].setting, occurrence=targets[0].occurrence)]
    return targets


def _among(request: Words, target: Target, choices: Sequence[str]) -> Plan | None:
    """Where the options are themselves things that may have been seen, each is looked for."""
    if choices and target.name:
        return Plan(intent="describe", targets=[target])
    if not (choices or target.occurrence or target.anchors):
        return None
    occurrence = target.occurrence or (target.usual_occurrence if target.anchors else UNSAID)
    options = []
    for option in choices or _alternatives(request):
        thing = thing_in(tagged(re.sub(r"(?i)^(?:(?:an?|the) )?", "the ", option)))
        update = {"name": thing.name or option, "setting": thing.setting, "occurrence": occurrence}
        options.append(target.model_copy(update=update))
    is_negated = any(word.text in ("not", "never", "missing", "absent") for word in request)
    return Plan(intent="which_not" if is_negated else "which", targets=options[:MAX_TARGETS])


def _alternatives(words: Words) -> list[str]:
    """The things in "which came first, the A, the B or the C?"."""
    names = [phrase.name for phrase in noun_phrases(words) if phrase.name]
    return names if len(names) > 1 and any(word.text == "or" for word in words) else []


def _is_by_purpose(sentences: list[Words], request: Words, target: Target, intent: Intent) -> bool:
    if target.anchors or intent not in ("goal", "exists", "describe"):
        return False
    if states_a_need(text_of(request)):
        return True
    if intent != "goal" or re.search(r"\bwhere (?:\w+ )?you (?!can)", text_of(request) + " "):
        return False
    refers_back = not thing_in(request).name
    return not target.name or (refers_back and any(states_a_need(text_of(words)) for words in sentences))


def _purpose(sentences: list[Words]) -> str:
    content = [word for words in sentences for word in words if word.is_open or word.text in _PARTICLES]
    return text_of([word for word in content if word.text not in _ASKING])


def _wanted(sentences: list[Words]) -> list[str]:
    """Things that are asked for outright, as in "where can I get a stapler?"."""
    return [
        phrase.name
        for words in sentences
        for phrase in noun_phrases(words)
        if phrase.name and phrase.start and words[phrase.start - 1].text in _GETTING
    ][:2]
