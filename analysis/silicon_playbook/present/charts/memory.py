"""How many chips of each kind it takes just to hold a workload."""

import altair as alt
import pandas as pd

from silicon_playbook import formats
from silicon_playbook.narrative import workloads as words
from silicon_playbook.present import show
from silicon_playbook.present.charts import encodings
from silicon_playbook.present.charts.colours import platform_colours
from silicon_playbook.present.charts.figure import Figure
from silicon_playbook.report import Report


def memory_fit(report: Report, memory_fits: pd.DataFrame, needed_gb: float, noun: str) -> Figure:
    """One workload's rows of `tables.memory_fits`. `noun` is a chip or a device."""
    fits = show.rows(memory_fits.sort_values("chip_memory_gb", ascending=False, kind="stable"))
    colours = platform_colours(report, (fit.platform for fit in fits))
    values = [
        {
            "label": f"{fit.accelerator_name}, {formats.gigabytes(fit.chip_memory_gb)}",
            "platform": report.platform_name(fit.platform),
            "memory": fit.chip_memory_gb,
            "figure": formats.count(fit.least_chips, noun),
        }
        for fit in fits
    ]
    y = encodings.rows("label", [str(row["label"]) for row in values], spare=encodings.FIGURE_WIDTH)
    bars = (
        alt.Chart()
        .mark_bar()
        .encode(
            x=alt.X("memory:Q", axis=encodings.number_axis(f"Memory on one {noun} (GB)")),
            y=y,
            color=encodings.colour("platform", colours),
            tooltip=encodings.tooltip(label="Accelerator", figure="Needs at least"),
        )
    )
    layers = [bars, encodings.row_figures(y)]
    in_scale = needed_gb <= 2 * fits[0].chip_memory_gb
    if in_scale:
        layers.append(encodings.limit_across_rows(needed_gb, (row["label"] for row in values), y))
    return Figure(
        title=words.memory_fit(needed_gb, fits[0].least_chips, fits[-1].least_chips, noun),
        chart=encodings.layered(values, *layers),
        alt_text=f"Bar chart of the memory on one {noun}, with the number needed. "
        + " ".join(f"{row['label']}: {row['figure']}." for row in values),
        legend=colours,
        note="The dashed line is the memory needed." if in_scale else "",
        height=encodings.rows_height(row["label"] for row in values),
    )
