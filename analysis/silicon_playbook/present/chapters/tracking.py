"""Tracking: is the approved plan costing what it was forecast to, and where will it end?"""

from datetime import date, timedelta
from functools import partial

import pandas as pd

from silicon_playbook import formats
from silicon_playbook.narrative import tracking as words
from silicon_playbook.present import blocks, show
from silicon_playbook.present.blocks import Html, Tile
from silicon_playbook.present.charts import encodings
from silicon_playbook.present.charts import tracking as charts
from silicon_playbook.report import Report
from silicon_playbook.result.performance import Interval
from silicon_playbook.result.tables.tracking import TrackingTables
from silicon_playbook.result.tracking import Tracking

_MOST_CHARTS = 4
_RANGES = {
    "draws": "The range is the 10th to the 90th percentile of the approved version’s simulated outcomes. Where only "
    "some lines or days are tracked, it is scaled to their share of the forecast.",
    "total": "The approved version kept no range by month, so the range of its total cost is scaled to each month.",
}


def answer(report: Report) -> Html:
    if (tracking := report.tracking) is None:
        return blocks.lead("Nothing is tracked yet. Approve a version, and give `playbook track` a bill or a sheet.")
    money, budget = partial(formats.money, currency=tracking.currency), tracking.budget
    return blocks.join(
        blocks.lead(words.headline(tracking)),
        blocks.tiles(
            Tile("Spent so far", money(tracking.actual), f"against {money(tracking.forecast)}")
            if tracking.months
            else None,
            Tile("Estimate to the end", money(tracking.estimate), f"by {_last_day(tracking.end)}"),
            Tile("Approved spend", money(tracking.approved_spend), f"in version {tracking.approved_version}"),
            None if budget is None else Tile("Budget", money(budget), _room(tracking.estimate, budget, tracking)),
        ),
        blocks.paragraph(words.so_far(tracking), words.split(tracking), words.load(tracking)),
        blocks.paragraph(words.to_the_end(tracking)),
        blocks.paragraph(
            f"The forecast is that of {formats.quoted(tracking.plan_label)} in version {tracking.approved_version},",
            f"which was approved on {formats.day(tracking.approved_on)}. Spend is cash paid out, before resale and",
            "tax relief.",
            "These figures are confidential, so the proposal is never published." if tracking.confidential else None,
        ),
        blocks.callout("Bear in mind", blocks.bullets(tracking.notes), tone="caution") if tracking.notes else None,
    )


def _room(estimate: float, budget: float, tracking: Tracking) -> str:
    return f"{formats.money(abs(budget - estimate), tracking.currency)} {'short' if estimate > budget else 'to spare'}"


def _last_day(end: date) -> str:
    return formats.day(end - timedelta(days=1))


def _days(frame: pd.DataFrame) -> list[str]:
    """A calendar month by its name, and any other period by its days."""
    return [
        formats.month(first.date()) if first.day == end.day == 1 else f"{formats.day(first.date())} to {_last_day(end)}"
        for first, end in zip(frame["first"], frame["end"], strict=True)
    ]


def spend(report: Report, months: pd.DataFrame) -> Html:
    """Rows of `TrackingTables.months`, with their `difference`."""
    if (tracking := report.tracking) is None or months.empty:
        return blocks.NOTHING
    currency, money = tracking.currency, partial(formats.money, currency=tracking.currency)
    calendar = months.assign(first=months["first"].dt.to_period("M").dt.start_time)
    totals = calendar.groupby("first", as_index=False)[["forecast", "low", "high", "actual"]].sum()
    compared = [
        blocks.Row((one.scope, f"A {one.source}", formats.capitalised(words.lines_of(one))))
        for one in tracking.comparisons
    ]
    return blocks.join(
        charts.by_month(totals, _finding(totals), encodings.money_axis("Spend", currency, tickCount=5), money).html(),
        blocks.note(_RANGES[tracking.ranges_from]),
        show.table(
            months.assign(when=_days(months), scope=months["scope"] if months["scope"].nunique() > 1 else None),
            "Spend by month",
            when="Month",
            scope="On",
            forecast=("Forecast", partial(_in_full, currency=currency)),
            actual=("Actual", partial(_in_full, currency=currency)),
            difference=("Difference", partial(_change, currency=currency)),
        ),
        blocks.table("What the figures are held against", ("Spend", "From", "Lines of the forecast"), compared),
        blocks.note("A bill counts only for the plan’s chips and tokens.", words.BILL_BASIS)
        if any(one.source == "bill" for one in tracking.comparisons)
        else None,
    )


def _finding(totals: pd.DataFrame) -> str:
    return words.months_in_range(
        [
            (row.first.date(), row.actual, row.forecast, Interval(low=row.low, high=row.high))
            for row in show.rows(totals)
        ]
    )


def _in_full(amount: float, currency: str) -> str:
    """To the nearest whole unit."""
    return (formats.MINUS if round(amount) < 0 else "") + formats.currency_sign(currency) + formats.whole(abs(amount))


def _change(amount: float, currency: str) -> str:
    return ("+" if round(amount) > 0 else "") + _in_full(amount, currency)


