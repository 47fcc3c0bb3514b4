"""The shortlist's expected costs, and why a losing proposal costs more than the best plan."""

from typing import Any

import pandas as pd

from silicon_playbook import formats
from silicon_playbook.narrative import summary
from silicon_playbook.present import show
from silicon_playbook.present.charts import encodings
from silicon_playbook.present.charts.colours import BAD, GOOD, GREY, main_platform, platform_colours
from silicon_playbook.present.charts.figure import Figure
from silicon_playbook.present.shortlist import on_one_scale
from silicon_playbook.report import Report

_COLOURS = {"Against the proposal": BAD, "In its favour": GOOD, "The gap": GREY}


def charted(report: Report, plans: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """The rows of `tables.plans` that can share a scale, each with its `platform`, and a note on any that cannot."""
    near, left_out = on_one_scale(report, [report.result.plan(plan) for plan in plans["plan"]], always=2)
    platforms = plans["plan"].map({plan.id: main_platform(plan) for plan in near})
    return plans.assign(platform=platforms).dropna(subset="platform"), left_out


def shortlist_costs(report: Report, plans: pd.DataFrame | None = None) -> Figure:
    """Needs at least one row of `tables.plans`. By default, those in view."""
    near, left_out = charted(report, report.result.tables.plans.query("in_view") if plans is None else plans)
    rows, proposed = show.rows(near), report.result.proposed_plan
    colours = platform_colours(report, near["platform"])
    values = [
        {
            "label": row.label
            + (" (proposed)" if proposed and row.plan == proposed.id else " (status quo)" if row.status_quo else ""),
            "platform": report.platform_name(row.platform),
            "value": row.expected_cost,
            "low": row.expected_cost_p10,
            "high": row.expected_cost_p90,
            "figure": report.money(row.expected_cost),
            "range": formats.between(report.money(row.expected_cost_p10), report.money(row.expected_cost_p90)),
        }
        for row in rows
    ]
    axis = encodings.money_axis("Expected cost", report.result.currency)
    hybrids = any(len(report.result.plan(row.plan).platforms) > 1 for row in rows)
    return Figure(
        title=_finding(report, rows),
        chart=encodings.ranged_bars(values, axis, colours, "Expected cost"),
        alt_text="Bar chart of expected cost, best plan first. "
        + " ".join(f"{row['label']}: {row['figure']}, range {row['range']}." for row in values),
        legend=colours,
        note="Lines span the 80% range."
        + (" A hybrid has the colour of its dearest part." if hybrids else "")
        + f" {left_out}".rstrip(),
        height=encodings.rows_height(row["label"] for row in values),
    )


def _finding(report: Report, rows: list[Any]) -> str:
    """Of the rows that are drawn, which a cell may have changed."""
    feasible = [row for row in rows if not row.over_budget]
    if not feasible:
        return f"{formats.quoted(rows[0].label)} ranks first, but it is over the budget"
    if len(feasible) == 1:
        (only,) = feasible
        spread = formats.between(report.money(only.tco_p10), report.money(only.tco_p90))
        name = formats.quoted(only.label) if report.runner_up else "The one plan worth weighing"
        return f"{name} costs {spread} in total"
    tied = [plan.id for plan in report.tied_plans]
    if sum(row.plan in tied for row in feasible) > 1:
        gap = report.money(abs(feasible[1].expected_cost - feasible[0].expected_cost))
        return f"{formats.count(len(tied), 'plan')} are tied, with the first two {gap} apart in expected cost"
    first, rival, *_ = sorted(feasible, key=lambda row: row.expected_cost)
    gap = report.money(rival.expected_cost - first.expected_cost)
    if rival.tco < first.tco:
        edge = summary.edge_over(report, first, rival).partition(":")[0]
        return f"{formats.quoted(first.label)} leads by {gap}, though its total is higher, because {edge}"
    return f"{formats.quoted(first.label)} leads by {gap} in expected cost"


def gap_by_cause(report: Report) -> Figure | None:
    """None unless a proposal loses to a plan that it can be set beside."""
    parts, proposed, best = summary.gap_parts(report), report.result.proposed_plan, report.result.best
    if not (parts and proposed and best):
        return None
    currency, total, values = report.result.currency, 0.0, []
    against, in_favour, whole = _COLOURS
    for name, amount in parts:
        kind, figure = against if amount > 0 else in_favour, formats.money_change(amount, currency)
        values.append({"label": name, "start": total, "end": total + amount, "kind": kind, "figure": figure})
        total += amount
    values.append(
        {"label": "In all", "start": 0.0, "end": total, "kind": whole, "figure": formats.money_change(total, currency)}
    )
    colours = {kind: colour for kind, colour in _COLOURS.items() if any(row["kind"] == kind for row in values)}
    name, amount = parts[0]
    return Figure(
        title=f"The proposal is expected to cost {report.money(abs(total))} {'more' if total > 0 else 'less'}. "
        f"The largest cause against it is {formats.uncapitalised(name)}, at {report.money(amount)}",
        chart=encodings.waterfall(
            values, encodings.money_axis("Expected cost over the best plan’s", currency), colours
        ),
        alt_text="Waterfall chart. " + "; ".join(f"{row['label']}: {row['figure']}" for row in values),
        legend=colours,
        note=f"This sets {formats.quoted(proposed.label)} against {formats.quoted(best.label)}.",
        height=encodings.rows_height(row["label"] for row in values),
    )
