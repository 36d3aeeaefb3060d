"""A py_trees tree that finds a thing, or else goes to the dock. Run: python errand_tree.py "red mug"."""

import sys

import rclpy
from focusgraph_ros.action import Errand
from py_trees.behaviour import Behaviour
from py_trees.common import Status
from py_trees.composites import Selector
from rclpy.action import ActionClient


class Find(Behaviour):
    def __init__(self, client: ActionClient, thing: str) -> None:
        super().__init__(thing)
        self.client, self.goal = client, Errand.Goal(request=f"Go to the {thing}.", search=True)

    def initialise(self) -> None:
        self.sent, self.ended = self.client.send_goal_async(self.goal), None

    def update(self) -> Status:
        if self.sent.done() and not self.ended:
            self.ended = self.sent.result().get_result_async()
        if not (self.ended and self.ended.done()):
            return Status.RUNNING
        self.feedback_message = (result := self.ended.result().result).message
        return Status.SUCCESS if result.outcome == result.FOUND else Status.FAILURE

    def terminate(self, new_status: Status) -> None:
        if self.status is Status.RUNNING and new_status is Status.INVALID:  # the tree has moved on
            self.sent.add_done_callback(lambda sent: sent.result().cancel_goal_async())


if __name__ == "__main__":
    rclpy.init()
    node = rclpy.create_node("errand_tree")
    (client := ActionClient(node, Errand, "memory/errand")).wait_for_server()
    tree = Selector("fetch", memory=True, children=[Find(client, sys.argv[1]), Find(client, "dock")])
    while tree.status not in (Status.SUCCESS, Status.FAILURE):
        tree.tick_once()
        rclpy.spin_once(node, timeout_sec=0.1)
    print(*(one.feedback_message for one in tree.children), sep="\n")
