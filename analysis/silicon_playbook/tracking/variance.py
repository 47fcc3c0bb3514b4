"""Each month's difference from the forecast, split into price, volume and timing."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from silicon_playbook.arrays import Bools, Floats
from silicon_playbook.result.tracking import PrepaymentBasis, Variance
from silicon_playbook.tracking.forecast import Forecast
from silicon_playbook.tracking.quantities import MonthQuantities, volume_of
from silicon_playbook.tracking.scopes import MatchedSpend, by_scope
from silicon_playbook.tracking.timing import (
    CreditsTaken,
    Guesses,
    OneOffs,
    PrepaymentBases,
    bases_of,
    credited,
    early_runs,
    one_offs,
    parts_of,
)

_MATERIAL = 0.05
"""Where more of a month's running costs than this have no quantity, the rest of its difference is not called price."""


class TimingEffect(NamedTuple):
    """What one month's timing effect is made of."""

    one_offs: OneOffs
    credits: CreditsTaken
    prepaid: float
    """Rent that is taken as paid although a prepayment covers it."""
    runs: float = 0.0

    @property
    def total(self) -> float:
        return self.one_offs.timing + self.credits.timing + self.prepaid + self.runs


class ScopeMonth(NamedTuple):
    """One month of one scope."""

    row: MatchedSpend
    variance: Variance
    measured: MonthQuantities
    running: float
    """The forecast's running costs, before credits, and moved with any run that came early."""
    bases: PrepaymentBases
    timing: TimingEffect


def variances(
    rows: Sequence[MatchedSpend], measured: Sequence[MonthQuantities], forecast: Forecast, guesses: Guesses
) -> list[ScopeMonth]:
    """Each row's difference from its forecast, split by cause, in the rows' order."""
    claimed = sum((row.weights for row in rows), np.zeros(forecast.cash.shape))
    months = (month for own in by_scope(rows) for month in _scope(own, measured, claimed, forecast, guesses))
    return sorted(months, key=lambda month: month.variance.id)


def _scope(
    by_id: Mapping[int, MatchedSpend],
    every: Sequence[MonthQuantities],
    claimed: Floats,
    forecast: Forecast,
    guesses: Guesses,
) -> Iterator[ScopeMonth]:
    """One-offs, credits and early runs each take their part of what those before them leave."""
    rows, measured = list(by_id.values()), [every[at] for at in by_id]
    volumes = [one.volume for one in measured]
    uncounted = [_uncounted_rent(row, one, forecast) for row, one in zip(rows, measured, strict=True)]
    may_be_use = [bool((streams & forecast.hourly).any()) for streams in uncounted]
    bases = bases_of(rows, volumes, may_be_use, forecast)
    basis = bases.taken if bases.taken == bases.other or guesses.assume("prepayment basis") else bases.other
    prepaid = [parts_of(row, forecast).prepaid * (basis == "full rate") for row in rows]
    rests = np.array([row.entry.value - _by_month(row, basis, forecast).sum() for row in rows]) - volumes - prepaid
    once = forecast.where("behaviour", "once") & ~(forecast.prepayments & (basis == "accrual"))
    may_be_rent = [bool(streams.any()) for streams in uncounted]
    paid = one_offs(rows, rests.tolist(), may_be_rent, claimed, once, forecast, guesses)
    rests -= [one.timing + one.carried for one in paid]
    credits = list(credited(rows, rests.tolist(), volumes, may_be_use, claimed, forecast, guesses))
    rests -= [one.timing for one in credits]
    excesses = [
        volume_of([one.hours]) if one.hours else 0.0 if payment.seen else float(rest)
        for one, payment, rest in zip(measured, paid, rests, strict=True)
    ]
    timings = map(TimingEffect, paid, credits, prepaid, early_runs(rows, excesses, forecast, guesses))
    for (at, row), one, timing in zip(by_id.items(), measured, timings, strict=True):
        variance = _variance(at, row, moved := one.moved_by(timing.runs), basis, timing, forecast)
        yield ScopeMonth(row, variance, moved, parts_of(row, forecast).running + timing.runs, bases, timing)


def _uncounted_rent(row: MatchedSpend, measured: MonthQuantities, forecast: Forecast) -> Bools:
    """The streams in which more use could lie unseen. A wait or a pilot is one only while it lasts."""
    is_open = forecast.where("line", "rent", "per_token") | (forecast.running * row.weights).any(axis=1)
    return np.asarray(row.streams & forecast.rented & is_open & ~measured.counted)


def _by_month(row: MatchedSpend, basis: PrepaymentBasis, forecast: Forecast) -> Floats:
    """A bill, and a sheet on an accrual basis, spread prepayments over their terms. A bill is read before credits."""
    figures = forecast.cash
    if row.entry.source == "bill":
        figures = forecast.running
    elif basis == "accrual":
        spread = forecast.prepayments | forecast.where("behaviour", "contract")
        figures = np.where(spread[:, None], forecast.running, forecast.cash)
    return np.asarray((figures * row.weights).sum(axis=0))


def _variance(
    at: int,
    row: MatchedSpend,
    measured: MonthQuantities,
    basis: PrepaymentBasis,
    timing: TimingEffect,
    forecast: Forecast,
) -> Variance:
    by_month, running = _by_month(row, basis, forecast), (forecast.running * row.weights).sum(axis=1)
    timed, before_credits = timing.one_offs, by_month + (forecast.credits * row.weights).sum(axis=0)
    # Rent less the credits that pay it all is nothing, and not a trace.
    expected = round(float(by_month.sum()) + timed.carried, 6) + 0.0
    low, high = np.maximum(expected + (forecast.monthly_range - 1) @ before_credits, min(expected, 0.0))
    # The engineers of a port or a pilot are no part of what an hour or a request costs.
    project = forecast.where("line", "porting", "pilot") & forecast.where("behaviour", "steady")
    unmeasured = running[(forecast.where("behaviour", "use", "contract") & ~measured.valued) | project].sum()
    priced = bool(measured.quantities and unmeasured <= _MATERIAL * running.sum() and not (timed.seen or timed.timing))
    rest = row.entry.value - expected - measured.volume - timing.total
    return Variance(
        id=at,
        first=row.entry.first,
        end=row.entry.end,
        scope=row.scope,
        forecast=expected,
        low=low,
        high=high,
        actual=row.entry.value,
        price=rest if priced else 0.0,
        volume=measured.volume,
        timing=timing.total,
        unsplit=0.0 if priced else rest,
        priced=priced,
    )
