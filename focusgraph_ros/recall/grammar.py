"""A plan from a question's grammar, for profiles whose MLLM is too small to write one. English only."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import groupby

from focusgraph_ros.recall.clauses import Relation, targets_in
from focusgraph_ros.recall.intents import intent_of, states_a_need
from focusgraph_ros.recall.plan import FIRST, HERE, MAX_TARGETS, UNSAID, Anchor, Intent, Plan, Target, Thing
from focusgraph_ros.recall.things import thing_in
from focusgraph_ros.recall.words import DETERMINERS, Word, Words, listed, noun_phrases, tagged, text_of

_SUBJECTS = DETERMINERS | listed("i we it there something someone somebody think so")
_ASKING = listed("need want like go take bring lead show find place spot thing head way say get use one")
_GETTING = listed("get need want like love use grab borrow buy fetch craving fancy")
_PARTICLES = listed("up out down away off")


def parse(question: str, choices: Sequence[str] = ()) -> Plan:
    sentences = _sentences(question)
    request = _request(sentences)
    intent = intent_of(text_of(request))
    targets = _targets(request, sentences, intent)
    target = targets[0]

    if intent == "sequence" and target.name and target.anchors:
        other = Target(**target.anchors[0].model_dump(exclude={"relation"}))
        return Plan(intent=intent, targets=[target.model_copy(update={"anchors": []}), other])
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
    if intent == "exists" and not re.search(r"\b(?:you|your|there|any|anyone|seen)\b", text_of(request)):
        intent = "describe"  # "Was the door open?" asks about the door, not whether there is one
    return Plan(intent=intent, targets=targets[:MAX_TARGETS])


def is_yes_or_no(question: str) -> bool:
    request = _request(_sentences(question))
    return intent_of(text_of(request)) == "exists" and not any(word.text == "or" for word in request)


def _sentences(question: str) -> list[Words]:
    runs = groupby(tagged(question), lambda word: word.text in ".?!;")
    return [list(words) for is_end, words in runs if not is_end]


def _request(sentences: list[Words]) -> Words:
    """The sentences that ask or command, joined by commas."""
    requests = [words for words in sentences if not _is_statement(words)] or sentences
    return [word for words in requests for word in (*words, Word(",", ","))][:-1]


def _is_statement(words: Words) -> bool:
    return words[0].text in _SUBJECTS and not any(
        word.text in ("where", "which", "what", "me") for word in words
    )


def _targets(request: Words, sentences: list[Words], intent: Intent) -> list[Target]:
    """A request that names nothing refers back: "I lost my keys. Where are they?"."""
    targets = targets_in(request, in_sequence=intent == "goal")
    if targets[0].name:
        return targets
    asked = targets[0]
    if re.search(r"\byou (?:start|begin|began)", text_of(request)):
        asked.occurrence = FIRST
    told = [target for words in sentences for target in targets_in(words, in_sequence=intent == "goal")]
    named = [target for target in told if target.name] or [target for target in told if target.anchors]
    if len(named) > 1 and not re.search(r"\b(?:order|both|then)\b", " ".join(map(text_of, sentences))):
        named = named[-1:]
    if named and (
        back := re.search(r"\b(?:(before|after) (?:that|then)|moment earlier)\b", text_of(request))
    ):
        relation: Relation = "after" if back[1] == "after" else "before"
        return [
            Target(
                anchors=[Anchor(relation=relation, **named[-1].model_dump(include=set(Thing.model_fields)))]
            )
        ]
    for target in named:
        target.occurrence, target.anchors = (
            target.occurrence or asked.occurrence,
            target.anchors or asked.anchors,
        )
    return named or targets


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
    if (target.anchors and re.search(r"\byou\b(?! could| can)", text_of(request))) or intent not in (
        "goal",
        "exists",
        "describe",
    ):
        return False
    if states_a_need(text_of(request)):
        return True
    if intent != "goal" or re.search(r"\bwhere (?:\w+ )?you (?!can)", text_of(request) + " "):
        return False
    refers_back = not thing_in(request).name
    return not (target.name or target.anchors) or (
        refers_back and any(states_a_need(text_of(words)) for words in sentences)
    )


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
