"""The chips that the work takes, against those that a plan holds, month by month."""

import altair as alt

from silicon_playbook import formats
from silicon_playbook.present.charts import encodings
from silicon_playbook.present.charts.colours import BAD, GREY, INK, part_colours
from silicon_playbook.present.charts.figure import Figure
from silicon_playbook.present.holdings import first_day
from silicon_playbook.present.report import Report
from silicon_playbook.result.capacity import Capacity
from silicon_playbook.result.plans import Plan

_MOST_PANELS = 4
_MOST_WORKLOADS = 7
_LEAST_SHARE = 0.01
_NOTABLE_SHARE = 0.005
_IDLE, _HELD, _RENTED, _PEAK = "Idle", "Held", "Rented by the hour", "Most at once"
# See-through, so that it recedes on a dark page as on a light one.
_IDLE_COLOUR = f"{GREY}55"


def capacity_charts(report: Report, plan: Plan) -> list[Figure]:
    """One for each accelerator that is a notable part of the plan's chip-months, the largest first."""

    def size(capacity: Capacity) -> float:
        return sum(capacity.held) + sum(capacity.overflow)

    least = _LEAST_SHARE * sum(map(size, plan.capacity))
    shown = sorted((capacity for capacity in plan.capacity if size(capacity) > least), key=size, reverse=True)
    return [_chart(report, capacity) for capacity in shown[:_MOST_PANELS]]


def _finding(capacity: Capacity) -> str:
    held, idle, rented = sum(capacity.held), sum(capacity.idle), sum(capacity.overflow)
    name, work = capacity.accelerator_name, held - idle + rented
    if not held:
        most = formats.count(round(max(capacity.peak)), "chip")
        return f"All the work on {name} is rented by the hour, on up to {most} at once"
    if not any(map(any, capacity.needed.values())):
        return f"The {name} chips in hand do no work"
    finding = f"The {name} chips held are idle for {formats.percent(round(idle / held, 2))} of their hours"
    if rented > _NOTABLE_SHARE * work:
        return f"{finding}, and {formats.percent(round(rented / work, 2))} of the work is rented by the hour"
    return f"{finding}, and {'almost ' if rented else ''}none are rented by the hour"


def _by_workload(report: Report, capacity: Capacity) -> dict[str, tuple[str, tuple[float, ...]]]:
    """Each label's colour and chips. A workload keeps its colour from one panel to the next."""
    names = [workload.name for workload in report.result.workloads]
    many = len(names) > _MOST_WORKLOADS + 1
    if many:
        names = sorted(capacity.needed, key=lambda name: -sum(capacity.needed[name]))[:_MOST_WORKLOADS]
    colours = part_colours(map(formats.quoted, names))
    found = {
        formats.quoted(name): (colours[formats.quoted(name)], capacity.needed[name])
        for name in names
        if any(capacity.needed.get(name, ()))
    }
    if rest := [chips for name, chips in capacity.needed.items() if name not in names]:
        found[formats.count(len(rest), "other")] = (GREY, tuple(map(sum, zip(*rest, strict=True))))
    return found


def _chart(report: Report, capacity: Capacity) -> Figure:
    result, work = report.result, _by_workload(report, capacity)
    months, holds = range(result.horizon_months), any(capacity.held)
    bars, totals = [], []
    for month in months:
        figures = {
            "month": month,
            "end": month + 1,
            "when": formats.month(first_day(result, month)),
            **{part: formats.number(getattr(capacity, part)[month]) for part in ("held", "idle", "overflow", "peak")},
        }
        below = 0.0
        for label, (_, chips) in work.items():
            if chips[month]:
                top = below + chips[month]
                bars.append({**figures, "part": label, "low": below, "high": top, "n": formats.number(chips[month])})
                below = top
        if (held := capacity.held[month]) > below:
            totals.append({**figures, "part": _IDLE, "low": below, "high": held, "n": figures["idle"]})

    lines = {
        _HELD: (INK, capacity.held, holds),
        _RENTED: (BAD, capacity.overflow, holds and any(capacity.overflow)),
        _PEAK: (INK, capacity.peak, any(capacity.peak)),
    }
    areas = {label: colour for label, (colour, _) in work.items()} | ({_IDLE: _IDLE_COLOUR} if totals else {})
    x = alt.X("month:Q", scale=alt.Scale(domain=[0, len(months)], nice=False), axis=_month_axis(report))
    axis = encodings.number_axis("Chips, averaged over each month", tickCount=5)
    tooltip = encodings.tooltip(
        when="Month", part="Part", n="Chips", held=_HELD, idle=_IDLE, overflow=_RENTED, peak=_PEAK
    )
    layers = [
        encodings.chart([*bars, *totals])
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
            points = encodings.chart({"month": m, "low": float(n)} for m, n in enumerate((*chips, chips[-1])))
            dash, width = ([2, 3], 1.2) if label == _PEAK else ([1, 0], 2)
            line = points.mark_line(interpolate="step-after", color=colour, strokeDash=dash, strokeWidth=width)
            layers.append(line.encode(x=x, y="low:Q"))
    both = any(idle and rented for idle, rented in zip(capacity.idle, capacity.overflow, strict=True))
    return Figure(
        title=_finding(capacity),
        chart=alt.layer(*layers),
        alt_text=_in_words(capacity, {label: chips for label, (_, chips) in work.items()}),
        legend=areas | {label: colour for label, (colour, _, shown) in lines.items() if shown and label != _PEAK},
        note=" ".join(
            [
                *(["The dotted line is the most chips at work at once."] if any(capacity.peak) else []),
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


def _in_words(capacity: Capacity, work: dict[str, tuple[float, ...]]) -> str:
    def average(chips: tuple[float, ...]) -> str:
        return formats.number(sum(chips) / len(chips))

    parts = {_HELD: capacity.held, **work, _IDLE: capacity.idle, _RENTED: capacity.overflow}
    return f"Stacked chart of {capacity.accelerator_name} chips by month. On average: " + " ".join(
        f"{label}, {average(chips)}." for label, chips in parts.items()
    )
