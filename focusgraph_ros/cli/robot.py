"""`focusgraph up`, `play` and `doctor`: the commands that use ROS."""

from __future__ import annotations

import math
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from focusgraph_ros.cli.options import ConfigOption, MemoryOption, PresetOption, SetOption, settings_from
from focusgraph_ros.core.errors import CancelledError, InputError
from focusgraph_ros.nodes import environment, names

app = typer.Typer()
TAKES_ROS_ARGUMENTS = {"allow_extra_args": True, "ignore_unknown_options": True}


@app.command(context_settings=TAKES_ROS_ARGUMENTS)
def up(
    context: typer.Context,
    memory: MemoryOption = None,
    preset: PresetOption = "default",
    config: ConfigOption = None,
    assignments: SetOption = None,
) -> None:
    """Run the psfr, caption and query nodes until Ctrl-C. `--ros-args ...` may follow."""
    from focusgraph_ros.nodes.commands.supervisor import ros_arguments, supervise
    from focusgraph_ros.nodes.process import stop_on_signals

    settings = settings_from(memory, config, assignments, preset)
    arguments = [*ros_arguments_of(context), *ros_arguments(settings)]
    environment.require_ros()
    raise typer.Exit(supervise(arguments, stop_on_signals()))


@app.command(context_settings=TAKES_ROS_ARGUMENTS)
def play(
    context: typer.Context,
    source: Annotated[Path, typer.Argument(help="A bag, a video or a folder of images.")],
    fps: Annotated[float | None, typer.Option(help="The rate of a source that has no stamps.")] = None,
    topic: Annotated[list[str] | None, typer.Option(help="The camera, in a bag that has several.")] = None,
    poses: Annotated[Path | None, typer.Option(metavar="FILE", help="Poses, as CSV or TUM.")] = None,
    rate: Annotated[float, typer.Option(help="Times real time, as far as the recorder keeps up.")] = 1.0,
    clock: Annotated[bool, typer.Option("--clock", help="Also publish /clock.")] = False,
    network: Annotated[
        bool, typer.Option("--network", help="Reach other machines, and play beside other tf publishers.")
    ] = False,
    config: ConfigOption = None,
    assignments: SetOption = None,
) -> None:
    """Publish a recording on /image and /tf, once someone listens. `--ros-args ...` may follow."""
    from tqdm import tqdm

    from focusgraph_ros.nodes.commands.client import command_node
    from focusgraph_ros.nodes.process import stop_on_signals
    from focusgraph_ros.sources.opening import open_source

    if not rate > 0:
        raise InputError(f"--rate must be above 0, not {rate}.")
    camera, arguments = settings_from(None, config, assignments).camera, ros_arguments_of(context)
    chosen = ",".join(topic or []) or None
    if "," in (chosen or camera.image_topic):
        raise InputError("`play` sends one camera: give one --topic. For several, use `ros2 bag play`.")
    if camera.image_kind not in ("raw", "rectified"):  # the recorder cuts it into views itself
        camera = camera.model_copy(update={"image_kind": "plain"})
    recording = open_source(source, camera, fps=fps, topic=chosen, poses=poses)
    if not network:
        environment.stay_on_localhost()
    with command_node(names.PLAYER, arguments=arguments) as node, suppress(CancelledError):
        from focusgraph_ros.nodes.commands.player import Player

        player = Player(node, camera.base_frame, stop_on_signals(), clock=clock)
        with tqdm(recording, total=recording.length, unit="frame", disable=None) as frames:
            player.play(frames, rate, beside_a_robot=network)
        print(f"Played {recording.frames_read - recording.frames_rejected} frames.")


@app.command()
def doctor(
    namespace: Annotated[str, typer.Option(help="The nodes' namespace.")] = "",
    listen: Annotated[float, typer.Option(metavar="SECONDS", help="How long to listen.")] = 4.0,
    config: ConfigOption = None,
    assignments: SetOption = None,
) -> None:
    """Say why nothing happens, and what to do. It checks the running nodes' settings, unless given others."""
    from focusgraph_ros.nodes.commands.doctor import findings

    if not 0 < listen < math.inf:
        raise InputError(f"--listen takes seconds above 0, not {listen}.")
    given = settings_from(None, config, assignments) if config or assignments else None
    is_well = True
    for finding in findings(given, namespace, listen):
        print(finding, flush=True)
        is_well &= not finding.remedy
    raise typer.Exit(0 if is_well else 1)


def ros_arguments_of(context: typer.Context) -> list[str]:
    if context.args and context.args[0] != "--ros-args":
        raise InputError(
            f"{context.args[0]} is not understood; see --help. ROS's arguments follow --ros-args."
        )
    return context.args
