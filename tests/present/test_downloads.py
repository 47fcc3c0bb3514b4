import csv
from datetime import date

import pytest

from examples import PROFILES, example_report
from releases import RELEASES, unpack
from silicon_playbook import open_report
from silicon_playbook.present.downloads import TABLES, write_tables
from silicon_playbook.report import Report

pytestmark = pytest.mark.slow


def tables_of(report, folder):
    write_tables(report, folder / "data")
    return read_tables(folder)


def read_tables(folder):
    tables = {}
    for path in (folder / "data").iterdir():
        with path.open(encoding="utf-8-sig", newline="") as file:
            tables[path.stem] = list(csv.DictReader(file))
    return tables


@pytest.mark.parametrize("example", PROFILES)
def test_items_and_cash_flows_add_up_to_each_plans_figures(example, tmp_path):
    report = example_report(example)
    tables = tables_of(report, tmp_path)
    assert set(tables) == set(TABLES)
    for plan in report.plans_in_view:
        row, *_ = (row for row in tables["plans"] if row["plan"] == plan.id)
        items = [item for item in tables["cost-items"] if item["plan"] == plan.id]
        months = [month for month in tables["cash-flows"] if month["plan"] == plan.id]
        assert float(row["tco"]) == plan.tco
        assert sum(float(item["total"]) for item in items) == pytest.approx(plan.tco)
        assert sum(float(m["total"]) * float(m["discount_factor"]) for m in months) == pytest.approx(plan.npv)
        for line, amount in plan.costs.items():
            assert sum(float(month[line]) for month in months) == pytest.approx(amount)


def test_with_no_plan_the_reasons_are_still_there(tmp_path):
    tables = tables_of(example_report("frontier-70b", "workloads.chat.max_tpot_ms=0.05"), tmp_path)
    assert tables["plans"] == tables["cash-flows"] == []
    assert "latency" in {row["gate"] for row in tables["excluded"]}


@pytest.mark.parametrize(("label", "cell"), [("=SUM(A1)", "'=SUM(A1)"), ('é, "聊"', 'é, "聊"')])
def test_a_users_text_stays_text(label, cell, tmp_path):
    report = example_report("startup-finetune")
    result = report.result.model_copy(update={"plans": (report.result.best.model_copy(update={"label": label}),)})
    assert tables_of(Report(report.inputs, result), tmp_path)["plans"][0]["label"] == cell


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_a_released_record_gives_every_cell_that_it_was_released_with(release, tmp_path):
    def sums_rounded(row):
        return {name: round(float(cell), 4) if "." in cell and name != "plan" else cell for name, cell in row.items()}

    records = list(unpack(release, "workspace", tmp_path / "stored").glob("reports/*/v*"))
    assert records
    for record in records:
        stored, written = read_tables(record), tables_of(open_report(record / "inputs.json"), tmp_path)
        for tables in (stored, written):
            tables["cash-flows"] = list(map(sums_rounded, tables["cash-flows"]))
        for stem, rows in stored.items():
            for was, now in zip(rows, written[stem], strict=True):
                assert [(name, cell) for name, cell in now.items() if name in was] == list(was.items()), stem


def test_chips_that_are_sold_have_a_row_after_those_that_are_held(tmp_path):
    report = example_report("owned-cluster")
    owned = report.result.best.holdings[0].model_copy(
        update={
            "chips_by_month": (16,) * 2 + (8,) * (report.result.horizon_months - 2),
            "sold_by_month": {0: 4, 2: 8},
            "sold_for": 5.0,
        }
    )
    plan = report.result.best.model_copy(update={"holdings": (owned,)})
    result = report.result.model_copy(update={"plans": (plan,), "proposed": None, "start": date(2027, 1, 31)})
    rows = tables_of(Report(report.inputs, result), tmp_path)["holdings"]
    assert [(row["event"], row["chips"], row["from"], row["to"][5:], row["sold_for"]) for row in rows] == [
        ("held", "16", "2027-01-31", "03-30", "5.0"),
        ("held", "8", "2027-03-31", "01-30", ""),
        ("sold", "4", "2027-01-31", "", ""),
        ("sold", "8", "2027-03-31", "", ""),
    ]
