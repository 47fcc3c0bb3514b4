"""How rents have moved before, beside the path that this proposal takes for them."""

import pandas as pd

from silicon_playbook import formats
from silicon_playbook.inputs.catalogue import PastPrice, load_references
from silicon_playbook.inputs.prices.providers import provider_name
from silicon_playbook.present import blocks, show
from silicon_playbook.present.blocks import Html
from silicon_playbook.present.charts.price_history import price_history
from silicon_playbook.report import Report
from silicon_playbook.result.confidence import PRICE_CHANGE
from silicon_playbook.result.tables.frames import columns_of, frame

_LEAST_HISTORY = 10
"""Sightings of an accelerator's rent, below which a chart of them says little."""
_STAND_IN = "h100-sxm"


def rent_history() -> pd.DataFrame:
    """The catalogue's sightings of on-demand rents: one row an `accelerator`, a `provider` and a day."""
    return frame(map(vars, load_references().price_history), columns_of(PastPrice)).query("term == 'on-demand'")


def past_prices(report: Report, history: pd.DataFrame | None = None) -> Html:
    """Rows of `rent_history()`. Only where a plan pays a price that moves."""
    history = rent_history() if history is None else history
    plans = report.plans_in_view
    if history.empty or not any(item.price_month is not None for plan in plans for item in plan.items):
        return blocks.NOTHING
    sightings = history["accelerator"].value_counts()
    in_view = (placement.accelerator for plan in plans for placement in plan.placements)
    chosen = next((name for name in in_view if sightings.get(name, 0) >= _LEAST_HISTORY), None)
    shown = chosen or (_STAND_IN if _STAND_IN in sightings else str(sightings.idxmax()))
    prices = history[history["accelerator"] == shown]
    name = report.inputs.catalogue.accelerators[shown].name
    figure = price_history(name, prices)
    path = report.result.variable(PRICE_CHANGE)
    spread = "" if path.low == path.high else f", with an 80% range of {formats.variable_range(path)}"
    rows = (
        [
            formats.day(p.as_of),
            provider_name(p.provider),
            formats.money(p.usd_per_chip_hour, "USD"),
            blocks.source(p.source),
        ]
        for p in show.rows(prices)
    )
    return blocks.join(
        blocks.paragraph(
            blocks.join(
                "This proposal has rents and per-token fees changing by ",
                blocks.input_link(formats.variable_value(path), PRICE_CHANGE),
                f"{spread}.",
            ),
            None
            if chosen
            else f"The catalogue has too little history for the shortlist’s hardware, so {name} stands in.",
        ),
        figure.html() if figure else None,
        blocks.folded(
            "The prices and their sources",
            blocks.table(f"{name}, on demand", ["Seen on", "Provider", "A chip-hour", "Source"], rows, numeric=[2]),
        ),
    )
