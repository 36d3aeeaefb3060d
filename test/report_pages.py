"""A small memory for the report's tests, and ways to look at its page."""

import numpy as np
from recordings import START_NS

from focusgraph_ros.core.answers import Answer, Evidence, Goal, Point, Pose, Question, Status
from focusgraph_ros.core.boxes import Box, TextLine
from focusgraph_ros.core.records import SceneGraph
from focusgraph_ros.core.things import Extent, Thing, ThingView
from focusgraph_ros.recall.results import Found
from focusgraph_ros.report.explanations import Explained
from focusgraph_ros.store import reads, things, words
from focusgraph_ros.store.graphs import add_graph

SHORT_CLIPS = {"recording.clip_frames": 4}
BOX = Box(0.5, 0.25, 0.75, 1.0)


def caption(store, clip_id, description, *names, **parts):
    graph = SceneGraph(description=description, **{"objects": [{"name": name} for name in names]} | parts)
    assert add_graph(store, clip_id, graph, "model", [])


def frame(store, id_):
    return reads.frames_by_id(store, [id_])[0]


def add_thing(store, name, x, y, seen, missed=()):
    extent = Extent((x, y, 0.5), (0.4, 0.4, 1.0))
    views = [ThingView(frame(store, id_), BOX, extent, 0.9, id_ in seen) for id_ in sorted([*seen, *missed])]
    return things.save(store, name, views)


def add_sign(store, frame_id, *lines):
    words.add_lines(store, frame_id, [TextLine(text, BOX, 0.95) for text in lines])


def found(store, text="Where is the ladder?", target="ladder", image_id=7, confidence=0.9):
    """A goal from the frame's pose, with the thing 1 m ahead and 1 m to the left."""
    x = image_id - 1
    pose, position = Pose("map", x, 0, 0), Point("map", x + 1, 1, 0.5)
    goal = Goal(target, image_id, 1, x, START_NS, pose, True, confidence, position=position)
    evidence = tuple(Evidence(id_, 1, id_ - 1, 0, 0.5) for id_ in (2, image_id))
    plan = {"intent": "goal", "targets": [{"name": target, "anchors": []}], "may_drive": True}
    answer = Answer(Status.ANSWERED, f"Found: {target}", "", confidence, (goal,), evidence, plan)
    best = frame(store, image_id)
    thing = Thing(0, target, (ThingView(best, BOX, confidence=confidence),))
    return Explained(Question(text), answer, [Found([thing], confidence, label=target)])


def drawn(page, selector):
    """The canvas, once what waits for the browser's next frames has been drawn."""
    page.evaluate("async () => { for (let n = 0; n < 3; n++) await new Promise(requestAnimationFrame); }")
    return page.locator(selector)


def pixels(page, selector, colour):
    """The pixels of a canvas that have one of the page's colours, as shares of its width and height."""
    points = drawn(page, selector).evaluate(
        """(canvas, colour) => {
            const { width, height } = canvas;
            const copy = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
            copy.fillStyle = getComputedStyle(canvas).getPropertyValue(`--${colour}`);
            copy.fillRect(0, 0, 1, 1);
            const wanted = copy.getImageData(0, 0, 1, 1).data;
            copy.clearRect(0, 0, 1, 1);
            copy.drawImage(canvas, 0, 0);
            const { data } = copy.getImageData(0, 0, width, height), points = [];
            for (let i = 0; i < width * height; i++) {
                const isNear = (c) => Math.abs(data[4 * i + c] - wanted[c]) < 3;
                if (data[4 * i + 3] > 150 && [0, 1, 2].every(isNear))
                    points.push(`${(i % width) / width} ${Math.floor(i / width) / height}`);
            }
            return points.join(" ");
        }""",
        colour,
    )
    return np.array(points.split(), float).reshape(-1, 2)


def middle(page, selector, colour):
    """The middle of what a canvas holds in a colour, or None."""
    points = pixels(page, selector, colour)
    return tuple(points.mean(axis=0)) if len(points) else None


def labels(page, selector):
    """The texts of a canvas's last drawing."""
    return drawn(page, selector).evaluate("canvas => canvas.texts")


def point(page, selector, x, y=0.5):
    box = page.locator(selector).bounding_box()
    return box["x"] + x * box["width"], box["y"] + y * box["height"]


def click(page, selector, x, y=0.5):
    page.mouse.click(*point(page, selector, x, y))


def facts(locator):
    names, values = (locator.locator(tag).all_text_contents() for tag in ("dt", "dd"))
    return dict(zip(names, values, strict=True))
