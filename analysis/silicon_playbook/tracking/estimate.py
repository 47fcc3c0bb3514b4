"""The spend to the end: what was spent, and the rest of the forecast at the trends that have been seen."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from typing import NamedTuple

import numpy as np

from silicon_playbook import formulas
from silicon_playbook.arrays import Bools, Floats
from silicon_playbook.inputs.actuals.entries import UNPLANNED
from silicon_playbook.result.tracking import MonthAhead, Trend
from silicon_playbook.scenario.calendar import months_after
from silicon_playbook.tracking.forecast import Forecast
from silicon_playbook.tracking.quantities import RECENT_MONTHS, MonthQuantities, volume_of
from silicon_playbook.tracking.scopes import MatchedSpend
from silicon_playbook.tracking.timing import CLOSE, SMALLEST_PART, Guesses
from silicon_playbook.tracking.variance import ScopeMonth, variances

NOT_SEEN = "Costs not seen yet"


class SpendAhead(NamedTuple):
    trends: list[Trend]
    ahead: list[MonthAhead]
    late_runs: float
    """What training runs that are behind the forecast have still to spend."""
    too_small: list[str]
    """The scopes that are far from a forecast which is too small to set a trend."""


def is_far_off(ratio: float) -> bool:
    """Whether spend at this multiple of its forecast is more likely for something else."""
    return not 0.5 <= ratio <= 2


def spend_ahead(
    months: Sequence[ScopeMonth],
    load_ratios: Mapping[str, float],
    until: date,
    forecast: Forecast,
    guesses: Guesses,
) -> SpendAhead:
    """The running costs after `until`. A scope's trend applies only to the costs that were running when it was seen."""
    left = forecast.running * forecast.share_of_months(until, forecast.opens[-1])
    by_load = np.array([load_ratios.get(stream.workload or "", 1.0) - 1 for stream in forecast.streams])
    by_load = by_load * forecast.where("behaviour", "use")
    scopes: dict[str, list[ScopeMonth]] = defaultdict(list)
    for month in months:
        scopes[month.variance.scope].append(month)
    ahead: list[MonthAhead] = []
    for own in scopes.values():
        left = _less_early_runs(left, own, forecast)
    too_small: list[str] = []
    trends, late_runs, unseen = [], 0.0, np.ones(len(forecast.streams), dtype=bool)
    for scope, own in sorted(scopes.items(), key=lambda pair: pair[1][-1].variance.end, reverse=True):
        recent, late = _trend_months(own, forecast, guesses)
        late_runs += late
        if trend := _trend(scope, recent, is_late=late > 0):
            seen = np.any([(forecast.running * month.row.weights).any(axis=1) for month in recent], axis=0) & unseen
            to_come = left[seen].sum(axis=0)
            usual = to_come.sum() / max(np.count_nonzero(to_come), 1)
            is_small = max(month.running for month in recent) < CLOSE * usual
            if is_small and is_far_off(trend.price * trend.volume) and guesses.assume("sets no trend"):
                too_small.append(scope)
                continue
            # Chip-hours and unsplit spend already hold whatever the load did.
            follows_load = any(one.unit == "requests" for month in recent for one in month.measured.quantities)
            trends.append(trend)
            ahead += _ahead(trend, seen, left, by_load * follows_load, forecast)
            unseen &= ~seen
    if (left[unseen] * by_load[unseen, None]).any():
        trends.append(Trend(scope=NOT_SEEN, months=0, price=1.0, volume=1.0))
        ahead += _ahead(trends[-1], unseen, left, by_load, forecast)
    return SpendAhead(trends, ahead, late_runs, too_small)


def _less_early_runs(left: Floats, months: Sequence[ScopeMonth], forecast: Forecast) -> Floats:
    """What a run has spent already is no longer subject to a trend."""
    runs = forecast.runs & np.any([month.row.streams for month in months], axis=0)
    costs, early = left[runs].sum(axis=0), sum(month.timing.runs for month in months)
    owed = np.clip(costs.cumsum() - early, 0, costs)
    return np.where(runs[:, None], left * np.divide(owed, costs, out=np.ones(len(costs)), where=costs > 0), left)


def _trend_months(months: Sequence[ScopeMonth], forecast: Forecast, guesses: Guesses) -> tuple[list[ScopeMonth], float]:
    """The months that a trend rests on, and the spend of runs that are late."""
    timings = itertools.accumulate(month.timing.one_offs.timing for month in months)
    ordinary = [
        month
        for month, timing in zip(months, timings, strict=True)
        if not (
            month.timing.one_offs.seen
            or _is_billed_whole(month)
            or (timing < -0.01 and _is_stopgap(month, forecast, guesses))
        )
    ]
    if not _comes_in_bursts(np.any([month.row.streams for month in months], axis=0), months, forecast):
        ordinary = [month for month in ordinary if month.running > 0]
        # A month that was mostly a pilot or a wait says nothing of what has followed it.
        ordinary = [month for month in ordinary if _is_like(month, ordinary[-1], forecast)]
        # Credits hide what a month cost until they run out, so their months tell only together, for want of others.
        recent = [month for month in ordinary if month.timing.credits.taken <= 0.01][-RECENT_MONTHS:] or ordinary
        # A month with no spend is a late start, or else a late invoice that another month makes up for.
        return min([month for month in recent if _spent(month) > 0.01], recent, key=_distance), 0.0
    # A run may fall in the month before or after its forecast, so all the months count together.
    behind = -sum(month.variance.volume + month.variance.unsplit for month in ordinary)
    return ordinary, behind if behind > CLOSE * sum(month.running for month in ordinary) else 0.0


