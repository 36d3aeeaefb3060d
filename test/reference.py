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
PAPERS_SETTINGS = ("psfr.", "selector.", "forte.")
COMMON_OPTIONS = ("--config", "--set", "--memory")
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


def choices(field):
    values = get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
    return [f"`{value}`" for value in values if value]


def allowed(field):
    signs = {"ge": "≥", "gt": ">", "le": "≤", "lt": "<"}
    limits = [(sign, getattr(one, kind, None)) for one in field.metadata for kind, sign in signs.items()]
    return ", ".join(choices(field) or [f"{sign} {limit:g}" for sign, limit in limits if limit is not None])


def parameters():
    robot, papers = [], []
    for name, field in fields():
        meaning = one_line(field.description)
        if any(choice not in meaning for choice in choices(field)):
            meaning += f" One of {allowed(field)}."
        if name.startswith(PAPERS_SETTINGS):
            papers.append(f"`{name}`")
        else:
            robot.append((f"`{name}`", f"`{json.dumps(field.default)}`", meaning))
    yield table(("Name", "Default", "Meaning"), robot)
    yield f"`config/robot.yaml` explains those of [the papers' methods](papers.md): {', '.join(papers)}."


def commands(command, path=()):
    for name, child in sorted(getattr(command, "commands", {}).items()):
        yield from commands(child, (*path, name))
    if not hasattr(command, "commands"):
        words, options = list(path), []
        for one in command.params:
            if one.param_type_name != "option":
                words.append(one.name.upper() if one.required else f"[{one.name.upper()}]")
            elif one.required:
                words.append(one.opts[0])
            elif one.opts[0] not in COMMON_OPTIONS:
                options.append(one.opts[0])
        summary = inspect.cleandoc(command.help).split("\n\n")[0]
        yield f"`{' '.join(words)}`", summary, " ".join(f"`{option}`" for option in options)


def launch_arguments():
    tree = ast.parse((ROOT / "launch/memory.launch.py").read_text())
    values = {line.targets[0].id: line.value for line in tree.body if isinstance(line, ast.Assign)}
    settings, others = (ast.literal_eval(values[name]) for name in ("SETTINGS", "OTHERS"))
    alike = [name for name, setting in settings.items() if setting.split(".")[-1] == name]
    yield (
        "For `ros2 launch focusgraph_ros memory.launch.py`. These overrule the parameter of the same name: "
        f"{', '.join(f'`{name}`' for name in alike)}."
    )
    rest = {name: f"Sets `{setting}`." for name, setting in settings.items() if name not in alike} | others
    yield table(("Name", "Meaning"), [(f"`{name}`", text) for name, text in rest.items()])


def linked(kind):
    package, folder, name = kind.split("/")
    return f"[{folder}/{name}](../{folder}/{name}.{folder})" if package == OURS else f"`{kind}`"


def reference():
    used = {kind for _, _, kind, _ in ENDPOINTS}
    messages = [f"{OURS}/msg/{file.stem}" for file in sorted((ROOT / "msg").glob("*.msg"))]
    parts = [
        "# Reference",
        "`make reference` writes this page from the code.",
        "## Parameters",
        "One `/**` block serves all three nodes. Only the query node's `driving.enabled` can be changed "
        "while it runs. [config/robot.yaml](../config/robot.yaml) gives each one's range.",
        *parameters(),
        "## Launch arguments",
        *launch_arguments(),
        "## Topics, services and actions",
        f"Names are relative to the namespace. The psfr node reads `{names.TF}`, `{names.TF_STATIC}` and the "
        f"topics in the `camera` parameters. The query node drives through `{names.NAVIGATE}`.",
        table(
            ("Name", "Type", "Node", "Meaning"),
            [(f"`{name}`", linked(kind), node, text) for node, name, kind, text in ENDPOINTS],
        ),
        "Each type's file explains its fields. They are made of "
        f"{', '.join(linked(kind) for kind in messages if kind not in used)}.",
        "## Commands",
        "`focusgraph COMMAND --help` explains each option. Most commands also take `--memory FILE`, a "
        "parameter file as `--config FILE`, and single settings as `--set NAME=VALUE`.",
        table(("Command", "Does", "Options"), commands(typer.main.get_command(app))),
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
        setting += f"  # {allowed(field)}" if allowed(field) else ""
        lines += [f"    # {one_line(field.description)}", f"    {'' if name in ROBOT else '# '}{setting}", ""]
    return "\n".join(lines)


PAGES = {"docs/reference.md": reference, "config/robot.yaml": robot_yaml}

if __name__ == "__main__":
    for name, write in PAGES.items():
        (ROOT / name).write_text(write(), encoding="utf-8")
