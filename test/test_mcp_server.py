"""The MCP server, through the SDK's own client."""

import base64
import json
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import anyio
import cv2
import numpy as np
import pytest
from fakes import FakeModels, colours_in, paint
from recordings import contents, frames_from, memory_of, pose_at

from focusgraph_ros.dialogue.tools import NAMES
from focusgraph_ros.index.backlog import Backlog
from focusgraph_ros.models.tags import Phrase, Tagged
from focusgraph_ros.settings import Settings
from focusgraph_ros.store import reads

mcp = pytest.importorskip("mcp", reason="the MCP SDK is not installed")
from focusgraph_ros.mcp_server import make_live_server, make_server  # noqa: E402

COMMAND = str(Path(sys.executable).with_name("focusgraph"))


@pytest.fixture
def models():
    models = FakeModels()
    yield models
    models.close()


@pytest.fixture
def store(tmp_path, models):
    """Clips of four frames, a metre apart: grey, red, grey, blue, grey."""
    pictures = [paint(colour) for colour in ("grey", "red", "grey", "blue", "grey") for _ in range(4)]
    frames = frames_from(pictures, poses=[pose_at(float(x)) for x in range(20)])
    changes = {"recording.clip_frames": 4, "recording.skip_unchanged": False}
    with memory_of(tmp_path / "memory.db", frames, changes) as store:
        Backlog(store, models, Settings()).drain()
        yield store


def converse(server, talk):
    async def connected():
        async with mcp.Client(server) as client:
            return await talk(client)

    return anyio.run(connected)


@pytest.fixture
def call(store, models):
    server = make_server(store, models, Settings())
    return lambda tool, **arguments: converse(server, lambda client: client.call_tool(tool, arguments))


def test_an_agent_asks_and_looks_at_the_goal(call, store):
    answer = call("ask", question="Where is the red box?").structured_content
    (goal,) = answer["goals"]
    assert answer["status"] == "answered" and 4 <= goal["pose"]["x"] <= 7
    picture, text = call("look", image_id=goal["image_id"]).content
    assert (picture.mime_type, base64.b64decode(picture.data)) == (
        "image/jpeg",
        reads.jpeg(store, goal["image_id"]),
    )
    facts = json.loads(text.text)
    assert facts["pose"] == goal["pose"] and "red" in facts["clip"]["graph"]["description"]


def test_an_agent_follows_up_in_a_conversation_that_it_names(call, models):
    models.tagger = SimpleNamespace(
        tag=lambda text: Tagged(text, "goal", (Phrase(0, len(text), "it" if text == "there" else "thing"),))
    )
    goals = call("ask", question="red box", conversation="a").structured_content["goals"]
    assert call("ask", question="there", conversation="a").structured_content["goals"] == goals != []
    assert call("ask", question="there").structured_content["goals"] == []


def test_search_gives_the_best_clip_first_and_takes_its_own_times_as_limits(call):
    first, _ = call("search", text='"blue" (box*', limit=2).structured_content["clips"]
    assert first["clip_id"] == 4 and set(first["image_ids"]) <= {13, 14, 15, 16}
    within = call("search", text="red", since=first["start"], until=first["end"]).structured_content
    assert [clip["clip_id"] for clip in within["clips"]] == [4]
    later = call("ask", question="Where is the red box?", since=first["start"]).structured_content
    assert later["goals"] == []


def test_the_operations_give_their_facts_and_pictures(call):
    def shown(tool, **arguments):
        text, *pictures = call(tool, **arguments).content
        jpegs = (np.frombuffer(base64.b64decode(one.data), np.uint8) for one in pictures)
        return json.loads(text.text), [cv2.imdecode(jpeg, cv2.IMREAD_COLOR) for jpeg in jpegs]

    facts, [sheet] = shown("find", what="Red box")
    assert facts["found"][0]["image_id"] in range(5, 9) and "red" in colours_in([sheet])
    facts, sheets = shown("sheet", count=10)
    assert [one["image_id"] for one in facts["pictures"]] == list(range(2, 21, 2)) and len(sheets) == 2
    assert shown("sheet", what="blue", count=1)[0]["pictures"][0]["image_id"] in range(13, 17)
    assert 12 <= shown("measure", start="", end="red box")[0]["distance_m"] <= 15
    assert shown("trip")[0]["driven_m"] == 19
    facts, [plan] = shown("map")
    assert facts["x_left_to_right_m"] == [-1, 20] and plan.shape == (672, 672, 3)


