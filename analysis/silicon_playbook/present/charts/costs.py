"""The bill by line, and the cash as it adds up. Both need a plan in view. A table not given is the record's."""

from collections.abc import Iterable
from typing import Any

import altair as alt
import pandas as pd

from silicon_playbook import formats
from silicon_playbook.costs.flows import RECEIPTS
from silicon_playbook.narrative.labels import first_plan
from silicon_playbook.present import show
from silicon_playbook.present.charts import encodings
from silicon_playbook.present.charts.colours import main_platform, part_colours, series_colours
from silicon_playbook.present.charts.figure import Figure
from silicon_playbook.present.shortlist import compared_plans, on_one_scale
from silicon_playbook.report import Report
from silicon_playbook.result.costs import CostLine
from silicon_playbook.result.plans import Plan
from silicon_playbook.result.tables.bills import TRACE_DIGITS, by_month, not_cash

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
_NEARLY_ALL = 0.99
_GROUP_OF = {line: name for name, lines in _GROUPS.items() for line in lines}


def among(plans: Iterable[Plan], cash: pd.DataFrame | None, totals: pd.DataFrame | None = None) -> list[Plan]:
    """Those that a cell has not filtered out of these tables."""
    paying = None if cash is None else set(cash["plan"])
    kept = (plan for plan in plans if totals is None or plan.id in totals.index)
    return [plan for plan in kept if paying is None or plan.id in paying or not plan.items]


def cost_by_line(report: Report, cash: pd.DataFrame | None = None) -> Figure:
    """`cash` has a `plan`, a `line` and an `amount`."""
    plans, left_out = on_one_scale(report, among(report.plans_in_view, cash))
    labels, cash = {plan.id: plan.label for plan in plans}, report.tables.cost_lines if cash is None else cash
    named = cash.assign(
        label=cash["plan"].map(labels), part=cash["line"].map(_GROUP_OF), paid=~cash["line"].isin(RECEIPTS)
    )
    parts = named.groupby(["label", "part", "paid"], as_index=False)[["amount"]].sum()
    parts = parts[parts["amount"].round(TRACE_DIGITS) != 0]
    parts = parts.assign(order=parts["part"].map(list(_GROUPS).index), figure=parts["amount"].map(report.money))
    parts, shown = parts.sort_values("order"), set(parts["part"])
    colours = {name: colour for name, colour in part_colours(_GROUPS).items() if name in shown}
    y = encodings.rows("label", list(labels.values()), spare=encodings.FIGURE_WIDTH)
    bars = (
        encodings.chart(parts)
        .mark_bar()
        .encode(
            x=alt.X("amount:Q", axis=encodings.money_axis("Cost, undiscounted", report.result.currency)),
            y=y,
            color=encodings.colour("part", colours),
            order="order:Q",
            tooltip=encodings.tooltip(label="Plan", part="Line", figure="Cost"),
        )
    )
    receipts = "Bars left of zero come back; totals are net of them." if shown & {"Resale", "Tax"} else ""
    of_plan = {label: parts[parts["label"] == label] for label in labels.values()}
    totals = encodings.chart(
        {"label": label, "figure": report.money(own["amount"].sum())} for label, own in of_plan.items()
    )
    return Figure(
        title=_largest_part(*next(iter(of_plan.items()))),
        chart=bars + encodings.row_figures(y).properties(data=totals.data),
        alt_text="Stacked bar chart of cost by line. " + " ".join(_in_words(report, *own) for own in of_plan.items()),
        legend=colours,
        note=f"{receipts} {left_out}".strip(),
        height=encodings.rows_height(labels.values()),
    )


def _largest_part(label: str, parts: pd.DataFrame) -> str:
    paid = parts[parts["paid"]]
    if not paid["amount"].sum():
        return formats.capitalised(f"{first_plan(label)} pays out nothing")
    (largest,) = show.rows(paid.nlargest(1, "amount"))
    share = largest.amount / paid["amount"].sum()
    how_much = "All" if len(paid) == 1 else "Nearly all" if share >= _NEARLY_ALL else formats.percent(share)
    return f"{how_much} of what {first_plan(label)} pays out goes on {largest.part.lower()}"


