"""`result.tables` says what the result says, in the same shape whatever the result holds."""

import re
from pathlib import Path

import pandas as pd
import pytest

from examples import PROFILES, example_report
from releases import RELEASES, unpack
from silicon_playbook import open_report
from silicon_playbook.result.tables import Tables

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
NAMES = [name for name in dir(Tables) if isinstance(getattr(Tables, name), property)]
NO_PLAN = ("frontier-70b", "workloads.chat.max_tpot_ms=0.05")
OVER_BUDGET = ("frontier-70b", "finance.budget=$1M")


def shapes(result):
    return {name: dict(pd.DataFrame(getattr(result.tables, name)).dtypes) for name in NAMES}


def assert_agrees(result):
    tables, plans = result.tables, (*result.ordered_plans, *result.over_budget)
    assert shapes(result) == shapes(example_report("startup-finetune").result)
    assert list(tables.plans["plan"]) == [plan.id for plan in plans]
    assert list(tables.plans.query("advised")["plan"]) == ([result.advised.id] if result.advised else [])
    for name, amount in {"cost_lines": "amount", "cash_flows": "amount", "monthly_totals": "total"}.items():
        totals = getattr(tables, name).groupby("plan")[amount].sum()
        assert dict(totals) == pytest.approx({plan.id: plan.tco for plan in plans}), name

    loads = tables.footprints.query("site == 'own'").groupby("plan")["it_load_kw"].sum()
    housed = tables.footprints.groupby("plan")["it_load_kw"].sum()
    held = tables.holding_months.groupby("plan")["chips"].sum()
    medians = tables.npv_percentiles.query("percentile == 50").set_index("plan")["npv"]
    for plan in plans:
        fleets = [placed.footprint for placed in plan.placements if placed.footprint]
        assert loads.get(plan.id, 0) <= housed.get(plan.id, 0) == pytest.approx(sum(f.it_load_kw for f in fleets))
        assert held.get(plan.id, 0) == sum(sum(holding.chips_by_month) for holding in plan.holdings)
        assert medians[plan.id] == plan.npv_percentiles[49]

    month = ["plan", "accelerator", "month"]
    capacity = tables.capacity.set_index(month)
    needed = tables.chips_needed.groupby(month)["chips"].sum().reindex(capacity.index, fill_value=0)
    assert len(capacity) == result.horizon_months * sum(len(plan.capacity) for plan in plans)
    assert list(needed) == pytest.approx(list(capacity.eval("held - idle + overflow")), abs=0.05)

    fits = tables.memory_fits.merge(tables.workloads)
    assert len(fits) == sum(len(workload.fits) for workload in result.workloads)
    assert (fits["least_chips"] * fits["chip_memory_gb"] >= fits["memory_gb"]).all()
    assert list(tables.loads["peak"]) == [load for one in result.workloads for load in one.peak_requests_per_second]
    assert list(tables.target_prices["plan"].unique()) == [target.plan for target in result.confidence.target_prices]
    assert list(tables.phases["ends_on"].dt.date) == [phase.ends_on for phase in result.adoption.phases]


@pytest.mark.parametrize("case", [*((name,) for name in PROFILES), NO_PLAN, OVER_BUDGET], ids=" ".join)
def test_the_tables_agree_with_the_result(case):
    report = example_report(*case)
    assert_agrees(report.result)
    assert list(report.result.tables.plans.query("in_view")["plan"]) == [plan.id for plan in report.plans_in_view]


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_a_released_record_gives_every_table(release, tmp_path):
    folders = (unpack(release, "workspace", tmp_path) / "reports", ROOT / "tests/fixtures/records/format-1")
    for folder in folders:
        records = list(folder.glob("*/v*/inputs.json"))
        assert records
        for record in records:
            assert_agrees(open_report(record).result)


def test_changing_a_table_changes_no_other():
    tables = example_report("startup-finetune").result.tables
    plans = tables.plans
    plans["tco"] = 0.0
    assert (tables.plans["tco"] > 0).all()


def test_the_manual_lists_every_table_with_columns_that_it_has():
    page = (ROOT / "docs/tables.md").read_text(encoding="utf-8")
    listed = dict(re.findall(r"^\| `(\w+)` \|.*\| (.*) \|$", page, re.MULTILINE))
    assert sorted(listed) == NAMES
    tables = example_report("startup-finetune").result.tables
    for name, columns in listed.items():
        assert set(re.findall(r"`(\w+)`", columns)) <= set(getattr(tables, name).keys()), name
