import pytest

from focusgraph_ros.core.errors import InputError
from focusgraph_ros.settings import read_file


def read(tmp_path, text):
    (tmp_path / "robot.yaml").write_text(text)
    return read_file(tmp_path / "robot.yaml")


@pytest.mark.parametrize(
    "text",
    [
        "recording:\n  blur_faces: true\nrecording:\n  fps: 1.0\n",
        "recording:\n  blur_faces: true\n  blur_faces: false\n",
    ],
)
def test_a_key_that_is_given_twice_is_refused(tmp_path, text):
    with pytest.raises(InputError, match="line 3 repeats"):
        read(tmp_path, text)


def test_nodes_may_share_settings_through_an_anchor(tmp_path):
    text = "psfr:\n  ros__parameters: &all\n    memory: a.db\nquery:\n  ros__parameters:\n    <<: *all\n"
    assert read(tmp_path, text) == {"memory": "a.db"}
