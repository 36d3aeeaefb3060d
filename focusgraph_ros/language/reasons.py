"""Why a request is not done as asked, in one sentence."""

from __future__ import annotations

UNSURE = "I am not sure what you mean; please say it another way."
NO_THING = "I can't tell which thing you mean."
OTHER_THINGS = "I can't answer that for the things or places that you name."
UNKNOWN_TIME = 'I can\'t tell when "{time}" was; give a day or a clock time.'
ONE_PLACE = "I know one place by that name, and can't check the rest of what you say of it."
TOO_MANY = "That is too many questions at once; ask a few at a time."
# By the tagger's intent.
OPEN = {
    "open": "I can't judge that without a larger model, but I can look for a thing that you name.",
    "foreign": "I read only English.",
}
DECLINED = {
    "chat": "I can only tell what I saw, and go to things.",
    "remark": "I see no question or place to go in that.",
    "avoid": "I can't keep away from a place, or look for what a thing is not.",
    "conditional": "I can't act on a condition.",
    "later": "I can't plan for later.",
    "handle": "I can't move or work things, only go to them.",
    "steer": "I can't steer by directions or follow anyone, only go to things that I saw.",
    "pick": "I can pick among like things only by their order, or by which is nearest.",
    "hidden": "I can't tell that from pictures.",
    "alert": 'I can only start or stop a watch for a thing, as in "Tell me when you see a person".',
}
OFFERED = {"carry": "I can't bring things", "task": "I can't do the rest of that"}
UNSURE_OF_DRIVING = "I am not sure that you want me to go"
# By the plan's intent.
OF_DRAFTS = {"open": OPEN["open"], "unsupported": DECLINED["chat"]}
ELSEWHERE = {
    "correct": "Say which picture that is about: give its image_id to `focusgraph teach` or memory/teach.",
    "watch": "A watch can't be set from here; use `focusgraph watch` or the service memory/set_watch.",
    "unwatch": "A watch can't be ended from here; use `focusgraph watch` or the service memory/set_watch.",
}
