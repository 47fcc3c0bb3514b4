"""The shortlist's expected costs, with their ranges."""

from silicon_playbook import formats
from silicon_playbook.present import summary
from silicon_playbook.present.charts import encodings
from silicon_playbook.present.charts.colours import main_platform, platform_colours
from silicon_playbook.present.charts.figure import Figure
from silicon_playbook.present.report import Report
from silicon_playbook.present.shortlist import charted_plans
from silicon_playbook.result.performance import Interval
from silicon_playbook.result.plans import Plan


def shortlist_costs(report: Report) -> Figure:
    """Needs at least one plan in view."""
    plans, left_out = charted_plans(report)
    colours = platform_colours(report, map(main_platform, plans))
    values = [
        {
            "label": plan.label
            + (" (proposed)" if plan is report.result.proposed_plan else " (status quo)" if plan.status_quo else ""),
            "platform": report.platform_name(main_platform(plan)),
            "value": plan.expected_cost,
            "low": spread.low,
            "high": spread.high,
            "figure": report.money(plan.expected_cost),
            "range": formats.between(report.money(spread.low), report.money(spread.high)),
        }
        for plan, spread in zip(plans, map(_spread, plans), strict=True)
    ]
    axis = encodings.money_axis("Expected cost", report.result.currency)
    hybrids = any(len(plan.platforms) > 1 for plan in plans)
    return Figure(
        title=_finding(report),
        chart=encodings.ranged_bars(values, axis, colours, "Expected cost"),
        alt_text="Bar chart of expected cost, best plan first. "
        + " ".join(f"{row['label']}: {row['figure']}, range {row['range']}." for row in values),
        legend=colours,
        note="Lines span the 80% range."
        + (" A hybrid has the colour of its dearest part." if hybrids else "")
        + f" {left_out}".rstrip(),
        height=encodings.rows_height(row["label"] for row in values),
    )


def _spread(plan: Plan) -> Interval:
    """A record made before this range was kept has only that of the present value."""
    shift = plan.cost_of_late_start - plan.value_of_days_saved
    return plan.expected_cost_interval or Interval(
        low=plan.npv_interval.low + shift, high=plan.npv_interval.high + shift
    )


def _finding(report: Report) -> str:
    first, rival = report.plans_in_view[0], report.runner_up
    if not report.result.plans:
        return f"{first.label} ranks first, but it is over the budget"
    if rival is None:
        return f"The one plan worth weighing costs {summary.cost_range(report, first)} in total"
    gap = report.money(abs(rival.expected_cost - first.expected_cost))
    if report.tied_plans:
        return (
            f"{formats.count(len(report.tied_plans), 'plan')} are tied, with the first two {gap} apart in expected cost"
        )
    if rival.tco < first.tco:
        edge = summary.edge_over(report, first, rival).partition(":")[0]
        return f"{first.label} leads by {gap}, though its total is higher, because {edge}"
    return f"{first.label} leads by {gap} in expected cost"
