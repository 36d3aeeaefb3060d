"""`focusgraph things`, `teach` and `watch`. They load no model, and running nodes see their changes."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Annotated, Any

import typer

from focusgraph_ros.cli.options import ConfigOption, JsonOption, MemoryOption, settings_from
from focusgraph_ros.cli.terminal import local_time, printable

if TYPE_CHECKING:
    from focusgraph_ros.core.answers import Goal

app = typer.Typer()
ALERTS_SHOWN = 20


@app.command()
def things(
    name: Annotated[str, typer.Argument(help="Such as 'chair'. Default: all names.")] = "",
    memory: MemoryOption = None,
    as_json: JsonOption = False,
    config: ConfigOption = None,
) -> None:
    """List the things that are on the map."""
    from focusgraph_ros.search.vocabulary import usual
    from focusgraph_ros.store import things as stored
    from focusgraph_ros.store.database import Store

    with Store(settings_from(memory, config).memory) as store:
        _print([thing.to_dict() for thing in stored.things(store, usual(name) or None)], as_json, _thing)


@app.command()
def teach(
    image_id: Annotated[int, typer.Argument(help="An `image_id` from an answer.")] = 0,
    text: Annotated[str, typer.Argument(help='Such as "That is not a mop" or "This is the dock".')] = "",
    undo: Annotated[bool, typer.Option("--undo", help="Take back all that was said of the picture.")] = False,
    memory: MemoryOption = None,
    as_json: JsonOption = False,
    config: ConfigOption = None,
) -> None:
    """Correct an answer: say what a picture shows or does not show. Then list all such lessons."""
    from dataclasses import asdict

    from focusgraph_ros.recall import orders
    from focusgraph_ros.store import lessons
    from focusgraph_ros.store.database import Store

    with Store(settings_from(memory, config).memory) as store:
        orders.edit_lessons(store, image_id, text, undo)
        _print(map(asdict, lessons.lessons(store)), as_json, _lesson)


@app.command()
def watch(
    target: Annotated[str, typer.Argument(help='Such as "person".')] = "",
    stop: Annotated[bool, typer.Option("--stop", help="Stop that watch, or with no TARGET all.")] = False,
    memory: MemoryOption = None,
    as_json: JsonOption = False,
    config: ConfigOption = None,
) -> None:
    """Start or stop watching for a thing. Then list the watches and their alerts."""
    from dataclasses import asdict

    from focusgraph_ros.recall import orders
    from focusgraph_ros.recall.watcher import goals_of
    from focusgraph_ros.store import watches
    from focusgraph_ros.store.database import Store

    settings = settings_from(memory, config)
    with Store(settings.memory, create=bool(target) and not stop) as store:
        orders.edit_watches(store, target, stop)
        alerts = goals_of(store, watches.alerts(store, -1 if as_json else ALERTS_SHOWN), settings)
        if as_json:
            print(json.dumps({"targets": watches.targets(store), "alerts": list(map(asdict, alerts))}))
        else:
            print(printable("\n".join([orders.watching(store), *map(_alert, alerts)])))


def _print(rows: Iterable[dict[str, Any]], as_json: bool, described: Callable[[dict[str, Any]], str]) -> None:
    for row in rows:
        print(json.dumps(row) if as_json else printable(described(row)))


def _thing(thing: dict[str, Any]) -> str:
    where = "x {x:.2f}  y {y:.2f}  z {z:.2f} in {frame}".format(**thing["position"])
    seen = f"{'gone, ' * thing['is_gone']}last seen {local_time(thing['last_seen_ns'])}"
    return f"{thing['id']:>4}  {thing['name']}  {where}  ({seen}, image {thing['image_id']})"


def _lesson(lesson: dict[str, Any]) -> str:
    verb = "shows the" if lesson["is_only"] else "shows:" if lesson["is_shown"] else "shows no"
    return f"image {lesson['image_id']} {verb} {lesson['name']}"


def _alert(goal: Goal) -> str:
    pose = goal.pose
    where = f"from x {pose.x:.2f}  y {pose.y:.2f} in {pose.frame}" if pose else "no pose"
    return f"  {local_time(goal.stamp_ns)}  {goal.target}  {where}  (image {goal.image_id})"
