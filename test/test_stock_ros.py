"""After `make setup` with ROS sourced, where the system's Python packages show through .venv."""

import json
import shutil
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest
from recordings import scene, write_folder
from reference import ROOT

pytestmark = pytest.mark.skipif(not (ROOT / ".venv/.colcon").exists(), reason="needs a build with colcon")


def output(*command):
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def test_setup_bash_puts_the_command_on_the_path():
    assert shutil.which("focusgraph") == str(ROOT / "install/focusgraph_ros/bin/focusgraph")


def test_numpy_has_the_major_version_of_the_systems():
    systems = output(f"{sys.base_prefix}/bin/python3", "-c", "import numpy; print(numpy.__version__)")
    assert np.__version__.split(".")[0] == systems.split(".")[0]


@pytest.mark.parametrize("name", ["pandas", "sklearn"])
def test_a_compiled_library_of_the_system_still_imports(name):
    """sqlite-utils and nltk import these where they find them."""
    if not find_spec(name):
        pytest.skip(f"the system has no {name}")
    output(sys.executable, "-c", f"import {name}")


@pytest.mark.models
def test_the_installed_command_captions_a_clip(tmp_path):
    frames, memory = write_folder(tmp_path / "frames", [scene(0), scene(1)]), tmp_path / "memory.db"
    output("focusgraph", "ingest", frames, "--fps", "1", "--memory", memory)
    summary = json.loads(output("focusgraph", "info", "--json", "--memory", memory))
    assert summary["captioned_clips"] == summary["clips"] == 1
