"""What a reader can save or copy from a chapter."""

import csv
import io

import pytest

from silicon_playbook.publish.pages import CHAPTER_TABLES

pytestmark = pytest.mark.build


def saved(page, table):
    with page.expect_download() as started:
        table.get_by_role("button", name="Save as CSV").click()
    text = started.value.path().read_bytes().decode("utf-8")
    assert text.startswith("\ufeff")
    return started.value.suggested_filename, list(csv.reader(io.StringIO(text[1:])))


@pytest.mark.parametrize("chapter", ["workloads", "checklists"])
def test_each_table_of_a_chapter_can_be_saved_as_it_is_shown(visit, book_url, book_folder, chapter):
    page = visit(f"{book_url}{chapter}.html").page
    assert page.locator(".pb-table caption button").count() == page.locator(".pb-table").count() > 0
    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
    table = page.locator(".pb-table").first
    name, (header, *rows) = saved(page, table)
    assert name.startswith(f"{book_folder.parent.name}-v1-")
    assert header == table.locator("thead th").all_text_contents()
    assert [len(row) for row in rows] == [len(header)] * table.locator("tbody tr").count()


def test_a_saved_cell_is_never_a_formula(visit, book_url):
    page = visit(f"{book_url}options.html").page
    table = page.locator(".pb-table:visible").first
    table.locator("tbody th").first.evaluate("""cell => cell.innerHTML = ' =1+"2",é<small>under</small>'""")
    assert saved(page, table)[1][1][0] == """'=1+"2",é; under"""


def test_a_chapter_links_the_unrounded_files_behind_it(visit, book_url, book_folder):
    assert all((book_folder / f"data/{stem}.csv").is_file() for stems in CHAPTER_TABLES.values() for stem in stems)
    page = visit(f"{book_url}cost.html").page
    with page.expect_download() as started:
        page.get_by_role("link", name="cash-flows.csv").click(timeout=5000)
    assert started.value.path().read_bytes() == (book_folder / "data/cash-flows.csv").read_bytes()


@pytest.mark.parametrize("has_clipboard_api", [True, False])
def test_the_pilot_block_is_copied_by_its_button(visit, book_url, has_clipboard_api):
    page = visit(f"{book_url}adoption.html", permissions=["clipboard-read", "clipboard-write"]).page
    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
    page.evaluate("navigator.clipboard.writeText('')")
    if not has_clipboard_api:
        page.evaluate("navigator.clipboard.writeText = undefined")
    page.get_by_role("button", name="Copy").first.click(timeout=5000)
    page.get_by_role("button", name="Copied").wait_for()
    copied = page.evaluate("navigator.clipboard.readText()")
    assert "pilots:" in copied
    assert copied.strip() == page.locator(".pb-copy").first.text_content().strip()
