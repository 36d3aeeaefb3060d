import json
import re

import pytest
from fakes import FakeModels, paint
from recordings import frames_from, memory_of

from focusgraph_ros.core.errors import InputError
from focusgraph_ros.report import page
from focusgraph_ros.report.pictures import MAX_PICTURES, TOTAL_PIXELS, Allowance
from focusgraph_ros.settings import Settings


@pytest.fixture
def settings(tmp_path):
    pictures = [paint(colour) for colour in ("grey", "red", "grey") for _ in range(6)]
    memory_of(tmp_path / "memory.db", frames_from(pictures), {"recording.skip_unchanged": False}).close()
    return Settings(memory=str(tmp_path / "memory.db"))


def test_questions_from_a_file_are_answered_and_explained(settings, tmp_path, monkeypatch):
    monkeypatch.setattr(page, "Models", FakeModels)
    (tmp_path / "questions.csv").write_text("question\nWhere is the red box?\n")
    page.write_report(settings, tmp_path / "page.html", tmp_path / "questions.csv")
    data = json.loads(
        re.search(r'type="application/json">(.*?)</script>', (tmp_path / "page.html").read_text())[1]
    )
    (question,) = data["questions"]
    (target,) = question["targets"]
    assert 7 <= max(target["curve"], key=lambda point: point[1])[0] <= 12
    assert {str(item["image_id"]) for item in question["evidence"] + question["goals"]} <= set(
        data["pictures"]
    )


@pytest.mark.parametrize("name", ["memory.db", "missing/page.html", "folder.html"])
def test_a_page_that_cannot_or_should_not_be_written_is_refused(settings, tmp_path, name):
    (tmp_path / "folder.html").mkdir()
    before = (tmp_path / "memory.db").read_bytes()
    with pytest.raises(InputError, match="--out"):
        page.write_report(settings, tmp_path / name, None)
    assert (tmp_path / "memory.db").read_bytes() == before


@pytest.mark.parametrize("clips", [1, 24, 450, 2400, 10_625, 75_000])
def test_pictures_are_bounded_yet_legible_at_any_length(clips):
    allowance = Allowance.among(clips)
    count = allowance.per_clip * clips / allowance.clip_stride
    assert count <= MAX_PICTURES and count * allowance.pixels <= TOTAL_PIXELS * 1.001
    assert allowance.pixels >= 100 * 75
    assert allowance.clip_stride == 1 or clips > 10_625
