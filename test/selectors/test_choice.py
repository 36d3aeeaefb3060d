import json
import re
import shutil
from contextlib import closing
from pathlib import Path

import pytest
from fakes import FakeModels
from recordings import SECOND_NS, START_NS, drive, record
from tiny_selector import caption, captioned_memory, tiny_checkpoint

from focusgraph_ros.core.errors import InputError, ModelError
from focusgraph_ros.core.ticket import Ticket
from focusgraph_ros.search.scope import Scope
from focusgraph_ros.selectors import prompted
from focusgraph_ros.selectors.choice import make_selector
from focusgraph_ros.selectors.learned.selector import load_reader
from focusgraph_ros.settings import Settings
from focusgraph_ros.store.forgetting import forget

THINGS = ["mug", "ladder", "sofa", "door", "cat", "box"]


@pytest.fixture
def store(tmp_path):
    with captioned_memory(tmp_path / "memory.db", THINGS) as store:
        yield store


@pytest.fixture
def models():
    with closing(FakeModels()) as models:
        yield models


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    return tiny_checkpoint(tmp_path_factory.mktemp("tiny"))


def selector(store, models, name, **changes):
    return make_selector(store, models, Settings().changed({"selector": {"name": name} | changes}))


def embedded_texts(models, name):
    reader, texts = load_reader(models, name, Ticket()), []
    embed = reader.embed
    reader.embed = lambda some: texts.extend(some) or embed(some)
    return texts


def test_the_paper_preset_says_that_it_needs_a_checkpoint(store, models):
    with pytest.raises(InputError, match="no public checkpoint"):
        selector(store, models, "")


@pytest.mark.parametrize(
    "name", ["retreival", "/no/such/folder", "./here", "~nobody_at_all/x", "x" * 5000, "a\0"]
)
def test_what_is_no_selector_is_refused_at_once(store, models, name):
    with pytest.raises(InputError, match="There is no selector"):
        selector(store, models, name)


def test_a_damaged_checkpoint_is_a_model_error(store, models, checkpoint, tmp_path):
    copy = Path(shutil.copytree(checkpoint, tmp_path / "copy"))
    (copy / "adapter.safetensors").write_bytes(b"cut short")
    with pytest.raises(ModelError, match="copy"):
        selector(store, models, str(copy)).select("mug?", 8, Ticket())


def test_a_hub_name_loads_from_the_cache(store, models, checkpoint, tmp_path, monkeypatch):
    repository = tmp_path / "hub/models--lab--selector"
    shutil.copytree(checkpoint, repository / "snapshots" / ("0" * 40))
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text("0" * 40)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    from_hub, from_folder = (selector(store, models, name) for name in ("lab/selector", checkpoint))
    assert from_hub.select("mug?", 8, Ticket()) == from_folder.select("mug?", 8, Ticket()) != []


def test_each_caption_is_embedded_once_with_its_time_range(store, models, checkpoint):
    texts = embedded_texts(models, checkpoint)
    selector(store, models, checkpoint).select("mug?", 8, Ticket())
    caption(record(store, drive(4, start_ns=START_NS + 60 * SECOND_NS)), ["plant"])
    selector(store, models, checkpoint).select("cat?", 8, Ticket())
    assert len(texts) == 7
    assert re.fullmatch(r"A plant is here\. Time: \d\d:\d\d:40 to \d\d:\d\d:41\.", texts[-1])


def test_a_history_of_several_days_has_dates_for_all_its_clips(store, models, checkpoint):
    selector(store, models, checkpoint).select("mug?", 8, Ticket())
    texts = embedded_texts(models, checkpoint)
    caption(record(store, drive(4, start_ns=START_NS + 48 * 3600 * SECOND_NS)), ["plant"])
    selector(store, models, checkpoint).select("cat?", 8, Ticket())
    dates = [re.search(r"Time: \w+day (2025-06-\d\d) ", text)[1] for text in texts]
    assert len(dates) == 7 and len(set(dates)) == 2


def test_without_time_ranges_the_captions_are_embedded_afresh_and_bare(store, models, checkpoint):
    selector(store, models, checkpoint).select("mug?", 8, Ticket())
    texts = embedded_texts(models, checkpoint)
    selector(store, models, checkpoint, time_ranges=False).select("mug?", 8, Ticket())
    assert texts == [f"A {thing} is here." for thing in THINGS]


def test_the_second_question_does_not_read_the_history_again(store, models, checkpoint):
    learned, second = selector(store, models, checkpoint), Ticket()
    learned.select("mug?", 1, Ticket())
    learned.select("cat?", 1, second)
    assert second.tokens == len("cat?") + 1


def test_clips_outside_the_span_or_forgotten_are_never_chosen(store, models, checkpoint):
    learned = selector(store, models, checkpoint, beams=5)
    learned.select("mug?", 8, Ticket())
    third_clip = Scope(START_NS + 4 * SECOND_NS, START_NS + 5 * SECOND_NS)
    assert learned.select("mug?", 8, Ticket(), third_clip) == [3]
    assert learned.select("mug?", 8, Ticket(), Scope(until_ns=0)) == []
    forget(store, since_ns=START_NS, until_ns=START_NS + 9_900_000_000)
    assert learned.select("mug?", 8, Ticket()) == [6]


@pytest.mark.parametrize(
    ("reply", "chosen"),
    [
        ("Clip 5, then clips 2 and 5.", [5, 2]),
        (json.dumps({"clips": [4, 0, 99, 1, 2, 3]}), [4, 1, 2]),
        ("At 03:04:05 it was clip 6: yes", [6]),
        ("None of them.", []),
        ("1" * 5000, []),
    ],
)
def test_the_prompted_selector_keeps_the_named_clips_that_exist(store, models, reply, chosen):
    models.reply = lambda prompt: reply
    assert selector(store, models, "prompted").select("Where is the cat?", 3, Ticket()) == chosen


def test_the_prompted_selector_reads_all_of_a_long_history_in_windows(models):
    def name_the_ladders_and_some_more(prompt):
        return " ".join(re.findall(r"Clip (\d+): ladder", prompt[0]) + re.findall(r"Clip (\d+):", prompt[0]))

    models.reply = name_the_ladders_and_some_more
    captions = ["ladder" if place in (0, 299) else "wall " * 160 for place in range(300)]
    assert prompted.choose_by_prompt(models, captions, "Ladder?", 8, Ticket())[:2] == [0, 299]
    prompts = [prompt[0] for prompt in models.calls["generate"]]
    assert max(map(len, prompts)) < prompted.WINDOW_CHARACTERS + 300
    assert len(set(re.findall(r"Clip (\d+):", "".join(prompts)))) == 300