def _is_stopgap(month: ScopeMonth, forecast: Forecast, guesses: Guesses) -> bool:
    """Whether, with a payment late, this looks like a late start or like rent that stands in for a purchase."""
    if month.running <= 0 or not is_far_off(ratio := _spent(month) / month.running):
        return False
    purchases = month.row.streams & forecast.where("behaviour", "once") & ~forecast.prepayments
    return ratio < 1 or (bool(purchases.any()) and guesses.assume("sets no trend"))


def _is_like(month: ScopeMonth, latest: ScopeMonth, forecast: Forecast) -> bool:
    """Whether most of its forecast is for costs that were not over before the `latest` month."""
    lasting = forecast.running @ forecast.share_of_months(latest.variance.first, forecast.opens[-1]) > 0
    costs = (forecast.running * month.row.weights).sum(axis=1)
    return bool(costs[lasting].sum() >= costs.sum() / 2)


def _is_billed_whole(month: ScopeMonth) -> bool:
    """Whether a sheet has about a whole month's spend for the few days with which the plan opens or closes."""
    entry = month.row.entry
    share = (entry.end - entry.first) / (months_after(entry.first, 1) - entry.first)
    return entry.source == "sheet" and share < 1 - SMALLEST_PART and _spent(month) > month.running * (1 + 1 / share) / 2


def _comes_in_bursts(streams: Bools, months: Sequence[ScopeMonth], forecast: Forecast) -> bool:
    """Whether most of these costs are hours rented for training runs, with idle months between or after them."""
    runs = streams & forecast.runs
    seen = sum((forecast.running * month.row.weights).sum(axis=1) for month in months) + np.zeros(len(streams))
    by_month = forecast.running[runs, :-1].sum(axis=0)
    return bool(seen[runs].sum() > seen.sum() / 2 and (by_month < CLOSE * by_month.max()).any())


def _spent(month: ScopeMonth) -> float:
    """On running costs."""
    return month.running + month.variance.price + month.variance.volume + month.variance.unsplit


def _distance(months: Sequence[ScopeMonth]) -> float:
    """From the forecast, as a share of it."""
    return abs(sum(map(_spent, months)) / sum(month.running for month in months) - 1) if months else 0.0


def _trend(scope: str, months: Sequence[ScopeMonth], *, is_late: bool) -> Trend | None:
    spent, price = sum(map(_spent, months)), sum(month.variance.price for month in months)
    loads = (one for month in months for one in month.measured.quantities if one.unit == "requests")
    at_load = sum(month.running for month in months) + volume_of(loads)
    if min(spent, spent - price, at_load) <= 0.01:
        return None
    if spent - price < CLOSE * at_load and is_far_off(spent / (spent - price)):
        # So few hours give no price for the rest, least of all for those that a contract binds.
        price = 0.0
    volume = 1.0 if is_late else (spent - price) / at_load
    return Trend(scope=scope, months=len(months), price=spent / (spent - price), volume=volume)


def _ahead(trend: Trend, streams: Bools, left: Floats, by_load: Floats, forecast: Forecast) -> Iterator[MonthAhead]:
    planned, load_change = left[streams].sum(axis=0), by_load[streams] @ left[streams]
    contracted = left[streams & forecast.where("behaviour", "contract")].sum(axis=0)
    estimate = np.asarray(formulas.cost_at_trend(planned + load_change, contracted, trend.price, trend.volume))
    for month in np.flatnonzero(planned):
        yield MonthAhead(
            end=min(forecast.opens[month + 1], forecast.end),
            scope=trend.scope,
            forecast=planned[month],
            contracted=contracted[month],
            load_change=load_change[month],
            estimate=estimate[month],
        )


class Estimate(NamedTuple):
    months: list[ScopeMonth]
    to_come: SpendAhead
    credits_gone: float
    difference: float
    still_due: float
    trend_effect: float
    total: float


def estimate(
    rows: Sequence[MatchedSpend],
    measured: Sequence[MonthQuantities],
    load_ratios: Mapping[str, float],
    until: date,
    forecast: Forecast,
    guesses: Guesses,
) -> Estimate:
    """The spend to the end and its parts, in the approved currency, on these guesses."""
    months = variances(rows, measured, forecast, guesses)
    to_come, gone = spend_ahead(months, load_ratios, until, forecast, guesses), _credits_gone(months, until, forecast)
    difference = float(sum(month.variance.actual - month.variance.forecast for month in months))
    still_due = to_come.late_runs - sum(month.variance.timing for month in months) + gone
    trend_effect = sum(month.estimate - month.forecast for month in to_come.ahead)
    total = forecast.plan.spend + difference + still_due + trend_effect
    return Estimate(months, to_come, gone, difference, still_due, trend_effect, total)


def _credits_gone(months: Sequence[ScopeMonth], until: date, forecast: Forecast) -> float:
    """Those missing from the rent that will not come off it: booked as `other`, or with no rent left to take them."""
    missing = sum(month.timing.credits.timing for month in months)
    booked = -sum(min(month.variance.actual, 0.0) for month in months if month.row.entry.line == UNPLANNED)
    rent = forecast.cash[forecast.where("line", "rent") & ~forecast.prepayments].sum(axis=0)
    left = max(float(rent @ forecast.share_of_months(until, forecast.opens[-1])), 0.0)
    return max(missing - left, min(missing, booked), 0.0)
