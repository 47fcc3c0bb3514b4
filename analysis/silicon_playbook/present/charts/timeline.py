"""The phases of adoption and their milestones, on a calendar."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

import altair as alt

from silicon_playbook import formats
from silicon_playbook.present.charts import encodings
from silicon_playbook.present.charts.colours import INK, part_colours
from silicon_playbook.present.charts.figure import Figure
from silicon_playbook.result.adoption import Adoption, Milestone, Phase

_DAYS_SHOWN_AS_MONTHS = 150
_EPOCH = date(1970, 1, 1)
_MS_PER_DAY = 86_400_000


def span(phase: Phase) -> str:
    """Returns its dates, as in "1 Jan to 1 Mar 2027". One with no days of its own has only a deadline."""
    begins = formats.day(phase.starts_on)
    if phase.starts_on == phase.ends_on:
        return f"by {begins}"
    if phase.starts_on.year == phase.ends_on.year:
        begins = begins.removesuffix(f" {phase.ends_on.year}")
    return f"{begins} to {formats.day(phase.ends_on)}"


def timeline(
    adoption: Adoption, phases: Sequence[Phase] | None = None, milestones: Sequence[Milestone] | None = None
) -> Figure:
    """Rows of `tables.phases` and `tables.milestones` may stand in for its own."""
    phases = adoption.phases if phases is None else phases
    milestones = adoption.milestones if milestones is None else milestones
    colours = part_colours(phase.owner for phase in phases)
    bars = [
        {
            "label": f"{phase.name}: {span(phase)}",
            "owner": phase.owner,
            "from": _instant(phase.starts_on),
            "to": _instant(phase.ends_on),
        }
        for phase in phases
    ]
    marks = [{"label": f"{mark.name}: {formats.day(mark.on)}", "from": _instant(mark.on)} for mark in milestones]
    labels = [str(row["label"]) for row in sorted([*marks, *bars], key=_place)]
    first, last = min(phase.starts_on for phase in phases), max(phase.ends_on for phase in phases)
    shown_days = (max([last, *(mark.on for mark in milestones)]) - first).days
    axis = alt.Axis(
        title=None,
        format="%b %Y" if shown_days > _DAYS_SHOWN_AS_MONTHS else "%-d %b",
        tickCount=alt.ExprRef(expr="min(5, max(3, round(width / 110)))"),
    )
    x, y = alt.X("from:T", axis=axis, scale=alt.Scale(type="utc", padding=6)), encodings.rows("label", labels)
    layers = [
        encodings.chart(bars)
        .mark_bar(cornerRadius=3)
        .encode(x=x, x2="to:T", y=y, color=encodings.colour("owner", colours)),
        encodings.chart([bar for bar in bars if bar["from"] == bar["to"]])
        .mark_point(shape="triangle-right", size=150, filled=True, opacity=1)
        .encode(x=x, y=y, color=encodings.colour("owner", colours)),
        encodings.chart(marks).mark_point(shape="diamond", size=150, color=INK).encode(x=x, y=y),
    ]
    goal = "a new analysis" if adoption.route == "unblock" else "routine running"
    if adoption.phases[-1].id not in {phase.id for phase in phases}:
        goal = "the end of these phases"
    return Figure(
        title=(
            f"It takes {formats.count(max(1, round((last - first).days / 7)), 'week')} to reach {goal}, on"
            f" {formats.day(last)}"
        ),
        chart=alt.LayerChart(layer=layers),
        alt_text="Timeline. " + " ".join(f"{label}." for label in labels),
        legend=colours,
        height=encodings.rows_height(labels),
    )


def _place(row: Mapping[str, Any]) -> tuple[int, bool]:
    """By day, and within a day what is due by it first."""
    return row["from"], row.get("to") != row["from"]


def _instant(day: date) -> int:
    """Midnight UTC, so that the reader's time zone moves nothing."""
    return (day.toordinal() - _EPOCH.toordinal()) * _MS_PER_DAY
