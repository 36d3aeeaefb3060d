import pytest
from fakes import FakeModels
from recordings import SECOND_NS, START_NS, drive, memory_of, record

from focusgraph_ros.core.frames import Origin
from focusgraph_ros.core.times import LATEST_NS
from focusgraph_ros.index.backlog import Backlog
from focusgraph_ros.record.recorder import Recorder
from focusgraph_ros.settings import Settings
from focusgraph_ros.store import forgetting, reads
from focusgraph_ros.store.clip_table import ClipTable

SHORT = {"recording.clip_frames": 4}
MODEL = Settings().models.sentence_embedder


@pytest.fixture
def store(tmp_path):
    return memory_of(tmp_path / "memory.db", drive(24), SHORT)


def test_the_copy_follows_every_kind_of_change(store):
    table, frames = ClipTable(store, MODEL), drive(6, start_ns=START_NS + 60 * SECOND_NS)
    with Recorder(store, Settings().changed(SHORT), Origin("camera", "wall")) as recorder:
        steps = [lambda frame=frame: recorder.add(frame) for frame in frames]
        for step in [
            *steps,
            lambda: (recorder.close(), Backlog(store, FakeModels(), Settings()).drain()),
            lambda: record(store, drive(8, start_ns=START_NS - 60 * SECOND_NS), SHORT, fingerprint="earlier"),
            lambda: forgetting.erase(store, START_NS + SECOND_NS, START_NS + 5 * SECOND_NS),
            lambda: forgetting.thin_clip(store, 5, [17]),
            lambda: store.rows("UPDATE sessions SET pinned_ns = 0 WHERE id = 2"),
            lambda: (
                [forgetting.delete_clip(store, id_) for id_ in (4, 5)]
                + store.rows("DELETE FROM clip_changes WHERE id < (SELECT max(id) FROM clip_changes)")
            ),
        ]:
            before = table.whole().tolist()
            step()
            assert before != table.whole().tolist() == ClipTable(store, MODEL).whole().tolist()
            assert table.whole()["id"].tolist() == [clip.id for clip in reads.clips(store)]


@pytest.mark.parametrize("span_s", [(0, 0), (2.2, 2.3), (1.5, 4), (11.5, 10**9), (12, 13), (-5, -1)])
def test_a_span_has_the_clips_that_overlap_it(store, span_s):
    span = [START_NS + round(second * SECOND_NS) for second in span_s]
    table = ClipTable(store, MODEL)
    assert table.between(*span)["id"].tolist() == [clip.id for clip in reads.clips(store, *span)]
    assert len(table.between(START_NS, LATEST_NS)) == 6
