import re
import shutil
from urllib.parse import urlsplit

import pytest
from axe_playwright_python.sync_playwright import Axe

from silicon_playbook.resources import BOOK_DIR
from workspaces import FORMAT_1, playbook

pytestmark = pytest.mark.build

CHAPTERS = [
    "index",
    *sorted({path.stem for path in BOOK_DIR.glob("*.ipynb")} - {"decision", "changes", "explore", "tracking"}),
]
WITHOUT_CHARTS = {"checklists", "adoption", "facility"}
PHONE = {"width": 390, "height": 800}


def assert_sound(seen, chapter):
    figures = seen.page.locator(".pb-figure").all()
    assert figures or chapter in WITHOUT_CHARTS
    for figure in figures:
        assert figure.locator(".pb-live .role-mark > *").count() > 0
        plot = figure.locator(".pb-live .role-frame .background").first.bounding_box()
        assert plot["width"] > figure.bounding_box()["width"] / 2
        assert "…" not in figure.locator(".pb-live").text_content()
    assert seen.errors == []
    assert seen.outside_requests == []
    violations = Axe().run(seen.page).response["violations"]
    serious = {v["id"]: v["nodes"][0]["html"][:200] for v in violations if v["impact"] in ("serious", "critical")}
    assert serious == {}


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_a_chapter_is_drawn_offline_under_a_sub_path(visit, book_url, chapter):
    assert_sound(visit(f"{book_url}{chapter}.html"), chapter)


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_a_chapter_fits_a_phone_in_the_dark_from_a_file(visit, book_folder, chapter):
    seen = visit((book_folder / f"{chapter}.html").as_uri(), viewport=PHONE, color_scheme="dark")
    seen.page.evaluate("document.querySelectorAll('.pb-folded').forEach(fold => fold.open = true)")
    assert seen.page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    assert seen.page.evaluate("(a => a.scrollWidth - a.clientWidth)(document.querySelector('.bd-article'))") == 0
    assert_sound(seen, chapter)


@pytest.fixture(scope="module")
def tracking_page(browser, tmp_path_factory):
    workspace = tmp_path_factory.mktemp("tracked")
    shutil.copytree(FORMAT_1, workspace / "reports")
    (workspace / "months.csv").write_text("month,rent,gpu_hours\n2027-01,900,300\n2027-02,1200,380\n2027-03,700,250\n")
    playbook(workspace, "approve", "tuning", "--on", "2026-12-05")
    playbook(workspace, "track", "tuning", "months.csv")
    return (workspace / "_build/site/tuning/v3/tracking.html").as_uri()


@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (PHONE["width"], "dark")])
def test_tracking_is_drawn_and_fits(visit, tracking_page, width, scheme):
    seen = visit(tracking_page, viewport={"width": width, "height": 800}, color_scheme=scheme)
    assert "$2,800" in seen.page.inner_text(".bd-article")
    assert seen.page.evaluate("document.documentElement.scrollWidth") <= width
    assert_sound(seen, "tracking")


STRUCK_OR_CLIPPED = """figure => {
  const boxes = selector => [...figure.querySelectorAll(selector)].map(node => [node, node.getBoundingClientRect()]);
  const edge = figure.getBoundingClientRect().right + 1;
  const lines = boxes(".mark-rule line[stroke-dasharray]").map(([, box]) => box);
  const crosses = (line, box) =>
    line.left > box.left && line.left < box.right && line.top < box.bottom - 4 && line.bottom > box.top + 4;
  return boxes("text")
    .filter(([, box]) => box.right > edge || lines.some(line => crosses(line, box)))
    .map(([text]) => text.textContent);
}"""


@pytest.mark.parametrize("chapter", ["workloads", "latency", "facility", "checklists"])
def test_no_label_is_struck_through_or_cut_off_on_a_small_phone(visit, book_url, chapter):
    page = visit(f"{book_url}{chapter}.html", viewport={"width": 340, "height": 700}).page
    assert [label for chart in page.locator(".pb-live").all() for label in chart.evaluate(STRUCK_OR_CLIPPED)] == []


def test_chart_text_is_light_in_the_dark(visit, book_url):
    page = visit(book_url + "index.html", color_scheme="dark").page
    fills = page.locator(".pb-live text").evaluate_all("texts => texts.map(text => getComputedStyle(text).fill)")
    assert set(fills) == {"rgb(228, 232, 238)", "rgb(165, 175, 189)"}


def test_print_shows_the_static_charts(visit, book_url):
    page = visit(book_url + "index.html").page
    assert page.locator(".pb-static").is_hidden()
    page.emulate_media(media="print")
    assert page.locator(".pb-static").is_visible()
    assert page.locator(".pb-live").is_hidden()


def test_without_scripts_a_chart_is_a_picture_with_a_text_alternative(visit, book_url):
    picture = visit(book_url + "index.html", java_script_enabled=False).page.locator(".pb-static")
    assert picture.bounding_box()["height"] > 100
    assert picture.get_attribute("alt").startswith("Bar chart of expected cost")


def test_the_decision_is_on_the_first_screen(visit, book_url):
    page = visit(book_url + "index.html", viewport={"width": 1440, "height": 900}).page
    for part in (".pb-headline", ".pb-callout", ".pb-tiles", ".pb-panel li"):
        box = page.locator(part).first.bounding_box()
        assert box["y"] + box["height"] <= 900


def test_a_headline_figure_leads_to_its_arithmetic_unfolded(visit, book_url):
    page = visit(book_url + "index.html").page
    page.locator(".pb-tiles a[href='#workings']").first.click()
    page.locator("#workings .pb-formula").first.wait_for(state="visible")
    assert "=" in page.locator("#workings .pb-formula").first.inner_text()


def test_workings_that_were_folded_again_reopen_on_a_second_click(visit, book_url):
    page = visit(book_url + "index.html#workings").page
    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = false)")
    page.locator(".pb-tiles a[href='#workings']").first.click()
    assert page.locator("#workings .pb-formula").first.is_visible()


def test_a_chart_is_not_white_in_the_dark_before_it_is_drawn(visit, book_url):
    page = visit(book_url + "index.html", color_scheme="dark").page
    style = page.locator(".pb-static").first.evaluate("p => (s => [s.backgroundColor, s.filter])(getComputedStyle(p))")
    assert style == ["rgba(0, 0, 0, 0)", "invert(1) hue-rotate(180deg)"]


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_every_link_within_the_book_has_a_target(book_folder, chapter):
    html = (book_folder / f"{chapter}.html").read_text(encoding="utf-8")
    links = {urlsplit(address) for address in re.findall(r'<a [^>]*href="([^"]+)"', html)}
    local = [link for link in links if not link.scheme]
    assert local
    for link in local:
        target = book_folder / (link.path or f"{chapter}.html")
        assert target.is_file(), link
        assert not link.fragment or f'id="{link.fragment}"' in target.read_text(encoding="utf-8"), link
