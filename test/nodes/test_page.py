"""The live page in Chromium, with the real nodes and the simulated robot in the painted house."""

import re

import pytest
from houses import HouseModels, painted_house, shift
from pages import ask, chromium, facts, opened, press, screenshot
from playwright.sync_api import expect
from rclpy.parameter import Parameter
from robots import until
from tours import real_tagger

from focusgraph_ros.cli.tools import live_page
from focusgraph_ros.nodes.simulator import Simulator

pytestmark = [pytest.mark.ros, pytest.mark.models]
SEEN_AT, NEXT_ROOM = (1.0, -3.5), (2.0, 2.5)


class ReadingModels(HouseModels):
    def _load(self, role, name):
        return real_tagger() if role == "requests" else super()._load(role, name)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def house(robot):
    """The robot has seen the red box from where it stands."""
    simulation = painted_house(red=SEEN_AT)
    robot.start({"camera.depth_topic": "depth"}, make_models=ReadingModels)
    robot.do(lambda: Simulator(robot.node, simulation, rate=4.0))
    until(lambda: robot.states[-1].map_id and robot.ask("Go to the red box.").goals)
    return simulation


def allow_driving(robot):
    robot.nodes[1].set_parameters([Parameter("driving.enabled", value=True)])


def test_an_operator_asks_corrects_names_watches_and_sends_the_robot(browser, robot, house):
    with live_page(robot.namespace) as link, opened(browser, link) as page:
        expect(page.locator("#health")).to_contain_text(
            re.compile("● Recording · index .* · .* of disk left")
        )
        expect(page.locator("#walls")).to_be_visible()
        turn = ask(page, "Where is the red box?")
        expect(turn.locator(".box")).to_be_visible()
        expect(page.locator(".marker.goal")).to_have_text("red box")
        expect(page.locator("#stop, button:text-is('Go')").locator("visible=true")).to_have_count(0)
        expect(ask(page, "How far is it?")).to_contain_text(re.compile(r"\d m"))
        expect(page.locator("#ruler")).to_have_attribute("d", re.compile("M.*L"))

        press(turn, "That's wrong")
        expect(turn).to_contain_text(re.compile("You said: not .*box"))
        expect(ask(page, "Where is the red box?").locator(".badge")).to_have_text("not seen")
        press(turn, "Undo")
        expect(turn).not_to_contain_text("You said")

        page.mouse.click(*(at + 12 for at in map(page.locator(".marker.robot").bounding_box().get, "xy")))
        page.keyboard.type("lounge\n")
        expect(page.locator(".marker.place")).to_have_text("lounge")
        expect(ask(page, "Where is the red box?")).to_contain_text("lounge")

        robot.do(lambda: shift(house, "red", NEXT_ROOM))
        page.click("#alerts-tab")
        expect(page.locator("#send")).to_have_text("Watch")
        page.fill("#words", "red box")
        press(page, "Watch")
        expect(page.get_by_label("Stop watching for red box")).to_be_visible()
        page.click("#questions-tab")

        allow_driving(robot)
        press(page, "Go")
        expect(page.locator("#prompt h2")).to_have_text("Send the robot to “red box”?")
        assert not house.goal
        press(page.locator("#prompt"), "Go")
        expect(page.locator("#errand")).to_contain_text("m to go")
        screenshot(page, "errand")
        expect(page.locator(".turn .badge").last).to_have_text("found", timeout=180_000)
        found_at = re.findall(r"-?[\d.]+", facts(page.locator("#details"))["Position"])
        assert list(map(float, found_at)) == pytest.approx(NEXT_ROOM, abs=0.5)
        expect(page.locator("#errand")).to_be_hidden()
        expect(page.locator("#alerts-tab .badge")).to_be_visible()
        screenshot(page, "found")
        page.click("#alerts-tab")
        expect(page.locator("#details h2")).to_have_text("red box")


def test_a_phone_needs_the_token_and_stops_the_robot_even_after_a_reload(browser, robot, house):
    link = robot.run("serve", "--live", "--port", 0).stdout.readline().split()[-1]  # as the launch file does
    allow_driving(robot)
    house.step = lambda _: None
    with opened(browser, link[:-2] + "/", on_phone=True) as page:
        expect(page.locator("body")).to_contain_text("This link is wrong or old.")
    with opened(browser, link, on_phone=True) as page:
        turn = ask(page, "Where is the red box?")
        for part in (turn.locator(".box"), page.locator(".marker.goal"), page.locator("#words")):
            expect(part).to_be_in_viewport()
        press(turn, "Go")
        press(page.locator("#prompt"), "Go")
        until(lambda: house.goal)
        screenshot(page, "phone")
        page.reload()
        expect(page.locator("#errand")).to_be_in_viewport()
        page.tap("#stop")
        expect(page.locator(".turn .badge")).to_have_text("cancelled")
        assert not house.goal

        robot.stop()
        expect(page.locator("#health")).to_contain_text("Not recording")
        page.fill("#words", "Where is it?")
        press(page, "Ask")
        expect(page.locator(".turn").last).to_contain_text("The query node is not running")
