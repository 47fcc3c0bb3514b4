"""Training, Latency, Cost and Checklists work out in their cells the figures that the record holds."""

import re
from functools import cache
from itertools import accumulate
from pathlib import Path

import pandas as pd
import pytest

from cases import case, quote, serving, training
from chapters import NOTEBOOKS, run_chapter, words
from examples import PROFILES, example_report
from silicon_playbook.present.charts.figure import Figure
from silicon_playbook.report import Report
from silicon_playbook.study import analyze_inputs

pytestmark = pytest.mark.slow

WORKED = ("training", "latency", "cost", "checklists")
HOSTILE = "<script>é {{ 7*7 }} | $5M and $6M"
H100 = {"accelerators": ["h100-sxm"], "procurement": ["on-demand"]}
RL = {"kind": "rl", "model": "llama-3.1-8b", "rollouts": "200k to 900k", "input_tokens": "1k to 3k"}
SMALL = {"average_requests_per_second": 0.2, "max_tpot_ms": 200}

# What the examples do not reach.
INVENTED = {
    "spot, with frozen weights": lambda: case(
        training(kind="finetuning", method="qlora", tokens="1B", epochs=3, interruptible=True),
        consider={**H100, "procurement": ["spot"]},
    ),
    "rollouts and rounds of trials": lambda: case(
        {"name": HOSTILE, **RL, "output_tokens": "2k", "deadline_days": 10},
        training(name="nan", kind="sweep", tokens="3B", trials=13, deadline_days=6),
        consider=H100,
    ),
    "experts, latent attention and speculation": lambda: case(
        serving(name=HOSTILE, model="deepseek-v3", average_requests_per_second=3, speculative_decoding=True),
        serving(name="windows", model="gpt-oss-120b", input_tokens="6k", cache_hit_rate="40%"),
        consider={**H100, "accelerators": ["b200"]},
    ),
    "separate pools, wide experts and a sparse index": lambda: case(
        serving(model="glm-5", average_requests_per_second=200, max_tpot_ms=15, speculative_decoding=True),
        consider={**H100, "accelerators": ["gb200", "b200"]},
        quotes=[quote("gb200", "on-demand", 9), quote("b200", "on-demand", 6)],
    ),
    "pilots and a stated speed": lambda: case(
        serving(model="llama-3.1-70b"),
        training(),
        consider={**H100, "accelerators": ["h100-sxm", "mi300x"]},
        assumptions={"speed:serve:h100-sxm": 0.8},
        pilots=[
            {"workload": "serve", "accelerator": "mi300x", "chips": 2, "tpot_ms": 40, "concurrency": 37},
            {"workload": "train", "accelerator": "h100-sxm", "chips": 32, "tokens_per_second": 200_000},
        ],
    ),
    "owned chips that could be sold, after tax": lambda: case(
        serving(model="llama-3.1-70b", average_requests_per_second=10),
        owned=[{"accelerator": "h100-sxm", "chips": 8, "bought": "2025-01-01", "resale_value": 15_000}],
        finance={"tax_rate": "25%"},
        consider=H100,
    ),
    "a transcript, and widened weights": lambda: case(
        serving(name="calls", model="whisper-large-v3", max_tpot_ms=2000),
        serving(model="gpt-oss-120b", **SMALL),
        consider=H100,
    ),
    "a shared chip": lambda: case(
        serving(**SMALL), serving(name="other", model="llama-3.2-1b", **SMALL), consider=H100
    ),
    "machines of on-chip memory": lambda: case(
        serving(model="llama-3.1-70b", max_tpot_ms=10, own_weights=True, speculative_decoding=True),
        training(deadline_days=60),
        consider={"accelerators": ["cs-3", "groq-lpu"], "procurement": ["purchase"]},
    ),
    "a timed service": lambda: case(
        serving(model="gpt-oss-120b", average_requests_per_second=0.5, max_tpot_ms=12, own_weights=False),
        consider={"procurement": ["per-token"], "providers": ["groq"]},
        pilots=[{"workload": "serve", "provider": "groq", "tpot_ms": 4.4}],
    ),
}


@pytest.fixture(autouse=True)
def without_pictures(monkeypatch):
    monkeypatch.setattr(Figure, "svg", lambda *_: "")


@cache
def report_named(name):
    if name not in INVENTED:
        return example_report(name)
    inputs = INVENTED[name]()
    return Report(inputs, analyze_inputs(inputs))


