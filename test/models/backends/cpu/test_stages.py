import weakref
from types import SimpleNamespace

import numpy as np

from focusgraph_ros.core.ticket import Priority, Ticket
from focusgraph_ros.models import profiles
from focusgraph_ros.models.backends.cpu import stages
from focusgraph_ros.models.backends.cpu.graph import Graph


def tower(_weights):
    graph = Graph()
    yield graph, [graph.linear(graph.input("x"), np.random.default_rng(0).standard_normal((64, 64), "f4"))]


def test_a_question_gets_more_threads_than_background_work_and_no_second_copy(tmp_path, monkeypatch):
    monkeypatch.setattr(stages, "cached_assets_path", lambda *_: tmp_path)
    monkeypatch.setattr(profiles, "default_threads", lambda cores: 3)
    network, rows = stages.Stages(SimpleNamespace(path=tmp_path), tower, 0), np.ones((1, 8, 64), np.float32)
    question, caption = Ticket(), Ticket(Priority.CAPTION)

    narrow = weakref.ref(network.stage(0, caption))
    assert narrow().get_session_options().intra_op_num_threads == 1
    wide = network.stage(0, question).get_session_options()

    assert narrow() is None
    assert wide.intra_op_num_threads == 3
    assert wide.get_session_config_entry("session.intra_op.allow_spinning") == "0"
    assert np.array_equal(network(rows, question), network(rows, caption))
