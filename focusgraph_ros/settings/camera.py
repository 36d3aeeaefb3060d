"""Settings for where pictures and poses come from."""

from pydantic import Field

from focusgraph_ros.settings.group import Group


class CameraSettings(Group):
    image_topic: str = "image"
    """The camera's `Image` or `CompressedImage` topic."""
    depth_topic: str = ""
    """Depth registered to the camera. With it, goals also give the object's position."""
    info_topic: str = ""
    """The `CameraInfo` that goes with the depth. Empty: `camera_info` beside the image topic."""
    odom_topic: str = "odom"
    """Odometry, used where tf has no pose."""
    map_topic: str = "map"
    """The `OccupancyGrid` whose hash names the map, unless `map_id` is set."""
    map_id: str = ""
    """A name for the map. Poses recorded on another map are never offered as drivable."""
    map_frame: str = "map"
    """The frame in which poses are stored."""
    odom_frame: str = "odom"
    """The frame that stands in while there is no transform to the map."""
    base_frame: str = "base_link"
    """The frame whose pose a goal gives."""
    pose_wait_s: float = Field(default=1.0, ge=0, le=10)
    """How long a frame waits for its transform."""