@cache
def ran(chapter, name):
    return run_chapter(chapter, report_named(name))


def in_view(report, trains):
    found = (placed for workload in report.inputs.profile.workloads for placed in report.alternatives(workload.name))
    return [placed for placed in found if bool(placed.training) == trains]


def same(column, recorded):
    return list(column.astype(float)) == pytest.approx(
        [float("nan") if value is None else value for value in recorded], rel=1e-9, abs=1e-6, nan_ok=True
    )


def table_rows(page, caption):
    table = re.search(rf"<caption>{caption}</caption>.*?<tbody>(.*?)</tbody>", page)[1]
    rows = re.findall(r"<tr.*?</tr>", table)
    return [[words(cell).strip() for cell in re.findall(r"<t[hd].*?</t[hd]>", row)] for row in rows]


EVERY = pytest.mark.parametrize("name", [*PROFILES, *INVENTED])


@EVERY
def test_flops_lead_to_the_recorded_mfu_and_days(name):
    runs, placements = ran("training", name).names["runs"], in_view(report_named(name), trains=True)
    assert same(runs.mfu, [placed.mfu for placed in placements])
    assert same(runs.days, [placed.days for placed in placements])


@EVERY
def test_bytes_lead_to_the_recorded_floor_and_time(name):
    replicas, placements = ran("latency", name).names["replicas"], in_view(report_named(name), trains=False)
    assert same(replicas.floor_ms, [placed.bandwidth_floor_ms for placed in placements])
    assert same(replicas.tpot_ms, [placed.tpot_ms for placed in placements])
    assert not (replicas.tpot_ms > replicas.limit_ms * (1 + 1e-9)).any()


@EVERY
def test_cash_flows_lead_to_the_recorded_tco_and_npv(name):
    result, plans = report_named(name).result, ran("cost", name).names["plans"]
    recorded = (*result.ordered_plans, *result.over_budget)
    assert list(plans.index) == [plan.id for plan in recorded] != []
    for figure in ("tco", "npv", "spend", "peak_cash", "payback_month"):
        assert same(plans[figure], [getattr(plan, figure) for plan in recorded]), figure


@EVERY
def test_facts_lead_to_the_recorded_outcomes_scores_and_risks(name):
    checklists, names = report_named(name).result.checklists, ran("checklists", name).names
    lists = [*(one for plan in checklists.plans for one in (*plan.dimensions, *plan.risks)), *checklists.rules_of_thumb]
    assert list(names["checks"].outcome) == [check.outcome for one in lists for check in one.checks]
    assert same(names["totals"].score, [plan.score for plan in checklists.plans])
    assert list(names["risks"].severity) == [risk.severity for plan in checklists.plans for risk in plan.risks]


@EVERY
def test_the_pages_say_that_they_agree_with_the_record(name):
    pages = "".join(ran(chapter, name).page for chapter in WORKED)
    assert "as the record." in pages
    assert "pb-departs" not in pages


@pytest.mark.parametrize(
    ("name", "chapter", "table", "reaches"),
    [
        ("spot, with frozen weights", "training", "runs", "spot_work_lost > 0 and frozen"),
        ("rollouts and rounds of trials", "training", "runs", "generating_days > 0"),
        ("rollouts and rounds of trials", "training", "runs", "rounds > 1"),
        ("experts, latent attention and speculation", "latency", "steps", "tokens_per_step > 1 and experts_gb > 0"),
        ("pilots and a stated speed", "latency", "replicas", "pilot_ratio != 1"),
        ("pilots and a stated speed", "latency", "replicas", "actual_over_predicted != 1"),
        ("a shared chip", "latency", "replicas", "share_of_chip < 1"),
        ("machines of on-chip memory", "latency", "crossings", "not is_service"),
        ("machines of on-chip memory", "training", "runs", "failing_chips > chips"),
        ("a timed service", "latency", "replicas", "measured_ms > 0"),
    ],
)
def test_each_invented_case_reaches_what_it_is_for(name, chapter, table, reaches):
    assert len(ran(chapter, name).names[table].query(reaches))


