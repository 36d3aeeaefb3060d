"""Each kind of question as a short function over the operations."""

from collections.abc import Callable

from focusgraph_ros.recall import wording
from focusgraph_ros.recall.exit import Reply
from focusgraph_ros.recall.replies import appearance, measures, review, sightings
from focusgraph_ros.recall.replies.asked import Asked

REPLIES: dict[str, Callable[[Asked], Reply]] = {
    "goal": sightings.goal,
    "exists": sightings.exists,
    "when": sightings.when,
    "times": sightings.times,
    "which": sightings.which,
    "which_not": sightings.which_not,
    "sequence": sightings.sequence,
    "check": appearance.check,
    "describe": appearance.describe,
    "read": appearance.read,
    "count": measures.count,
    "list": measures.list_all,
    "relation": measures.relation,
    "around": measures.around,
    "distance": measures.distance,
    "direction": measures.direction,
    "size": measures.size,
    "still": review.still,
    "moved": review.moved,
    "changes": review.changes,
    "room": review.room,
    "whereabouts": review.whereabouts,
    "rooms": review.rooms,
    "travelled": review.travelled,
    "stayed": review.stayed,
    "nearby": review.nearby,
    "summary": review.summary,
}
UNKNOWN_THING = "I can't tell which thing you mean."
NEED_NO_THING = (
    *("nearby", "summary", "changes", "rooms", "travelled", "stayed", "whereabouts"),
    *("room", "describe", "check", "read"),
)


def reply_to(asked: Asked) -> Reply:
    plan = asked.plan
    if plan.intent == "help":
        return Reply(wording.WHAT_TO_ASK, 1.0)
    if plan.intent not in REPLIES:
        return Reply.declined(plan.reason or "I can't answer that.")
    is_unknown = not asked.known and any(target.is_referent for target in plan.targets)
    if is_unknown or not (plan.targets or plan.intent in NEED_NO_THING):
        return Reply.declined(UNKNOWN_THING)
    return REPLIES[plan.intent](asked)
