"""The bill by line, and the cash as it adds up. Both need at least one plan in view."""

from itertools import accumulate

import altair as alt

from silicon_playbook import formats
from silicon_playbook.costs.flows import RECEIPTS
from silicon_playbook.present.charts import encodings
from silicon_playbook.present.charts.colours import main_platform, part_colours, series_colours
from silicon_playbook.present.charts.figure import Figure
from silicon_playbook.present.report import Report
from silicon_playbook.present.schedule import not_cash
from silicon_playbook.present.shortlist import compared_plans, on_one_scale
from silicon_playbook.result.costs import CostLine
from silicon_playbook.result.plans import Plan

# More colours than these cannot be told apart.
_GROUPS: dict[str, tuple[CostLine, ...]] = {
    "Rent and fees": ("rent", "per_token"),
    "Hardware and network": ("hardware", "network"),
    "Cloud storage": ("storage",),
    "Porting and pilots": ("porting", "pilot"),
    "Power, cooling and space": ("power", "cooling", "space"),
    "Staff and software": ("staff", "software"),
    "Waiting and shortfall": ("waiting", "shortfall"),
    "Resale": ("resale",),
    "Tax": ("tax",),
    "Value lost by owned chips": ("value_lost",),
}


def _by_group(plan: Plan) -> dict[str, float]:
    amounts = {name: sum(plan.costs.get(line, 0.0) for line in lines) for name, lines in _GROUPS.items()}
    return {name: amount for name, amount in amounts.items() if amount}


def cost_by_line(report: Report) -> Figure:
    plans, left_out = on_one_scale(report, report.plans_in_view)
    parts = [
        {
            "label": plan.label,
            "line": name,
            "order": list(_GROUPS).index(name),
            "cost": amount,
            "figure": report.money(amount),
        }
        for plan in plans
        for name, amount in _by_group(plan).items()
    ]
    shown = {part["line"] for part in parts}
    colours = {name: colour for name, colour in part_colours(_GROUPS).items() if name in shown}
    y = encodings.rows("label", [plan.label for plan in plans], spare=encodings.FIGURE_WIDTH)
    bars = (
        encodings.chart(parts)
        .mark_bar()
        .encode(
            x=alt.X("cost:Q", axis=encodings.money_axis("Cost, undiscounted", report.result.currency)),
            y=y,
            color=encodings.colour("line", colours),
            order="order:Q",
            tooltip=encodings.tooltip(label="Plan", line="Line", figure="Cost"),
        )
    )
    receipts = "Bars left of zero come back; totals are net of them." if shown & {"Resale", "Tax"} else ""
    totals = encodings.chart({"label": plan.label, "figure": report.money(plan.tco)} for plan in plans)
    return Figure(
        title=_largest_part(plans[0]),
        chart=bars + encodings.row_figures(y).properties(data=totals.data),
        alt_text="Stacked bar chart of cost by line. " + " ".join(_in_words(report, plan) for plan in plans),
        legend=colours,
        note=f"{receipts} {left_out}".strip(),
        height=encodings.rows_height(plan.label for plan in plans),
    )


def _largest_part(plan: Plan) -> str:
    if not plan.spend:
        return f"{plan.label} pays out nothing"
    paid = {name: amount for name, amount in _by_group(plan).items() if RECEIPTS.isdisjoint(_GROUPS[name])}
    name, amount = max(paid.items(), key=lambda part: part[1])
    return f"{formats.percent(amount / plan.spend)} of what {plan.label} pays out goes on {name.lower()}"


def _in_words(report: Report, plan: Plan) -> str:
    parts = (f"{name.lower()} {report.money(amount)}" for name, amount in _by_group(plan).items())
    return f"{plan.label}, {report.money(plan.tco)}: {', '.join(parts)}."


def _running_total(plan: Plan) -> list[tuple[int, float]]:
    """Cash paid after so many months. What is settled at the very end is a second point on the last month."""
    last = len(plan.monthly_cash) - 1
    paid = accumulate(plan.monthly_cash, initial=0.0)
    return [(min(months, last), amount) for months, amount in enumerate(paid)]


def cumulative_cash(report: Report) -> Figure:
    plans, left_out = on_one_scale(report, compared_plans(report))
    lead, result = plans[0], report.result
    names = [plan.label + (" (status quo)" if plan.status_quo else "") for plan in plans]
    colours = series_colours(dict(zip(names, map(main_platform, plans), strict=True)))
    points = [
        {"plan": name, "step": step, "month": month, "cash": cash, "today": plan.status_quo and plan is not lead}
        for name, plan in zip(names, plans, strict=True)
        for step, (month, cash) in enumerate(_running_total(plan))
    ]
    months = alt.Scale(domain=[0, result.horizon_months], nice=False)
    ticks = list(range(0, result.horizon_months + 1, 6 if result.horizon_months > 12 else 1))
    x = alt.X("month:Q", scale=months, axis=alt.Axis(title=f"Months from {formats.day(result.start)}", values=ticks))
    forgone = [report.money(not_cash(plan)) for plan in sorted(plans, key=not_cash) if not_cash(plan)]
    y = alt.Y(
        "cash:Q",
        axis=encodings.money_axis("Cost so far" if forgone else "Cash paid so far", result.currency, tickCount=5),
    )
    dash = alt.StrokeDash("today:N", scale=alt.Scale(domain=[False, True], range=[[1, 0], [6, 4]]), legend=None)
    colour = encodings.colour("plan", colours)
    layers = [encodings.chart(points).mark_line().encode(x=x, y=y, color=colour, strokeDash=dash, order="step:Q")]
    notes = ["The dashed line is the status quo."] if any(point["today"] for point in points) else []
    if lead.payback_month and not lead.status_quo:
        cash = dict(_running_total(lead))[lead.payback_month]
        ring = encodings.rings([{"month": lead.payback_month, "cash": cash}])
        layers.append(ring.encode(x=x, y=y))
        notes.append("The ring marks break-even with the status quo.")
    if forgone:
        notes.append(
            f"The first step includes {formats.between(forgone[0], forgone[-1])} that is not cash: what the owned "
            "chips that a plan keeps could have been sold for at the start. Peak cash leaves it out."
        )
    if any(plan.monthly_cash[-1] for plan in plans):
        notes.append("A step at the very end is what is settled then, such as resale or the rest of a commitment.")
    return Figure(
        title=_cash_finding(report, lead),
        chart=alt.layer(*layers),
        alt_text="Line chart of cumulative cash by month. "
        + " ".join(
            f"Cash for {name} peaks at {report.money(plan.peak_cash)}, and its cost is {report.money(plan.tco)}."
            for name, plan in zip(names, plans, strict=True)
        ),
        legend=colours,
        note=" ".join([*notes, left_out]).strip(),
    )


def _cash_finding(report: Report, plan: Plan) -> str:
    if report.status_quo is None or plan.status_quo:
        peak = report.money(plan.peak_cash)
        return f"Cash paid for {plan.label} {'adds up to' if peak == report.money(plan.tco) else 'peaks at'} {peak}"
    if plan.payback_month is None:
        return f"{plan.label} ends the horizon having paid more than the status quo"
    if plan.payback_month == 0:
        return f"{plan.label} is ahead of the status quo from the first month"
    return f"{plan.label} breaks even with the status quo after {formats.months(plan.payback_month)}"
