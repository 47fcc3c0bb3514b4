import pytest
from pypdf import PdfReader

from examples import example_report
from guidance_cases import changed, pilot_report
from silicon_playbook.narrative import summary
from silicon_playbook.present.memo import write_memo
from silicon_playbook.present.memo.parts import missing_characters_warning
from silicon_playbook.report import Report

pytestmark = pytest.mark.slow


def squeezed(text):
    return "".join(text.split())


def written(report, folder):
    """The warnings, and each page's text without its spaces."""
    warnings = write_memo(report, folder / "memo.pdf")
    return warnings, [squeezed(page.extract_text()) for page in PdfReader(folder / "memo.pdf").pages]


def altered(path, value):
    report = pilot_report()
    return Report(report.inputs, changed(report.result, path, value))


@pytest.mark.parametrize(
    "example",
    [
        ("frontier-70b",),
        ("startup-finetune",),
        ("edge-kiosks",),
        ("realtime-assistant",),
        ("sovereign-bank", "finance.budget=100k"),
        ("sovereign-bank", "workloads.documents.max_tpot_ms=1"),
    ],
    ids=" ".join,
)
def test_the_first_page_says_what_the_decision_page_says(tmp_path, example):
    report = example_report(*example)
    warnings, pages = written(report, tmp_path)
    assert warnings == []
    assert 2 <= len(pages) <= 4
    said = [
        summary.headline(report),
        summary.next_step(report),
        *summary.risks(report),
        *summary.what_would_change(report),
        *summary.remedies(report),
    ]
    for text in (*said, *(figure.value for figure in summary.key_figures(report))):
        assert squeezed(text) in pages[0]


def test_the_same_report_gives_the_same_bytes_in_one_font(tmp_path):
    first, second = tmp_path / "a.pdf", tmp_path / "b.pdf"
    for path in (first, second):
        write_memo(pilot_report(), path)
    assert first.read_bytes() == second.read_bytes()
    pdf = PdfReader(first)
    assert pdf.metadata.creation_date is None
    fonts = {font.get_object()["/BaseFont"] for page in pdf.pages for font in page["/Resources"]["/Font"].values()}
    assert all("Inter" in font for font in fonts)


def test_users_text_is_literal(tmp_path):
    title = '#panic() *a* $5M and $6M <b> "q" -- @x \\ Société Ελλάδα Россия'
    warnings, pages = written(altered("proposal.title", title), tmp_path)
    assert squeezed(title) in pages[0]
    assert warnings == []


def test_characters_with_no_font_are_named(tmp_path):
    warnings, _ = written(altered("proposal.title", "模型 plan 模"), tmp_path)
    assert len(warnings) == 1
    assert "no font for 模 型, which" in warnings[0]


def test_a_long_list_of_missing_characters_is_cut_short():
    assert "and 8 more" in missing_characters_warning("".join(map(chr, range(0x4E00, 0x4E14))))


def test_a_confidential_memo_says_so_on_every_page(tmp_path):
    _, pages = written(altered("confidential", True), tmp_path)
    assert all("Confidential" in page for page in pages)


def test_an_overlong_memo_drops_its_spare_parts_to_keep_to_four_pages(tmp_path):
    warnings = ("A long warning. " * 200,) * 20
    _, pages = written(altered("warnings", warnings), tmp_path)
    assert len(pages) <= 4
    assert "Thebooklists17more." in pages[-1]
    assert "Cashpaidsofar" not in "".join(pages)
