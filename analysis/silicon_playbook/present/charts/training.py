"""Where a training step's time goes, how long a run takes, and how the work scales."""

from collections.abc import Sequence
from typing import Any

import altair as alt
import pandas as pd

from silicon_playbook import formats
from silicon_playbook.narrative import performance as words
from silicon_playbook.present import show
from silicon_playbook.present.charts import encodings
from silicon_playbook.present.charts.colours import GREY, PAPER, fleet_colours, part_colours, platform_colour
from silicon_playbook.present.charts.figure import Figure

_SERIES = {True: "Same batch on more chips (strong scaling)", False: "Batch grows with the fleet (weak scaling)"}


def step_breakdown(runs: pd.DataFrame, parts: pd.DataFrame) -> Figure:
    """`runs` are one workload's, with the leading plan's first. `parts` has a `run`, a `part` and its `seconds`."""
    parts = parts.join(runs["fleet"], on="run", how="inner")
    parts["part"] = parts["part"].map(formats.part_name)
    colours = part_colours(parts["part"])
    step = parts.groupby("run")["seconds"].transform("sum")
    drawn = pd.DataFrame(
        {
            "label": parts["fleet"] + ": " + step.map(formats.number) + " s a step",
            "part": parts["part"],
            "order": parts["part"].map(list(colours).index),
            "share": parts["seconds"] / step,
            "figure": (parts["seconds"] / step).map(formats.percent),
        }
    )[parts["seconds"] > 0]
    labels = list(drawn["label"].unique())
    colours = {name: colour for name, colour in colours.items() if name in set(drawn["part"])}
    bars = (
        encodings.chart(drawn)
        .mark_bar(stroke=PAPER, strokeWidth=0.5)
        .encode(
            x=alt.X("share:Q", axis=encodings.percent_axis("Share of a step"), scale=alt.Scale(domain=[0, 1])),
            y=encodings.rows("label", labels),
            color=encodings.colour("part", colours),
            order="order:Q",
            tooltip=encodings.tooltip(label="Fleet", part="Part", figure="Share"),
        )
    )
    (largest,) = show.rows(drawn[drawn["label"] == labels[0]].nlargest(1, "share"))
    return Figure(
        title=words.largest_part_of_a_step(show.rows(runs.loc[[parts["run"].iloc[0]]])[0], largest.part, largest.share),
        chart=bars,
        alt_text="Stacked bars of a step’s time. "
        + " ".join(f"{row.label}, {row.part}: {row.figure}." for row in show.rows(drawn)),
        legend=colours,
        height=encodings.rows_height(labels),
    )


def both_mfus(runs: pd.DataFrame) -> Figure:
    """A bar for each run's `mfu`, over a pale one for its `benchmark_mfu`."""
    colours, labels = fleet_colours(runs), list(runs["name"])
    drawn = runs[["name", "platform_name", "mfu", "benchmark_mfu"]]
    axis, y = encodings.percent_axis("MFU", tickCount=5), encodings.rows("name", labels)
    bars = alt.Chart().encode(y=y, color=encodings.colour("platform_name", colours))
    solid = bars.mark_bar().encode(x=alt.X("mfu:Q", axis=axis, stack=False))
    pale = bars.mark_bar(opacity=0.3).encode(x=alt.X("benchmark_mfu:Q", axis=axis, stack=False))
    title = words.real_and_benchmark_mfu(list(runs["mfu"]), list(runs["benchmark_mfu"]))
    return Figure(
        title=title,
        chart=encodings.layered(drawn, pale, solid),
        alt_text=f"{title}. The figures are in the table below.",
        legend=colours,
        note="Solid bars are the real run, and pale bars the benchmark.",
        height=encodings.rows_height(labels),
    )


def days_against_deadline(runs: pd.DataFrame) -> Figure:
    """`runs` are one workload's, with the leading plan's first."""
    first = show.rows(runs)[0]
    values = [
        {
            "label": run.fleet,
            "platform": run.platform_name,
            "value": run.days,
            "low": run.days_p10,
            "high": run.days_p90,
            "figure": formats.days(run.days),
            "range": formats.between(formats.days(run.days_p10), formats.days(run.days_p90)),
        }
        for run in show.rows(runs)
    ]
    labels, colours = list(runs["fleet"]), fleet_colours(runs)
    y = encodings.rows("label", labels, spare=encodings.FIGURE_WIDTH)
    bars = encodings.ranged_bars(values, encodings.number_axis("Days"), colours)
    return Figure(
        title=words.time_against_deadline(first),
        chart=bars + encodings.limit_across_rows(first.deadline_days, labels, y),
        alt_text="Bar chart of days to train. " + " ".join(f"{row['label']}: {row['figure']}." for row in values),
        legend=colours,
        note="Bars are the central case, and lines its 80% range. The dashed line is your deadline.",
        height=encodings.rows_height(labels),
    )


def scaling(run: Any, points: pd.DataFrame) -> Figure:
    """`run` is a row of the runs, and `points` are its own. Needs at least two with the same batch."""
    colours = {_SERIES[True]: platform_colour(run.platform), _SERIES[False]: GREY}
    drawn = points.assign(
        series=points["same_batch"].map(_SERIES),
        size=points["chips"].map(formats.whole),
        figure=points["mfu"].map(formats.percent),
    ).sort_values("same_batch", kind="stable")
    sizes = sorted(map(int, points["chips"].unique()))
    scale, _ = encodings.log_scale(sizes)
    axis = encodings.number_axis(f"{run.accelerator_name} chips (log scale)", values=_spaced(sizes))
    lines = (
        alt.Chart()
        .mark_line(point=alt.OverlayMarkDef(size=36))
        .encode(
            x=alt.X("chips:Q", scale=scale, axis=axis),
            y=alt.Y("mfu:Q", axis=encodings.percent_axis("MFU", tickCount=5)),
            color=encodings.colour("series", colours),
            tooltip=encodings.tooltip(series="Case", size="Chips", figure="MFU"),
        )
    )
    ring = encodings.rings([{"chips": run.chips, "mfu": run.mfu}]).encode(x="chips:Q", y="mfu:Q")
    *smaller, last = show.rows(points[points["same_batch"]])
    first = next((point for point in smaller if point.chips == run.chips), smaller[0])
    title, remark = words.scaling(last.chips / first.chips, last.tokens_per_second / first.tokens_per_second)
    ends = ((name, show.rows(series)) for name, series in drawn.groupby("series", sort=False))
    return Figure(
        title=title,
        chart=encodings.layered(drawn[["series", "chips", "mfu", "size", "figure"]], lines, ring),
        alt_text="Line chart of MFU against chips. "
        + " ".join(
            f"{name}: from {rows[0].figure} on {formats.count(rows[0].chips, 'chip')} "
            f"to {rows[-1].figure} on {rows[-1].size}."
            for name, rows in ends
        ),
        legend=colours,
        note=f"The title compares {formats.count(first.chips, 'chip')} with "
        f"{formats.whole(last.chips)}. The ring marks the fleet chosen.{remark}",
        height=220,
    )


def _spaced(sizes: Sequence[int]) -> list[int]:
    """Those at least half as large again as the last, so that labels do not collide."""
    ticks = [sizes[0]]
    for size in sizes:
        if size >= 1.5 * ticks[-1]:
            ticks.append(size)
    return ticks