def test_beside_the_running_nodes_no_operation_loads_a_model(store):
    server = make_live_server(store, Settings(), ask=None)
    assert not converse(server, lambda client: client.call_tool("sheet", {})).is_error
    refused = converse(server, lambda client: client.call_tool("sheet", {"what": "red"}))
    assert refused.is_error and "use `ask`" in refused.content[0].text


def test_no_tool_changes_what_is_remembered(call, store):
    before = contents(store) | (embedded := {"frame_vectors": "a search adds the frames that it embeds"})
    for question in "Where is the blue box?", "Forget the red box.", "Remember this place as the dock.":
        assert not call("ask", question=question).is_error
    assert not any(
        result.is_error for result in (call("search", text="red"), call("look", image_id=1), call("info"))
    )
    assert contents(store) | embedded == before


@pytest.mark.parametrize(
    ("tool", "arguments", "words"),
    [
        ("look", {"image_id": 999}, "has no frame 999"),
        ("look", {"image_id": 10**30}, "image_id"),
        ("ask", {"question": "Where?", "since": "teatime"}, "is not a time"),
        ("ask", {"question": "x" * 5000}, "at most 2000"),
        ("find", {"what": " "}, "Name the thing"),
        ("sheet", {"count": 500}, "count"),
        ("measure", {"start": 77, "end": ""}, "No thing has the id 77"),
        ("ruler", {"image_id": 5, "start": [0, 0], "end": [1, 1]}, "no depth"),
        ("search", {"text": " "}, "text"),
        ("search", {"text": "red", "limit": 0}, "limit"),
    ],
)
def test_a_mistake_is_explained_to_the_agent(call, tool, arguments, words):
    result = call(tool, **arguments)
    assert result.is_error and words in result.content[0].text


def test_a_slow_question_holds_up_no_other_tool_and_stops_when_withdrawn(store, models):
    models.delay_s["phrases"] = 60

    async def talk(client):
        async with anyio.create_task_group() as calls:
            calls.start_soon(client.call_tool, "ask", {"question": "Where is the red box?"})
            while not models.calls["phrases"]:
                await anyio.sleep(0.01)
            assert (await client.call_tool("info")).structured_content["frames"] == 20
            calls.cancel_scope.cancel()
        models.delay_s["phrases"] = 0
        return await client.call_tool("ask", {"question": "Where is the blue box?"})

    server = make_server(store, models, Settings().changed({"recall.timeout_s": 3600}))
    result = converse(server, lambda client: within(20, talk(client)))
    assert result.structured_content["status"] == "answered"


async def within(seconds, work):
    with anyio.fail_after(seconds):
        return await work


def test_the_command_serves_read_only_tools_over_stdio(store):
    async def talk(client):
        return (await client.list_tools()).tools, await client.call_tool("look", {"image_id": 5})

    tools, looked = converse(
        mcp.StdioServerParameters(command=COMMAND, args=["mcp", "--memory", str(store.path)]), talk
    )
    assert {tool.name for tool in tools} == {"ask", "search", "info", "alerts", *NAMES}
    assert all(tool.annotations.read_only_hint and tool.description for tool in tools)
    assert base64.b64decode(looked.content[0].data) == reads.jpeg(store, 5)


def test_a_missing_memory_is_one_line_and_is_not_made(tmp_path):
    done = subprocess.run(
        [COMMAND, "mcp", "--memory", tmp_path / "none.db"], input="", capture_output=True, text=True
    )
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)
    assert not list(tmp_path.iterdir())


def test_only_an_agent_that_may_write_can_teach_and_watch(call, store, models):
    assert "--write" in call("ask", question="Tell me when you see a cat").content[0].text
    assert call("watch", target="cat").is_error and call("teach", image_id=6, text="a cat").is_error
    server = make_server(store, models, Settings(), may_write=True)
    converse(server, lambda client: client.call_tool("watch", {"target": "cat"}))
    converse(server, lambda client: client.call_tool("teach", {"image_id": 6, "text": "not a red box"}))
    assert call("alerts").structured_content == {"targets": ["cat"], "alerts": []}
    assert call("things").structured_content["lessons"][0]["name"] == "red box"
    assert call("ask", question="Where is the red box?").structured_content["status"] == "not_seen"
