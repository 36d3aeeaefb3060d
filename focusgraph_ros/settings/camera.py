"""Settings for where pictures and poses come from."""

from __future__ import annotations

from itertools import zip_longest
from typing import Literal

from pydantic import Field

from focusgraph_ros.core.errors import InputError
from focusgraph_ros.settings.group import Group

TOPICS_OF_EACH = ("image_topic", "depth_topic", "info_topic")


class CameraSettings(Group):
    image_topic: str = "image"
    """The camera's topic, of images or of video. For several cameras, their topics with commas between."""
    image_kind: Literal[
        "", "raw", "rectified", "plain", "panorama", "side_by_side", "top_bottom", "two_fisheyes"
    ] = ""
    """What the picture is. Empty: as its topic, tags and content say. `plain`: never cut into views."""
    rotation_deg: int = Field(default=0, ge=-270, le=360, multiple_of=90)
    """How far to turn pictures clockwise to set them upright. 0: as tf says. 360: never."""
    depth_topic: str = ""
    """Each camera's depth, aligned or not. With it, goals also give the object's position."""
    depth_unit_m: float = Field(default=0.0, ge=0, le=1)
    """The length that a depth of 1 stands for. 0: a millimetre in whole numbers, and a metre in floats."""
    info_topic: str = ""
    """The `CameraInfo` that goes with the depth. Empty: `camera_info` beside the depth or the image."""
    odom_topic: str = "odom"
    """Odometry, used where tf has no pose."""
    pose_topic: str = "amcl_pose"
    """A localiser's poses, used where tf doesn't reach the map; or a `NavSatFix`, where all else fails."""
    path_topic: str = ""
    """SLAM's optimised poses, as a `Path` or slam_toolbox's markers. Empty: slam_toolbox's or rtabmap's."""
    map_topic: str = "map"
    """The `OccupancyGrid`, whose walls tell which map the robot is on."""
    map_id: str = ""
    """A name for the map, where no grid is published or two floors have the same walls."""
    map_frame: str = "map"
    """The frame in which poses are stored."""
    odom_frame: str = "odom"
    """The frame that stands in while there is no transform to the map."""
    base_frame: str = "base_link"
    """The frame whose pose a goal gives."""
    pose_wait_s: float = Field(default=1.0, ge=0, le=10)
    """How long a frame waits for its transform."""

    def of_each(self) -> list[CameraSettings]:
        """The settings of each camera. Its depth and info stand at its own place in their lists."""
        lists = [[name.strip() for name in getattr(self, key).split(",")] for key in TOPICS_OF_EACH]
        images = lists[0]
        if images[1:] and (not all(images) or len({name.strip("/") for name in images}) < len(images)):
            raise InputError(
                f"The cameras {self.image_topic!r} have an empty or repeated name: give each once."
            )
        if max(map(len, lists)) > len(images):
            raise InputError("There are more depth or info topics than cameras: give at most one for each.")
        return [
            self.model_copy(update=dict(zip(TOPICS_OF_EACH, names, strict=True)))
            for names in zip_longest(*lists, fillvalue="")
        ]
