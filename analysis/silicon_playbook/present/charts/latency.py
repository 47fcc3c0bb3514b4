"""What memory bandwidth allows, what to expect, and what speed costs. Each chart is of one workload's replicas."""

from typing import Any

import altair as alt
import pandas as pd

from silicon_playbook import formats
from silicon_playbook.formulas.units import MS_PER_SECOND
from silicon_playbook.narrative import performance as words
from silicon_playbook.present import show
from silicon_playbook.present.charts import encodings
from silicon_playbook.present.charts.colours import INK, MUTED, fleet_colours, platform_colour, series_colours
from silicon_playbook.present.charts.figure import Figure
from silicon_playbook.report import Report

_GB_PER_TB = 1000
_MOST_CURVES = 4
_SLOWEST_SHOWN = 3
"""Times the limit."""


def floor_and_expected(replicas: pd.DataFrame) -> Figure:
    """Needs replicas with a `tpot_ms`, the leading plan's first."""
    listed, colours = show.rows(replicas.drop_duplicates("fleet")), fleet_colours(replicas)
    first, unit, limit_ms = listed[0], listed[0].unit, listed[0].limit_ms
    values = [
        {
            "label": replica.fleet,
            "platform": replica.platform_name,
            "value": replica.tpot_ms,
            "low": replica.tpot_p10_ms,
            "high": replica.tpot_p90_ms,
            "floor": replica.floor_ms,
            "figure": formats.milliseconds(replica.tpot_ms),
            "range": formats.between(*map(formats.milliseconds, (replica.tpot_p10_ms, replica.tpot_p90_ms))),
        }
        for replica in listed
    ]
    labels = [str(row["label"]) for row in values]
    chart = encodings.ranged_bars(values, encodings.number_axis(f"Time {words.per_output(unit)} (ms)"), colours)
    floors = encodings.chart(row for row in values if row["floor"]).mark_point(shape="diamond", color=INK, size=90)
    y = encodings.rows("label", labels, spare=encodings.FIGURE_WIDTH)
    chart += floors.encode(x="floor:Q", y=y)
    if limit_ms:
        chart += encodings.limit_across_rows(limit_ms, labels, y)
    return Figure(
        title=words.expected_time(first),
        chart=chart,
        alt_text=f"Bar chart of the expected time for a {unit}. "
        + " ".join(f"{row['label']}: {row['figure']}." for row in values),
        legend=colours,
        note="Bars are the expected time, and lines its 80% range."
        + (" Diamonds are the floor that memory bandwidth sets." if any(row["floor"] for row in values) else "")
        + (" The dashed line is your limit." if limit_ms else ""),
        height=encodings.rows_height(row["label"] for row in values),
    )


def roofline(replica: Any, curve: pd.DataFrame) -> Figure | None:
    """None where the peak or the bandwidth is not known."""
    peak, ridge, bandwidth = replica.peak_tflops, replica.ridge, replica.bandwidth_gb_s
    points = show.rows(curve.query("intensity_flops_per_byte > 0 and achieved_tflops_per_chip > 0"))
    if not (peak and ridge and bandwidth and points):
        return None
    intensities = [point.intensity_flops_per_byte for point in points]
    x_scale, x_ticks = encodings.log_scale([*intensities, ridge / 4, ridge * 4])
    left, right = x_scale.to_dict()["domain"]
    roof = [{"intensity": x, "tflops": min(peak, x * bandwidth / _GB_PER_TB)} for x in (left, ridge, right)]
    y_scale, y_ticks = encodings.log_scale(
        [roof[0]["tflops"], peak * 1.5, *(p.achieved_tflops_per_chip for p in points)]
    )
    x = alt.X(
        "intensity:Q",
        scale=x_scale,
        axis=encodings.number_axis("FLOPs for each byte read (log scale)", values=x_ticks),
    )
    y = alt.Y("tflops:Q", scale=y_scale, axis=encodings.number_axis("TFLOPS a chip (log scale)", values=y_ticks))
    values = [
        {
            "intensity": point.intensity_flops_per_byte,
            "tflops": point.achieved_tflops_per_chip,
            "users": formats.whole(point.concurrency),
            "figure": formats.number(point.achieved_tflops_per_chip),
        }
        for point in points
    ]
    colour = platform_colour(replica.platform)
    achieved = alt.Chart().mark_line(color=colour, point=alt.OverlayMarkDef(color=colour, size=36))
    chosen = [row for row, point in zip(values, points, strict=True) if point.concurrency == replica.concurrency]
    ridge_text = f"ridge at {formats.number(ridge)}"
    chart = encodings.layered(
        values,
        encodings.chart(roof).mark_line(color=MUTED).encode(x=x, y=y),
        encodings.chart([{**roof[1], "text": ridge_text}])
        .mark_text(dy=-10, color=MUTED)
        .encode(x=x, y=y, text="text:N"),
        achieved.encode(x=x, y=y, tooltip=encodings.tooltip(users="At once", figure="TFLOPS a chip")),
        encodings.rings(chosen).encode(x=x, y=y),
    )
    intensity = formats.number(replica.intensity_flops_per_byte)
    return Figure(
        title=words.ceiling(replica),
        chart=chart,
        alt_text=f"Roofline with its {ridge_text} FLOPs a byte and a peak of {formats.number(peak)} TFLOPS. "
        f"The chosen load works at {intensity} FLOPs a byte.",
        legend={
            "The most that the chip allows": MUTED,
            "Expected, as more requests share a batch" if len(points) > 1 else "Expected": colour,
        },
        note="Left of the ridge a chip waits for memory; right of it, for arithmetic."
        + (" The ring marks the load chosen." if chosen else ""),
        height=240,
    )


