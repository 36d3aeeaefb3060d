import subprocess
import sys
from pathlib import Path

import packaging
import pytest
from reference import ROOT


@pytest.fixture
def constraints(tmp_path):
    """Runs the script in a venv that holds `inside`, over a system that holds `outside`."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    (venv,), system = tmp_path.glob("venv/lib/*/site-packages"), tmp_path / "system"
    system.mkdir()
    (venv / "system.pth").write_text(str(system))
    (venv / "packaging").symlink_to(Path(packaging.__file__).parent)

    def run(outside, inside=(), requires=""):
        for folder, packages in ((system, outside), (venv, inside)):
            for package in packages:
                name, version = package.split("-")
                (folder / f"{package}.dist-info").mkdir()
                metadata = f"Name: {name}\nVersion: {version}\n{requires}"
                (folder / f"{package}.dist-info/METADATA").write_text(metadata)
        command = [tmp_path / "venv/bin/python", "-I", ROOT / "scripts/constraints.py"]
        return subprocess.run(command, capture_output=True, text=True)

    return run


@pytest.mark.parametrize(
    ("outside", "inside", "kept"),
    [
        ([], [], []),
        (["numpy-1.21.5"], [], ["numpy==1.*"]),
        (["numpy-2.3.5"], [], ["numpy==2.*"]),
        (["numpy-1.26.4"], ["numpy-2.2.6"], ["numpy==1.*"]),
        ([], ["numpy-1.26.4"], []),
        (
            ["torch-2.8.0a0+5228.nv25.6", "torchvision-0.23.0"],
            [],
            ["torch==2.8.0a0+5228.nv25.6", "torchvision==0.23.0"],
        ),
        (["torch-2.3.0"], ["torch-2.10.0"], ["torch==2.10.0"]),
    ],
)
def test_torch_and_the_major_version_of_the_systems_numpy_are_kept(constraints, outside, inside, kept):
    result = constraints(outside, inside)
    assert (result.returncode, result.stdout.split()) == (0, kept), result.stderr


def test_setuptools_stays_one_that_colcon_takes(constraints):
    requires = "Requires-Dist: EmPy\nRequires-Dist: setuptools (<80)\n"
    assert constraints(["colcon_core-0.21.3"], requires=requires).stdout.split() == ["setuptools<80"]


@pytest.mark.parametrize("version", ["2.4.1", "2.5.0a0+872d972e41.nv24.8", "2.6.0a0+ecf3bae40a"])
def test_a_torch_that_is_too_old_neither_stops_the_setup_nor_is_kept(constraints, version):
    result = constraints([f"torch-{version}"])
    assert (result.returncode, result.stdout) == (0, "")
