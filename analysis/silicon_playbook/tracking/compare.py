"""The kept figures and an approved forecast in, a `Tracking` out."""

from collections.abc import Iterator, Sequence
from datetime import date

import numpy as np

from silicon_playbook import formats
from silicon_playbook.inputs.actuals.entries import UNPLANNED, Entry
from silicon_playbook.inputs.prices.providers import provider_name
from silicon_playbook.result.performance import Interval
from silicon_playbook.result.tracking import Comparison, ToDate, Tracking
from silicon_playbook.tracking.forecast import Forecast
from silicon_playbook.tracking.loads import load_ratios, served
from silicon_playbook.tracking.outlook import Outlook, is_far_off, outlook
from silicon_playbook.tracking.scopes import matched
from silicon_playbook.tracking.variance import Month, hours_used, variances

_ROUNDING = 1.0


def compare(kept: Sequence[Entry], forecast: Forecast, version: int, approved_on: date) -> Tracking | None:
    """None if no figure lies within the approved horizon."""
    plan, notes = forecast.plan, list[str]()
    if not (entries := _usable(kept, forecast, notes)):
        return None
    spends, hours = ([entry for entry in entries if entry.measure == measure] for measure in ("spend", "chip_hours"))
    loads = served(entries, forecast)
    months, ratios = variances(matched(spends, forecast), hours, loads, forecast), load_ratios(loads)
    spent_until = max(entry.end for entry in spends or entries)
    to_come = outlook(months, ratios, spent_until, forecast)

    def total(field: str) -> float:
        return float(sum(getattr(month.variance, field) for month in months))

    gone = _credits_gone(months, spent_until, forecast)
    difference, still_due = total("actual") - total("forecast"), to_come.late_runs - total("timing") + gone
    trend_effect = sum(month.estimate - month.forecast for month in to_come.ahead)
    change, to_date = difference + still_due + trend_effect, _to_date(entries, forecast)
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
        difference=difference,
        price_effect=total("price"),
        volume_effect=total("volume"),
        timing_effect=total("timing"),
        unsplit=total("unsplit"),
        approved_spend=plan.spend,
        approved_interval=forecast.interval,
        ranges_from="draws" if plan.spend_ranges else "total",
        budget=forecast.inputs.profile.finance.budget,
        still_due=still_due,
        trend_effect=trend_effect,
        estimate=plan.spend + change,
        approved_tco=plan.tco,
        estimated_tco=plan.tco + change,
        load_ratios=ratios,
        months=tuple(month.variance for month in months),
        quantities=tuple(quantity for month in months for quantity in month.quantities),
        loads=(*(month.load for month in loads), *hours_used(hours, forecast)),
        trends=tuple(to_come.trends),
        ahead=tuple(to_come.ahead),
        to_date=tuple(to_date),
        comparisons=tuple(_comparisons(months, forecast)),
        notes=tuple(dict.fromkeys((*notes, *_notes(months, to_come, gone, plan.spend + change, forecast)))),
    )


def _usable(kept: Sequence[Entry], forecast: Forecast, notes: list[str]) -> list[Entry]:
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


def _to_date(entries: Sequence[Entry], forecast: Forecast) -> list[ToDate]:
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


def _credits_gone(months: Sequence[Month], until: date, forecast: Forecast) -> float:
    """Those missing from the rent that will not come off it: booked as `other`, or with no rent left to take them."""
    missing = sum(month.timing.credits.timing for month in months)
    booked = -sum(min(month.variance.actual, 0.0) for month in months if month.row.entry.line == UNPLANNED)
    rent = forecast.cash[forecast.where("line", "rent") & ~forecast.prepayments].sum(axis=0)
    left = max(float(rent @ forecast.share_of_months(until, forecast.opens[-1])), 0.0)
    return max(missing - left, min(missing, booked), 0.0)


