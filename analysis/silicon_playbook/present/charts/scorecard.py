"""The five dimensions of each shortlisted plan, as a grid of scores."""

import altair as alt
import pandas as pd

from silicon_playbook.present.charts import encodings
from silicon_playbook.present.charts.colours import ACCENT, INK
from silicon_playbook.present.charts.figure import Figure
from silicon_playbook.report import Report

_CELL_HEIGHT = 18


def scorecard(report: Report, dimensions: pd.DataFrame, scores: pd.Series) -> Figure:
    """`dimensions` has a `plan`, a `group` and a `score`. `scores` are by plan. Needs at least one."""
    names = {plan: report.result.plan(plan).label for plan in scores.index}
    labels = list(names.values())
    cells = pd.DataFrame(
        {
            "label": dimensions["plan"].map(names),
            "dimension": dimensions["group"],
            "score": dimensions["score"],
            "shown": dimensions["score"].map("{:.0f}".format),
        }
    )
    totals = [{"label": label, "figure": f"{score:.0f} overall"} for label, score in zip(labels, scores, strict=True)]
    y = encodings.rows("label", labels, spare=encodings.FIGURE_WIDTH + 12)
    axis = alt.Axis(
        title=None,
        orient="top",
        domain=False,
        labelAngle=0,
        labelFontSize=11,
        labelOverlap=False,
        labelExpr="split(datum.value, ' ')",
        labelPadding=16,
    )
    x = alt.X(
        "dimension:N",
        axis=axis,
        scale=alt.Scale(domain=list(cells["dimension"].unique()), paddingInner=0.05),
    )
    shade = alt.Opacity("score:Q", scale=alt.Scale(domain=[0, 100], range=[0.03, 0.42]), legend=None)
    grid = encodings.chart(cells).encode(x=x, y=y)
    tiles = grid.mark_rect(color=ACCENT, height=_CELL_HEIGHT, yOffset=2, cornerRadius=3).encode(
        opacity=shade, tooltip=encodings.tooltip(label="Plan", dimension="Dimension", shown="Score")
    )
    figures = grid.mark_text(color=INK, dy=2).encode(text="shown:N")
    overall = [round(score) for score in scores]
    top = max(overall)
    rank = "" if len(scores) == 1 else " highest, at" if overall.count(top) == 1 else " joint highest, at"
    return Figure(
        title=f"{labels[overall.index(top)]} scores{rank} {top} out of 100",
        chart=alt.layer(tiles, figures, encodings.row_figures(y).properties(data=encodings.chart(totals).data)),
        alt_text="Grid of scores out of 100, best plan first. "
        + " ".join(f"{row['label']}: {row['figure']}." for row in totals),
        note="Out of 100, in ranking order. A stronger shade is a higher score.",
        height=encodings.rows_height(labels) + 4 * len(labels),
    )
