"""The psfr, caption and query nodes; with bag:=, also a replay that stays on this machine.

`ros2 launch` runs under ROS's own Python, which lacks this package's libraries, so nothing of it is imported.
"""

from __future__ import annotations

import os
import time
from pathlib import Path
from typing import Any

from launch.actions import DeclareLaunchArgument, LogInfo, OpaqueFunction, SetEnvironmentVariable, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import LaunchContext, LaunchDescription

USER_ERROR = 2  # the exit status after which a restart would not help
LOCALHOST_ONLY = (
    {"ROS_LOCALHOST_ONLY": "1"}
    if os.environ.get("ROS_DISTRO") == "humble"
    else {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_STATIC_PEERS": ""}
) | {"ROS_DISCOVERY_SERVER": ""}

# An argument that is left empty keeps the parameter file's value, or else the default.
SETTINGS = {
    "image_topic": "camera.image_topic",
    "depth_topic": "camera.depth_topic",
    "map_frame": "camera.map_frame",
    "odom_frame": "camera.odom_frame",
    "base_frame": "camera.base_frame",
    "memory": "memory",
    "profile": "models.profile",
    "url": "models.url",
}
OTHERS = {
    "namespace": "The nodes' namespace.",
    "params_file": "A parameter file, such as those in config/.",
    "use_sim_time": "`true` takes the time from /clock.",
    "autostart": "`false` leaves the nodes to a lifecycle manager.",
    "allow_forget": "`true` lets anyone on the ROS network erase frames with `memory/forget`.",
    "global_tf": "`true` reads /tf and /tf_static, rather than those in the namespace.",
    "web": "`true` serves the live page, and prints its link.",
    "bag": "A recording to replay: on this machine only, into a memory of its own, with driving off.",
    "rate": "The replay's speed.",
}
ARGUMENTS = {argument: f"Sets `{setting}`." for argument, setting in SETTINGS.items()} | OTHERS
SWITCHES = {
    "use_sim_time": "use_sim_time",
    "autostart": "lifecycle.autostart",
    "allow_forget": "access.allow_forget",
}


def generate_launch_description() -> LaunchDescription:
    declarations = [
        DeclareLaunchArgument(name, default_value="", description=text) for name, text in ARGUMENTS.items()
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=actions)])


def actions(context: LaunchContext) -> list[Any]:
    given = {name: context.launch_configurations[name] for name in ARGUMENTS}
    values: dict[str, Any] = {setting: given[name] for name, setting in SETTINGS.items() if given[name]}
    values |= {setting: is_true(given[name]) for name, setting in SWITCHES.items() if given[name]}
    replay = []
    if given["bag"]:
        replay = replay_actions(given, values)
        values = replay_settings(given["bag"], values)
        replay.append(LogInfo(msg=f"Replaying into {values['memory']}."))
    typed = {name: ParameterValue(value, value_type=type(value)) for name, value in values.items()}
    files = [given["params_file"]] if given["params_file"] else []
    if files and not Path(files[0]).is_file():  # launch would only warn
        raise FileNotFoundError(f"There is no parameter file {files[0]}.")
    reads_global_tf = is_true(given["global_tf"]) and not given["bag"]
    nodes = [
        Node(
            package="focusgraph_ros",
            executable=process,
            namespace=given["namespace"] or None,
            parameters=[*files, typed],
            remappings=[(name, f"/{name}") for name in ("tf", "tf_static") if reads_global_tf],
            output="screen",
            respawn=True,
            respawn_delay=1.0,
            sigterm_timeout="15",  # as in `focusgraph up`; Python hears no signal while it links torch
            on_exit=stop_after_a_mistake,
        )
        for process in ("psfr_process", "model_process")
    ]
    if is_true(given["web"]):
        page = Node(
            package="focusgraph_ros",
            executable="focusgraph",
            namespace=given["namespace"] or None,
            arguments=["serve", "--live", *(f"--config={file}" for file in files)],
            output="screen",
            respawn=True,  # its failure must not end the recording
            respawn_delay=5.0,
        )
        nodes.append(page)
    return [*replay, *nodes]


def replay_settings(bag: str, values: dict[str, Any]) -> dict[str, Any]:
    memory = f"~/.ros/focusgraph/replays/{Path(bag).stem}-{time.strftime('%Y%m%d-%H%M%S')}.db"
    return (
        {"memory": memory}
        | values
        | {
            "camera.image_topic": "image",
            "camera.depth_topic": "depth",
            "camera.info_topic": "",
            "driving.enabled": False,
        }
    )


def replay_actions(given: dict[str, str], values: dict[str, Any]) -> list[Any]:
    """The player reads the bag with the camera settings as given."""
    arguments = ["play", given["bag"], "--rate", given["rate"] or "1"]
    arguments += ["--config", given["params_file"]] if given["params_file"] else []
    arguments += ["--clock"] if values.get("use_sim_time") else []
    arguments += [f"--set={name}={value}" for name, value in values.items() if name.startswith("camera.")]
    player = Node(
        package="focusgraph_ros",
        executable="focusgraph",
        namespace=given["namespace"] or None,
        arguments=arguments,
        output="screen",
        on_exit=stop_after_a_mistake,
    )
    return [*(SetEnvironmentVariable(name, value) for name, value in LOCALHOST_ONLY.items()), player]


def stop_after_a_mistake(event: Any, context: LaunchContext) -> list[Any]:
    return [Shutdown(reason="see the message above")] if event.returncode == USER_ERROR else []


def is_true(text: str) -> bool:
    return text.lower() in ("true", "1")
