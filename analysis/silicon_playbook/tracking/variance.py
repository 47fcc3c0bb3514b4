"""Each month's difference from the forecast, split into price, volume and timing."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from silicon_playbook import formats, formulas
from silicon_playbook.arrays import Bools, Floats
from silicon_playbook.inputs.actuals.entries import Entry
from silicon_playbook.result.tracking import Load, Quantity, Variance
from silicon_playbook.tracking.forecast import CHIP_HOURS, Forecast
from silicon_playbook.tracking.loads import Served
from silicon_playbook.tracking.netting import Basis, Credited, basis_of, credited, parts_of
from silicon_playbook.tracking.one_offs import OneOffs, one_offs
from silicon_playbook.tracking.runs import early_runs
from silicon_playbook.tracking.scopes import Matched, streams_of

_MATERIAL = 0.05
"""Where more of a month's running costs than this have no quantity, the rest of its difference is not called price."""


class Timing(NamedTuple):
    """What one month's timing effect is made of."""

    one_offs: OneOffs
    credits: Credited
    prepaid: float
    """Rent that was paid although a prepayment covers it."""
    runs: float = 0.0

    @property
    def total(self) -> float:
        return self.one_offs.timing + self.credits.timing + self.prepaid + self.runs


class Month(NamedTuple):
    """One month of one scope."""

    row: Matched
    variance: Variance
    quantities: list[Quantity]
    running: float
    """The forecast's running costs, before credits, and moved with any run that came early."""
    basis: Basis
    timing: Timing
    has_idle_contract: bool


class _Measured(NamedTuple):
    quantities: list[Quantity]
    streams: Bools
    has_idle_contract: bool = False

    @property
    def volume(self) -> float:
        return volume_of(self.quantities)

    @property
    def hours(self) -> Quantity | None:
        """The chip-hours that are furthest from their forecast."""
        given = (one for one in self.quantities if one.unit == "chip-hours" and one.unit_cost > 0)
        return max(given, key=lambda one: abs(volume_of([one])), default=None)

    def moved_by(self, early: float) -> "_Measured":
        """With the hours that this much of an early run stands for in its forecast."""
        if not (hours := self.hours):
            return self
        moved = hours.model_copy(update={"forecast": hours.forecast + early / hours.unit_cost})
        return self._replace(quantities=[moved if one is hours else one for one in self.quantities])


def volume_of(quantities: Iterable[Quantity]) -> float:
    return float(sum(formulas.volume_effect(one.actual, one.forecast, one.unit_cost) for one in quantities))


def variances(
    rows: Sequence[Matched], hours: Sequence[Entry], loads: Sequence[Served], forecast: Forecast
) -> list[Month]:
    """One for each row, in their order."""
    measured = [_measured(at, row, hours, loads, forecast) for at, row in enumerate(rows)]
    claimed = sum((row.weights for row in rows), np.zeros(forecast.cash.shape))
    scopes: dict[str, list[int]] = defaultdict(list)
    for at, row in enumerate(rows):
        scopes[row.scope].append(at)
    months = (
        month for own in scopes.values() for month in _scope({at: rows[at] for at in own}, measured, claimed, forecast)
    )
    return sorted(months, key=lambda month: month.variance.id)


def hours_used(hours: Sequence[Entry], forecast: Forecast) -> list[Load]:
    """The chip-hours that were given, against the forecast's."""
    loads = []
    for entry in hours:
        weights = forecast.weights(entry.first, entry.end) * streams_of(entry, forecast)[:, None]
        loads.append(
            Load(
                first=entry.first,
                end=entry.end,
                what=_chips_in_words(entry, forecast),
                unit=CHIP_HOURS,
                forecast=_planned_hours(entry, weights, forecast)[0],
                low=None,
                high=None,
                actual=entry.value,
            )
        )
    return loads


