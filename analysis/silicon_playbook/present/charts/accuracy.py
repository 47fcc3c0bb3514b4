"""The performance model's predictions against published runs."""

import altair as alt

from silicon_playbook import formats
from silicon_playbook.inputs.calibration import METRIC_NAMES, Metric, Score
from silicon_playbook.present.charts import encodings
from silicon_playbook.present.charts.colours import MUTED, platform_colours
from silicon_playbook.present.charts.figure import Figure
from silicon_playbook.report import Report

_UNITS: dict[Metric, str] = {
    "tokens_per_s_per_chip": "tokens a second a chip",
    "tpot_ms": "ms per output token",
    "ttft_ms": "ms",
    "output_tokens_per_s_total": "output tokens a second",
}


def predicted_against_measured(report: Report, score: Score) -> Figure | None:
    """For the metric of a score over all platforms. None if no run of it was kept."""
    catalogue = report.inputs.catalogue
    points = [point for point in catalogue.calibration.points if point.metric == score.metric]
    if not points:
        return None
    values = [
        {
            "platform": report.platform_name(point.platform),
            "measured": point.measured,
            "predicted": point.predicted,
        }
        for point in points
    ]
    colours = platform_colours(report, sorted({point.platform for point in points}))
    scale, ticks = encodings.log_scale(value for point in points for value in (point.measured, point.predicted))
    unit = _UNITS[score.metric]
    x = alt.X("measured:Q", scale=scale, axis=encodings.number_axis(f"Measured ({unit})", values=ticks))
    y = alt.Y("predicted:Q", scale=scale, axis=encodings.number_axis("Predicted", values=ticks))
    perfect = encodings.chart({"measured": end, "predicted": end} for end in scale.to_dict()["domain"])
    runs = (
        alt.Chart()
        .mark_point(size=28, opacity=0.75)
        .encode(
            x=x,
            y=y,
            color=encodings.colour("platform", colours),
            tooltip=[
                alt.Tooltip("platform:N", title="Platform"),
                *(
                    alt.Tooltip(f"{field}:Q", title=field.title(), format=",.3~r")
                    for field in ("measured", "predicted")
                ),
            ],
        )
    )
    title = f"{METRIC_NAMES[score.metric]}: half of the predictions are within {formats.percent(score.median_error)}"
    return Figure(
        title=title,
        chart=encodings.layered(values, perfect.mark_line(color=MUTED, strokeWidth=1).encode(x=x, y=y), runs),
        alt_text=f"Scatter plot of predicted against measured, for {formats.count(len(points), 'run')}. {title}.",
        legend=colours,
        note=f"{formats.count(len(points), 'run')}, on log scales. The line is a perfect prediction.",
    )
