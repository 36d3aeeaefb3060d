import json
import os
from functools import partial

import anyio
import pytest
from fakes import FakeModels
from robots import FOCUSGRAPH, TOUR, until

mcp = pytest.importorskip("mcp", reason="the MCP SDK is not installed")
pytestmark = pytest.mark.ros


def test_an_agent_uses_the_running_nodes_and_their_memory(robot, tmp_path, monkeypatch):
    with monkeypatch.context() as elsewhere:
        elsewhere.chdir(robot.memory.parent)
        robot.start({"memory": robot.memory.name}, make_models=partial(FakeModels, capable=True)).show()
    until(lambda: robot.summary()["clips_to_caption"] == 0)
    no_models = {"HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    server = mcp.StdioServerParameters(
        command=str(FOCUSGRAPH),
        args=["mcp", "--live", "--namespace", robot.namespace],
        env=os.environ | no_models,
    )

    async def talk():
        async with mcp.Client(server) as client:
            asked = await client.call_tool("ask", {"question": "Where is the green box?"})
            (goal,) = asked.structured_content["goals"]
            looked = await client.call_tool("look", {"image_id": goal["image_id"]})
            found = await client.call_tool("search", {"text": "green"})
            return goal, json.loads(looked.content[1].text), found.structured_content["clips"]

    goal, seen, clips = anyio.run(talk)
    assert TOUR[round(goal["pose"]["x"])] == "green" and seen["pose"]["x"] == goal["pose"]["x"]
    assert [clip["clip_id"] for clip in clips] == [seen["clip"]["clip_id"]]
