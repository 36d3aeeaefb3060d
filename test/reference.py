"""Writes docs/reference.md and config/robot.yaml from the code: `make reference`."""

import ast
import inspect
import json
from pathlib import Path
from typing import Literal, get_args, get_origin

import typer.main

from focusgraph_ros.cli.main import app
from focusgraph_ros.nodes import names
from focusgraph_ros.settings import fields

ROOT = Path(__file__).parents[1]
ROBOT = {"retention.max_size_gb": 20.0}
OURS = "focusgraph_ros"
ENDPOINTS = [  # test/nodes/test_interfaces.py holds these against the running nodes
    ("query", names.ASK_SERVICE, f"{OURS}/srv/AskMemory", "Answers a question."),
    ("query", names.ASK_ACTION, f"{OURS}/action/Ask", "The same, with feedback, a cancel and the drive."),
    ("query", names.ERRAND, f"{OURS}/action/Errand", "Goes to a thing, looks, and may search for it."),
    ("query", names.ROUND, f"{OURS}/action/DoRound", "Drives to each check of a checklist, and looks."),
    ("query", names.CONVERSE, f"{OURS}/srv/Converse", "Answers a request within a conversation."),
    ("query", names.GET_PICTURE, f"{OURS}/srv/GetPicture", "Gives a frame that was cited."),
    ("query", names.NAME_PLACE, f"{OURS}/srv/NamePlace", "Names where the robot stands."),
    ("query", names.ADD_NOTE, f"{OURS}/srv/AddNote", "Attaches a text to the newest frame."),
    ("query", names.FORGET, f"{OURS}/srv/Forget", "Erases frames, if that was allowed."),
    ("query", names.LIST_THINGS, f"{OURS}/srv/ListThings", "Lists the things on the map."),
    ("query", names.TEACH, f"{OURS}/srv/Teach", "Says what a picture shows, or takes that back."),
    ("query", names.SET_WATCH, f"{OURS}/srv/SetWatch", "Starts or stops a watch."),
    ("query", names.ALERTS, f"{OURS}/msg/Goal", "Each appearance of a thing that is watched for."),
    ("query", names.MARKERS, "visualization_msgs/msg/MarkerArray", "The path, things and goals. Latched."),
    ("query", names.EVIDENCE, "sensor_msgs/msg/Image", "The last answer's evidence. Latched."),
    ("psfr", names.PAUSE, "std_srvs/srv/Trigger", "Closes the clip and stops recording."),
    ("psfr", names.RESUME, "std_srvs/srv/Trigger", "Records again."),
    ("psfr", names.STATE, f"{OURS}/msg/RecorderState", "The session, pose and counters, 5 times a second."),
    ("psfr", names.UNSAVED_JUMP, "std_msgs/msg/Bool", "A pose jump is not stored yet. Latched."),
    ("psfr", names.RETENTION, f"{OURS}/msg/Retention", "PSFR's statistics for each frame."),
    ("caption", names.CAPTIONS, f"{OURS}/msg/Caption", "Each caption, as it is made."),
    ("each", names.DIAGNOSTICS, "diagnostic_msgs/msg/DiagnosticArray", "Health, once a second."),
]


def table(head, rows):
    lines = [head, ["---"] * len(head), *rows]
    return "\n".join(
        f"| {' | '.join(one_line(cell).replace('|', '&#124;') for cell in row)} |" for row in lines
    )


def one_line(text):
    return " ".join((text or "").split())


def allowed(field):
    if get_origin(field.annotation) is Literal:
        return ", ".join(f"`{choice}`" for choice in get_args(field.annotation))
    signs = {"ge": "≥", "gt": ">", "le": "≤", "lt": "<"}
    limits = [(sign, getattr(one, kind, None)) for one in field.metadata for kind, sign in signs.items()]
    return ", ".join(f"{sign} {limit:g}" for sign, limit in limits if limit is not None)


def commands(command, path):
    for name, child in sorted(getattr(command, "commands", {}).items()):
        yield from commands(child, f"{path} {name}")
    if not hasattr(command, "commands"):
        yield f"### `{path}`"
        yield inspect.cleandoc(command.help or "")
        rows = [
            (
                f"`{', '.join(one.opts) if one.param_type_name == 'option' else one.name.upper()}`",
                "required" if one.required else f"`{one.default}`" if one.default else "",
                one.help,
            )
            for one in command.params
        ]
        if rows:
            yield table(("Argument", "Default", "Meaning"), rows)


def launch_arguments():
    tree = ast.parse((ROOT / "launch/memory.launch.py").read_text())
    values = {line.targets[0].id: line.value for line in tree.body if isinstance(line, ast.Assign)}
    settings, others = (ast.literal_eval(values[name]) for name in ("SETTINGS", "OTHERS"))
    return {name: f"Sets `{setting}`." for name, setting in settings.items()} | others


def reference():
    interfaces = [
        file for kind in ("srv", "action", "msg") for file in sorted((ROOT / kind).glob(f"*.{kind}"))
    ]
    parts = [
        "# Reference",
        "`make reference` writes this page from the code, and a test fails when they differ.",
        "[Parameters](#parameters) · [Launch arguments](#launch-arguments) · "
        "[Topics, services and the action](#topics-services-and-the-action) · [Types](#types) · "
        "[Commands](#commands)",
        "## Parameters",
        "Every node declares every setting, so one `/**` block serves all three. "
        "All are read-only but the query node's `driving.enabled`. "
        "Commands take the same file as `--config`, and single settings as `--set NAME=VALUE`.",
        table(
            ("Name", "Default", "Allowed", "Meaning"),
            [(f"`{name}`", f"`{json.dumps(f.default)}`", allowed(f), f.description) for name, f in fields()],
        ),
        "## Launch arguments",
        "For `ros2 launch focusgraph_ros memory.launch.py`. One that is given overrides the parameter file.",
        table(("Name", "Meaning"), [(f"`{name}`", text) for name, text in launch_arguments().items()]),
        "## Topics, services and the action",
        f"Names are relative to the namespace. The psfr node reads `{names.TF}`, `{names.TF_STATIC}` and the "
        f"topics in the `camera` parameters. The query node drives through `{names.NAVIGATE}`.",
        table(
            ("Name", "Type", "Node", "Meaning"),
            [(f"`{name}`", f"`{kind}`", node, text) for node, name, kind, text in ENDPOINTS],
        ),
        "## Types",
        *(f"### `{file.parent.name}/{file.stem}`\n\n```\n{file.read_text()}```" for file in interfaces),
        "## Commands",
        *commands(typer.main.get_command(app), "focusgraph"),
    ]
    return "\n\n".join(parts) + "\n"


def robot_yaml():
    lines = [
        "# A parameter file to start from: every setting with its default, and a limit on the memory's size.",
        "# `make reference` writes it, so edit a copy.",
        "/**:",
        "  ros__parameters:",
    ]
    for name, field in fields():
        setting = f"{name}: {json.dumps(ROBOT.get(name, field.default))}"
        lines += [f"    # {one_line(field.description)}", f"    {'' if name in ROBOT else '# '}{setting}", ""]
    return "\n".join(lines)


PAGES = {"docs/reference.md": reference, "config/robot.yaml": robot_yaml}

if __name__ == "__main__":
    for name, write in PAGES.items():
        (ROOT / name).write_text(write(), encoding="utf-8")
