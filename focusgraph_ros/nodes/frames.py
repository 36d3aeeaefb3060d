"""Publishing frames as a robot with a depth camera would: on `image`, `depth`, `camera_info` and `tf`."""

from __future__ import annotations

from typing import Any

from geometry_msgs.msg import Quaternion, TransformStamped, Vector3
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from focusgraph_ros.core.frames import Depth, Frame
from focusgraph_ros.core.geometry import BODY_FROM_OPTICAL, Transform
from focusgraph_ros.nodes import names
from focusgraph_ros.nodes.conversions import image_message, time_message

CAMERA_FRAME = "replay_optical_frame"


class FramePublisher:
    def __init__(self, node: Node, base_frame: str) -> None:
        self._base_frame = base_frame
        self.images = node.create_publisher(Image, names.PLAYED_IMAGE, 100)
        self._depths = node.create_publisher(Image, names.PLAYED_DEPTH, 10)
        self._infos = node.create_publisher(CameraInfo, "camera_info", 10)
        self.tf = node.create_publisher(TFMessage, names.TF, 100)

    def publish(self, frame: Frame, *, only_pose: bool = False) -> None:
        header = Header(stamp=time_message(frame.stamp_ns or 1), frame_id=CAMERA_FRAME)  # 0 means no stamp
        if frame.pose:
            base = frame.pose.frame_from_base
            level = Transform.planar(0, 0, frame.camera_yaw or 0) @ BODY_FROM_OPTICAL
            camera = base.inverse() @ frame.depth.frame_from_camera if frame.depth else level
            links = [(frame.pose.frame, self._base_frame, base), (self._base_frame, CAMERA_FRAME, camera)]
            self.tf.publish(TFMessage(transforms=[_link(*link, header.stamp) for link in links]))
        if only_pose:
            return
        if frame.depth:
            self._infos.publish(_camera_info(frame.depth, header))
            self._depths.publish(image_message(frame.depth.millimetres, "16UC1", header))
        self.images.publish(image_message(frame.picture, "bgr8", header))


def _link(parent: str, child: str, transform: Transform, stamp: Any) -> TransformStamped:
    link = TransformStamped(header=Header(stamp=stamp, frame_id=parent), child_frame_id=child)
    link.transform.translation = Vector3(**{axis: float(getattr(transform, axis)) for axis in "xyz"})
    link.transform.rotation = Quaternion(**{axis: float(getattr(transform, f"q{axis}")) for axis in "xyzw"})
    return link


def _camera_info(depth: Depth, header: Header) -> CameraInfo:
    (height, width), (fx, fy, cx, cy) = depth.millimetres.shape, map(float, depth.intrinsics)
    return CameraInfo(header=header, height=height, width=width, k=[fx, 0.0, cx, 0.0, fy, cy, 0.0, 0.0, 1.0])
