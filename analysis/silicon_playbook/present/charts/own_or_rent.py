"""What a useful chip-hour costs, bought or rented, as the fleet gets busier."""

import altair as alt
import numpy as np

from silicon_playbook import formats
from silicon_playbook.inputs.prices.providers import provider_name
from silicon_playbook.present.charts import encodings
from silicon_playbook.present.charts.colours import part_colours
from silicon_playbook.present.charts.figure import Figure
from silicon_playbook.report import Report
from silicon_playbook.result.costs import OwnOrRent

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
