"""Each month's difference from the forecast, split into price, volume and timing."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from silicon_playbook import formats, formulas
from silicon_playbook.arrays import Bools, Floats
from silicon_playbook.inputs.actuals.entries import Entry
from silicon_playbook.result.tracking import Load, Quantity, Variance
from silicon_playbook.tracking.forecast import CHIP_HOURS, Forecast
from silicon_playbook.tracking.loads import Served
from silicon_playbook.tracking.one_offs import OneOffs, one_offs
from silicon_playbook.tracking.scopes import Matched, streams_of

_MATERIAL = 0.05
"""Where more of a month's running costs than this have no quantity, the rest of its difference is not called price."""


class Month(NamedTuple):
    """One month of one scope."""

    row: Matched
    variance: Variance
    quantities: list[Quantity]
    running: float
    """The forecast's running costs."""
    holds_a_one_off: bool
    has_idle_contract: bool


class _Measured(NamedTuple):
    quantities: list[Quantity]
    streams: Bools
    has_idle_contract: bool = False

    @property
    def volume(self) -> float:
        return volume_of(self.quantities)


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
    timed: dict[int, OneOffs] = {}
    for own in scopes.values():
        beyond = [rows[at].entry.value - _by_month(rows[at], forecast).sum() - measured[at].volume for at in own]
        timed |= dict(zip(own, one_offs([rows[at] for at in own], beyond, claimed, forecast), strict=True))
    return [_month(at, row, measured[at], timed[at], forecast) for at, row in enumerate(rows)]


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


def _by_month(row: Matched, forecast: Forecast) -> Floats:
    """A bill spreads prepayments over their terms and is read before credits. A sheet is cash."""
    return np.asarray(((forecast.running if row.entry.source == "bill" else forecast.cash) * row.weights).sum(axis=0))


def _month(at: int, row: Matched, measured: _Measured, timed: OneOffs, forecast: Forecast) -> Month:
    by_month, running = _by_month(row, forecast), (forecast.running * row.weights).sum(axis=1)
    expected, (low, high) = float(by_month.sum()) + timed.carried, forecast.monthly_range @ by_month + timed.carried
    # The engineers of a port or a pilot are no part of what an hour or a request costs.
    project = forecast.where("line", "porting", "pilot") & forecast.where("behaviour", "steady")
    unmeasured = running[(forecast.where("behaviour", "use", "contract") & ~measured.streams) | project].sum()
    priced = bool(measured.quantities and unmeasured <= _MATERIAL * running.sum() and not (timed.seen or timed.timing))
    rest = row.entry.value - expected - measured.volume - timed.timing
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
        timing=timed.timing,
        unsplit=0.0 if priced else rest,
        priced=priced,
    )
    return Month(row, variance, measured.quantities, float(running.sum()), timed.seen, measured.has_idle_contract)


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
    elif not is_owned and (in_all := forecast.hours[moving].sum()) > 0:
        unit_cost = float(forecast.running[moving].sum() / in_all)
    else:
        return None
    contracted = float((forecast.hours * row.weights)[moving & forecast.where("behaviour", "contract")].sum())
    shortfall = _by_month(row, forecast).sum() - row.entry.value
    is_idle = entry.value < contracted and shortfall < (planned - (entry.value + contracted) / 2) * unit_cost
    what, actual = _chips_in_words(entry, forecast), contracted if is_idle else entry.value
    quantity = Quantity(variance=at, what=what, unit="chip-hours", forecast=planned, actual=actual, unit_cost=unit_cost)
    return quantity, bool(is_idle)


def _chips_in_words(entry: Entry, forecast: Forecast) -> str:
    chip = forecast.inputs.catalogue.accelerators.get(entry.accelerator or "")
    return (formats.chips(None, chip.name) if chip else "All chips") + (
        f" for {entry.workload}" if entry.workload else ""
    )
