"""Owning against renting as a fleet gets busier, and hosting against a per-token service as the load grows."""

import altair as alt
import numpy as np

from silicon_playbook import formats
from silicon_playbook.inputs.prices.providers import provider_name
from silicon_playbook.narrative import summary
from silicon_playbook.present.charts import encodings
from silicon_playbook.present.charts.colours import part_colours
from silicon_playbook.present.charts.figure import Figure
from silicon_playbook.report import Report
from silicon_playbook.result.costs import OwnOrRent
from silicon_playbook.result.proposal import BreakEven

_HEADROOM = 2.0
"""An idle fleet's cost has no bound, so the axis stops near this many times the dearest full-time cost."""


def own_or_rent(report: Report, case: OwnOrRent) -> Figure:
    curves = {_way(case, procurement): costs for procurement, costs in case.cost_per_useful_hour.items()}
    colours = part_colours(curves)
    at_this_load = np.interp(case.utilization, case.utilizations, case.cost_per_useful_hour["purchase"])
    top = max(float(at_this_load), _HEADROOM * max(costs[-1] for costs in curves.values()))
    points = [
        {"way": way, "utilization": share, "cost": cost}
        for way, costs in curves.items()
        for share, cost in zip(case.utilizations, costs, strict=True)
    ]
    x = alt.X("utilization:Q", axis=encodings.percent_axis("Share of hours in use"), scale=alt.Scale(domain=[0, 1]))
    cost_axis = encodings.money_axis("Cost of a useful chip-hour", report.result.currency, tickCount=5)
    y = alt.Y("cost:Q", axis=cost_axis, scale=alt.Scale(domain=[0, top], nice=True))
    lines = encodings.chart(points).mark_line(clip=True).encode(x=x, y=y, color=encodings.colour("way", colours))
    load = encodings.chart([{"utilization": case.utilization}]).mark_rule(strokeDash=[4, 3]).encode(x=x)
    busiest = formats.listing(f"{report.money(costs[-1])} ({way})" for way, costs in curves.items())
    return Figure(
        title=_finding(case),
        chart=lines + load,
        alt_text="Line chart of the cost of a useful chip-hour against utilization. "
        f"At {formats.percent(case.utilizations[-1])} it is {busiest}.",
        legend=colours,
        note=f"The dashed line is the load of {formats.quoted(case.workload)}, "
        f"{formats.percent(case.utilization)}. Undiscounted and before tax.",
    )


def _way(case: OwnOrRent, procurement: str) -> str:
    way = formats.capitalised(formats.PROCUREMENTS[procurement])
    return way if procurement == "purchase" else f"{way} at {provider_name(case.providers[procurement])}"


def _finding(case: OwnOrRent) -> str:
    name = case.accelerator_name
    if case.break_even_utilization is None:
        return f"Owning {name} never beats renting it on demand, however busy it is"
    share = formats.percent(case.break_even_utilization)
    return f"Owning {name} beats renting it on demand above {share} utilization"


def host_or_pay(report: Report, case: BreakEven) -> Figure | None:
    """None where there are not two curves to draw on a scale of ratios."""
    curves = {"Hosted": case.hosting_costs, "By the token": case.service_costs}
    points = [
        {
            "way": way,
            "load": load,
            "cost": cost,
            "at": f"{formats.compact(load)} {case.unit}",
            "figure": report.money(cost),
        }
        for way, costs in curves.items()
        for load, cost in zip(case.loads, costs, strict=True)
        if cost is not None and cost > 0
    ]
    if len({point["way"] for point in points}) < len(curves):
        return None
    colours, costs = part_colours(curves), [cost for costs in curves.values() for cost in costs if cost and cost > 0]
    (x_scale, x_ticks), (y_scale, y_ticks) = encodings.log_scale(case.loads), encodings.log_scale(costs)
    lines = (
        encodings.chart(points)
        .mark_line(point=True)
        .encode(
            x=alt.X(
                "load:Q",
                scale=x_scale,
                axis=encodings.number_axis(f"Load at the start, in {case.unit}", values=x_ticks),
            ),
            y=alt.Y(
                "cost:Q",
                scale=y_scale,
                axis=encodings.money_axis("Expected cost", report.result.currency, values=y_ticks),
            ),
            color=encodings.colour("way", colours),
            tooltip=encodings.tooltip(way="Way", at="Load", figure="Expected cost"),
        )
    )
    return Figure(
        title=summary.break_even(case).removesuffix("."),
        chart=alt.LayerChart(layer=[lines, encodings.limit_line(case.load_now)]),
        alt_text="Line chart of expected cost by load. "
        + "; ".join(f"{p['way']} at {p['at']}: {p['figure']}" for p in points),
        legend=colours,
        note="The dashed line is today’s load. Both axes are logarithmic. "
        "Each point is the best whole plan of its kind, with the load known for certain and the budget set aside.",
    )
