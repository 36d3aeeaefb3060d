"""Prints the constraints under which pip keeps what this machine's Python was built on.

Run it with the venv's Python, before the package is installed.
"""

import re
import sys
from importlib.metadata import distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.version import Version

PYPROJECT = Path(__file__).parents[1] / "pyproject.toml"


def installed(name: str, folders: list[str]) -> Version | None:
    """The version that `import` would find."""
    return next((Version(found.version) for found in distributions(name=name, path=folders)), None)


def floor(name: str) -> Version:
    """Python 3.10 has no TOML reader."""
    return Version(re.findall(rf'"{name}>=([\d.]+)', PYPROJECT.read_text(encoding="utf-8"))[0])


def main() -> None:
    # A torch that is there may be the only one that can use the GPU, as on a Jetson. One that is too old for
    # the torch extra is of no use to us, and is no obstacle: a newer one goes into the venv.
    for name in ("torch", "torchvision"):
        if (version := installed(name, sys.path)) and version >= floor(name):
            print(f"{name}=={version}")

    # ROS's and apt's compiled modules crash under a NumPy of another major version.
    outside_the_venv = [folder for folder in sys.path if not Path(folder).is_relative_to(sys.prefix)]
    if numpy := installed("numpy", outside_the_venv):
        print(f"numpy=={numpy.major}.*")

    # colcon will run in the venv, where torch would bring a newer setuptools than colcon takes.
    for colcon in distributions(name="colcon-core"):
        for needed in map(Requirement, colcon.requires or []):
            if needed.name == "setuptools":
                print(needed)


if __name__ == "__main__":
    main()
