"""What has to be settled before ROS starts. Nothing here imports it."""

import os
from importlib.util import find_spec
from pathlib import Path

from focusgraph_ros.core.errors import InputError

FASTDDS_PROFILE = Path(__file__).with_name("fastdds.xml")
LOCALHOST_ONLY = (
    {"ROS_LOCALHOST_ONLY": "1"}
    if os.environ.get("ROS_DISTRO") == "humble"
    else {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_STATIC_PEERS": ""}
) | {"ROS_DISCOVERY_SERVER": ""}


def has_ros() -> bool:
    return bool(find_spec("rclpy") and find_spec("focusgraph_ros.srv"))


def require_ros() -> None:
    if not has_ros():
        raise InputError(
            "This command needs ROS 2 and the package's interfaces: run `make setup`, "
            "and with a stock ROS `source install/setup.bash`."
        )


def stay_on_localhost() -> None:
    """Keep this process, and those it starts, from reaching ROS on another machine."""
    if "zenoh" in os.environ.get("RMW_IMPLEMENTATION", ""):
        raise InputError(
            "A replay can't be kept to this machine on rmw_zenoh, whose router passes it on. "
            "Set RMW_IMPLEMENTATION=rmw_fastrtps_cpp for all that take part, or use `play --network`."
        )
    os.environ.update(LOCALHOST_ONLY)


def use_large_segment() -> None:
    """Give Fast DDS room to send pictures, unless the user has a profile of their own."""
    if "FASTDDS_DEFAULT_PROFILES_FILE" not in os.environ:
        os.environ.setdefault("FASTRTPS_DEFAULT_PROFILES_FILE", str(FASTDDS_PROFILE))
