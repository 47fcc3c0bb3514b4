"""A team runs its chapters by hand and edits them. That changes its pages, and never the recorded decision."""

import nbformat
import pytest

from silicon_playbook.publish.digests import chapters_digest
from silicon_playbook.publish.source import Book, copy_book
from silicon_playbook.publish.workspace import Workspace
from workspaces import playbook, read_json, small_workspace, versions, write_chapter, write_profile, write_toc

pytestmark = pytest.mark.build

SETUP = """\
from silicon_playbook import open_report
from silicon_playbook.present import notebook
report = open_report(profile, settings)
notebook.begin(report)"""
CHART = "import altair as alt, pandas as pd\nalt.Chart(pd.DataFrame({'a': [1]})).mark_bar().encode(x='a')"


def edit(path, change):
    notebook = nbformat.read(path, 4)
    change(notebook)
    nbformat.write(notebook, path)


@pytest.mark.build
def test_a_build_drops_a_what_if_and_draws_plain_charts_offline(tmp_path):
    small_workspace(tmp_path)
    write_chapter(tmp_path, "ours", SETUP, "print('months:', report.result.horizon_months)", CHART)
    write_chapter(tmp_path, "older", CHART)
    write_toc(tmp_path, "ours", "older")
    left = 'profile = "other.yaml"\nsettings = ["finance.horizon_years=1"]'
    edit(tmp_path / "book/ours.ipynb", lambda notebook: notebook.cells[1].update(source=left))
    said = playbook(tmp_path, "build", write_profile(tmp_path / "tuning.yaml")).stderr
    assert "settings" not in said
    record = tmp_path / "reports/tuning/v1"
    assert "pandas" in read_json(record / "manifest.json")["packages"]
    for name, given in (("ours", {"settings": []}), ("older", {})):
        path = record / f"notebooks/{name}.ipynb"
        assert read_json(path)["metadata"]["papermill"]["parameters"] == {"profile": "../inputs.json", **given}
        assert "--pb-ink" not in path.read_text(encoding="utf-8")
        page = (tmp_path / f"_build/site/tuning/v1/{name}.html").read_text(encoding="utf-8")
        assert 'class="pb-figure"' in page
        assert "jsdelivr" not in page
        assert "This is a what-if" not in page
        assert ("months: 36" in page) == bool(given)


@pytest.mark.build
@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("f = at('results.json'); f.write_text(f.read_text().replace('proceed', 'pilot'))", "record's results.json"),
        ("f = at('inputs.json'); f.write_bytes(f.read_bytes())", "record's inputs.json"),
        ("at('inputs.json').unlink(); 1 / 0", "record's inputs.json"),
        ("at('changes.json').write_text('{}')", "record's changes.json"),
        ("at('memo.pdf').write_text('Approved')", "record's memo.pdf"),
    ],
)
def test_a_chapter_that_touches_the_record_stops_the_build(tmp_path, cell, message):
    write_chapter(small_workspace(tmp_path), "decision", "import pathlib; at = pathlib.Path(profile).with_name", cell)
    said = playbook(tmp_path, "build", write_profile(tmp_path / "tuning.yaml"), status=1).stderr
    assert message in " ".join(said.split())
    assert ("chapter decision wrote" in said) == ("memo" not in cell)
    assert versions(tmp_path) == []


def test_only_an_edit_to_what_a_chapter_says_or_does_makes_a_version(tmp_path):
    def digest():
        return chapters_digest(Book.of(Workspace(tmp_path)))

    def run_by_hand(notebook):
        notebook.metadata.language_info["version"] = "3.99"
        parameters, *_, last = (cell for cell in notebook.cells if cell.cell_type == "code")
        parameters.source = parameters.source.replace("[]", '[\n    "finance.budget=1M",\n]')
        last.update(execution_count=9, outputs=[nbformat.v4.new_output("stream", text="seen")])

    bundled, path = digest(), tmp_path / "book/cost.ipynb"
    copy_book(tmp_path, tmp_path / "ours.yaml")
    edit(path, run_by_hand)
    assert digest() == bundled
    edit(path, lambda notebook: notebook.cells[-1].metadata.update(tags=["remove-cell", "ours"]))
    hidden = digest()
    edit(path, lambda notebook: notebook.cells[-1].update(source="1"))
    assert len({bundled, hidden, digest()}) == 3


def test_the_exploring_notebook_is_copied_and_is_no_chapter(tmp_path):
    assert tmp_path / "book/explore.ipynb" in copy_book(tmp_path, tmp_path / "ours.yaml")
    book = Book.of(Workspace(tmp_path))
    assert ("explore" in book.chapters, book.unlisted) == (False, [])


@pytest.mark.build
def test_the_book_can_be_copied_for_a_profile_that_is_already_there(tmp_path):
    written = write_profile(tmp_path / "team/plans/ours.yaml").read_bytes()
    playbook(tmp_path, "init", "team/plans/ours.yaml", "--book", "--workspace", "team")
    assert (tmp_path / "team/plans/ours.yaml").read_bytes() == written
    assert nbformat.read(tmp_path / "team/book/cost.ipynb", 4).cells[1].source.startswith('profile = "plans/ours.yaml"')