def test_groqs_floor_and_time_can_be_worked_out_from_its_page():
    page = ran("latency", "groq-contract").page

    def figures(caption):
        row = next(row for row in table_rows(page, caption) if "Groq" in row[0])
        return [float(cell.replace(",", "").replace("B", "e9")) for cell in row[1:]]

    params, size, weights_gb = figures("The weights that one token reads")
    read_gb, chips, bandwidth_gb_s, floor_ms = figures("From bytes to the floor")
    layers, layer_us, flops, exponent, crossing_ms = figures("One token, through every layer")
    placed = example_report("groq-contract").result.best.placements[0]
    assert (params * size / 1e9, read_gb) == pytest.approx((weights_gb, weights_gb))
    assert [1000 * read_gb / (chips * bandwidth_gb_s), floor_ms] == pytest.approx([placed.bandwidth_floor_ms] * 2, 1e-3)
    worked_ms = layers * layer_us * (flops / 1.7e9) ** exponent / 1000
    assert [worked_ms, crossing_ms] == pytest.approx([placed.tpot_ms] * 2, 1e-3)


@pytest.mark.parametrize(
    ("chapter", "after", "added", "table", "column", "times"),
    [
        ("training", "work = tables.training_work", "work['tokens'] *= 2", "runs", "days", 2),
        ("latency", "replicas = tables.replicas", "replicas['bandwidth_gb_s'] *= 2", "replicas", "floor_ms", 0.5),
        ("latency", "replicas = tables.replicas", "replicas['pilot_ratio'] *= 3", "replicas", "tpot_ms", 3),
        ("cost", 'items = tables.cost_items.drop(columns="total")', "items['quantity'] *= 2", "plans", "npv", 2),
        ("cost", 'items = tables.cost_items.drop(columns="total")', "items['quantity'] *= 2", "units", "amount", 2),
        ("checklists", "points = tables.points", "points /= 2", "totals", "score", 0.5),
    ],
)
def test_a_changed_cell_changes_the_figures_and_the_page_says_so(chapter, after, added, table, column, times, capsys):
    report, before = example_report("frontier-70b"), ran(chapter, "frontier-70b")
    recorded = report.result.model_dump_json()
    changed = run_chapter(chapter, report, [(after, f"{after}; {added}")])
    pd.testing.assert_series_equal(changed.names[table][column], times * before.names[table][column])
    assert "These workings differ from the record" in changed.page
    assert "do not give the record’s" in capsys.readouterr().err
    assert changed.page.partition("</p>")[0] == before.page.partition("</p>")[0]
    assert report.result.model_dump_json() == recorded


@pytest.mark.parametrize(
    ("chapter", "after", "added", "table", "column", "sign"),
    [
        ("training", "work = tables.training_work", "work['matmul_params'] *= 2", "runs", "days", 1),
        ("training", "work = tables.training_work", "work['frozen'] = True", "runs", "days", -1),
        ("training", "others = tables.step_parts", "others['seconds'] *= 2", "runs", "mfu", -1),
        ("latency", "replicas = tables.replicas", "replicas['bytes_per_param'] *= 2", "replicas", "tpot_ms", 1),
        ("latency", "replicas = tables.replicas", "replicas['context_tokens'] *= 2", "replicas", "tpot_ms", 1),
        ("latency", "replicas = tables.replicas", "replicas['concurrency'] *= 2", "replicas", "tpot_ms", 1),
        ("latency", "replicas = tables.replicas", "replicas['chips'] *= 2", "replicas", "tpot_ms", -1),
        ("latency", "replicas = tables.replicas", "replicas['peak_tflops'] *= 2", "replicas", "compute_bound_batch", 1),
    ],
)
def test_an_input_of_the_first_steps_reaches_the_headline(chapter, after, added, table, column, sign):
    changed = run_chapter(chapter, example_report("frontier-70b"), [(after, f"{after}; {added}")]).names[table]
    assert (sign * (changed[column] / ran(chapter, "frontier-70b").names[table][column] - 1) > 0.01).all()


def test_a_range_moves_with_a_changed_time():
    report, line = example_report("frontier-70b"), "work = tables.training_work"
    page = run_chapter("training", report, [(line, f"{line}; work['tokens'] *= 2")]).page
    interval = report.result.advised.placements[0].training.days_interval
    assert f"{2 * interval.low:.0f} days to {2 * interval.high:.0f} days" in words(page)


@pytest.mark.parametrize(
    ("chapter", "after", "added", "caption", "rows"),
    [
        ("latency", "replicas = tables.replicas", "replicas = replicas.tail(1)", "The weights, in one step", 1),
        ("training", '.dropna(subset="flops")', "runs = runs.tail(2)", "From the rate to days", 2),
        ("cost", '"expected_cost"]]', "plans = plans.iloc[1:3]", "Every plan", 2),
        (
            "checklists",
            "checks = tables.facts",
            "checks = checks[checks.fact != 'operators']",
            "Risks, the largest first.*?",
            8,
        ),
    ],
)
def test_a_cell_can_filter_its_rows(chapter, after, added, caption, rows):
    page = run_chapter(chapter, example_report("frontier-70b"), [(after, f"{after}; {added}")]).page
    assert len(table_rows(page, caption)) == rows


