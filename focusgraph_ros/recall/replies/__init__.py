"""Each kind of question as a short function over the operations."""

from collections.abc import Callable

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
