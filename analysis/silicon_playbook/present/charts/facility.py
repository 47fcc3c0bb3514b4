"""The power that bought hardware draws, against what the room can take."""

import altair as alt

from silicon_playbook import formats
from silicon_playbook.present.charts import encodings
from silicon_playbook.present.charts.colours import part_colours
from silicon_playbook.present.charts.figure import Figure
from silicon_playbook.present.report import Report
from silicon_playbook.present.shortlist import costed_plans
from silicon_playbook.result.capacity import Site
from silicon_playbook.result.plans import Plan

_ROOMS: tuple[Site, ...] = ("own", "colocation")


def load_kw(plan: Plan, *sites: Site) -> float:
    return sum(p.footprint.it_load_kw for p in plan.placements if p.footprint and (p.footprint.site or p.site) in sites)


def site_load(report: Report) -> Figure | None:
    """None where no plan puts hardware in a room."""
    plans = [plan for plan in costed_plans(report.result) if load_kw(plan, *_ROOMS)]
    if not plans:
        return None
    limit = report.inputs.profile.facility.power_limit_kw
    names = {site: formats.capitalised(formats.SITES[site]) for site in _ROOMS}
    parts = [
        {
            "label": plan.label,
            "site": names[site],
            "order": order,
            "load": load,
            "figure": formats.kilowatts(load),
        }
        for plan in plans
        for order, site in enumerate(_ROOMS)
        if (load := load_kw(plan, site))
    ]
    shown = {part["site"] for part in parts}
    colours = {name: colour for name, colour in part_colours(names.values()).items() if name in shown}
    y = encodings.rows("label", [plan.label for plan in plans], spare=encodings.FIGURE_WIDTH)
    bars = (
        encodings.chart(parts)
        .mark_bar()
        .encode(
            x=alt.X("load:Q", axis=encodings.number_axis("IT load at its largest (kW)")),
            y=y,
            color=encodings.colour("site", colours),
            order="order:Q",
            tooltip=encodings.tooltip(label="Plan", site="Site", figure="IT load"),
        )
    )
    totals = [{"label": plan.label, "figure": formats.kilowatts(load_kw(plan, *_ROOMS))} for plan in plans]
    layers = [bars, encodings.row_figures(y).properties(data=encodings.chart(totals).data)]
    if limit is not None:
        layers.append(encodings.limit_across_rows(limit, (plan.label for plan in plans), y))
    return Figure(
        title=_finding(plans, limit),
        chart=alt.layer(*layers),
        alt_text="Bar chart of IT load. " + " ".join(f"{row['label']}: {row['figure']}." for row in totals),
        legend=colours,
        note="" if limit is None else "The dashed line is the limit of your own room.",
        height=encodings.rows_height(plan.label for plan in plans),
    )


def _finding(plans: list[Plan], limit: float | None) -> str:
    in_own_room = max(load_kw(plan, "own") for plan in plans)
    if limit and in_own_room:
        share = formats.percent(in_own_room / limit)
        return f"The most that any plan asks of your room is {share} of its {formats.kilowatts(limit)}"
    loads = [load_kw(plan, *_ROOMS) for plan in plans]
    spread = formats.between(formats.kilowatts(min(loads)), formats.kilowatts(max(loads)))
    return f"The plans that own hardware need {spread}" + ("" if in_own_room else ", all of it in colocation")