def _in_words(report: Report, label: str, parts: pd.DataFrame) -> str:
    each = ", ".join(f"{row.part.lower()} {row.figure}" for row in show.rows(parts))
    return f"{label}, {report.money(parts['amount'].sum())}: {each}."


def cumulative_cash(report: Report, cash: pd.DataFrame | None = None, totals: pd.DataFrame | None = None) -> Figure:
    """`cash` has the columns of `tables.payments`, and `totals` those of `tables.plans`, by plan."""
    plans, left_out = on_one_scale(report, among(compared_plans(report), cash, totals))
    ids, result = [plan.id for plan in plans], report.result
    cash = report.tables.payments if cash is None else cash
    totals = report.tables.plans.set_index("plan") if totals is None else totals
    lead, *_ = listed = show.rows(totals.loc[ids])
    names = [plan.label + (" (status quo)" if plan.status_quo else "") for plan in plans]
    colours = series_colours(dict(zip(names, map(main_platform, plans), strict=True)))
    monthly = by_month(cash, ids, result.horizon_months).set_axis(names, axis="columns")
    # The cash paid after so many months. What is settled at the very end is a second point on the last month.
    running = monthly.cumsum().reindex(range(-1, len(monthly)), fill_value=0.0).reset_index(drop=True)
    points = running.melt(var_name="plan", value_name="cash", ignore_index=False).reset_index(names="step")
    points["month"] = points["step"].clip(upper=result.horizon_months)
    points["today"] = points["plan"].isin(
        [name for name, plan in zip(names[1:], plans[1:], strict=True) if plan.status_quo]
    )
    months = alt.Scale(domain=[0, result.horizon_months], nice=False)
    ticks = list(range(0, result.horizon_months + 1, 6 if result.horizon_months > 12 else 1))
    x = alt.X("month:Q", scale=months, axis=alt.Axis(title=f"Months from {formats.day(result.start)}", values=ticks))
    forgone = [report.money(amount) for amount in sorted(not_cash(cash).reindex(ids).dropna())]
    y = alt.Y(
        "cash:Q",
        axis=encodings.money_axis("Cost so far" if forgone else "Cash paid so far", result.currency, tickCount=5),
    )
    dash = alt.StrokeDash("today:N", scale=alt.Scale(domain=[False, True], range=[[1, 0], [6, 4]]), legend=None)
    colour = encodings.colour("plan", colours)
    layers = [encodings.chart(points).mark_line().encode(x=x, y=y, color=colour, strokeDash=dash, order="step:Q")]
    notes = ["The dashed line is the status quo."] if points["today"].any() else []
    if lead.payback_month and not lead.status_quo:
        ring = encodings.rings(points[(points["plan"] == names[0]) & (points["month"] == lead.payback_month)].tail(1))
        layers.append(ring.encode(x=x, y=y))
        notes.append("The ring marks break-even with the status quo.")
    if forgone:
        notes.append(
            f"The first step includes {formats.between(forgone[0], forgone[-1])} that is not cash: what the owned "
            "chips that a plan keeps could have been sold for at the start. Peak cash leaves it out."
        )
    if monthly.iloc[-1].any():
        notes.append("A step at the very end is what is settled then, such as resale or the rest of a commitment.")
    return Figure(
        title=_cash_finding(report, lead),
        chart=alt.layer(*layers),
        alt_text="Line chart of cumulative cash by month. "
        + " ".join(
            f"{name}: cash peaks at {report.money(plan.peak_cash)}, and the cost is {report.money(plan.tco)}."
            for name, plan in zip(names, listed, strict=True)
        ),
        legend=colours,
        note=" ".join([*notes, left_out]).strip(),
    )


def _cash_finding(report: Report, plan: Any) -> str:
    name = first_plan(plan.label)
    if report.status_quo is None or plan.status_quo:
        peak = report.money(plan.peak_cash)
        return f"Cash paid for {name} {'adds up to' if peak == report.money(plan.tco) else 'peaks at'} {peak}"
    name = formats.capitalised(name)
    if plan.payback_month is None:
        return f"{name} ends the horizon having paid more than the status quo"
    if plan.payback_month == 0:
        return f"{name} is ahead of the status quo from the first month"
    return f"{name} breaks even with the status quo after {formats.months(plan.payback_month)}"
