"""The errand's action: its goal to a request, and its progress and report to messages."""

from __future__ import annotations

from typing import Any

from builtin_interfaces.msg import Time
from rclpy.action.server import ServerGoalHandle

from focusgraph_ros.action import Errand
from focusgraph_ros.core.answers import Answer, Question
from focusgraph_ros.core.boxes import WHOLE
from focusgraph_ros.core.ticket import Effort, Ticket
from focusgraph_ros.errands.request import Progress, Report, carry_out, chosen
from focusgraph_ros.errands.robot import Robot
from focusgraph_ros.nodes.conversions import goal_message, goal_pose_message, sendable
from focusgraph_ros.nodes.lifecycle import ManagedNode
from focusgraph_ros.recall.method import Recall
from focusgraph_ros.srv import Converse


def question_of(order: Errand.Goal) -> Any:
    return Converse.Request(question=order.request, conversation=order.conversation)


def carry_out_goal(
    handle: ServerGoalHandle,
    answer: Answer | None,
    recall: Recall,
    ticket: Ticket,
    node: ManagedNode,
    robot: Robot,
) -> Report:
    def publish(progress: Progress) -> None:
        pose = goal_pose_message(
            progress.pose, node.get_clock().now().to_msg(), node.settings.camera.map_frame
        )
        feedback = Errand.Feedback(stage=progress.stage, message=sendable(progress.message), pose=pose)
        feedback.has_pose = progress.pose is not None
        feedback.distance_remaining_m, feedback.driven_m = (
            float(progress.remaining_m),
            float(progress.driven_m),
        )
        handle.publish_feedback(feedback)

    order = handle.request
    finder = recall.inquiry(Question("", here=robot.here()), Effort(ticket)).operations().finder
    if not answer or order.thing_id or order.image_id:
        answer = chosen(finder, answer, order.thing_id, order.image_id)
    most_m = order.max_distance_m or node.settings.driving.max_distance_m
    return carry_out(
        answer, finder, robot, may_search=order.search, max_distance_m=most_m, on_progress=publish
    )


def result_message(report: Report, now: Time, map_frame: str) -> Errand.Result:
    result = Errand.Result(
        outcome=getattr(Errand.Result, report.outcome.name),
        message=sendable(report.message),
        looked=[goal_message(one, now, map_frame) for one in report.looked],
        looked_everywhere=report.looked_everywhere,
        targets_found=report.targets_found,
        driven_m=float(report.driven_m),
    )
    if report.goal:
        result.goal, result.box = (
            goal_message(report.goal, now, map_frame),
            list(map(float, report.goal.box or WHOLE)),
        )
    return result
