import re

import pytest
from fakes import FakeModels, paint
from playwright.sync_api import expect
from recordings import START_NS, frames_from, memory_of, pose_at
from report_pages import add_thing, facts, found, labels, middle, pixels

from focusgraph_ros.core.answers import Answer, Question, Status
from focusgraph_ros.core.errors import ModelError
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.recall.method import Recall
from focusgraph_ros.report.explanations import Explained
from focusgraph_ros.settings import Settings
from focusgraph_ros.store import forgetting


@pytest.fixture
def ask(show, tmp_path):
    """Opens the report of one question about red, blue and red again, with grey between them."""
    colours = [colour for colour in ("red", "grey", "blue", "grey", "red", "grey") for _ in range(8)]
    frames = frames_from(list(map(paint, colours)), poses=[pose_at(step / 2) for step in range(48)])
    store, models = memory_of(tmp_path / "colours.db", frames, map_id="office"), FakeModels()

    def ask(*words, **more):
        question = Question(*words, **more)
        explained = Recall(store, models, Settings()).explain(question, Ticket.within(60))
        return show(store, [Explained(question, *explained)])

    ask.models = models
    yield ask
    models.close()


def test_each_stop_of_a_tour_has_its_own_candidates_checks_and_rule(ask):
    page = ask("Go to the first red box, then to the blue box.")
    expect(page.locator(".target h4")).to_have_text(["Target: red box", "Target: blue box"])
    expect(page.locator("#summary > .verdict")).to_have_text("Would be driven.")
    red, blue = page.locator(".target").all()
    assert facts(red.locator("> dl"))["Rule"] == "Of its sightings, take the first."
    expect(red.locator(".candidate.chosen")).to_have_count(1)
    expect(red.locator(".candidate.seen")).to_have_count(1)
    expect(blue.locator(".candidate.seen")).to_have_count(0)
    checks = facts(red.locator(".chosen"))
    assert checks["MLLM check"] == "yes (0.95 for yes)" and float(checks["Probability"]) > 0.8
    assert checks["Picture match"].startswith("score") and checks["Enlarged"].startswith("score")
    assert re.fullmatch(r".*:40 to .*:43", checks["Its frames"])
    assert facts(red.locator(".seen"))["MLLM check"] == "not asked"
    assert pixels(page, ".curve >> nth=0", "goal")[:, 0].max() < 0.25
    assert 0.35 < min(xs := pixels(page, ".curve >> nth=1", "goal")[:, 0]) < max(xs) < 0.55
    assert not middle(page, ".curve >> nth=1", "match")


def test_a_goal_shows_its_position_and_a_doubtful_one_looks_it(show, store):
    page = show(store, [found(store, confidence=0.97), found(store, confidence=0.56)])
    assert facts(page.locator(".goal")) == {
        "Confidence": "0.97",
        "Position": "x 7.00 m, y 1.00 m",
        "Seen from": "x 6.00 m, y 0.00 m, yaw\u00a00.00\u00a0rad, in map",
    }
    assert facts(page.locator("#rest > dl"))["targets"] == "name: ladder"
    assert middle(page, "#timeline", "goal")[0] == pytest.approx(6.5 / 12, abs=0.01)
    assert middle(page, "#map", "goal") == pytest.approx((0.56, 0.5), abs=0.04)
    expect(page.locator(".verdict")).to_have_text("Would be driven.")
    expect(page.locator(".meter.doubtful")).to_have_count(0)
    page.keyboard.press("ArrowDown")
    expect(page.locator(".verdict")).to_contain_text("Would not be driven. The answer is doubtful: 0.56")
    expect(page.locator(".goal .meter.doubtful")).to_be_visible()
    assert "ladder?" in labels(page, "#map")
    assert middle(page, "#map", "doubt") and not middle(page, "#map", "goal")


def test_a_goal_at_a_stored_thing_has_its_box(show, store):
    add_thing(store, "ladder", 7, 1, seen=[7])
    asked = found(store)
    expect(show(store, [Explained(asked.question, asked.answer)]).locator(".goal .box")).to_be_visible()


def test_a_thing_that_was_not_seen_shows_the_best_candidates_and_no_goal(ask):
    page = ask("Where is the green box?", asked_at_ns=START_NS + 60 * 10**9)
    expect(page.locator(".status")).to_have_text("not seen")
    expect(page.locator("#summary")).not_to_contain_text("the end of the memory")
    assert facts(page.locator(".target > dl"))["Result"] == "Not found."
    assert page.locator(".candidate").count() and not page.locator(".candidate.chosen, .goal").count()


def test_an_unsupported_request_says_why_and_has_no_confidence(ask):
    page = ask("Good morning!")
    expect(page.locator(".status")).to_have_text("unsupported")
    expect(page.locator(".lead")).to_contain_text("Ask me")
    assert not page.locator(".meter, .target, .goal").count()


def test_a_degraded_answer_says_so_and_would_not_be_driven(ask):
    ask.models.fail("choose", ModelError("It broke."))
    page = ask("Go to the blue box.")
    expect(page.locator(".warning").first).to_contain_text("Degraded")
    expect(page.locator(".row")).to_contain_text("degraded")
    expect(page.locator(".verdict")).to_contain_text("Would not be driven. The answer is degraded")


def test_choices_are_listed_with_the_chosen_one(ask):
    page = ask("What colour was the box?", ("green", "blue", "yellow"))
    expect(page.locator(".choice")).to_have_text(["green", "blue", "yellow"])
    expect(page.locator(".choice.chosen")).to_have_text(page.locator(".lead").text_content())


def test_failed_answers_and_forgotten_evidence_are_shown_too(show, store):
    late = Explained(Question("Late?"), Answer(Status.TIMEOUT, message="Allow longer."))
    asked = found(store)
    forgetting.forget(store, START_NS + 3 * 10**9, START_NS + 3 * 10**9)
    page = show(store, [asked, late])
    expect(page.locator(".goal")).to_contain_text("Image 7 is no longer in the memory.")
    expect(page.locator(".gallery img")).to_have_count(1)
    page.keyboard.press("ArrowDown")
    expect(page.locator("#details")).to_contain_text("Allow longer.")
