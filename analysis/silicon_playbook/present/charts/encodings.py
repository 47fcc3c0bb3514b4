"""The data and axes that charts share. Users' text goes in as values, never as a field or expression."""

import json
import math
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import altair as alt
import pandas as pd

from silicon_playbook import formats
from silicon_playbook.present.charts.colours import INK

Values: TypeAlias = Iterable[Mapping[Any, Any]] | pd.DataFrame

BAR_HEIGHT = 14
FIGURE_WIDTH = 64
"""What `rows` must spare for `row_figures`."""

_SHORT_NUMBER = (
    "(abs(datum.value) >= 1e4 ? replace(format(abs(datum.value), '.3~s'), 'G', 'B')"
    " : format(abs(datum.value), ',.4~r'))"
)
_SIGN = f"(datum.value < 0 ? '{formats.MINUS}' : '')"
_ABOVE_THE_BAR = -BAR_HEIGHT / 2 - 2
_LINE_HEIGHT = 12
_ROW_HEIGHT = 46
_LETTERS_ON_A_PHONE = 40
"""What one line holds."""
_LEAST_LETTERS = 12
_LETTER_WIDTH = 6.7
_BOLD_LETTER_WIDTH = 7.5
_ABOVE_THE_NEXT_LABEL = 18
_LOG_MARGIN = 1.3
_TICKS = alt.ExprRef(expr="max(3, round(width / 110))")


def chart(values: Values) -> alt.Chart:
    """A chart of these rows, rounded to keep the page small. Give each field its type: `cost:Q`."""
    if isinstance(values, pd.DataFrame):
        values = values.astype(object).where(values.notna(), None).to_dict("records")
    rounded = [
        {field: float(f"{value:.6g}") if isinstance(value, float) else value for field, value in row.items()}
        for row in values
    ]
    return alt.Chart({"values": rounded})


def layered(values: Values, *layers: alt.Chart) -> alt.LayerChart:
    """Layers over the same rows. A layer made by `chart` keeps its own."""
    return alt.LayerChart(data=chart(values).data, layer=list(layers))


def number_axis(title: str, **options: Any) -> alt.Axis:
    return _axis(title, {"labelExpr": f"{_SIGN} + {_SHORT_NUMBER}", **options})


def money_axis(title: str, currency: str, **options: Any) -> alt.Axis:
    sign = json.dumps(formats.currency_sign(currency))
    return _axis(title, {"labelExpr": f"{_SIGN} + {sign} + {_SHORT_NUMBER}", **options})


def percent_axis(title: str, **options: Any) -> alt.Axis:
    return _axis(title, {"format": ".3~%", **options})


def log_scale(values: Iterable[float]) -> tuple[alt.Scale, list[float]]:
    """A scale a little wider than these positive values, and round ticks that a phone has room for."""
    low, *_, high = sorted([*values] * 2)
    low, high = low / _LOG_MARGIN, high * _LOG_MARGIN
    steps = (1,) if high / low > 200 else (1, 3) if high / low > 30 else (1, 2, 5) if high / low > 4 else range(1, 10)
    decades = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    ticks = [step * 10.0**decade for decade in decades for step in steps]
    return alt.Scale(type="log", domain=[low, high], nice=False), [tick for tick in ticks if low <= tick <= high]


def _axis(title: str, options: Mapping[str, Any]) -> alt.Axis:
    # A count would thin out the ticks that are given.
    ticks = {} if "values" in options else {"tickCount": _TICKS}
    return alt.Axis(**{"title": title, **ticks, **options})


def rows(field: str, order: Sequence[str], spare: int = 0) -> alt.Y:
    """One row a label, with the label above its bar so that a long name leaves a phone room for the data."""
    breaks, lines = _wrapping("datum.value", f"(width - {spare}) / {_LETTER_WIDTH}")
    axis = alt.Axis(
        title=None,
        domain=False,
        grid=False,
        labelAlign="left",
        labelBaseline="bottom",
        labelExpr=lines,
        labelLineHeight=_LINE_HEIGHT,
        labelOffset=alt.ExprRef(expr=f"{_ABOVE_THE_BAR} - {breaks} * {_LINE_HEIGHT}"),
        labelPadding=0,
        labelLimit=alt.ExprRef(expr=f"width - {spare}"),
        labelOverlap=False,
        style="rows",
        zindex=1,
    )
    scale = alt.Scale(domain=list(dict.fromkeys(order)), paddingInner=0, paddingOuter=0.15, align=1)
    return alt.Y(f"{field}:N", axis=axis, scale=scale)


def _wrapping(text: str, letters: str) -> tuple[str, str]:
    """Two expressions: how often a text breaks at so many letters a line, and its lines."""
    line = f"regexp('(.{{1,' + max(floor({letters}) - 1, {_LEAST_LETTERS}) + '}})( +|$)', 'g')"
    lines = rf"split(trim(replace('' + {text}, {line}, '$1\n')), '\n')"
    return f"(length({lines}) - 1)", lines


