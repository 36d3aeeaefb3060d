"""Saying which robot saw a thing, in a memory that others were merged into."""

from __future__ import annotations

from dataclasses import replace

from focusgraph_ros.core.answers import Answer, Status
from focusgraph_ros.store import reads
from focusgraph_ros.store.database import Store

OWN = "this robot"


def credited(store: Store, answer: Answer) -> Answer:
    """A ROS goal has no field for it, so the message says it too. The answer may have to be a choice."""
    robots = {session.id: session.robot for session in reads.sessions(store)}
    if not any(robots.values()):
        return answer
    goals = tuple(replace(goal, robot=robots.get(goal.session_id, "")) for goal in answer.goals)
    evidence = tuple(replace(one, robot=robots.get(one.session_id, "")) for one in answer.evidence)
    seers = dict.fromkeys(one.robot or OWN for one in goals or evidence if one.image_id)
    credit = f"Seen by {', '.join(seers)}." if seers and answer.status is Status.ANSWERED else ""
    return replace(answer, goals=goals, evidence=evidence, message=f"{answer.message} {credit}".strip())
