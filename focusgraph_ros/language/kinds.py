"""Kinds of request that are known by their words, whatever a model made of them."""

from __future__ import annotations

import re
from dataclasses import dataclass

from focusgraph_ros.language.clauses import asked
from focusgraph_ros.language.plan import Plan, PlanIntent

GOALS = ("goal",)
ORDERS = (*GOALS, "unsupported")
LOOKS = ("exists", "check", "describe", "read", "nearby", "summary", "unsupported")
FACTS = (*LOOKS, "when", "times")
THINGS = ("count", "list", "distance", "still", "moved", "changes", "room", "rooms", "travelled", "stayed")


@dataclass(frozen=True)
class Kind:
    taken_for: tuple[str, ...]  # the intents that a model may give such a request
    words: str  # a regular expression
    reason: str = ""  # for which it is declined
    intent: PlanIntent = "unsupported"


_MONTHS = "january|february|march|april|june|july|august|september|october|november|december"
_UNKNOWN_TIME = (
    r"(?:last|this|past) (?:month|year|weekend|shift)(?!')|ago(?<!long ago)(?<!minutes ago)(?<!hours ago)"
    r"(?<!moment ago)(?<!moments ago)"
    rf"|(?:in|on|since) (?:{_MONTHS})|\d(?:st|nd|rd|th)? (?:of )?(?:may|{_MONTHS})|\d{{4}}-\d\d-\d\d|o'clock"
    r"|(?<!the )(?:yesterday|today)(?!')|between +and"
)
_LATER = (
    r"(?:tomorrow|tonight|this (?:afternoon|evening))(?!')|later(?=\W*$)"
    r"|(?:at|by|after|before|around) (?:noon|midnight(?! \w)|\d+(?::\d\d| ?[ap]\.?m))"
    r"|(?<!starts )(?<!begins )(?:in(?! the )|every) (?:\w+ ){0,2}(?:seconds|minutes?|hours?)"
)
_HEADING = "title|heading|headline|caption|label"
_WRITING = "text|words?|writing|number|name|title|headline|heading|caption"
_READING = (
    r"what (?:\w+ ){0,12}(?:says?|said|reads?)(?=\W*$| on\b)|says? what"
    r"|what\b.*\b(?:written|printed) (?:on|in)"
    rf"|^\W*(?:(?:can|could|would) (?:you|u) |please )*read|(?:{_WRITING}) (?:is |was |are |were )?on"
    rf"|the (?:{_HEADING}|name|(?:serial|model|room|door|phone) number) of"
    rf"|(?:what|which) (?:{_HEADING}|number|name) (?:does|did|has|is|was)"
    rf"|what\b.*'s (?:{_HEADING}|name|number)"
)
_STILL = r"still (?:there|here|around|outside|where|(?:in|on|at|by|near|under) (?:the|my|its|their|place))"
_GOING = r"go|drive|head|take|lead|show|find|any|(?<!still )where\w*"
_CHANGE = (
    rf"{_STILL}|any ?more"
    r"|(?:been|it|anything|anyone|someone|what|what's|has) (?:moved|changed|taken|removed)"
    r"|(?:moved?|changed?|gone|missing|different|new)(?=\W*$| since)"
)
_PICKING = (
    r"(?:to|find|visit|me|are) (?:all|every|each)(?! the way)"
    r"|(?:to|find|is|me) (?:the |an)other(?! (?:side|end))"
    r"|f[au]rthest(?! back)|(?:bigg|larg|small|tall|clean|empti|full)est"
    r"|(?:nearest|closest)(?: (?!and|then)\w+){0,2} to (?:the|an?|my)(?! robot)"
)
_HIDDEN_STATE = (
    r"^(?:is|are|was|were)\b.*\b(?:(?:un)?locked|working|hot|cold|warm|safe|charged|heavy|expired"
    r"|fresh)(?=\W*$)"
)
_NO_ORDER = r"(?!.*\b(?:show|take|lead|go(?! in)|say))"
# The first that fits is taken.
KINDS = (
    Kind(ORDERS, _LATER, "I can't plan for later."),
    Kind(
        ORDERS,
        r"fetch (?:the|my|an?|some)|(?:bring|hand|pass) (?:me|us) (?:the|my|an?|some)"
        r"|^\W*(?:please )?pick up",
        "I can't carry things, only go to them.",
    ),
    Kind(ORDERS, r"follow (?:me|us|him|her|them)", "I can't follow anyone."),
    Kind(
        GOALS,
        r"(?:and|then) (?:come back|return)(?=\W*$| here| to me)",
        "I can't come back here, only go to things that I saw.",
    ),
    Kind(
        GOALS + FACTS + THINGS, _UNKNOWN_TIME, 'I can\'t place that time. Give one, such as "two hours ago".'
    ),
    Kind(
        GOALS + FACTS + THINGS,
        r"(?:(?:tell|alert|notify|warn|ping) me|let me know) (?:when|if|whenever) (?:you|u) (?:see|spot|find)"
        r"|(?:alert|notify|warn) me|watch for|keep an eye",
        'I can watch only for a thing, as in "Tell me when you see a person".',
    ),
    Kind(
        GOALS + FACTS,
        r"how many(?!(?: \w+)? (?:times|occasions|sightings|visits|passes|appearances)| \w+ ago)"
        r"|^\W*count the(?!.*\b(?:times|stop))|^\W*list (?:the|all)(?! (?:the )?(?:object|item|thing))",
        'I can count or list only whole things, as in "How many bins are there?"',
    ),
    Kind(
        (*GOALS, *FACTS, "stayed", "count"),
        r"how (?:far(?! into)|close|near)|distance",
        "I can measure only how far off a thing is, and how far I drove in a span of time.",
    ),
    Kind(
        ("which", "unsupported"),
        r"(?:is|was|are) (?:the )?(?:(?!earl|late|afte|eith|othe|unde|over)\w{3,}e(?:r|st)|more(?! recent))"
        r"(?=[,:?]|$)",
        "I can compare things only by when I saw them.",
    ),
    Kind(
        FACTS,
        r"how (?:long(?! ago| since| has it been)|tall|wide|high|heavy)",
        "I can't measure sizes, or how long things take.",
    ),
    Kind(
        ("travelled",),
        r"how (?:long(?!.*\b(?:route|path|distance|(?:kilo)?met(?:re|er)s|miles|feet)\b)|much time"
        r"|many (?:seconds|minutes|hours|days))",
        'I can tell how far I drove, or how long I stayed at a place, as in "How long were you in the lab?"',
    ),
    Kind(("goal", "exists", "check"), rf"^(?!.*\b(?:{_GOING})\b).*\b{_STILL}", intent="still"),
    Kind(("unsupported", "changes"), r"what(?:'?s| is) new (?:in|at|near|around) the", intent="changes"),
    Kind(("unsupported",), r"(?:which|what) room is this(?=\W*$)", intent="room"),
    Kind(("exists", "check"), r"^\W*is an? \w+(?: \w+)? an? \w+(?=\W*$)", "I know only what I saw."),
    Kind(LOOKS, _CHANGE, "I can tell only whether a thing is still there, has moved, or is new."),
    Kind(GOALS + LOOKS, rf"(?:which|what) floor(?= (?:is|was|are)){_NO_ORDER}", "I can't name floors."),
    Kind((*GOALS, "exists", "describe"), rf"(?:which|what) rooms?{_NO_ORDER}", intent="room"),
    Kind(
        ("list",),
        r"(?:go|drive|head|navigate|take (?:me|us)) to|visit",
        "I can list them all, but go only to those that you name.",
    ),
    Kind(FACTS, r"^\W*(?:who|whose|why(?! don| not))", "I can't tell who people are, or why things happen."),
    Kind(("check",), _HIDDEN_STATE, "I can't tell that from pictures."),
    Kind(GOALS, _PICKING, "I can pick among like things only by their order, or by which is nearest."),
    Kind(("describe",), _READING, intent="read"),
    Kind(("count", "describe"), r"the number of the \w+(?<![^su]s)(?<!people)(?=\W*$)", intent="read"),
)


def kind_of(text: str, plan: Plan) -> Kind | None:
    words = asked(text)
    fitting = (kind for kind in KINDS if plan.intent in kind.taken_for)
    return next((kind for kind in fitting if re.search(rf"(?<!\w)(?:{kind.words})(?!\w)", words)), None)