def test_the_tax_on_a_sale_that_is_not_made_is_not_cash():
    name = "owned chips that could be sold, after tax"
    plan = next(plan for plan in report_named(name).result.plans if plan.costs.get("value_lost"))
    net_of_tax = 8 * 15_000 * (1 - 0.25)
    assert plan.peak_cash == pytest.approx(max(accumulate(plan.monthly_cash)) - net_of_tax)
    assert "$90k" in next(row for row in table_rows(ran("cost", name).page, "Cash, year by year") if "Not cash" in row)


def test_a_sweeps_fleet_is_named_with_all_its_trials():
    runs = ran("training", "research-sweeps-150b").names["runs"].query("side_by_side > 1")
    assert len(runs)
    assert all(run.fleet.endswith(f"a trial, {run.side_by_side:.0f} at a time") for run in runs.itertuples())


def test_a_changed_price_reaches_the_bill_the_cash_and_each_items_working():
    report = example_report("three-bids")
    price = report.result.best.placements[0].price
    edit = f"factors = tables.cost_factors; factors.loc[factors.key == {price.key!r}, 'value'] = 7.77"
    changed = run_chapter("cost", report, [("factors = tables.cost_factors", edit)])
    tco = changed.names["plans"].tco[report.result.best.id]
    assert tco > report.result.best.tco
    for caption in ("The bill, line by line", "Cash, year by year"):
        assert report.money(tco) in table_rows(changed.page, caption)[-1]
    assert "$7.77 a chip-hour" in words(changed.page)


def test_a_changed_rule_or_fact_is_not_shown_with_the_records_words():
    edit = "checks = tables.facts; checks.at[0, 'value'] = 0.5; checks.at[1, 'passes'] = {'at_least': 9}"
    changed = run_chapter("checklists", example_report("frontier-70b"), [("checks = tables.facts", edit)])
    first, second, *_ = table_rows(changed.page, "What the advised plan does not pass")
    assert (first[1], second[1]) == ("fail", "fail")
    assert first[2].startswith("A cell set this to 0.5.")
    assert "A cell set the rule. Pass: at least 9." in second[2]


@pytest.mark.parametrize(
    ("name", "chapter"),
    [("rollouts and rounds of trials", "training"), ("experts, latent attention and speculation", "latency")],
)
def test_a_users_text_stays_text_in_tables_and_charts(name, chapter):
    assert not any("<script>" in ran(each, name).page for each in WORKED)
    page = ran(chapter, name).page
    assert HOSTILE in words(page)
    assert HOSTILE in words(ran("cost", name).page)
    assert any("\\u003cscript>" in spec for spec in re.findall(r'application/json">(.*?)</script>', page))


@pytest.mark.parametrize("chapter", WORKED)
def test_each_working_has_its_question_and_is_folded_under_show_the_code(chapter):
    steps, heading = [], ""
    for cell in NOTEBOOKS[chapter]["cells"]:
        source = "".join(cell["source"])
        heading = source if cell["cell_type"] == "markdown" else heading
        if "hide-input" in cell["metadata"].get("tags", ()):
            steps.append(heading)
            assert cell["metadata"]["mystnb"]["code_prompt_show"] == "Show the code"
            assert len(source.splitlines()) <= 25
    assert all(step.splitlines()[0].endswith("?") for step in steps)
    assert sum(r"\begin{equation*}" in step for step in steps) >= 3


def test_the_manual_lists_every_table_that_the_cells_start_from():
    page = (Path(__file__).parents[3] / "docs/workings.md").read_text(encoding="utf-8")
    listed, report = (
        dict(re.findall(r"^\| `(\w+)` \|.*\| (.*) \|$", page, re.MULTILINE)),
        example_report("frontier-70b"),
    )
    own = set(dir(report.tables)) - set(dir(report.result.tables))
    assert set(listed) == {name for name in own if not name.startswith("_")}
    for name, columns in listed.items():
        assert set(re.findall(r"`(\w+)`", columns)) <= set(getattr(report.tables, name).keys()), name
