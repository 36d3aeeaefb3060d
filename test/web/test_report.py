import base64
import io
import json
import re
from pathlib import Path

import pytest
from fakes import FakeModels, paint
from PIL import Image
from recordings import drive, frames_from, memory_of

from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.rounds import Finding, Outcome, Round
from focusgraph_ros.settings import Settings
from focusgraph_ros.store import rounds
from focusgraph_ros.store.database import Store
from focusgraph_ros.web import report


@pytest.fixture
def settings(tmp_path):
    pictures = [paint(colour) for colour in ("grey", "red", "grey") for _ in range(6)]
    memory_of(tmp_path / "memory.db", frames_from(pictures), {"recording.skip_unchanged": False}).close()
    return Settings(memory=str(tmp_path / "memory.db"))


def written(settings, *more, **named):
    out = Path(settings.memory).with_name("page.html")
    report.write_report(settings, out, *more, **named)
    return json.loads(re.search(r'type="application/json">(.*?)</script>', out.read_text())[1])["report"]


def test_questions_from_a_file_are_answered_and_explained(settings, tmp_path, monkeypatch):
    monkeypatch.setattr(report, "Models", FakeModels)
    (tmp_path / "questions.csv").write_text("question\nWhere is the red box?\n")
    data = written(settings, tmp_path / "questions.csv")
    (question,) = data["questions"]
    assert 7 <= question["searches"][0]["candidates"][0]["shot"]["id"] <= 12
    assert {str(shot["id"]) for shot in question["evidence"]} <= set(data["pictures"])


def test_a_rounds_page_holds_no_other_picture(settings):
    with Store(settings.memory) as store:
        for image_id in (3, 8):
            rounds.add(store, Round("night", (Finding("mop is there", Outcome.PASSED, image_id=image_id),)))
    data = written(settings, round_id=1)
    assert (list(data["pictures"]), len(data["rounds"]), data["clips"]) == (["3"], 1, [])


def test_a_long_memory_gets_fewer_and_smaller_pictures(tmp_path, monkeypatch):
    monkeypatch.setattr(report, "MAX_PICTURES", 20)
    monkeypatch.setattr(report, "TOTAL_PIXELS", 20 * 40 * 30)
    data = report.snapshot(
        memory_of(tmp_path / "long.db", drive(160), {"recording.clip_frames": 2}), Settings()
    )
    assert [bool(clip["pictures"]) for clip in data["clips"]] == [True, False, False, False] * 20
    assert {Image.open(io.BytesIO(base64.b64decode(jpeg))).size for jpeg in data["pictures"].values()} == {
        (40, 30)
    }


@pytest.mark.parametrize("name", ["memory.db", "missing/page.html", "folder.html"])
def test_a_page_that_cannot_or_should_not_be_written_is_refused(settings, tmp_path, name):
    (tmp_path / "folder.html").mkdir()
    before = (tmp_path / "memory.db").read_bytes()
    with pytest.raises(InputError, match="--out"):
        report.write_report(settings, tmp_path / name, None)
    assert (tmp_path / "memory.db").read_bytes() == before
