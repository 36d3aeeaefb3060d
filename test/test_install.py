"""What the Makefile and pyproject.toml promise on any machine."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from importlib.metadata import requires
from pathlib import Path

import cv2
import packaging
import pytest
from packaging.requirements import Requirement
from recordings import scene
from reference import ROOT

from focusgraph_ros.models.devices import TORCH_EXTRA


def floors(requirements):
    return {
        each.name.lower(): limit.version
        for each in map(Requirement, requirements)
        for limit in each.specifier
        if limit.operator == ">="
    }


@pytest.mark.parametrize("name", ["accelerate", "jinja2", "pillow", "torch"])
def test_the_oldest_version_that_pip_would_keep_is_one_that_transformers_takes(name):
    """transformers asks for these only in its extras, so pip doesn't hold a system's copy to them."""
    lines = (ROOT / "pyproject.toml").read_text().splitlines()
    ours = floors(line.split('"')[1] for line in lines if line.startswith(f'  "{name}>'))[name]
    theirs = [each for each in map(Requirement, requires("transformers")) if each.name.lower() == name]
    assert theirs and all(ours in each.specifier for each in theirs)


def test_a_plugin_of_ros_that_pytest_cannot_load_does_not_stop_the_tests(tmp_path):
    (tmp_path / "old_hooks.py").write_text("def pytest_pycollect_makemodule(path, gone): ...")
    (tmp_path / "launch_testing-3.4.dist-info").mkdir()
    (tmp_path / "launch_testing-3.4.dist-info/METADATA").write_text("Name: launch_testing\nVersion: 3.4")
    (tmp_path / "launch_testing-3.4.dist-info/entry_points.txt").write_text("[pytest11]\nlaunch = old_hooks")
    (tmp_path / "test_one.py").write_text("def test_one(): ...")
    environment = os.environ | {"PYTHONPATH": str(tmp_path), "PYTEST_ADDOPTS": ""}

    def output(*options):
        command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", *options, "test_one.py"]
        result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        return result.stdout + result.stderr

    assert "PluginValidationError" in output()
    assert "1 passed" in output("-c", ROOT / "pyproject.toml")


def write_wheel(index, name, version):
    (index / name).mkdir(parents=True)
    wheel = f"{name}-{version}-py3-none-any.whl"
    (index / name / "index.html").write_text(f'<!DOCTYPE html><a href="{wheel}">{wheel}</a>')
    files = {
        "METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n",
        "RECORD": "",
    }
    with zipfile.ZipFile(index / name / wheel, "w") as archive:
        for file, text in files.items():
            archive.writestr(f"{name}-{version}.dist-info/{file}", text)


def test_torch_comes_from_the_index_that_is_named_and_is_then_kept(tmp_path):
    write_wheel(tmp_path / "index", "torch", "2.9.1+cpu")
    write_wheel(tmp_path / "index", "torchvision", "0.24.1+cpu")
    write_wheel(tmp_path / "other", "torch", "2.8.0")
    write_wheel(tmp_path / "other", "torchvision", "0.24.1+cpu")
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    for name in ("Makefile", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path)
    subprocess.run([sys.executable, "-m", "venv", tmp_path / ".venv"], check=True)
    (site,) = tmp_path.glob(".venv/lib/*/site-packages")
    (site / "packaging").symlink_to(Path(packaging.__file__).parent)
    (tmp_path / ".venv/.pip").touch()  # upgrading pip would need the network

    environment = {"PATH": os.environ["PATH"], "PIP_CONFIG_FILE": os.devnull}
    for index, torch in (("index", "2.9.1+cpu"), ("other", "2.8.0")):
        command = ["make", "--eval", "torch: ; @$(MAKE) $(TORCH_CHOICE)", "torch"]
        source = f"TORCH_INDEX={(tmp_path / index).as_uri()}"
        subprocess.run([*command, source], cwd=tmp_path, env=environment, check=True)
        assert (tmp_path / ".venv/keep.txt").read_text().split() == [
            f"torch=={torch}",
            "torchvision==0.24.1+cpu",
        ]


@pytest.mark.parametrize(
    ("arguments", "extras"),
    [
        (["demo", "NVIDIA="], set()),
        (["setup", "NVIDIA=/dev/nvidiactl"], {"torch"}),
        (["setup", "NVIDIA=/dev/nvidiactl", "TORCH=no"], set()),
        (["setup", "NVIDIA=", "TORCH=yes"], {"torch"}),
        (["test", "NVIDIA="], {"dev"}),
    ],
)
def test_torch_is_installed_only_for_a_gpu_or_the_tests(arguments, extras):
    command = ["make", "--dry-run", "--always-make", "HAS_NUMPY_1=", *arguments]
    plan = subprocess.check_output(command, cwd=ROOT, env={"PATH": os.environ["PATH"]}, text=True)
    assert set(",".join(re.findall(r"--editable '\.\[(.*)\]'", plan)).split(",")) & {"torch", "dev"} == extras


@pytest.mark.models
def test_the_cpu_profile_never_imports_the_torch_extra(tmp_path):
    (tmp_path / "camera").mkdir()
    cv2.imwrite(str(tmp_path / "camera/0.jpg"), scene(0))
    (tmp_path / "questions.jsonl").write_text('{"id": "1", "question": "Where is the door?"}')
    script = f"""
import importlib.util, pkgutil, sys
import focusgraph_ros
from focusgraph_ros.cli.main import app
from focusgraph_ros.nodes.commands import doctor
from focusgraph_ros.nodes.environment import has_ros
for module in pkgutil.walk_packages(focusgraph_ros.__path__, "focusgraph_ros."):
    is_wanted = not module.name.startswith(("focusgraph_ros.models", "focusgraph_ros.selectors"))
    if module.name == "focusgraph_ros.nodes.simulator":
        is_wanted = importlib.util.find_spec("nav2_msgs")
    if is_wanted and (has_ros() or ".nodes." not in module.name) and not module.name.endswith("__main__"):
        importlib.import_module(module.name)
for command in ("ingest camera --fps 2", "report --questions questions.jsonl --out page.html"):
    assert not app((command + " --memory m.db --set models.profile=cpu").split(), standalone_mode=False)
print(doctor.local_models(doctor.ModelSettings(profile="cpu")))
sys.exit(" ".join(sys.modules.keys() & {TORCH_EXTRA}) or 0)"""

    result = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)

    assert result.returncode == 0, result.stderr
    assert "each did a small job" in result.stdout
    assert "Where is the door?" in (tmp_path / "page.html").read_text()


@pytest.mark.ros
def test_the_tests_check_each_field_of_a_message_as_humble_does():
    with pytest.raises(AssertionError, match="float"):
        pytest.importorskip("geometry_msgs.msg").Point(x=1)
