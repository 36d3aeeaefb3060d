import numpy as np
import pytest

from focusgraph_ros.models.backends.cpu import graph as graphs
from focusgraph_ros.models.backends.cpu.stages import session


def test_a_huge_channel_or_token_does_not_wipe_out_the_small_ones():
    random = np.random.default_rng(0)
    rows, weight = (random.standard_normal(shape, np.float32) for shape in [(1, 8, 256), (64, 256)])
    rows[..., 5], rows[0, 0], rows[0, 1] = 40, 1000 * rows[0, 0], 0
    weight[:, 5] = 0
    graph = graphs.Graph()
    model = graph.model([graph.linear(graph.input("x"), weight)])

    (product,) = session(model.SerializeToString(), 1).run(None, {"x": rows})

    assert not product[0, 1].any()
    assert (product - rows @ weight.T)[0, 2:].std() < 0.04 * (rows @ weight.T)[0, 2:].std()


@pytest.mark.parametrize("overflows", [False, True])
def test_neighbouring_weights_fit_16_bits_where_the_cpu_needs_it(monkeypatch, overflows):
    monkeypatch.setattr(graphs, "pairs_overflow", lambda: overflows)

    codes, _ = graphs.rounded(np.random.default_rng(0).standard_normal((500, 64), np.float32))

    assert (255 * np.abs(codes.reshape(-1, 2).sum(axis=1)).max() < 2**15) == overflows
