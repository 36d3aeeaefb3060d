"""After `make setup` with ROS sourced, where the system's Python packages show through .venv."""

import json
import os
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


def test_with_symlink_install_an_edit_takes_effect_and_the_programs_run(tmp_path):
    source, installed = tmp_path / "source", tmp_path / "install/focusgraph_ros"
    for folder in ("focusgraph_ros", "config", "launch"):
        shutil.copytree(ROOT / folder, source / folder)
    (source / "msg").mkdir()
    for file in ("CMakeLists.txt", "package.xml", "msg/Stage.msg"):  # one type builds quickly
        shutil.copy(ROOT / file, source / file)
    build = ["build", "--symlink-install", "--cmake-args", f"-DPython3_EXECUTABLE={sys.executable}"]
    subprocess.run([sys.executable, "-m", "colcon", *build], cwd=tmp_path, check=True)
    with (source / "focusgraph_ros/__init__.py").open("a") as file:
        file.write("print('edited')\n")
    [site] = installed.glob("lib/python*/site-packages")
    environment = os.environ | {"PYTHONPATH": f"{site}:{os.environ['PYTHONPATH']}"}
    shown = subprocess.check_output([installed / "lib/focusgraph_ros/focusgraph", "--help"], env=environment)
    assert shown.startswith(b"edited")


@pytest.mark.models
def test_the_installed_command_captions_a_clip(tmp_path):
    frames, memory = write_folder(tmp_path / "frames", [scene(0), scene(1)]), tmp_path / "memory.db"
    output("focusgraph", "ingest", frames, "--fps", "1", "--memory", memory)
    summary = json.loads(output("focusgraph", "info", "--json", "--memory", memory))
    assert summary["captioned_clips"] == summary["clips"] == 1
