import math
from contextlib import closing

import numpy as np
import pytest

from focusgraph_ros.core.errors import InputError
from focusgraph_ros.core.walls import Walls
from focusgraph_ros.evaluation.episodes import find_episode
from focusgraph_ros.evaluation.simulator.episode import simulate
from focusgraph_ros.evaluation.simulator.world import World
from focusgraph_ros.settings.camera import CameraSettings
from focusgraph_ros.sources.opening import open_source

pytest.importorskip("pybullet", reason="needs the `sim` extra")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("episode")
    simulate(3, out, tours=1, sessions=2)
    return out


def test_the_bag_gives_the_scripts_stamps_and_poses_and_a_level_floor(folder):
    frames, views = list(open_source(folder / "bag", CameraSettings())), World(3, tours=1).views
    assert [frame.stamp_ns for frame in frames] == [view.stamp_ns for view in views]
    floor_heights_m = []
    for frame, view in zip(frames, views, strict=True):
        base = frame.pose.frame_from_base
        assert frame.pose.frame == "map"
        assert (base.x, base.y, math.cos(base.yaw - view.pose[2])) == pytest.approx((*view.pose[:2], 1))
        fx, fy, cx, cy = frame.depth.intrinsics
        z = frame.depth.millimetres / 1000
        v, u = np.indices(z.shape)
        points = np.stack([(u - cx) * z / fx, (v - cy) * z / fy, z], axis=-1)[z > 0]
        floor_heights_m.append(np.quantile(frame.depth.frame_from_camera.apply(points)[:, 2], 0.01))
    assert np.median(floor_heights_m) == pytest.approx(0, abs=0.01)


def test_each_session_is_a_bag_on_a_map_of_its_own(folder):
    sources = [open_source(path, CameraSettings()) for path in find_episode(folder).sources]
    first_stamps = [next(iter(source)).stamp_ns for source in sources]
    assert first_stamps == [World(3, session=session).start_ns for session in (1, 2)]
    one, other = (Walls(next(frame.grid for frame in source if frame.grid)) for source in sources)
    assert not one.matches(other)


def test_what_the_script_calls_visible_is_what_the_pictures_show():
    from focusgraph_ros.evaluation.simulator.camera import Camera

    world = World(1)
    with closing(Camera(world)) as camera:
        for view in world.views[::3]:
            shot = camera.shoot(view)
            around = [
                p for other in world.views[max(view.index - 1, 0) : view.index + 2] for p in other.visible
            ]
            for thing in world.things:
                share = camera.mask(shot, thing).mean()
                assert share > 0 or thing not in view.visible
                assert share < 0.005 or thing in around


def test_a_folder_with_something_in_it_is_left_alone(tmp_path):
    (tmp_path / "questions.jsonl").write_text("mine")
    with pytest.raises(InputError, match="not empty"):
        simulate(0, tmp_path)
    assert (tmp_path / "questions.jsonl").read_text() == "mine"
