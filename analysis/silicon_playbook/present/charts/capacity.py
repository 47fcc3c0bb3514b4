"""The chips that the work takes, against those that a plan holds, month by month."""

import altair as alt
import pandas as pd

from silicon_playbook import formats
from silicon_playbook.narrative.holdings import first_day
from silicon_playbook.present import show
from silicon_playbook.present.charts import encodings
from silicon_playbook.present.charts.colours import BAD, GREY, INK, part_colours
from silicon_playbook.present.charts.figure import Figure
from silicon_playbook.report import Report
from silicon_playbook.result.plans import Plan
from silicon_playbook.result.tables.fleets import CAPACITY_MEASURES

_MOST_PANELS = 4
_MOST_WORKLOADS = 7
_LEAST_SHARE = 0.01
_NOTABLE_SHARE = 0.005
_IDLE, _HELD, _RENTED, _PEAK = "Idle", "Held", "Rented by the hour", "Most at once"
# See-through, so that it recedes on a dark page as on a light one.
_IDLE_COLOUR = f"{GREY}55"


def capacity_charts(
    report: Report, plan: Plan, capacity: pd.DataFrame | None = None, needed: pd.DataFrame | None = None
) -> list[Figure]:
    """One for each accelerator that is a notable part of the plan's chip-months, the largest first.

    The frames are `tables.capacity` and `tables.chips_needed`.
    """
    capacity = report.result.tables.capacity if capacity is None else capacity
    needed = report.result.tables.chips_needed if needed is None else needed
    capacity, needed = capacity[capacity["plan"] == plan.id], needed[needed["plan"] == plan.id]
    sizes = (capacity["held"] + capacity["overflow"]).groupby(capacity["accelerator"], sort=False).sum()
    shown = sizes[sizes > _LEAST_SHARE * sizes.sum()].nlargest(_MOST_PANELS).index
    return [
        _chart(report, capacity[capacity["accelerator"] == name], needed[needed["accelerator"] == name])
        for name in shown
    ]


def _finding(name: str, capacity: pd.DataFrame, works: bool) -> str:
    held, idle, rented = (sum(capacity[measure]) for measure in ("held", "idle", "overflow"))
    work = held - idle + rented
    if not held:
        most = formats.count(round(max(capacity["peak"])), "chip")
        return f"All the work on {name} is rented by the hour, on up to {most} at once"
    if not works:
        return f"The {name} chips in hand do no work"
    share = round(idle / held, 2)
    when = f"idle for {formats.percent(share)} of their hours" if share else "needed at all hours"
    finding = f"The {name} chips held are {when}"
    if rented > _NOTABLE_SHARE * work:
        return f"{finding}, and {formats.percent(round(rented / work, 2))} of the work is rented by the hour"
    return f"{finding}, and {'almost ' if rented else ''}none are rented by the hour"


def _by_workload(report: Report, needed: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, str]]:
    """Chips by month with a column for each label, and its colour, which it keeps from one panel to the next."""
    chips = needed.pivot(index="month", columns="workload", values="chips")
    names = [workload.name for workload in report.result.workloads]
    if len(names) > _MOST_WORKLOADS + 1:
        names = list(needed.groupby("workload", sort=False)["chips"].sum().nlargest(_MOST_WORKLOADS).index)
    work = chips[[name for name in names if name in chips and chips[name].any()]].rename(columns=formats.quoted)
    colours = part_colours(map(formats.quoted, names))
    if rest := [name for name in chips if name not in names]:
        work[formats.count(len(rest), "other")] = chips[rest].sum(axis="columns")
    return work, {label: colours.get(label, GREY) for label in work.columns}


