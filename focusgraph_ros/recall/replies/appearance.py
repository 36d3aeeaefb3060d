"""What a thing looked like, and what was written on it."""

from __future__ import annotations

import re

from focusgraph_ros.core.answers import Status
from focusgraph_ros.core.names import singular
from focusgraph_ros.core.things import SEEN, ThingView
from focusgraph_ros.language.plan import Target
from focusgraph_ros.recall import scopes, wording
from focusgraph_ros.recall.exit import Reply
from focusgraph_ros.recall.replies.asked import Asked
from focusgraph_ros.search.judge import Claim
from focusgraph_ros.store import reads, words

PRESUMED = 0.1  # the least confidence in a thing at which a question about it is answered
SURE_OF_STATE = 0.65  # under this, yes ties with no
# One picture must not pass for a check of many things, or of a whole room.
_OF_ALL = re.compile(r"(?i)\b(?:any|every\w*|(?<!at )all)\b")
STALE_S = 600.0  # an older look at a thing comes with its age


def describe(asked: Asked) -> Reply:
    if asked.plan.is_either and not asked.question.choices:
        return check(asked)
    views, seen, missing = _subject(asked)
    if missing:
        return missing
    said = asked.ops.look(views, asked.question)
    if asked.question.choices:
        return Reply(said.value, said.confidence)
    is_stale = (asked.ops.present.age_s(views[0].frame) or 0) > STALE_S
    age = f" That was {asked.ago(views[0].frame)}." if is_stale else ""
    text = wording.sentence(said.value) + age if said.value else "I can't say; see the evidence."
    return Reply(text, min(said.confidence, seen))


def check(asked: Asked) -> Reply:
    """A state may have changed, so it is that of the last sighting, and comes with its age."""
    plan = asked.plan
    if asked.question.choices:
        return describe(asked)
    name = plan.targets[0].name if plan.targets else ""
    is_of_all = _OF_ALL.search(asked.question.text) or asked.ops.finder.rooms.knows(name)
    if not (plan.targets or asked.question.picture is not None) or (is_of_all and not plan.state):
        return Reply.declined("I can't tell that from one look, but I can look for a thing that you name.")
    views, seen, missing = _subject(asked, "" if plan.state else "No.")
    if missing:
        return missing
    states = (plan.state, plan.opposite) if plan.opposite else ()
    said = asked.ops.check(
        views, asked.question, [Claim(f"{one} {name}", f"Is the {name} {one}?") for one in states]
    )
    if said.confidence < SURE_OF_STATE:
        what = f"{plan.state} from {plan.opposite}" if states else "that"
        return Reply.declined(f"I can't tell {what} in what I saw.")
    when = asked.ago(views[0].frame) or "last"
    if states and singular(name) != name:
        text = f"The one that I saw {when} was {states[not said.value]}. I did not check any others."
        return Reply(text, min(said.confidence, seen))
    word = states[not said.value].capitalize() if states and plan.is_either else "Yes" if said.value else "No"
    text = f"{word}, when I saw it {when}." + (
        "" if said.value or states else " I looked from one side only."
    )
    return Reply(text, min(said.confidence, seen), is_yes=None if plan.is_either else said.value)


def read(asked: Asked) -> Reply:
    """Only a frame with writing in it can answer, so those are searched first."""
    if not asked.plan.targets:
        return Reply.declined("Say what I should read, such as the sign by the door.")
    ops, target = asked.ops, asked.plan.targets[0]
    written = words.texts_in(ops.store, ops.finder.index.clips(asked.scope)["id"].tolist())
    found = asked.find(target, scopes.only(reads.frames_by_id(ops.store, list(written)), asked.scope))
    if not found.thing:
        ops.results.clear()
        found = asked.find()
    if not found.thing:
        return asked.missing([found]) or Reply.declined("That is a place, and I have no picture of it.")
    asked.about(found)
    said = ops.read(found.thing)
    if not said.value or (
        said.value.isalpha() and len(said.value) < 3 and said.confidence <= SEEN
    ):  # a stray mark
        return Reply.declined(f"I saw {asked.named(found.label)}, but I could not read it.")
    return Reply(f'It says "{said.value}".', found.confidence * said.confidence)


def _subject(asked: Asked, opening: str = "") -> tuple[list[ThingView], float, Reply | None]:
    """The views to look at, how sure it is that they show the thing, and the reply if there are none.

    A thing that is only doubtful is still described, since the question takes it for granted.
    """
    count, target = (
        asked.ops.finder.settings.recall.keyframes,
        next(iter(asked.plan.targets), Target(occurrence=-1)),
    )
    found = asked.find(target, by_time=bool(asked.plan.state))
    thing = found.thing or next(iter(found.gone), None) or found.likeliest
    if thing and (thing.confidence >= PRESUMED or asked.question.choices):
        asked.ops.rest_on(found)
        asked.about(found, thing)
        return thing.clearest[:count], thing.confidence, None
    return [], 0.0, asked.missing([found], opening) or Reply(wording.NOTHING_RECORDED, 0.0, Status.NOT_SEEN)
