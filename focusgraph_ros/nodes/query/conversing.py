"""The reply of `memory/converse`: an answer, and what the released `Answer` has no field for."""

from __future__ import annotations

from dataclasses import replace
from itertools import zip_longest

from focusgraph_ros import msg
from focusgraph_ros.core.answers import Answer, Subject
from focusgraph_ros.core.boxes import Box
from focusgraph_ros.nodes.conversions import answer_from, sendable
from focusgraph_ros.srv import Converse

Reply = Converse.Response
YES_OR_NO = {None: Reply.NEITHER, True: Reply.YES, False: Reply.NO}


def reply_message(answer: Answer, result: msg.Answer) -> Converse.Response:
    return Reply(
        result=result,
        yes_or_no=YES_OR_NO[answer.is_yes],
        subjects=[
            msg.Subject(
                name=sendable(one.name),
                thing_id=one.thing_id,
                image_id=one.image_id,
                box=_box_message(one.box),
            )
            for one in answer.subjects
        ],
        evidence_boxes=[_box_message(one.box) for one in answer.evidence],
        act=getattr(Reply, answer.act.upper()),
    )


def reply_from(reply: Converse.Response) -> Answer:
    answer = answer_from(reply.result)
    subjects = tuple(Subject(one.name, one.thing_id, one.image_id, _box(one.box)) for one in reply.subjects)
    goals, evidence = (
        zip_longest(answer.goals, subjects[: len(answer.goals)]),
        zip(answer.evidence, reply.evidence_boxes, strict=True),
    )
    return replace(
        answer,
        goals=tuple(
            replace(goal, thing_id=its.thing_id, box=its.box) if its else goal for goal, its in goals
        ),
        evidence=tuple(replace(one, box=_box(box)) for one, box in evidence),
        is_yes=None if reply.yes_or_no == Reply.NEITHER else reply.yes_or_no == Reply.YES,
        subjects=subjects,
    )


def _box_message(box: tuple[float, float, float, float] | None) -> msg.Box:
    return msg.Box(**Box(*map(float, box))._asdict()) if box else msg.Box()


def _box(box: msg.Box) -> Box | None:
    return None if box == msg.Box() else Box(box.left, box.top, box.right, box.bottom)