def words_beside(points: alt.Chart, gap: int, colour: str, bold: bool) -> alt.Chart:
    """Each point's `text` to the right of its `x`, in pixels, on more lines where one would run off the page."""
    letter = _BOLD_LETTER_WIDTH if bold else _LETTER_WIDTH
    breaks, lines = _wrapping("datum.text", f"(width - datum.x - {gap}) / {letter}")
    text = points.transform_calculate(lines=lines).mark_text(
        align="left",
        dx=gap,
        dy=alt.ExprRef(expr=f"{breaks} * {-_LINE_HEIGHT / 2}"),
        lineHeight=_LINE_HEIGHT,
        color=colour,
        fontWeight="bold" if bold else "normal",
    )
    return text.encode(text="lines:N")  # type: ignore[no-any-return]


def rows_height(labels: Iterable[object]) -> int:
    """For `rows`: each label with the bar under it, and room for more lines if any would wrap on a phone."""
    lines = [len(textwrap.wrap(str(label), _LETTERS_ON_A_PHONE, break_on_hyphens=False)) for label in labels]
    return len(lines) * (_ROW_HEIGHT + (max([1, *lines]) - 1) * _LINE_HEIGHT)


def colour(field: str, colours: Mapping[str, str]) -> alt.Color:
    """Give the same mapping to the figure as its `legend`."""
    return alt.Color(f"{field}:N", scale=alt.Scale(domain=list(colours), range=list(colours.values())))


def tooltip(**titles: str) -> list[alt.Tooltip]:
    """Fields that hold text already written by `formats`, each with its title."""
    return [alt.Tooltip(f"{field}:N", title=title) for field, title in titles.items()]


def ranged_bars(
    values: Sequence[Mapping[str, Any]], axis: alt.Axis, colours: Mapping[str, str], measure: str = "Central case"
) -> alt.LayerChart:
    """A bar to `value` for each `label`, in its `platform`'s colour, with a line from `low` to `high`.

    `figure` is the value in words, and `range` the line's.
    """
    y = rows("label", [row["label"] for row in values], spare=FIGURE_WIDTH)
    bars = (
        alt.Chart()
        .mark_bar()
        .encode(
            x=alt.X("value:Q", axis=axis),
            y=y,
            color=colour("platform", colours),
            tooltip=tooltip(label="Option", figure=measure, range="80% range"),
        )
    )
    ranges = alt.Chart().mark_rule(strokeWidth=1.5).encode(x="low:Q", x2="high:Q", y=y)
    return layered(values, bars, ranges, row_figures(y))


def waterfall(values: Sequence[Mapping[str, Any]], axis: alt.Axis, colours: Mapping[str, str]) -> alt.LayerChart:
    """A bar from `start` to `end` for each `label`, in the colour of its `kind`, with its `figure` in words."""
    y = rows("label", [row["label"] for row in values], spare=FIGURE_WIDTH)
    bars = (
        alt.Chart()
        .mark_bar()
        .encode(
            x=alt.X("start:Q", axis=axis),
            x2="end:Q",
            y=y,
            color=colour("kind", colours),
            tooltip=tooltip(label="Step", figure="Amount"),
        )
    )
    return layered(values, bars, row_figures(y))


def row_figures(y: alt.Y) -> alt.Chart:
    """Each row's `figure`, set at the right-hand end of its label's line."""
    text = alt.Chart().mark_text(align="right", baseline="bottom", dy=_ABOVE_THE_BAR, fontWeight="bold")
    return text.encode(x=alt.value("width"), y=y, text="figure:N")  # type: ignore[no-any-return]


def limit_line(value: float) -> alt.Chart:
    """A dashed line up the whole plot, at a limit."""
    return chart([{"limit": value}]).mark_rule(strokeDash=[4, 3]).encode(x="limit:Q")  # type: ignore[no-any-return]


def limit_across_rows(value: float, labels: Iterable[object], y: alt.Y) -> alt.Chart:
    """The same for `rows`, broken at each label so that it strikes none through."""
    pieces = chart({"limit": value, "label": label} for label in labels)
    line = pieces.mark_rule(strokeDash=[4, 3], strokeWidth=1.5, yOffset=-BAR_HEIGHT / 2, y2Offset=_ABOVE_THE_NEXT_LABEL)
    return line.encode(x="limit:Q", y=y, y2="label:N")  # type: ignore[no-any-return]


def rings(values: Values) -> alt.Chart:
    """Rings round the points that a plan has chosen."""
    return chart(values).mark_point(filled=False, size=200, color=INK, strokeWidth=1.5)  # type: ignore[no-any-return]
