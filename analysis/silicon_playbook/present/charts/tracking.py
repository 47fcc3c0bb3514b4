"""Real spend and load against the approved forecast: by month, by cause, and to the end."""

from collections.abc import Callable, Mapping

import altair as alt
import pandas as pd

from silicon_playbook import formats
from silicon_playbook.narrative import tracking as words
from silicon_playbook.present.charts import encodings
from silicon_playbook.present.charts.colours import ACCENT, BAD, CAUTION, GOOD, GREY, INK
from silicon_playbook.present.charts.figure import Figure
from silicon_playbook.result.tracking import Tracking

_FORECAST, _RANGED, _ACTUAL = "Forecast", "Forecast, with its 80% range", "Actual"
_STEPS = {"Total": GREY, "Less": GOOD, "More": BAD}


def by_month(months: pd.DataFrame, title: str, axis: alt.Axis, write: Callable[[float], str]) -> Figure:
    """Bars of `actual` beside bars of `forecast`, with a line from `low` to `high`, for each `first` day."""
    is_ranged = bool((months["high"] > months["low"] * 1.0005).any())
    planned, values = _RANGED if is_ranged else _FORECAST, []
    for row in months.to_dict("records"):
        month, ends = formats.month(row["first"].date()), {end: row[end] for end in ("low", "high") if is_ranged}
        values.append(
            {"month": month, "kind": planned, "value": row["forecast"], "figure": write(row["forecast"]), **ends}
        )
        values.append({"month": month, "kind": _ACTUAL, "value": row["actual"], "figure": write(row["actual"])})
    colours = {planned: GREY, _ACTUAL: ACCENT}
    x = alt.X("month:O", sort=None, axis=alt.Axis(title=None, labelAngle=0, labelFlush=False))
    side = alt.XOffset("kind:N", sort=list(colours))
    bars = (
        alt.Chart()
        .mark_bar(width={"band": 1})
        .encode(
            x=x,
            xOffset=side,
            y=alt.Y("value:Q", axis=axis),
            color=encodings.colour("kind", colours),
            tooltip=encodings.tooltip(month="Month", kind="Of", figure="Figure"),
        )
    )
    ranges = alt.Chart().mark_rule(strokeWidth=1.5).encode(x=x, xOffset=side, y="low:Q", y2="high:Q")
    pairs = zip(values[::2], values[1::2], strict=True)
    return Figure(
        title=title,
        chart=encodings.layered(values, bars, *[ranges] * is_ranged),
        alt_text="Bar chart. " + "; ".join(f"{a['month']}: {b['figure']} against {a['figure']}" for a, b in pairs),
        legend=colours,
        height=220,
    )


def causes(effects: Mapping[str, float], size: float, currency: str) -> Figure | None:
    """How much each cause adds to the forecast. None unless price, volume or timing adds anything."""
    steps = {name: amount for name, amount in effects.items() if words.counts(amount, size)}
    if not steps.keys() - {"unsplit"}:
        return None
    values, total = [], 0.0
    for name, amount in steps.items():
        kind, figure = "More" if amount > 0 else "Less", formats.money_change(amount, currency)
        values.append(
            {"label": words.EFFECTS[name], "start": total, "end": total + amount, "kind": kind, "figure": figure}
        )
        total += amount
    figure = formats.money_change(round(sum(effects.values()), 2), currency)
    values.append({"label": "The whole difference", "start": 0.0, "end": total, "kind": "Total", "figure": figure})
    colours = {kind: colour for kind, colour in _STEPS.items() if any(row["kind"] == kind for row in values)}
    moves = (
        f"{formats.money(abs(amount), currency)} cannot be split"
        if name == "unsplit"
        else f"{name} {'added' if amount > 0 else 'took off'} {formats.money(abs(amount), currency)}"
        for name, amount in sorted(steps.items(), key=lambda step: (step[0] == "unsplit", -abs(step[1])))
    )
    return Figure(
        title=formats.capitalised(formats.listing(moves)),
        chart=encodings.waterfall(values, encodings.money_axis("Actual less forecast", currency), colours),
        alt_text="Waterfall chart. " + "; ".join(f"{row['label']}: {row['figure']}" for row in values),
        legend=colours,
        height=encodings.rows_height(row["label"] for row in values),
    )


def to_the_end(path: pd.DataFrame, tracking: Tracking) -> Figure:
    """Running totals by `end`: the `forecast` from `low` to `high`, and the `estimate`, which is real where `seen`."""
    currency, estimate, budget = tracking.currency, float(path["estimate"].iloc[-1]), tracking.budget
    days = path.assign(day=path["end"].dt.strftime("%Y-%m-%d"))
    turn = days["end"][days["seen"]].max() if days["seen"].any() else days["end"].min()
    lines = {
        "Approved, with its 80% range": (GREY, days["forecast"]),
        "So far": (ACCENT, days["estimate"][days["end"] <= turn]),
        "Estimate": (CAUTION, days["estimate"][days["end"] >= turn]),
    }
    if budget is not None and budget < 2 * max(estimate, tracking.approved_interval.high):
        lines["Budget"] = (INK, pd.Series(budget, days.index[[0, -1]]))
    colours = {name: colour for name, (colour, totals) in lines.items() if len(totals) > 1}
    values = [
        {"day": days["day"][at], "line": name, "total": total, "figure": formats.money(total, currency)}
        for name in colours
        for at, total in lines[name][1].items()
    ]
    x = alt.X("day:T", scale=alt.Scale(type="utc"), axis=alt.Axis(title=None, format="%b %Y", tickCount=5, grid=False))
    axis = encodings.money_axis("Spend since the start", currency, tickCount=5)
    band = encodings.chart(days[["day", "low", "high"]]).mark_area(color=GREY, opacity=0.25)
    drawn = (
        alt.Chart()
        .mark_line()
        .encode(
            x=x,
            y=alt.Y("total:Q", axis=axis),
            color=encodings.colour("line", colours),
            tooltip=encodings.tooltip(line="Line", figure="Spend"),
        )
    )
    title = (
        f"Spend is heading for {formats.money(estimate, currency)}, "
        f"{words.against(estimate, tracking.approved_spend, currency)} what was approved"
    )
    return Figure(
        title=title,
        chart=encodings.layered(values, band.encode(x=x, y=alt.Y("low:Q", axis=axis), y2="high:Q"), drawn),
        alt_text=f"Line chart of the running total. {title}.",
        legend=colours,
        note="Months and lines with no figures are drawn at their forecast.",
    )
