import re
import subprocess
import sys
import xml.etree.ElementTree as ElementTree
from importlib.metadata import version

import pytest
import yaml
from reference import PAGES, ROOT

from focusgraph_ros import __version__
from focusgraph_ros.nodes import names
from focusgraph_ros.settings import Settings, read_file


@pytest.mark.parametrize("name", PAGES)
def test_what_is_generated_matches_the_code(name):
    assert (ROOT / name).read_text(encoding="utf-8") == PAGES[name](), "run `make reference`"


@pytest.mark.parametrize("page", [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")], ids=lambda page: page.name)
def test_each_link_of_the_manual_leads_to_a_file_and_a_heading(page):
    for link in re.findall(r"\]\((?!http)([^)]+)\)", page.read_text(encoding="utf-8")):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"(?m)^#+ (.+)", target.read_text(encoding="utf-8").lower())
            assert anchor in [re.sub(r"[^\w -]", "", one).replace(" ", "-") for one in headings], link


@pytest.mark.parametrize("path", sorted((ROOT / "config").glob("*.yaml")), ids=lambda path: path.name)
def test_each_configuration_is_valid_and_limits_the_memory(path):
    assert Settings().changed(read_file(path)).retention.max_size_gb > 0


def test_rviz_is_set_to_the_topics_that_are_published():
    displays = yaml.safe_load((ROOT / "config/memory.rviz").read_text())["Visualization Manager"]["Displays"]
    assert {names.MARKERS, names.EVIDENCE} <= {one["Topic"]["Value"] for one in displays if "Topic" in one}


def test_ros_and_pip_see_one_version():
    of_ros = ElementTree.parse(ROOT / "package.xml").findtext("version")
    assert of_ros == version("focusgraph_ros") == __version__


def test_a_client_can_import_the_package_under_a_python_without_its_libraries():
    subprocess.run([sys.executable, "-S", "-c", "import focusgraph_ros"], cwd=ROOT, check=True)