def _scope(
    by_id: Mapping[int, Matched], every: Sequence[_Measured], claimed: Floats, forecast: Forecast
) -> Iterator[Month]:
    """One-offs, credits and early runs each take their part of what those before them leave."""
    rows, measured = list(by_id.values()), [every[at] for at in by_id]
    volumes = [one.volume for one in measured]
    basis = basis_of(rows, volumes, forecast)
    prepaid = [parts_of(row, forecast).prepaid * (basis == "full rate") for row in rows]
    rests = np.array([row.entry.value - _by_month(row, basis, forecast).sum() for row in rows]) - volumes - prepaid
    once = forecast.where("behaviour", "once") & ~(forecast.prepayments & (basis == "accrual"))
    paid = one_offs(rows, rests.tolist(), claimed, once, forecast)
    rests -= [one.timing + one.carried for one in paid]
    credits = list(credited(rows, rests.tolist(), volumes, claimed, forecast))
    rests -= [one.timing for one in credits]
    excesses = [
        volume_of([one.hours]) if one.hours else 0.0 if payment.seen else float(rest)
        for one, payment, rest in zip(measured, paid, rests, strict=True)
    ]
    timings = map(Timing, paid, credits, prepaid, early_runs(rows, excesses, forecast))
    for (at, row), one, timing in zip(by_id.items(), measured, timings, strict=True):
        yield _month(at, row, one.moved_by(timing.runs), basis, timing, forecast)


def _by_month(row: Matched, basis: Basis, forecast: Forecast) -> Floats:
    """A bill, and a sheet on an accrual basis, spread prepayments over their terms. A bill is read before credits."""
    figures = forecast.cash
    if row.entry.source == "bill":
        figures = forecast.running
    elif basis == "accrual":
        spread = forecast.prepayments | forecast.where("behaviour", "contract")
        figures = np.where(spread[:, None], forecast.running, forecast.cash)
    return np.asarray((figures * row.weights).sum(axis=0))