def speed_against_cost(report: Report, replicas: pd.DataFrame, curves: pd.DataFrame) -> Figure | None:
    """None where no replica has a priced curve. Batches that are far too slow to matter are left out."""
    first = show.rows(replicas)[0]
    own = replicas.head(_MOST_CURVES).drop_duplicates("fleet")[["fleet", "platform", "concurrency"]]
    points = curves.join(own.rename(columns={"concurrency": "chosen"}), on="replica", how="inner")
    points = points[points["cost_per_million_output_tokens"] > 0]
    points = points[points["tpot_ms"] <= _SLOWEST_SHOWN * first.limit_ms] if first.limit_ms else points
    points = points[points.duplicated("replica", keep=False)]
    if points.empty:
        return None
    drawn = pd.DataFrame(
        {
            "label": points["fleet"],
            "speed": MS_PER_SECOND / points["tpot_ms"],
            "cost": points["cost_per_million_output_tokens"],
            "users": points["concurrency"].map(formats.whole),
            "figure": points["cost_per_million_output_tokens"].map(report.money),
        }
    )
    unit = first.unit
    units = "output tokens" if unit == "token" else f"{unit}s"
    x_scale, x_ticks = encodings.log_scale(drawn["speed"])
    y_scale, y_ticks = encodings.log_scale(drawn["cost"])
    x_axis = encodings.number_axis(f"{formats.capitalised(unit)}s a second for one user (log scale)", values=x_ticks)
    y_axis = encodings.money_axis(f"Cost of a million {units} (log scale)", report.result.currency, values=y_ticks)
    x, y = alt.X("speed:Q", scale=x_scale, axis=x_axis), alt.Y("cost:Q", scale=y_scale, axis=y_axis)
    colours = series_colours(dict(zip(points["fleet"], points["platform"], strict=True)))
    lines = (
        alt.Chart()
        .mark_line(point=alt.OverlayMarkDef(size=24))
        .encode(
            x=x,
            y=y,
            color=encodings.colour("label", colours),
            tooltip=encodings.tooltip(label="Replica", users="At once", figure="A million cost"),
        )
    )
    layers = [lines, encodings.rings(drawn[points["concurrency"] == points["chosen"]]).encode(x=x, y=y)]
    least_speed = MS_PER_SECOND / first.limit_ms if first.limit_ms else 0
    limited = least_speed > x_scale.to_dict()["domain"][0]
    if limited:
        layers.append(encodings.limit_line(least_speed))
    label = next(iter(colours))
    leading = show.rows(drawn[drawn["label"] == label])
    fastest, cheapest = max(leading, key=lambda point: point.speed), min(leading, key=lambda point: point.cost)
    title = words.price_of_speed(label, unit, fastest.speed / cheapest.speed, fastest.cost / cheapest.cost)
    return Figure(
        title=title,
        chart=encodings.layered(drawn, *layers),
        alt_text=f"Line chart of cost against one user’s speed, for {formats.listing(colours)}. {title}.",
        legend=colours,
        note="Each point is a batch size, with the replica never idle. Rings mark the batches chosen."
        + (" Left of the dashed line is slower than your limit." if limited else ""),
        height=280,
    )
