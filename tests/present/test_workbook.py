import shutil
import subprocess

import openpyxl
import pytest

from examples import PROFILES, example_report, report_of
from silicon_playbook.present.workbook import write_workbook

pytestmark = pytest.mark.slow

CENT = 0.01
ONE_RENTAL = """
proposal: {title: Fine-tunes, start: 2027-01-01}
finance: {horizon_years: 2, discount_rate: 8%, price_change_per_year: -15%}
consider: {accelerators: [h100-sxm], providers: [lambda], procurement: [on-demand]}
workloads:
  - {name: tune, kind: finetuning, model: llama-3.1-8b, tokens: 2B, deadline_days: 10, runs_per_year: 12}
"""


@pytest.fixture
def recalculated(require, tmp_path):
    """Saving through openpyxl drops every stored result, so each figure read back is LibreOffice's own."""
    soffice = require(shutil.which("soffice"), "LibreOffice")

    def recalculate(report, *changes):
        """One workbook for each mapping of input keys to new values."""
        write_workbook(report, tmp_path / "model.xlsx")
        edited = [tmp_path / f"edit-{number}.xlsx" for number in range(len(changes))]
        for path, change in zip(edited, changes, strict=True):
            book = openpyxl.load_workbook(tmp_path / "model.xlsx")
            cells = {row[7].value: row[1] for row in book["Inputs"].iter_rows()}
            for key, value in change.items():
                cells[key].value = value
            book.save(path)
        settings = f"-env:UserInstallation={(tmp_path / 'office').as_uri()}"
        command = [
            soffice,
            settings,
            "--headless",
            "--convert-to",
            "xlsx",
            "--outdir",
            tmp_path / "out",
            *edited,
        ]
        subprocess.run(command, check=True, capture_output=True, timeout=300)
        return [stored(tmp_path / "out" / path.name) for path in edited]

    return recalculate


def stored(path):
    return openpyxl.load_workbook(path, data_only=True)


def written(report, folder):
    write_workbook(report, folder / "model.xlsx")
    return folder / "model.xlsx"


def summary_row(book, plan):
    rows = list(book["Summary"].values)
    header = next(row for row in rows if row[0] == "Plan")
    return dict(zip(header, next(row for row in rows if row[0] == plan.label), strict=True))


def texts(book):
    return [value for sheet in book for row in sheet.values for value in row if isinstance(value, str)]


def assert_gives(book, plan):
    row = summary_row(book, plan)
    assert (
        row["TCO"],
        row["NPV"],
        row["Peak cash"],
        row["Paid out, before resale and tax"],
    ) == pytest.approx((plan.tco, plan.npv, plan.peak_cash, plan.spend), abs=CENT)


@pytest.mark.parametrize("example", ["frontier-70b", "sovereign-bank", "lab-refresh"])
def test_libreoffice_recalculates_every_cell_to_what_was_stored(example, recalculated, tmp_path):
    report = example_report(example)
    (book,) = recalculated(report, {})
    for plan in (*report.result.plans, *report.result.over_budget):
        assert_gives(book, plan)
    for sheet in stored(tmp_path / "model.xlsx"):
        for row in sheet.iter_rows():
            for cell in row:
                if isinstance(cell.value, int | float):
                    again = book[sheet.title][cell.coordinate].value
                    assert again == pytest.approx(cell.value, abs=CENT), (sheet.title, cell.coordinate)


def test_a_changed_input_gives_the_figures_of_a_new_analysis(recalculated, tmp_path):
    profile = tmp_path / "profile.yaml"
    profile.write_text(ONE_RENTAL, encoding="utf-8")
    report = report_of(profile)
    before = report.result.best
    price = before.placements[0].price
    changes = [
        {price.key: round(price.amount * 0.99, 4)},
        {"finance.discount_rate": 0.12},
        {"finance.price_change_per_year": 0.05},
    ]
    unchanged, *changed = recalculated(report, {}, *changes)
    assert_gives(unchanged, before)
    assert "The inputs are as analysed." in texts(unchanged)
    for book, change in zip(changed, changes, strict=True):
        after = report_of(profile, *(f"{key}={value}" for key, value in change.items())).result.plan(before.id)
        assert abs(after.npv - before.npv) > 1
        assert_gives(book, after)
        assert "The inputs are as analysed." not in texts(book)


@pytest.mark.parametrize("example", PROFILES)
def test_each_input_has_one_cell_which_holds_what_its_items_were_costed_with(example, tmp_path):
    report = example_report(example)
    if not report.plans_in_view:
        pytest.skip("this example has no plan to cost")
    rows = [row for row in stored(written(report, tmp_path))["Inputs"].values if isinstance(row[1], int | float)]
    cells = {row[7]: row[1] for row in rows}
    assert len(cells) == len(rows)
    for plan in report.plans_in_view:
        for factor in (factor for item in plan.items for factor in item.factors):
            assert cells[factor.key] == pytest.approx(factor.value, rel=1e-12)


@pytest.mark.parametrize("text", ["=SUM(A1)", "{=SUM(A1)}", "<r>&</r>", "https://example.com", "é 聊 | $5M"])
def test_a_users_text_stays_text(text, tmp_path):
    report = example_report("startup-finetune")
    best = report.result.best.model_copy(update={"label": text})
    proposal = report.result.proposal.model_copy(update={"title": text})
    result = report.result.model_copy(update={"proposal": proposal, "plans": (best,)})
    sheet = openpyxl.load_workbook(written(type(report)(report.inputs, result), tmp_path))["Summary"]
    cells = [cell for cell in sheet["A"] if cell.value and cell.value.strip() == text]
    assert len(cells) == 4
    assert {(cell.data_type, cell.hyperlink) for cell in cells} == {("s", None)}


def test_plans_that_fail_on_budget_alone_are_still_costed(tmp_path):
    report = example_report("frontier-70b", "finance.budget=$1M")
    plan = report.result.over_budget[0]
    row = summary_row(stored(written(report, tmp_path)), plan)
    assert "over budget" in row["Standing"].lower()
    assert row["Budget left"] == pytest.approx(1e6 - plan.spend)


def test_with_no_plan_the_summary_says_so(tmp_path):
    book = stored(written(example_report("frontier-70b", "workloads.chat.max_tpot_ms=0.05"), tmp_path))
    assert book.sheetnames == ["Summary"]
    assert "Verdict: Reject" in texts(book)
    assert any(text.startswith("Latency: ") for text in texts(book))


def test_the_same_report_gives_the_same_bytes(tmp_path):
    report = example_report("startup-finetune")
    assert written(report, tmp_path).read_bytes() == written(report, tmp_path).read_bytes()
