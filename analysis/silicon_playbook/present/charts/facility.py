"""The power that bought hardware draws, against what the room can take."""

import altair as alt
import pandas as pd

from silicon_playbook import formats
from silicon_playbook.narrative.workloads import site_loads
from silicon_playbook.present import show
from silicon_playbook.present.charts import encodings
from silicon_playbook.present.charts.colours import part_colours
from silicon_playbook.present.charts.figure import Figure
from silicon_playbook.report import Report
from silicon_playbook.result.capacity import Site

_ROOMS: tuple[Site, ...] = ("own", "colocation")


def site_load(report: Report, footprints: pd.DataFrame) -> Figure | None:
    """Rows of `tables.footprints`. None where no plan puts hardware in a room."""
    housed = footprints[footprints["site"].isin(_ROOMS) & (footprints["it_load_kw"] > 0)]
    if housed.empty:
        return None
    loads = housed.assign(label=[report.result.plan(plan).label for plan in housed["plan"]])
    by_site = loads.groupby(["label", "site"], sort=False, as_index=False)[["it_load_kw"]].sum()
    by_plan = loads.groupby("label", sort=False)["it_load_kw"].sum()
    limit, labels = report.inputs.profile.facility.power_limit_kw, list(by_plan.index)
    names = {site: formats.capitalised(formats.SITES[site]) for site in _ROOMS}
    parts = [
        {
            "label": row.label,
            "site": names[row.site],
            "order": _ROOMS.index(row.site),
            "load": row.it_load_kw,
            "figure": formats.kilowatts(row.it_load_kw),
        }
        for row in show.rows(by_site)
    ]
    shown = {part["site"] for part in parts}
    colours = {name: colour for name, colour in part_colours(names.values()).items() if name in shown}
    y = encodings.rows("label", labels, spare=encodings.FIGURE_WIDTH)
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
    totals = [{"label": label, "figure": formats.kilowatts(load)} for label, load in by_plan.items()]
    layers = [bars, encodings.row_figures(y).properties(data=encodings.chart(totals).data)]
    if limit is not None:
        layers.append(encodings.limit_across_rows(limit, labels, y))
    return Figure(
        title=site_loads(list(by_plan), max(by_site.query("site == 'own'")["it_load_kw"], default=0), limit),
        chart=alt.layer(*layers),
        alt_text="Bar chart of IT load. " + " ".join(f"{row['label']}: {row['figure']}." for row in totals),
        legend=colours,
        note="" if limit is None else "The dashed line is the limit of your own room.",
        height=encodings.rows_height(labels),
    )