def _comparisons(months: Sequence[Month], forecast: Forecast) -> Iterator[Comparison]:
    for scope, source in dict.fromkeys((month.row.scope, month.row.entry.source) for month in months):
        own = [month.row.streams for month in months if (month.row.scope, month.row.entry.source) == (scope, source)]
        lines = {stream.line for stream, held in zip(forecast.streams, np.any(own, axis=0), strict=True) if held}
        yield Comparison(scope=scope, source=source, lines=tuple(line for line in formats.COST_LINES if line in lines))


def _notes(
    months: Sequence[Month], to_come: Outlook, gone: float, estimate: float, forecast: Forecast
) -> Iterator[str]:
    sellers, currency = {stream.provider for stream in forecast.streams}, forecast.result.currency
    for row in (month.row for month in months):
        if not row.streams.any() or row.entry.line == UNPLANNED:
            yield f"{row.scope}: nothing was forecast. It counts as spent, and is not expected again."
        elif row.entry.provider and row.entry.provider not in sellers:
            yield f"A bill is from {provider_name(row.entry.provider)}, and the plan was priced with another seller."
    if months:
        firsts, last = {month.variance.first.replace(day=1) for month in months}, months[-1].variance.first
        if gaps := {day for day in forecast.opens if day < last.replace(day=1) and day.replace(day=1) not in firsts}:
            yield f"No spend was given for {formats.month_spans(gaps)}, so the estimate takes the forecast there."
    if idle := [month.variance.first for month in months if month.has_idle_contract]:
        yield (
            f"In {formats.month_spans(idle)}, fewer chip-hours were used than a contract pays for. "
            "The split counts the hours that were paid for."
        )
    yield from _timing_notes(months, gone, estimate, currency)
    if to_come.late_runs:
        yield (
            f"Training runs are {formats.money(to_come.late_runs, currency)} behind the forecast. "
            "That is taken as late, and not as saved."
        )
    for scope in to_come.too_small:
        yield (
            f"{scope}: spend is far from the forecast, but the months tracked are too small a part of it to set a "
            "trend. The rest stays as it was forecast."
        )
    for trend in to_come.trends:
        if is_far_off(ratio := trend.price * trend.volume):
            yield (
                f"{trend.scope}: recent spend is {formats.percent(ratio)} of the forecast. Before you rely on the "
                "estimate, check that it covers the same lines as the forecast does, and only this plan."
            )


def _timing_notes(months: Sequence[Month], gone: float, estimate: float, currency: str) -> Iterator[str]:
    def money(amount: float) -> str:
        return formats.money(abs(amount), currency)

    for scope in (month.variance.scope for month in months if month.basis == "accrual"):
        yield (
            f"{scope}: the figures look like a contract’s full rate with no prepayment, as accounts on an accrual "
            "basis have it. The forecast’s prepayment is spread over its term to match."
        )
    if abs(timing := sum(month.timing.one_offs.timing for month in months)) > 0.01:
        yield (
            f"{money(timing)} looks like an early payment of a purchase or prepayment, so it comes off what is to come."
            if timing > 0
            else f"{money(timing)} of purchases or prepayments was due and is not in the figures, so it counts as "
            "still owed."
        )
    if (prepaid := sum(month.timing.prepaid for month in months)) > 0.01:
        yield f"{money(prepaid)} of rent was paid although a prepayment covers it, so it comes off what is to come."
    if (credits := sum(month.timing.credits.timing for month in months) - gone) > _ROUNDING:
        yield (
            f"{money(credits)} of credits was forecast and is not in the figures, so it counts as still to come. "
            f"If it never comes, the estimate is {money(estimate + credits)}."
        )
    elif credits < -_ROUNDING:
        yield f"{money(credits)} of credits looks to have been used early, so it does not come off later rent."
    if gone > _ROUNDING:
        yield (
            f"{money(gone)} of credits did not come off the rent, and is not expected to: it was booked as other "
            "spend, or no rent is left for it to pay."
        )
    if (early := sum(month.timing.runs for month in months)) > 0.01:
        yield (
            f"{money(early)} looks like a training run that started early, so it comes off what is to come. "
            f"If it was extra work, the estimate is {money(estimate + early)}."
        )
