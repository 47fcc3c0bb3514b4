"""The kept figures and an approved forecast in, a `Tracking` out."""

from collections.abc import Iterator, Sequence
from datetime import date
from functools import partial

import numpy as np

from silicon_playbook import formats
from silicon_playbook.inputs.actuals.entries import ActualEntry
from silicon_playbook.result.performance import Interval
from silicon_playbook.result.tracking import Comparison, ToDate, Tracking
from silicon_playbook.tracking.estimate import estimate
from silicon_playbook.tracking.forecast import Forecast
from silicon_playbook.tracking.loads import load_ratios, served
from silicon_playbook.tracking.notes import Notes
from silicon_playbook.tracking.quantities import hours_used, measure
from silicon_playbook.tracking.scopes import matched
from silicon_playbook.tracking.variance import Month


def compare(kept: Sequence[ActualEntry], forecast: Forecast, version: int, approved_on: date) -> Tracking | None:
    """None if no figure lies within the approved horizon."""
    plan, notes = forecast.plan, list[str]()
    if not (entries := _usable(kept, forecast, notes)):
        return None
    spends, hours = ([entry for entry in entries if entry.measure == measure] for measure in ("spend", "chip_hours"))
    loads = served(entries, forecast)
    rows, ratios = matched(spends, forecast), load_ratios(loads)
    spent_until = max(entry.end for entry in spends or entries)
    on_reading = partial(estimate, rows, measure(rows, hours, loads, forecast), ratios, spent_until, forecast)
    taken, to_date = on_reading(), _to_date(entries, forecast)
    months, to_come = taken.months, taken.to_come
    notes += Notes(taken, lambda otherwise: on_reading(otherwise).total, forecast)

    def total(field: str) -> float:
        return float(sum(getattr(month.variance, field) for month in months))

    return Tracking(
        proposal=forecast.result.proposal.id,
        approved_version=version,
        approved_on=approved_on,
        plan_label=plan.label,
        currency=forecast.result.currency,
        start=forecast.start,
        end=forecast.end,
        until=max(entry.end for entry in entries),
        confidential=any(entry.confidential for entry in entries),
        actual=total("actual"),
        forecast=total("forecast"),
        forecast_interval=_interval(months, next(point for point in to_date if point.end == spent_until), forecast),
        difference=taken.difference,
        price_effect=total("price"),
        volume_effect=total("volume"),
        timing_effect=total("timing"),
        unsplit=total("unsplit"),
        approved_spend=plan.spend,
        approved_interval=forecast.interval,
        ranges_from="draws" if plan.spend_ranges else "total",
        budget=forecast.inputs.profile.finance.budget,
        still_due=taken.still_due,
        trend_effect=taken.trend_effect,
        estimate=taken.total,
        approved_tco=plan.tco,
        estimated_tco=plan.tco + taken.total - plan.spend,
        load_ratios=ratios,
        months=tuple(month.variance for month in months),
        quantities=tuple(quantity for month in months for quantity in month.measured.quantities),
        loads=(*(month.load for month in loads), *hours_used(hours, forecast)),
        trends=tuple(to_come.trends),
        ahead=tuple(to_come.ahead),
        to_date=tuple(to_date),
        comparisons=tuple(_comparisons(months, forecast)),
        notes=tuple(dict.fromkeys(notes)),
    )


def _usable(kept: Sequence[ActualEntry], forecast: Forecast, notes: list[str]) -> list[ActualEntry]:
    """In order of date, and in the approved currency. Others were tracked under another approval."""
    baseline, entries, outside = forecast.baseline, [], set()
    for entry in sorted(kept, key=lambda entry: entry.first):
        if entry.first < baseline.start or entry.end > baseline.end:
            outside.add(entry.first)
        elif entry.currency not in (None, baseline.currency, "USD"):
            notes.append(f"Spend in {entry.currency} is left out, since the approved version has no rate for it.")
        elif entry.workload and entry.workload not in baseline.workloads:
            notes.append(
                f"Figures for {formats.quoted(entry.workload)} are left out: the approved plan has no such work."
            )
        else:
            entries.append(entry.model_copy(update={"value": entry.value * baseline.rate(entry.currency)}))
    if outside:
        notes.append(f"Figures for {formats.month_spans(outside)} are left out: they are outside the approved horizon.")
    return entries


def _to_date(entries: Sequence[ActualEntry], forecast: Forecast) -> list[ToDate]:
    """At the start, at the end of each month that is tracked, and at the end of each of the plan's other months."""
    first, last = min(entry.first for entry in entries), max(entry.end for entry in entries)
    days = {day for day in forecast.opens[:-1] if not first < day < last} | {entry.end for entry in entries}
    points = []
    for day in sorted(days):
        # What is settled at the end of the horizon counts on its last day.
        end = forecast.opens[-1] if day == forecast.end else day
        spent = float((forecast.cash * forecast.weights(forecast.start, end)).sum())
        low, high = forecast.range_to_date[:, max(sum(opens < end for opens in forecast.opens) - 1, 0)] * spent
        points.append(ToDate(end=day, forecast=spent, low=low, high=high))
    return points


def _interval(months: Sequence[Month], so_far: ToDate, forecast: Forecast) -> Interval:
    """The range to date, scaled to the tracked lines by their share of the forecast before credits."""
    expected = sum(month.variance.forecast for month in months)
    own = expected + sum((forecast.credits * month.row.weights).sum() for month in months)
    whole = so_far.forecast + (forecast.credits * forecast.weights(forecast.start, so_far.end)).sum()
    scale = own / whole if whole > 0.01 else 0.0
    low, high = (max(expected + (end - so_far.forecast) * scale, 0.0) for end in (so_far.low, so_far.high))
    return Interval(low=low, high=high)


def _comparisons(months: Sequence[Month], forecast: Forecast) -> Iterator[Comparison]:
    for scope, source in dict.fromkeys((month.row.scope, month.row.entry.source) for month in months):
        own = [month.row.streams for month in months if (month.row.scope, month.row.entry.source) == (scope, source)]
        lines = {stream.line for stream, held in zip(forecast.streams, np.any(own, axis=0), strict=True) if held}
        yield Comparison(scope=scope, source=source, lines=tuple(line for line in formats.COST_LINES if line in lines))