def _month(at: int, row: Matched, measured: _Measured, basis: Basis, timing: Timing, forecast: Forecast) -> Month:
    by_month, running = _by_month(row, basis, forecast), (forecast.running * row.weights).sum(axis=1)
    timed, before_credits = timing.one_offs, by_month + (forecast.credits * row.weights).sum(axis=0)
    expected = float(by_month.sum()) + timed.carried
    low, high = np.maximum(expected + (forecast.monthly_range - 1) @ before_credits, min(expected, 0.0))
    # The engineers of a port or a pilot are no part of what an hour or a request costs.
    project = forecast.where("line", "porting", "pilot") & forecast.where("behaviour", "steady")
    unmeasured = running[(forecast.where("behaviour", "use", "contract") & ~measured.streams) | project].sum()
    priced = bool(measured.quantities and unmeasured <= _MATERIAL * running.sum() and not (timed.seen or timed.timing))
    rest = row.entry.value - expected - measured.volume - timing.total
    variance = Variance(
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
    moved = float(running.sum()) + timing.runs
    return Month(row, variance, measured.quantities, moved, basis, timing, measured.has_idle_contract)


def _measured(at: int, row: Matched, hours: Sequence[Entry], loads: Sequence[Served], forecast: Forecast) -> _Measured:
    """By chip-hours where they are given, and by load for what they leave."""
    days, quantities, done, is_idle = (
        (row.entry.first, row.entry.end),
        [],
        np.zeros(len(row.streams), dtype=bool),
        False,
    )
    for entry, streams in _hours_for(row, [entry for entry in hours if (entry.first, entry.end) == days], forecast):
        if found := _by_hours(at, row, entry, streams & ~done, forecast):
            quantities.append(found[0])
            done, is_idle = done | streams, is_idle or found[1]
    for load, workloads, requests in loads:
        if (load.first, load.end) == days and load.forecast > 0:
            streams = row.streams & ~done & forecast.where("workload", *workloads)
            if (forecast.running * row.weights)[
                streams & forecast.where("behaviour", "use", "contract", "steady")
            ].any():
                cost = float((forecast.running * row.weights)[streams & forecast.where("behaviour", "use")].sum())
                quantities.append(
                    Quantity(
                        variance=at,
                        what=load.what,
                        unit="requests",
                        forecast=requests,
                        actual=requests * load.actual / load.forecast,
                        unit_cost=cost / requests,
                    )
                )
                done = done | streams
    return _Measured(quantities, done, is_idle)


def _hours_for(row: Matched, hours: Sequence[Entry], forecast: Forecast) -> Iterator[tuple[Entry, Bools]]:
    """Those for chips that this spend pays for, with their streams. Hours for the same streams are added up."""
    together: dict[bytes, tuple[Entry, Bools]] = {}
    worked = (forecast.hours.any(axis=1) | forecast.where("line", "power")) & row.streams
    for entry in sorted(hours, key=lambda entry: entry.scope.count(None)):
        streams = streams_of(entry, forecast)
        all_worked = streams & (forecast.hours.any(axis=1) | forecast.where("line", "power"))
        # Hours for more than this row pays for cannot be shared out, unless the rest is the power of owned chips.
        if (all_worked & worked).any() and not (all_worked & ~worked & forecast.hours.any(axis=1)).any():
            earlier = together.get(key := streams.tobytes())
            total = entry.value + (earlier[0].value if earlier else 0.0)
            together[key] = entry.model_copy(update={"value": total}), streams
    for entry, streams in together.values():
        yield entry, streams & row.streams


def _planned_hours(entry: Entry, weights: Floats, forecast: Forecast) -> tuple[float, bool]:
    """Those paid for or, where some of the chips are owned, those at work. With whether any are owned."""
    if (forecast.running * weights)[forecast.where("line", "power")].any():
        busy = forecast.busy_hours(entry.accelerator, entry.workload)
        return float(busy @ forecast.share_of_months(entry.first, entry.end)), True
    return float((forecast.hours * weights).sum()), False


def _by_hours(at: int, row: Matched, entry: Entry, streams: Bools, forecast: Forecast) -> tuple[Quantity, bool] | None:
    """With whether the hours given are fewer than a contract's, which was paid in full all the same."""
    planned, is_owned = _planned_hours(
        entry, forecast.weights(entry.first, entry.end) * streams_of(entry, forecast)[:, None], forecast
    )
    moving = streams & forecast.where("behaviour", "use", *(() if is_owned else ("contract",)))
    if planned > 0:
        unit_cost = float((forecast.running * row.weights)[moving].sum()) / planned
    elif not is_owned and (rented := np.flatnonzero(forecast.hours[moving].sum(axis=0))).size:
        nearest = min(rented, key=lambda month: abs(forecast.opens[month] - entry.first))
        unit_cost = float(forecast.running[moving, nearest].sum() / forecast.hours[moving, nearest].sum())
    else:
        return None
    contracted = float((forecast.hours * row.weights)[moving & forecast.where("behaviour", "contract")].sum())
    parts = parts_of(row, forecast)
    if_idle, if_not = (
        parts.misfit(row.entry.value - (paid_for - planned) * unit_cost, 0.0, parts.prepaid)
        for paid_for in (contracted, entry.value)
    )
    is_idle = entry.value < contracted and if_idle < if_not
    what, actual = _chips_in_words(entry, forecast), contracted if is_idle else entry.value
    quantity = Quantity(variance=at, what=what, unit="chip-hours", forecast=planned, actual=actual, unit_cost=unit_cost)
    return quantity, bool(is_idle)


def _chips_in_words(entry: Entry, forecast: Forecast) -> str:
    chip = forecast.inputs.catalogue.accelerators.get(entry.accelerator or "")
    return (formats.chips(None, chip.name) if chip else "All chips") + (
        f" for {entry.workload}" if entry.workload else ""
    )
