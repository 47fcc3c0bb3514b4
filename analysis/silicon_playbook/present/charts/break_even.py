"""Hosting against a per-token service, as the load changes."""

import altair as alt

from silicon_playbook import formats
from silicon_playbook.narrative import summary
from silicon_playbook.present.charts import encodings
from silicon_playbook.present.charts.colours import part_colours
from silicon_playbook.present.charts.figure import Figure
from silicon_playbook.report import Report
from silicon_playbook.result.proposal import BreakEven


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
