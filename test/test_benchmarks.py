import subprocess
import sys

from reference import ROOT

from benchmarks.harness import Row
from benchmarks.page import section, with_section


def test_each_target_is_judged():
    rows = [Row("a", 2, "ms", 10, "plain", times_faster=3), Row("b", 1200, "MB", at_most=1000, at_least=5)]
    text = section("demo", "About.", rows, None)
    assert "| a | plain: 10 ms | 2 ms, 5.0× as fast | 3× as fast: met |" in text
    assert "| b |  | 1,200 MB | at most 1,000 MB: **missed**; at least 5 MB: met |" in text


def test_only_the_section_that_was_run_is_rewritten():
    page = "# Title\n\nIntro.\n\n## a\n\nold\n\n## ab\n\nkept\n"
    assert with_section(page, "## a\n\nnew\n") == page.replace("old", "new")
    assert with_section(page, "## c\n\nadded\n") == page + "\n## c\n\nadded\n"


def test_a_run_writes_its_figures_with_the_command_and_the_cpu(tmp_path):
    command = [sys.executable, "-m", "benchmarks", "psfr", "--page", tmp_path / "page.md"]
    subprocess.run(command, cwd=ROOT, check=True)
    page = (tmp_path / "page.md").read_text()
    assert "| Tracking a frame |" in page and "`python -m benchmarks psfr`, on " in page
