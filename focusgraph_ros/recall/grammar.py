"""A plan from a question's grammar, for profiles whose MLLM is too small to write one. English only."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from focusgraph_ros.recall.plan import FIRST, HERE, LAST, MAX_TARGETS, Anchor, Intent, Plan, Target, Thing
from focusgraph_ros.recall.words import (
    AUXILIARIES,
    DETERMINERS,
    INDEFINITES,
    Word,
    listed,
    noun_phrases,
    ordinal,
    tagged,
)

Words = list[Word]

_RELATIONS = dict.fromkeys(listed("before prior until"), "before") | dict.fromkeys(
    listed("after following since once"), "after"
)
_SEQUENCE = listed("then finally lastly afterwards afterward followed subsequently")
_GOING = listed("go going head heading visit visiting drive driving take taking move moving return returning")
_LOCATING = "find|see|locate|spot|look|search|know|reach|visit|come|get to|go back|return"
_PURPOSE = re.compile(
    rf"\b(?:(?:{'|'.join(INDEFINITES)}|place|spot) (?:\w+ )?(?:to|for|(?:where |that )?(?:i|we) (?:can|could))"
    rf"|where (?:(?:can|could|do|should|might|would|may|shall) (?:i|we|one|people)|(?:i|we) (?:can|could))"
    rf"(?! (?:\w+ly )?(?:{_LOCATING})\b)"
    rf"|(?:need|want|like|have|got) to(?! (?:go to|{_LOCATING})\b)"
    rf"|what (?:can|could|should) (?:i|we))\b"
)
_INTENTS: tuple[tuple[Intent, str], ...] = (
    ("times", r"\bhow (?:many times|often)\b"),
    (
        "when",
        r"^(?:\w+ ){0,4}?(?:(?:at )?what time|how long (?:ago|since|has))\b|^(?:.*(?:me|,) )?when (?:did|was|were|you)\b",
    ),
    ("summary", r"\b(?:summar\w+|recap|overview|what (?:has )?happened)\b"),
    (
        "goal",
        r"\bwhere(?:abouts)?\b(?<!\w where)|^(?:in |at |to )?(?:which|what) (?:way|room|place|spot|location)\b",
    ),
    ("nearby", r"^what (?:\w+ ){1,3}(?:near|around|nearby|close to|next to|in|at) ?(?:here|me|you|us)?$"),
    (
        "describe",
        r"^(?:.*(?:me|,|know|remember|recall) )?(?:what|which|who|whose|why|how (?!do|can|to))|^describe\b",
    ),
    ("goal", r"\bwhere\b"),
    ("exists", rf"^(?:.*, )?(?:{'|'.join(AUXILIARIES)})\b"),
)


def parse(question: str, choices: Sequence[str] = ()) -> Plan:
    sentences = list(_split(tagged(question), listed(". ? ! ;")))
    requests = [words for words in sentences if not _is_statement(words)] or sentences
    request = [word for words in requests for word in (*words, Word(",", ","))][:-1]
    intent = next((intent for intent, pattern in _INTENTS if re.search(pattern, _text(request))), "goal")
    targets = _targets(request, in_sequence=intent == "goal")
    if not any(target.name or target.anchors for target in targets):  # "I lost my keys. Where are they?"
        earlier = [target for words in sentences for target in _targets(words, False) if target.name]
        occurrence = targets[0].occurrence if targets else 0
        targets = [earlier[-1].model_copy(update={"occurrence": occurrence})] if earlier else targets
    target = targets[0] if targets else Target()

    if options := list(choices) or _alternatives(request):
        if (target.occurrence or target.anchors) and (not choices or not target.name):
            return Plan(intent="order", targets=[_as_option(target, option) for option in options])
        if choices:
            return Plan(
                intent="describe", targets=[target if target.name else Target(alternatives=list(choices)[:8])]
            )
    if intent in ("goal", "exists", "describe") and _states_a_need(sentences, request, target, intent):
        need = Target(purpose=_need(sentences), alternatives=_wanted(sentences))
        return Plan(intent="exists" if intent == "exists" else "goal", targets=[need])
    if intent == "nearby":
        return Plan(intent="nearby", targets=[Target(near=HERE)])
    if intent == "summary" or not (target.name or target.anchors):
        return Plan(intent="goal" if intent == "goal" else "summary", targets=[target][: intent == "goal"])
    if intent == "exists" and not re.search(r"\b(?:you|there|any\w*)\b", _text(request)):
        intent = "describe"  # "Was the door open?" asks about the door, not whether there is one
    return Plan(intent=intent, targets=targets[:MAX_TARGETS])


def _text(words: Words) -> str:
    return " ".join(word.text for word in words)


def _split(words: Words, marks: frozenset[str]) -> Iterator[Words]:
    part: Words = []
    for word in [*words, None]:
        if word and word.text not in marks:
            part.append(word)
        elif part:
            yield part
            part = []


def _is_statement(words: Words) -> bool:
    opens_with_subject = words[0].text in DETERMINERS | listed("i we it there something someone somebody")
    return opens_with_subject and not any(word.tag == "WRB" or word.text == "me" for word in words)


def _targets(words: Words, in_sequence: bool) -> list[Target]:
    steps = list(_steps(words)) if in_sequence else [words]
    targets: list[Target] = []
    anchors: list[Anchor] = []  # a leading "After you passed the door," waits for its target
    for step in steps:
        main, clauses = _clauses(step)
        before_this, after_this = [], []
        for relation, clause in clauses:
            thing = _thing(clause)
            if thing.name and in_sequence and any(word.text in _GOING for word in clause[:3]):
                (after_this if relation == "before" else before_this).append(Target(**thing.model_dump()))
            elif thing.name:
                anchors.append(Anchor(relation=relation, **thing.model_dump()))
        thing = _thing(main, ordinals_order_steps=len(steps) > 1 or bool(before_this or after_this))
        near = (
            HERE
            if re.search(r"\b(?:near(?:est|by)|closest|(?:near|around|to) here|near me)\b", _text(main))
            else ""
        )
        if thing.name or step is steps[-1]:
            targets += [
                *before_this,
                Target(**thing.model_dump(), anchors=anchors[:4], near=near),
                *after_this,
            ]
            anchors = []
    return [target for target in targets if target.name or target.anchors] or targets


def _steps(words: Words) -> Iterator[Words]:
    """The parts of "go to A, then B and finally C"."""
    inside = {at for phrase in noun_phrases(words) for at in range(phrase.start, phrase.end)}
    step: Words = []
    for at, word in enumerate(words):
        rest = _text(words[at : at + 3]) + " "
        describes = any(
            w.text in ("between", "with") or (w.text in _RELATIONS and i) for i, w in enumerate(step)
        )
        joins = word.text == "," or (word.text == "and" and not describes)
        if at not in inside and (joins or word.text in _SEQUENCE or re.match("after (that|which) ", rest)):
            if _thing(_clauses(step)[0]).name:
                yield step
                step = []
            elif word.text == ",":
                step.append(word)
        else:
            step.append(word)
    if step:
        yield step


def _clauses(words: Words) -> tuple[Words, list[tuple[str, Words]]]:
    """The main clause, and each "before" or "after" clause with its relation."""
    main: Words = []
    clauses: list[tuple[str, Words]] = []
    current = main
    for word in words:
        if word.text in _RELATIONS:
            current = []
            clauses.append((_RELATIONS[word.text], current))
        elif current is not main and (word.text == "," or word.tag in ("WRB", "WP")):
            current = main
            main.append(word)
        else:
            current.append(word)
    return main, clauses


def _thing(words: Words, ordinals_order_steps: bool = False) -> Thing:
    """The first thing that a clause names."""
    phrases = noun_phrases(words)
    named = [p for p in phrases if p.name and not _is_asked_for(words, p.start)] or [
        p for p in phrases if p.name
    ]
    loose = [
        ordinal(words, at)
        for at in range(len(words))
        if not ordinals_order_steps or "you" in _text(words[max(at - 2, 0) : at]).split()
    ]
    said = [p.occurrence for p in phrases if not p.name or p is named[0]] + loose
    occurrence = next(filter(None, said), 0)
    if not named:
        return Thing(occurrence=occurrence)
    name, end = named[0].name, named[0].end
    for phrase in phrases:
        if phrase.name and phrase.start == end + 1 and words[end].text == "of":
            name, end = f"{name} {_text(words[end : phrase.end])}", phrase.end
    return Thing(name=name, setting=_setting(words, end), occurrence=occurrence)


def _is_asked_for(words: Words, start: int) -> bool:
    """In "which room has the piano", the room is the answer and the piano is what to look for."""
    return start > 0 and words[start - 1].text in ("which", "what")


def _setting(words: Words, start: int) -> str:
    """What follows a thing's name and describes it: up to the last thing named before the clause moves on."""
    stop = next(
        (
            at
            for at in range(start, len(words))
            if words[at].tag in ("PRP", "WRB", ",", "TO")
            and words[at - 1].text not in ("next", "close", "stuck", "attached")
        ),
        len(words),
    )
    ends = [p.end for p in noun_phrases(words) if p.name and start <= p.start and p.end <= stop]
    kept = words[start : max(ends, default=start)]
    return _text([word for word in kept if word.text not in AUXILIARIES | {"that", "which"}])


