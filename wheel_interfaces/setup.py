"""Builds the ROS packages against the ROS wheels, and ships all but focusgraph_ros's own Python sources."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import ament_package
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

HERE = Path(__file__).resolve().parent
PACKAGES = {"tf2_msgs": HERE / "tf2_msgs", "nav2_msgs": HERE / "nav2_msgs", "focusgraph_ros": HERE.parent}
ROS_PREFIX = Path(ament_package.__file__).parents[4]  # pip's build environment is not sys.prefix


def cmake_install(source: Path, build: Path, prefix: Path) -> None:
    environment = os.environ | dict.fromkeys(("AMENT_PREFIX_PATH", "CMAKE_PREFIX_PATH"), str(ROS_PREFIX))
    variables = {
        "BUILD_TESTING": "OFF",
        "CMAKE_INSTALL_PREFIX": prefix,
        "CMAKE_PROJECT_INCLUDE": HERE / "ros_wheels.cmake",
        "PYTHON_INSTALL_DIR": "python",
        "Python3_EXECUTABLE": sys.executable,
    }
    definitions = [f"-D{name}={value}" for name, value in variables.items()]
    for arguments in (
        ["-S", source, "-B", build, "-GNinja", "-Wno-dev", *definitions],
        ["--build", build, "--target", "install"],
    ):
        subprocess.run(["cmake", *arguments], env=environment, check=True)


class BuildInterfaces(build_ext):
    def run(self) -> None:
        scratch, modules = Path(self.build_temp).resolve(), Path(self.build_lib)
        prefix = scratch / "install"
        for stale in (scratch, modules):
            shutil.rmtree(stale, ignore_errors=True)
        for name, source in PACKAGES.items():
            cmake_install(source, scratch / name, prefix)
            shutil.copytree(prefix / "python" / name, modules / name)
        for source in (HERE.parent / "focusgraph_ros").iterdir():
            copy = modules / "focusgraph_ros" / source.name
            if copy.is_dir():
                shutil.rmtree(copy)
            else:
                copy.unlink(missing_ok=True)
        # They land in the environment's lib and share, where the ROS wheels look for libraries and packages.
        files = [file for top in ("lib", "share") for file in (prefix / top).rglob("*") if file.is_file()]
        self.distribution.data_files[:] = [(str(f.parent.relative_to(prefix)), [str(f)]) for f in files]


setup(
    packages=[],
    ext_modules=[Extension("interfaces", [])],  # makes setuptools call build_ext, and tag the platform
    data_files=[("lib", [])],
    cmdclass={"build_ext": BuildInterfaces},
)
