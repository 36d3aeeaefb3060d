"""What the live page's server refuses, and what it changes."""

import signal
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import numpy as np
import psutil
import pytest
from pages import add_thing

from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.geometry import Transform
from focusgraph_ros.core.grid import WALL, Grid
from focusgraph_ros.settings import Settings
from focusgraph_ros.store import maps, places, watches
from focusgraph_ros.web.server import MAX_REQUEST_BYTES, serving


@pytest.fixture
def client(serve, store):
    with httpx.Client(base_url=serve(store), trust_env=False, timeout=60) as client:
        yield client


def test_every_request_needs_the_token_and_must_come_from_the_page(client, store):
    root, token = str(client.base_url.copy_with(path="/")), client.base_url.path.strip("/")
    for path in ("", "picture?id=1", "docs", f"{token[:-1]}/", f"{token}x/overview", f"é/{token}/"):
        reply = client.get(root + path)
        assert reply.status_code == 403 and token not in reply.text
    for headers in ({"Origin": "http://127.0.0.1:1"}, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}):
        assert client.post("watch", json={"target": "person"}, headers=headers).status_code == 403
        assert client.get("picture?id=1", headers=headers).status_code == 403
    assert not watches.targets(store)
    followed = client.get("", headers={"Sec-Fetch-Site": "cross-site"})  # a link in a mail
    assert (
        followed.status_code == 200
        and "frame-ancestors 'none'" in followed.headers["content-security-policy"]
    )
    assert client.get("picture?id=1").headers["cache-control"] == "no-store"


def test_bad_requests_get_their_cause(client):
    talk = {"conversation": "c", "text": "Where is it?"}
    for reply, status, words in [
        (client.get("picture?id=99"), 400, "no frame 99"),
        (client.get(f"clip?id={2**64}"), 400, "less than"),
        (client.get("timeline?start=0&end=nan&count=5"), 400, "end"),
        (client.post("ask", content=b"{"), 400, "required"),
        (client.post("ask", json=talk | {"picture": "AAAA"}), 400, "picture"),
        (client.post("ask", json=talk | {"text": "a" * 3000}), 400, "2000 characters"),
        (client.post("ask", content=b" " * (MAX_REQUEST_BYTES + 1)), 413, "at most"),
        (client.post("unwatch", json={"target": "cat"}), 400, "no watch for cat"),
        (client.post("go", json=talk), 400, "no robot"),
    ]:
        assert reply.status_code == status and words in reply.text, reply.text
    assert client.get("clips", params={"count": 5, "term": '" OR *||\0'}).json()["count"] == 0


def test_a_spot_is_named_where_the_map_is_free_and_else_on_the_path(client, store):
    cells = np.zeros((40, 120), np.int8)
    cells[30] = WALL  # at y = 2 m
    with store.write() as db:
        maps.save(db, "office", Grid(cells, 0.1, Transform.planar(0, -1, 0)))
    assert np.ravel(client.get("walls?ground=map office").json()["corners"]) == pytest.approx(
        [0, -1, 12, -1, 0, 3, 12, 3]
    )
    spots = {"free": 1.0, "wall": 2.0, "far": 30.0}
    replies = [
        client.post("name", json={"name": n, "ground": "map office", "x": 3.2, "y": y})
        for n, y in spots.items()
    ]
    assert "has not been within 4 m" in replies[-1].text
    assert {one.name: (one.pose.x, one.pose.y) for one in places.places(store)} == {
        "free": (3.2, 1),
        "wall": (3, 0),
    }
    client.post("unname", json={"name": "Wall"})
    assert [one["name"] for one in client.get("overview").json()["places"]] == ["free"]


def test_a_thing_that_is_wrong_leaves_the_list_until_that_is_undone(client, store):
    add_thing(store, "sofa", 3, 2, seen=[3, 4])
    assert len(client.get("things").json()) == 1
    client.post("deny", json={"id": 3, "name": "Couch"})
    assert client.get("things").json() == []
    client.post("unteach", json={"id": 3})
    assert len(client.get("things").json()) == 1


def test_one_wrong_chair_leaves_the_chair_beside_it(client, store):
    wrong, right = add_thing(store, "chair", 3, 2, seen=[3, 4]), add_thing(store, "chair", 4, 2, seen=[4])
    assert client.post("deny", json={"id": 4, "name": "chair", "thing": wrong}).json() == 3
    assert [one["id"] for one in client.get("things").json()] == [right]


def test_a_port_in_use_and_a_weak_token_are_refused(client, store, monkeypatch):
    with pytest.raises(InputError, match=r"set web\.host or web\.port"):
        serving(store, Settings().changed({"web.port": client.base_url.port}), None).__enter__()
    monkeypatch.setenv("FOCUSGRAPH_TOKEN", "robot")
    with pytest.raises(InputError, match="at least 16"):
        serving(store, Settings(), None).__enter__()


def test_the_command_serves_a_file_on_this_machine_alone_until_ctrl_c(store):
    command = [Path(sys.executable).with_name("focusgraph"), "serve", "--memory", store.path, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            link = server.stdout.readline().split()[-1]
            assert httpx.get(link + "overview", trust_env=False, timeout=60).json()["clipCount"] == 3
            listening = [one.laddr for one in psutil.Process(server.pid).net_connections() if not one.raddr]
            assert listening == [("127.0.0.1", urlsplit(link).port)]
        finally:
            server.send_signal(signal.SIGINT)
    assert server.returncode == 0
