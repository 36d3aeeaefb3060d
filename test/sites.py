"""A robot that drives along one corridor on each floor, and knows the truth about itself.

Each step returns once the query node has heard of it, so no test depends on how fast the nodes are.
"""

import time

import pytest
from fakes import FakeModels, paint
from focusgraph_ros.action import Ask
from focusgraph_ros.srv import NamePlace
from nav_msgs.msg import OccupancyGrid
from navigation import Nav2, floor_plan, grid_message
from robots import link, picture_message, until
from sensor_msgs.msg import Image
from std_srvs.srv import Trigger
from tf2_msgs.msg import TFMessage

from focusgraph_ros.nodes import names
from focusgraph_ros.nodes.conversions import time_ns
from focusgraph_ros.nodes.lifecycle import LATCHED
from focusgraph_ros.record.mapping import name_of
from focusgraph_ros.sources.ros.maps import grid_of
from focusgraph_ros.store import forgetting, reads
from focusgraph_ros.store.database import Store

STEP_M, STEP_NS = 0.5, 5 * 10**8
PARAMETERS = {"driving.enabled": True, "camera.pose_wait_s": 0.0, "recording.skip_unchanged": False}


class Site:
    def __init__(self, robot, changes=None, *, is_localised=True, cells=None, make_models=FakeModels):
        self.robot, self.nav2 = robot, Nav2(robot, arrives_at_once=True)
        self.is_localised, self.has_camera = is_localised, True
        self.x = self.odometry_origin = self.error = 0.0  # on the map, the robot thinks it is at x + error
        self._changes, self._make_models = PARAMETERS | (changes or {}), make_models
        self._images = robot.node.create_publisher(Image, "image", 100)
        self._tf = robot.node.create_publisher(TFMessage, names.TF, 100)
        self._map = robot.node.create_publisher(OccupancyGrid, "map", LATCHED)
        self._send_map(floor_plan(1) if cells is None else cells)
        self.start()

    @property
    def believed_x(self):
        return self.x + self.error if self.is_localised else self.x - self.odometry_origin

    def start(self):
        self._psfr, query = self.robot.start(self._changes, make_models=self._make_models).nodes[:2]
        self._heard = query._recorder
        until(lambda: self._heard.state.map_id == self.map_id)
        self.stand()
        self._repeat(lambda: self.send_picture("grey"), lambda: self._heard.state.frames_received)
        self.stand()

    def change_map(self, cells):
        self._send_map(cells)
        until(lambda: self._heard.state.map_id == self.map_id)

    def jump(self, error):
        self.error = error
        self.stand()

    def reset_odometry(self):
        self.odometry_origin = self.x
        self.stand()

    def pause(self, is_paused=True):
        assert self.robot.call(Trigger, names.PAUSE if is_paused else names.RESUME).success

    def walk(self, *colours, drift=0.0):
        """Half a metre for each picture. Returns the stamp and the true x of each."""
        steps = []
        for _ in colours:
            self.x, self.error = self.x + STEP_M, self.error + drift
            self.send_pose(STEP_NS)
            steps.append((self.robot.clock_ns, self.x))
        self.stand()
        if self.has_camera:
            for colour, (stamp_ns, _) in zip(colours, steps, strict=True):
                self.send_picture(colour, stamp_ns)
            until(lambda: time_ns(self._heard.state.newest_stamp) == steps[-1][0])
            until(lambda: not self._heard.state.frames_waiting)
            self.stand()
        return steps

    def pass_by(self, colour, drift=0.0):
        """The least and the greatest true x at which the thing is seen."""
        steps = self.walk("grey", "grey", *[colour] * 4, "grey", "grey", drift=drift)
        return steps[2][1], steps[5][1]

    def stand(self):
        before = self._heard.state

        def is_heard():
            here = self._heard.here()
            return (
                self._heard.state is not before
                and here.pose
                and here.pose.x == pytest.approx(self.believed_x, abs=1e-3)
                and here.has_unsaved_jump == self._psfr._recorder.has_unsaved_jump
            )

        self._repeat(self.send_pose, is_heard)

    def name(self, name):
        until(lambda: self.stand() or self.robot.call(NamePlace, names.NAME_PLACE, name=name).success)

    def thin(self, step=4):
        with Store(self.robot.memory) as store:
            for clip_id in reads.closed_clips(store):
                forgetting.thin_clip(
                    store, clip_id, [one.id for one in reads.frames_of(store, [clip_id])[::step]]
                )

    def drive(self, request):
        """The action's result, and the true x at which Nav2 would stop for each goal that it got."""
        sent = len(self.nav2.poses)
        result = self.robot.result(self.robot.send(request, drive=True)[0]).result
        offsets = {"map": -self.error, "odom": self.odometry_origin}
        return result, [one.pose.position.x + offsets[one.header.frame_id] for one in self.nav2.poses[sent:]]

    def arrival(self, request):
        result, stops = self.drive(request)
        assert result.drive_status == Ask.Result.ARRIVED, (result.drive_message, result.result.message)
        [stop] = stops
        return round(stop, 3)

    def refusal(self, request):
        result, stops = self.drive(request)
        assert (result.drive_status, stops) == (Ask.Result.REFUSED, [])
        return result.drive_message

    def send_pose(self, elapsed_ns=10**7):
        self.robot.clock_ns += elapsed_ns
        links = [("odom", "base_link", self.x - self.odometry_origin)]
        links += [("map", "odom", self.odometry_origin + self.error)] * self.is_localised
        self.send_links(*links)

    def send_links(self, *links):
        made = [link(parent, child, self.robot.clock_ns, x).transforms[0] for parent, child, x in links]
        self._tf.publish(TFMessage(transforms=made))

    def send_picture(self, colour, stamp_ns=None):
        self._images.publish(picture_message(paint(colour), stamp_ns or self.robot.clock_ns))

    def _send_map(self, cells):
        message = grid_message(cells)
        self.map_id = name_of(grid_of(message))
        self._map.publish(message)

    def _repeat(self, send, has_arrived):
        """What is sent before a subscriber is discovered is lost."""
        until(lambda: send() or time.sleep(0.04) or has_arrived())
