"""Runs the commands that the docs show: each page's `sh` blocks, in order, in an empty folder."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from chapters import pages, words
from examples import example_report

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def commands_in(page):
    return re.findall(r"^```sh\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def outputs_in(page):
    """The lines of each `output` block."""
    blocks = re.findall(r"^```output\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)
    return "".join(blocks).splitlines()


def without_figures(text):
    """Amounts move with the catalogue, and years with the calendar."""
    return re.sub(r"\d[\d,.]*[kM]?", "0", text)


@pytest.mark.build
@pytest.mark.parametrize("page", [page for page in PAGES if commands_in(page)], ids=lambda page: page.name)
def test_the_commands_run(page, tmp_path):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", "\n".join(commands_in(page))],
        cwd=tmp_path,
        env={**os.environ, "PATH": path},
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stderr
    printed = without_figures(done.stdout)
    assert [line for line in outputs_in(page) if without_figures(line) not in printed] == []


def anchors_in(page):
    """As a git host makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors_in(target), f"{name}#{anchor}"


def test_the_readme_lists_every_page_of_the_manual():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"](docs/{page.name}) |" not in readme] == []


@pytest.mark.slow
def test_the_amounts_in_the_method_are_those_in_its_example_s_book():
    book = " ".join(map(words, pages(example_report("three-bids")).values()))
    amount = re.compile(r"\$\d[\d.]*\d[kM]?")
    quoted = set(amount.findall((ROOT / "docs" / "method.md").read_text(encoding="utf-8")))
    assert len(quoted) > 15
    assert quoted - set(amount.findall(book)) == set()
