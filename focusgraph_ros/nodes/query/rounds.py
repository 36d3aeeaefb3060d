"""The round's action: from its checklist to its feedback and its result."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

from rclpy.action.server import ServerGoalHandle

from focusgraph_ros import msg
from focusgraph_ros.action import DoRound
from focusgraph_ros.core.boxes import Box
from focusgraph_ros.core.rounds import Finding, Outcome, Round
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.errands.checklist import Check, read_checklist
from focusgraph_ros.errands.rounds import Rounds
from focusgraph_ros.nodes.conversions import sendable, time_message, time_ns
from focusgraph_ros.nodes.query.driving import Driver


async def do_round(
    handle: ServerGoalHandle, rounds: Rounds, driver: Driver, ticket: Ticket, cite: Callable[[Any], Any]
) -> DoRound.Result:
    def publish(so_far: Round, check: Check) -> None:
        handle.publish_feedback(cite(DoRound.Feedback(round=_message(so_far), check=sendable(str(check)))))

    checklist = await driver.node.in_thread(read_checklist, handle.request.checklist)
    done, halt = await driver.run(lambda robot: rounds.driven(checklist, robot, ticket, publish), ticket)
    return cite(DoRound.Result(round=_message(done), message=sendable(str(halt or ""))))


def round_from(message: msg.Round) -> Round:
    outcomes = {getattr(msg.Finding, outcome.name): outcome for outcome in Outcome}
    findings = (
        Finding(
            one.check,
            outcomes[one.outcome],
            one.message,
            one.image_id,
            time_ns(one.stamp),
            Box(*one.box.tolist()),
            one.reference_id,
        )
        for one in message.findings
    )
    return Round(message.name, tuple(findings), message.id, time.time_ns())


def _message(done: Round) -> msg.Round:
    """While it is under way it has not passed, whatever was found so far."""
    findings = list(map(_finding, done.findings))
    return msg.Round(
        id=done.id, name=sendable(done.name), passed=bool(done.id) and done.passed, findings=findings
    )


def _finding(one: Finding) -> msg.Finding:
    return msg.Finding(
        check=sendable(one.check),
        outcome=getattr(msg.Finding, one.outcome.name),
        message=sendable(one.message),
        image_id=one.image_id,
        stamp=time_message(one.stamp_ns),
        box=list(map(float, one.box)),
        reference_id=one.reference_id,
    )
