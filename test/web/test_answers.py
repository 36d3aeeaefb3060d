"""Answers and their reasons, in the report and on the page of a memory file."""

import re
from contextlib import closing
from dataclasses import replace

import cv2
import pytest
from fakes import FakeModels, paint
from pages import add_thing, ask, facts, found, press, screenshot
from playwright.sync_api import expect
from recordings import START_NS, frames_from, memory_of, pose_at

from focusgraph_ros.core.answers import Answer, Question, Status
from focusgraph_ros.core.boxes import Box
from focusgraph_ros.core.errors import ModelError
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.recall.method import Recall
from focusgraph_ros.settings import Settings
from focusgraph_ros.store import forgetting
from focusgraph_ros.web.explanations import Explained


@pytest.fixture
def colours(tmp_path):
    """Red, blue and red again, with grey between them."""
    colours = [colour for colour in ("red", "grey", "blue", "grey", "red", "grey") for _ in range(8)]
    frames = frames_from(list(map(paint, colours)), poses=[pose_at(step / 2) for step in range(48)])
    return memory_of(tmp_path / "colours.db", frames, map_id="office")


def test_each_picture_has_one_probability_and_its_bar_and_a_miss_shows_no_hit(served, colours):
    page = served(colours)
    details = page.locator("#details")
    ask(page, "Go to the first red box.")
    expect(details.locator(".note.good")).to_have_text("Fit to drive to, which needs 80%.")
    expect(details.locator(".card p").first).to_contain_text(
        re.compile(r"Seen. \d+% likely; 50% counts as seen.")
    )
    expect(page.locator(".marker.goal")).to_have_text("red box")
    shown = [image.get_attribute("alt") for image in details.locator("img").all()]
    assert len(shown) == len(set(shown)) > 1
    expect(page.locator("#stop, button:text-is('Go')").locator("visible=true")).to_have_count(0)
    screenshot(page, "answer")

    expect(ask(page, "Where is the green box?").locator(".badge")).to_have_text("not seen")
    expect(details.locator(".card b").first).to_have_text("Not it")
    expect(page.locator("#legend li")).to_contain_text(["robot", "looked, not found"])
    assert not page.locator(".marker:is(.goal, .viewpoint), .box:not(.looked)").count()


def test_a_picture_is_looked_for_from_a_file_and_from_the_viewer(served, colours, tmp_path):
    page = served(colours)
    (tmp_path / "notes.png").write_text("no picture")
    page.set_input_files("#file", tmp_path / "notes.png")
    expect(page.locator("#toast")).to_contain_text("notes.png is no picture")
    cv2.imwrite(str(tmp_path / "blue.png"), paint("blue"))
    page.set_input_files("#file", tmp_path / "blue.png")
    expect(page.locator("#example img")).to_be_visible()
    ask(page, "")
    assert re.match(r"x (8|9|10|11)\.", facts(page.locator("#details"))["Seen from"])
    page.evaluate("location.hash = 'clip=1&picture=1'")
    press(page, "Find more like this")
    expect(page.locator(".turn .badge")).to_have_text(["answered"] * 2)
    assert re.match(r"x ([0-3]|1[6-9])\.", facts(page.locator("#details"))["Seen from"])


def test_a_count_and_a_distance_link_what_they_are_about_and_say_nothing_of_driving(report, store):
    asked = []
    for intent in ("count", "distance"):
        goals = [found(store, image_id=id_).answer.goals[0] for id_ in (3, 7)]
        goals = [replace(g, thing_id=add_thing(store, "ladder", g.image_id, 1, [g.image_id])) for g in goals]
        answer = Answer(Status.ANSWERED, "2", "", 0.7, tuple(goals), plan={"intent": intent})
        asked.append(Explained(Question(intent), answer))
    page = report(store, questions=asked)
    expect(page.locator("#details h3")).to_have_text("What was counted")
    expect(page.locator("#details")).not_to_contain_text("drive")
    page.keyboard.press("ArrowDown")
    expect(page.locator("#ruler")).to_have_attribute("d", "M3,1L7,1h0")
    page.locator("dd a").last.click()
    assert facts(page.locator("#details:has(h2:text('ladder'))"))["Position"] == "x 7.00 m, y 1.00 m"


def test_a_small_thing_is_enlarged_and_on_a_phone_its_answer_is_on_the_screen(report, store):
    asked = found(store, target="mop", confidence=0.56)
    goal = replace(asked.answer.goals[0], box=Box(0.9, 0.1, 0.95, 0.2))
    questions = [*[found(store)] * 5, replace(asked, answer=replace(asked.answer, goals=(goal,)))]
    page = report(store, on_phone=True, questions=questions)
    page.locator(".turn > a").last.tap()
    expect(page.locator("h2")).to_be_in_viewport()
    expect(page.locator("#details .note")).to_contain_text(
        "Not fit to drive to. The answer is doubtful: 0.56"
    )
    expect(page.locator(".marker.doubt")).to_be_in_viewport()
    expect(page.locator("#details .box")).to_be_in_viewport(ratio=1)
    assert page.locator("#details .box").bounding_box()["width"] > 40
    page.tap("#clips-tab")
    page.fill("#search", "mops")
    expect(page.locator(".row small")).to_contain_text(["clip 2"])


def test_choices_failures_and_forgotten_pictures_are_shown(report, colours):
    with closing(FakeModels()) as models:

        def explain(*words):
            question, recall = Question(*words), Recall(colours, models, Settings())
            return Explained(question, *recall.explain(question, Ticket.within(60)))

        questions = [explain("What colour was the box?", ("green", "blue", "yellow"))]
        models.fail("choose", ModelError("It broke."))
        questions += [explain("Go to the blue box."), found(colours, image_id=1)]
    questions.append(Explained(Question("Late?"), Answer(Status.TIMEOUT, message="Allow longer.")))
    forgetting.forget(colours, START_NS, START_NS)
    page = report(colours, questions=questions)
    expect(page.locator("#details .badge").last).to_have_text(questions[0].answer.answer)
    for text in ("checks are missing", "Image 1 is no longer in the memory.", "Allow longer."):
        page.keyboard.press("ArrowDown")
        expect(page.locator("#details")).to_contain_text(text)
