from contextlib import ExitStack, closing

import pytest
from fakes import FakeModels
from pages import SHORT_CLIPS, caption, chromium, opened
from recordings import drive, memory_of

from focusgraph_ros.settings import Settings
from focusgraph_ros.web.page import render
from focusgraph_ros.web.report import snapshot
from focusgraph_ros.web.robot import NoRobot
from focusgraph_ros.web.server import serving


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def serve(stack):
    """Gives the link of a memory file's live page."""

    def serve(store):
        settings, models = Settings().changed({"web.port": 0}), stack.enter_context(closing(FakeModels()))
        return stack.enter_context(serving(store, settings, NoRobot(store, models, settings)))

    return serve


@pytest.fixture
def report(browser, stack, tmp_path):
    def report(store, address="", on_phone=False, questions=()):
        path = tmp_path / "report.html"
        path.write_text(render(snapshot(store, Settings(), questions)), encoding="utf-8")
        return stack.enter_context(opened(browser, path.as_uri(), address, on_phone))

    return report


@pytest.fixture
def served(browser, serve, stack):
    return lambda store, *more, **named: stack.enter_context(opened(browser, serve(store), *more, **named))


@pytest.fixture(params=["report", "served"])
def show(request):
    """The same views, from either source."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def store(tmp_path):
    """Three clips of four frames, along x from 0 to 11 m. The last has no caption."""
    with memory_of(tmp_path / "memory.db", drive(12), SHORT_CLIPS, map_id="office") as store:
        with store.write() as db:
            db.execute("UPDATE sessions SET utc_offset_s = 7200")
        caption(store, 1, "A mug on a desk.", objects=[{"name": "mug", "attributes": ["red"]}])
        relation = {"subject": "ladder", "predicate": "leans on", "object": "wall"}
        caption(store, 2, "A corridor.", "ladder", relations=[relation])
        yield store