def split(report: Report, months: pd.DataFrame, quantities: pd.DataFrame) -> Html:
    """Rows of `TrackingTables.months`, and those of `quantities` with their `volume` effect."""
    if (tracking := report.tracking) is None or months.empty:
        return blocks.NOTHING
    currency, change = tracking.currency, partial(_change, currency=tracking.currency)
    figure = charts.causes({name: float(months[name].sum()) for name in words.EFFECTS}, words.size(tracking), currency)
    shown = {name: (title, change) for name, title in words.EFFECTS.items() if months[name].round().any()}
    dated = months.assign(when=_days(months), scope=months["scope"] if months["scope"].nunique() > 1 else None)
    return blocks.join(
        figure.html() if figure else blocks.paragraph(words.split(tracking) or "There is no difference to explain."),
        show.table(dated, "The difference, by cause", when="Month", scope="On", **shown) if figure else None,
        blocks.folded("The arithmetic", _volume_table(quantities.join(dated["when"], on="variance"), currency)),
        show.against_record(months, TrackingTables(tracking).months, price="price", volume="volume effects"),
    )


def _volume_table(quantities: pd.DataFrame, currency: str) -> Html:
    return show.table(
        quantities.assign(what=quantities["what"] + ", " + quantities["unit"]),
        "The volume effect, worked out",
        what="Quantity",
        when="Month",
        forecast="Forecast",
        actual="Paid for",
        unit_cost=("Forecast cost of each", partial(formats.money, currency=currency, digits=4)),
        volume=("Volume", partial(_change, currency=currency)),
    )


def load(report: Report, loads: pd.DataFrame) -> Html:
    """Rows of `TrackingTables.loads`, with their `ratio` to the forecast."""
    if report.tracking is None:
        return blocks.NOTHING
    if loads.empty:
        return blocks.paragraph("No load was given. Add a column of requests, tokens or chip-hours to the sheet.")
    series = loads.groupby(["what", "unit"], sort=False)
    figures = []
    for _, own in list(series)[:_MOST_CHARTS]:
        what, unit = own["what"].iloc[0], own["unit"].iloc[0]
        weights = (own["end"] - own["first"]).dt.days if unit.endswith("a second") else 1
        planned, actual = ((own[side] * weights).sum() for side in ("forecast", "actual"))
        title = words.load_against_forecast(what, unit, actual, planned)
        axis = encodings.number_axis(formats.capitalised(unit), tickCount=4)
        figures.append(charts.by_month(own, title, axis, formats.compact).html())
    return blocks.join(
        *figures,
        blocks.folded(
            "The figures",
            show.table(
                loads.assign(when=_days(loads), what=loads["what"] + ", " + loads["unit"]),
                "Load by month",
                when="Month",
                what="Load",
                forecast="Forecast",
                actual="Actual",
                ratio=("Of the forecast", show.share),
            ),
        ),
    )


def estimate(report: Report, steps: pd.Series, months: pd.DataFrame, ahead: pd.DataFrame) -> Html:
    """The amounts that add up to the estimate, by name, and rows of `TrackingTables.months` and `ahead`."""
    if (tracking := report.tracking) is None:
        return blocks.NOTHING
    tables, in_full = TrackingTables(tracking), partial(_in_full, currency=tracking.currency)
    rows = [blocks.Row((str(name), in_full(amount))) for name, amount in steps.items() if round(amount)]
    trends = ahead.groupby("scope", as_index=False, sort=False).agg(
        months=("months", "max"),
        price=("price", "max"),
        volume=("volume", "max"),
        forecast=("forecast", "sum"),
        load_change=("load_change", "sum"),
        estimate=("estimate", "sum"),
    )
    money = partial(formats.money, currency=tracking.currency)
    return blocks.join(
        charts.to_the_end(_path(tables.to_date, months, ahead, tracking), tracking).html(),
        blocks.table(
            "The estimate to the end",
            ("Step", "Amount"),
            [*rows, blocks.Row(("Estimate", in_full(steps.sum())), highlight=True)],
            numeric=[1],
        ),
        show.table(
            trends if trends["load_change"].any() else trends.assign(load_change=None),
            "Running costs still to come, at their recent trend",
            scope="Spend",
            months="Months seen",
            forecast=("Forecast", money),
            load_change=("Load adds", money),
            price=("Price ratio", show.exact),
            volume=("Volume ratio", show.exact),
            estimate=("Estimate", money),
        ),
        blocks.paragraph(words.total_cost(tracking, steps.sum())),
        show.against_record(
            pd.DataFrame({"estimate": [steps.sum()]}),
            pd.DataFrame({"estimate": [tracking.estimate]}),
            estimate="estimate",
        ),
    )


def _path(to_date: pd.DataFrame, months: pd.DataFrame, ahead: pd.DataFrame, tracking: Tracking) -> pd.DataFrame:
    """The forecast's running total, moved by each difference and then by each trend."""
    moves = pd.concat(
        [
            (months["actual"] - months["forecast"]).groupby(months["end"]).sum(),
            (ahead["estimate"] - ahead["forecast"]).groupby(ahead["end"]).sum(),
        ]
    )
    seen = to_date["end"] <= (months["end"].max() if len(months) else to_date["end"].min())
    totals = to_date["forecast"] + [moves[moves.index <= end].sum() for end in to_date["end"]]
    is_later = ~seen | (to_date["end"] == to_date["end"].max())
    # What was paid early is not paid back: the total stands still until the forecast has caught up.
    totals += is_later * tracking.still_due
    floor = min(totals[seen].iloc[-1], totals.iloc[-1])
    return to_date.assign(estimate=totals.where(seen, totals.clip(lower=floor)), seen=seen)