def _bands(capacity: pd.DataFrame, work: pd.DataFrame) -> list[dict[str, object]]:
    """Each month's work, stacked, and then what is held above it."""
    bars, idle = [], []
    for row, parts in zip(show.rows(capacity), work.to_numpy().tolist(), strict=True):
        figures = {"month": row.month, "end": row.month + 1, "when": formats.month(row.date)}
        figures |= {measure: formats.number(getattr(row, measure)) for measure in CAPACITY_MEASURES}
        below = 0.0
        for label, chips in zip(work.columns, parts, strict=True):
            if chips:
                bars.append({**figures, "part": label, "low": below, "high": below + chips, "n": formats.number(chips)})
                below += chips
        if row.held > below:
            idle.append({**figures, "part": _IDLE, "low": below, "high": row.held, "n": figures["idle"]})
    return [*bars, *idle]


def _chart(report: Report, capacity: pd.DataFrame, needed: pd.DataFrame) -> Figure:
    work, areas = _by_workload(report, needed)
    work = work.reindex(capacity["month"]).fillna(0.0)
    name, holds, bands = capacity["accelerator_name"].iloc[0], capacity["held"].any(), _bands(capacity, work)
    lines = {
        _HELD: (INK, capacity["held"], holds),
        _RENTED: (BAD, capacity["overflow"], holds and capacity["overflow"].any()),
        _PEAK: (INK, capacity["peak"], capacity["peak"].any()),
    }
    if any(band["part"] == _IDLE for band in bands):
        areas[_IDLE] = _IDLE_COLOUR
    months = [*capacity["month"], max(capacity["month"]) + 1]
    scale = alt.Scale(domain=[0, report.result.horizon_months], nice=False)
    x = alt.X("month:Q", scale=scale, axis=_month_axis(report))
    axis = encodings.number_axis("Chips, averaged over each month", tickCount=5)
    tooltip = encodings.tooltip(
        when="Month", part="Part", n="Chips", held=_HELD, idle=_IDLE, overflow=_RENTED, peak=_PEAK
    )
    layers = [
        encodings.chart(bands)
        .mark_rect()
        .encode(
            x=x,
            x2="end:Q",
            y=alt.Y("low:Q", axis=axis),
            y2="high:Q",
            color=encodings.colour("part", areas),
            tooltip=tooltip,
        )
    ]
    for label, (colour, chips, shown) in lines.items():
        if shown:
            steps = zip(months, (*chips, chips.iloc[-1]), strict=True)
            points = encodings.chart({"month": month, "low": float(n)} for month, n in steps)
            dash, width = ([2, 3], 1.2) if label == _PEAK else ([1, 0], 2)
            line = points.mark_line(interpolate="step-after", color=colour, strokeDash=dash, strokeWidth=width)
            layers.append(line.encode(x=x, y="low:Q"))
    both = capacity[["idle", "overflow"]].all(axis="columns").any()
    return Figure(
        title=_finding(name, capacity, works=bool(needed["chips"].any())),
        chart=alt.layer(*layers),
        alt_text=_in_words(name, capacity, work),
        legend=areas | {label: colour for label, (colour, _, shown) in lines.items() if shown and label != _PEAK},
        note=" ".join(
            [
                *(["The dotted line is the most chips at work at once."] if capacity["peak"].any() else []),
                *(["A month can have idle hours and rented ones, if its peaks pass what is held."] if both else []),
            ]
        ),
        height=200,
    )


def _month_axis(report: Report) -> alt.Axis:
    horizon = report.result.horizon_months
    every = 3 if horizon <= 12 else 6 if horizon <= 24 else 12 * -(-horizon // 60)
    ticks = list(range(0, horizon + 1, every))
    names = [formats.month(first_day(report.result, month)) for month in ticks]
    return alt.Axis(title=None, values=ticks, labelExpr=f"{names}[datum.value / {every}]")


def _in_words(name: str, capacity: pd.DataFrame, work: pd.DataFrame) -> str:
    parts = {_HELD: capacity["held"], **dict(work.items()), _IDLE: capacity["idle"], _RENTED: capacity["overflow"]}
    return f"Stacked chart of {name} chips by month. On average: " + " ".join(
        f"{label}, {formats.number(chips.mean())}." for label, chips in parts.items()
    )
