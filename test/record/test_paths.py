"""A node of SLAM's graph keeps the stamp that it had when it was new."""

import pytest
from messages import amcl_pose, ns
from slam import map_path, markers

from focusgraph_ros.core.geometry import Transform
from focusgraph_ros.sources.ros.paths import PoseGraph


def line(*xs, turn=0.0):
    return [Transform.planar(0, 0, turn) @ Transform(float(x)) for x in xs]


def stamped(trajectory):
    """By second, each node's distance from the origin."""
    distances = (trajectory.poses[:, 0, 3] ** 2 + trajectory.poses[:, 1, 3] ** 2) ** 0.5
    return dict(zip((trajectory.stamps_ns // ns(1)).tolist(), distances.round(3).tolist(), strict=True))


def announce(graph, *xs):
    for x in xs:
        graph.add_node(amcl_pose(x, float(x)))


def test_slam_toolbox_may_have_begun_earlier_and_its_graph_may_overtake_its_poses():
    graph = PoseGraph()
    announce(graph, 3, 4)
    assert stamped(graph.read(markers(9, line(1, 2, 3, 4, 5)))) == {3: 3, 4: 4}
    announce(graph, 5, 6)
    closed = graph.read(markers(9, line(1, 2, 3, 4, 5, 6, 7, 8, turn=0.1)))
    assert stamped(closed) == {3: 3, 4: 4, 5: 5, 6: 6}
    assert closed.poses[:, 1, 0] == pytest.approx(0.1, abs=0.002)  # the sine of each heading


def test_rtabmap_drops_nodes_at_rest_and_some_of_its_paths_go_unread():
    graph = PoseGraph()
    for second, xs in enumerate([(1,), (1, 2), (1, 2, 2.05), (1, 2, 3)], 1):
        graph.read(map_path(second, line(*xs)))
    closed = graph.read(map_path(6, line(1, 2, 3, 4, 5, turn=0.1)), skipped=1)
    assert stamped(closed) == {1: 1, 2: 2, 4: 3, 6: 5}


def test_nodes_lose_their_stamps_where_rtabmap_brings_others_back_among_them():
    graph = PoseGraph()
    for second in range(1, 5):
        graph.read(map_path(second, line(*range(1, second + 1))))
    assert stamped(graph.read(map_path(5, line(-1, 0, 1, 2, 3, 4, 5, turn=0.1)))) == {5: 5}


def test_the_path_of_an_rtabmap_that_only_localises_tells_nothing():
    graph = PoseGraph()
    assert [graph.read(map_path(second, line(1, 2, 3))) for second in (1, 2)] == [None, None]
