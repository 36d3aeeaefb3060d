import pytest
from robots import Robot


@pytest.fixture
def robot(tmp_path):
    with Robot(tmp_path / "memory.db") as robot:
        yield robot
