"""Sets the kept figures against an approved forecast, and gathers the `Tracking` that a record holds."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from functools import partial

import numpy as np

from silicon_playbook import formats
from silicon_playbook.inputs.actuals.entries import UNPLANNED, ActualEntry
from silicon_playbook.narrative import tracking as words
from silicon_playbook.result.performance import Interval
from silicon_playbook.result.tracking import Comparison, EstimateCaveats, Guess, ScopePrepayment, ToDate, Tracking
from silicon_playbook.tracking.estimate import Estimate, estimate, is_far_off
from silicon_playbook.tracking.forecast import Forecast
from silicon_playbook.tracking.quantities import hours_used, load_ratios, measure, served
from silicon_playbook.tracking.scopes import matched
from silicon_playbook.tracking.timing import Guesses
from silicon_playbook.tracking.variance import ScopeMonth


def compare(kept: Sequence[ActualEntry], forecast: Forecast, version: int, approved_on: date) -> Tracking | None:
    """Real spend and load against the forecast, with an estimate to the end. None if no figure is in its horizon."""
    plan, (entries, left_out) = forecast.plan, _usable(kept, forecast)
    if not entries:
        return None
    spends, hours = ([entry for entry in entries if entry.measure == measure] for measure in ("spend", "chip_hours"))
    loads = served(entries, forecast)
    rows, ratios = matched(spends, forecast), load_ratios(loads)
    spent_until = max(entry.end for entry in spends or entries)
    on_guesses = partial(estimate, rows, measure(rows, hours, loads, forecast), ratios, spent_until, forecast)
    guesses = Guesses()
    taken, to_date = on_guesses(guesses), _to_date(entries, forecast)
    months, to_come = taken.months, taken.to_come
    if_wrong = {guess: on_guesses(Guesses(guess)).total for guess in guesses.made}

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
        notes=tuple(dict.fromkeys((*left_out, *words.notes(_caveats(taken, if_wrong, forecast))))),
    )


def _usable(kept: Sequence[ActualEntry], forecast: Forecast) -> tuple[list[ActualEntry], list[str]]:
    """The figures by date, in the approved currency, and notes on those that belong to another approval."""
    baseline, entries, outside, currencies, workloads = forecast.baseline, [], [], [], []
    for entry in sorted(kept, key=lambda entry: entry.first):
        if entry.first < baseline.start or entry.end > baseline.end:
            outside.append(entry.first)
        elif entry.currency and entry.currency not in (baseline.currency, "USD"):
            currencies.append(entry.currency)
        elif entry.workload and entry.workload not in baseline.workloads:
            workloads.append(entry.workload)
        else:
            entries.append(entry.model_copy(update={"value": entry.value * baseline.rate(entry.currency)}))
    return entries, list(words.left_out(currencies, workloads, set(outside)))


def _caveats(taken: Estimate, if_wrong: Mapping[Guess, float], forecast: Forecast) -> EstimateCaveats:
    months, sellers = taken.months, {stream.provider for stream in forecast.streams}
    rows, firsts = [month.row for month in months], {month.variance.first.replace(day=1) for month in months}
    unforecast = [row.scope for row in rows if not row.streams.any() or row.entry.line == UNPLANNED]
    billers = (row.entry.provider for row in rows if row.scope not in unforecast)
    passed = [day for day in forecast.opens if firsts and day < max(firsts)]
    prepayments = [
        ScopePrepayment(
            scope,
            *latest.bases,
            paid_twice=sum(month.timing.prepaid for month in months if month.variance.scope == scope),
            has_hours=bool(latest.measured.hours),
        )
        for scope, latest in {month.variance.scope: month for month in months}.items()
    ]
    return EstimateCaveats(
        currency=forecast.result.currency,
        approved_spend=forecast.plan.spend,
        estimate=taken.total,
        estimate_if_wrong=if_wrong,
        unforecast_scopes=unforecast,
        other_sellers=[seller for seller in billers if seller and seller not in sellers],
        months_without_spend=[day for day in passed if day.replace(day=1) not in firsts],
        months_with_idle_contract=[month.variance.first for month in months if month.measured.has_idle_contract],
        prepayments=prepayments,
        paid_early=sum(month.timing.one_offs.timing for month in months),
        early_runs=sum(month.timing.runs for month in months),
        late_runs=taken.to_come.late_runs,
        credits_to_come=sum(month.timing.credits.timing for month in months) - taken.credits_gone,
        credits_gone=taken.credits_gone,
        scopes_too_small=taken.to_come.too_small,
        trends_far_off=[trend for trend in taken.to_come.trends if is_far_off(trend.price * trend.volume)],
    )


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


def _interval(months: Sequence[ScopeMonth], so_far: ToDate, forecast: Forecast) -> Interval:
    """The range to date, scaled to the tracked lines by their share of the forecast before credits."""
    expected = sum(month.variance.forecast for month in months)
    own = expected + sum((forecast.credits * month.row.weights).sum() for month in months)
    whole = so_far.forecast + (forecast.credits * forecast.weights(forecast.start, so_far.end)).sum()
    scale = own / whole if whole > 0.01 else 0.0
    low, high = (max(expected + (end - so_far.forecast) * scale, 0.0) for end in (so_far.low, so_far.high))
    return Interval(low=low, high=high)


def _comparisons(months: Sequence[ScopeMonth], forecast: Forecast) -> Iterator[Comparison]:
    for scope, source in dict.fromkeys((month.row.scope, month.row.entry.source) for month in months):
        own = [month.row.streams for month in months if (month.row.scope, month.row.entry.source) == (scope, source)]
        lines = {stream.line for stream, held in zip(forecast.streams, np.any(own, axis=0), strict=True) if held}
        yield Comparison(scope=scope, source=source, lines=tuple(line for line in formats.COST_LINES if line in lines))