def _alternatives(words: Words) -> list[str]:
    """The things in "which came first, the A, the B or the C?"."""
    if not any(word.text == "or" for word in words):
        return []
    names = [phrase.name for phrase in noun_phrases(words) if phrase.name]
    return names[:MAX_TARGETS] if len(names) > 1 else []


def _as_option(target: Target, option: str) -> Target:
    nearest = LAST if target.anchors and target.anchors[0].relation == "before" else FIRST
    thing = _thing(tagged(f"the {re.sub(r'(?i)^(?:an?|the) ', '', option)}"))
    update = {
        "name": thing.name or option,
        "setting": thing.setting,
        "occurrence": target.occurrence or nearest,
    }
    return target.model_copy(update=update)


def _states_a_need(sentences: list[Words], request: Words, target: Target, intent: Intent) -> bool:
    if target.anchors:
        return False
    if _PURPOSE.search(_text(request)) and not re.search(r"\b(?:get|go) (?:it|them|there)\b", _text(request)):
        return True
    if intent != "goal" or re.search(r"\bwhere (?:were|are|have) you\b", _text(request)):
        return False
    names_nothing = not _thing(request).name
    return not target.name or (names_nothing and any(_PURPOSE.search(_text(words)) for words in sentences))


def _need(sentences: list[Words]) -> str:
    """The request's content words."""
    asking = listed("need want like go take bring lead show find place spot somewhere please")
    words = [word for sentence in sentences for word in sentence]
    return _text(
        [
            w
            for w in words
            if (w.is_open or w.text in ("up", "out", "down", "away", "off")) and w.text not in asking
        ]
    )


def _wanted(sentences: list[Words]) -> list[str]:
    """Things that are asked for outright, as in "where can I get a stapler?"."""
    getting = listed("get need want use grab borrow buy fetch for")
    return [
        phrase.name
        for words in sentences
        for phrase in noun_phrases(words)
        if phrase.name and phrase.start and words[phrase.start - 1].text in getting
    ][:2]
