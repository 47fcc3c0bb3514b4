"""The cheapest way to run one workload on each accelerator."""

import altair as alt
import pandas as pd

from silicon_playbook.narrative.options import cheapest_alone
from silicon_playbook.present import show
from silicon_playbook.present.charts import encodings
from silicon_playbook.present.charts.colours import platform_colours
from silicon_playbook.present.charts.figure import Figure
from silicon_playbook.report import Report


def option_costs(report: Report, cheapest: pd.DataFrame) -> Figure:
    """Returns a bar for each row of `tables.options`. It needs two or more, best first, each with a `label`."""
    options = show.rows(cheapest)
    colours = platform_colours(report, (option.platform for option in options))
    values = [
        {
            "label": option.label,
            "platform": report.platform_name(option.platform),
            "cost": option.expected_cost,
            "figure": report.money(option.expected_cost),
        }
        for option in options
    ]
    y = encodings.rows("label", [str(row["label"]) for row in values], spare=encodings.FIGURE_WIDTH)
    bars = (
        alt.Chart()
        .mark_bar()
        .encode(
            x=alt.X("cost:Q", axis=encodings.money_axis("Expected cost", report.result.currency)),
            y=y,
            color=encodings.colour("platform", colours),
            tooltip=encodings.tooltip(label="Option", figure="Expected cost"),
        )
    )
    first, second, *_ = options
    lead = second.expected_cost - first.expected_cost
    return Figure(
        title=cheapest_alone(first.accelerator_name, first.workload, lead, report.result.currency),
        chart=encodings.layered(values, bars, encodings.row_figures(y)),
        alt_text="Bar chart of expected cost. " + " ".join(f"{row['label']}: {row['figure']}." for row in values),
        legend=colours,
        height=encodings.rows_height(row["label"] for row in values),
    )
