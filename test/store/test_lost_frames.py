import pytest
from fakes import FakeModels
from recordings import drive, memory_of

from focusgraph_ros.core.errors import DamagedFrameError
from focusgraph_ros.index.backlog import Backlog
from focusgraph_ros.settings import Settings
from focusgraph_ros.store import forgetting, graphs, reads, vectors, words
from focusgraph_ros.store.summary import summarise


@pytest.mark.parametrize("jpeg", [b"", b"no picture"])
def test_damaged_pictures_are_marked_and_all_else_is_embedded_and_captioned(tmp_path, jpeg, caplog):
    store = memory_of(tmp_path / "memory.db", drive(12), {"recording.clip_frames": 4})
    store.rows("UPDATE pictures SET jpeg = ? WHERE frame_id IN (2, 9, 10, 11, 12)", [jpeg])
    backlog = Backlog(store, FakeModels(), Settings())
    backlog.drain()
    figures = summarise(store)
    names = ("damaged_frames", "frames_to_embed", "clips_to_caption", "captioned_clips")
    assert [figures[name] for name in names] == [5, 0, 0, 2]
    assert store.rows("SELECT clip_id FROM clip_sketches ORDER BY clip_id") == [(1,), (2,)]
    assert not backlog.step() and not backlog.problem and "Frame 2 " in caplog.text
    with pytest.raises(DamagedFrameError):
        reads.picture(store, 2)


@pytest.mark.parametrize(
    ("module", "chooser"),
    [
        (vectors, "clip_to_embed"),
        (vectors, "clips_to_sketch"),
        (words, "unread"),
        (graphs, "waiting"),
    ],
)
def test_work_on_a_clip_that_is_forgotten_just_after_it_was_chosen_is_dropped(
    tmp_path, monkeypatch, module, chooser
):
    store = memory_of(tmp_path / "memory.db", drive(8), {"recording.clip_frames": 4})
    choose = getattr(module, chooser)

    def choose_then_forget(*given, **named):
        chosen = choose(*given, **named)
        forgetting.delete_clip(store, 2)
        return chosen

    monkeypatch.setattr(module, chooser, choose_then_forget)
    Backlog(store, FakeModels(), Settings()).drain()
    assert [(clip.id, clip.state) for clip in reads.clips(store)] == [(1, "captioned")]
