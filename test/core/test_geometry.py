import numpy as np
import pytest

from focusgraph_ros.core.geometry import Transform


@pytest.mark.parametrize("shape", [(3,), (5, 3)])
def test_points_are_moved_as_scipy_moves_them(shape):
    random = np.random.default_rng(0)
    transform, points = Transform(*random.normal(size=7)), random.normal(size=shape)
    assert transform.apply(points) == pytest.approx(transform.rotation.apply(points) + transform.translation)
