"""Real load and chip-hours against the forecast's, and which of them each month's spend paid for."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from typing import NamedTuple

import numpy as np

from silicon_playbook import formats, formulas
from silicon_playbook.arrays import Bools, Floats
from silicon_playbook.demand.load import load_of
from silicon_playbook.formulas.units import SECONDS_PER_HOUR
from silicon_playbook.inputs.actuals.entries import LOADS, ActualEntry
from silicon_playbook.inputs.workloads import RequestWorkload
from silicon_playbook.result.tracking import PaidQuantity, TrackedLoad
from silicon_playbook.scenario.calendar import HOURS_PER_DAY, HOURS_PER_MONTH
from silicon_playbook.scenario.draws import central, drawn
from silicon_playbook.scenario.scenario import Scenario
from silicon_playbook.tracking.forecast import CHIP_HOURS, TOKENS, Forecast
from silicon_playbook.tracking.scopes import MatchedSpend, by_scope, streams_of
from silicon_playbook.tracking.timing import parts_of

RECENT_MONTHS = 3
"""A trend rests on the last so many months that are tracked."""
_AS_FORECAST = 0.01
"""A quantity within this share of its forecast is taken to have the forecast's mix of rates too."""


class TrackedServing(NamedTuple):
    load: TrackedLoad
    workloads: tuple[str, ...]
    requests: float
    """Those that were forecast for its days."""
    costed: float
    """Those that the forecast's costs are for, since its months are even."""


def served(entries: Sequence[ActualEntry], forecast: Forecast) -> list[TrackedServing]:
    """Real against forecast load, for each month and workload. A load with no workload is that of all the others."""
    chosen: dict[tuple[date, str | None], ActualEntry] = {}
    for entry in sorted((e for e in entries if e.measure in LOADS), key=lambda e: (e.first, LOADS.index(e.measure))):
        chosen.setdefault((entry.first, entry.workload), entry)
    scenario, found = Scenario(forecast.inputs), []
    workloads = [workload for workload in scenario.profile.workloads if isinstance(workload, RequestWorkload)]
    for entry in chosen.values():
        others = [workload for workload in workloads if (entry.first, workload.name) not in chosen]
        if own := [w for w in workloads if w.name == entry.workload] if entry.workload else others:
            found.append(_against_forecast(entry, own, forecast, scenario))
    return found


def load_ratios(months: Sequence[TrackedServing]) -> dict[str, float]:
    """By workload: its recent load over the forecast's."""
    loads: dict[str, list[TrackedLoad]] = defaultdict(list)
    for month in months:
        for name in month.workloads if month.load.forecast > 0 else ():
            loads[name] = [*loads[name], month.load][-RECENT_MONTHS:]
    return {
        name: float(np.average([x.actual / x.forecast for x in own], weights=[(x.end - x.first).days for x in own]))
        for name, own in loads.items()
    }


def _against_forecast(
    entry: ActualEntry, workloads: list[RequestWorkload], forecast: Forecast, scenario: Scenario
) -> TrackedServing:
    shares = forecast.share_of_months(entry.first, entry.end)[:-1]
    seconds = (entry.end - entry.first).days * HOURS_PER_DAY * SECONDS_PER_HOUR
    even_seconds = shares.sum() * HOURS_PER_MONTH * SECONDS_PER_HOUR
    expected, requests, costed = np.zeros(1), 0.0, 0.0
    for workload in workloads:
        rate = shares @ load_of(workload, scenario).average / shares.sum()
        # Batch work is stated by the month, however long the month is.
        count = rate * (seconds if workload.kind == "serving" else even_seconds)
        length = sum(scenario[scenario.variables.of(workload, side)] for side in ("input_tokens", "output_tokens"))
        expected = expected + {"requests_per_second": rate, "requests": count, "tokens": count * length}[entry.measure]
        requests, costed = requests + central(count), costed + central(rate) * even_seconds
    names, (low, high) = tuple(w.name for w in workloads), np.quantile(drawn(expected), (0.1, 0.9))
    load = TrackedLoad(
        first=entry.first,
        end=entry.end,
        what=formats.listing(names) if len(names) <= 3 else formats.count(len(names), "workload"),
        unit=entry.measure.replace("_per_", " a "),
        forecast=central(expected),
        low=low,
        high=high,
        actual=entry.value,
    )
    return TrackedServing(load, names, requests, costed)


class MonthQuantities(NamedTuple):
    """What the quantities say of one month of one scope."""

    quantities: list[PaidQuantity]
    valued: Bools
    """The streams whose cost at the forecast's prices they give."""
    counted: Bools
    """The streams whose own units they count, so that more use cannot be hidden there."""
    has_idle_contract: bool = False

    @property
    def volume(self) -> float:
        return volume_of(self.quantities)

    @property
    def hours(self) -> PaidQuantity | None:
        """The chip-hours that are furthest from their forecast."""
        given = (one for one in self.quantities if one.unit == "chip-hours" and one.unit_cost > 0)
        return max(given, key=lambda one: abs(volume_of([one])), default=None)

    def moved_by(self, early: float) -> "MonthQuantities":
        """With the hours that this much of an early run stands for in its forecast."""
        if not (hours := self.hours):
            return self
        moved = hours.model_copy(update={"forecast": hours.forecast + early / hours.unit_cost})
        return self._replace(quantities=[moved if one is hours else one for one in self.quantities])

    def joined(self, other: "MonthQuantities") -> "MonthQuantities":
        return MonthQuantities(
            self.quantities + other.quantities,
            self.valued | other.valued,
            self.counted | other.counted,
            self.has_idle_contract or other.has_idle_contract,
        )


def volume_of(quantities: Iterable[PaidQuantity]) -> float:
    """The volume effect, in the approved currency: the extra quantities at the forecast's prices."""
    return float(sum(formulas.volume_effect(one.actual, one.forecast, one.unit_cost) for one in quantities))


def measure(
    rows: Sequence[MatchedSpend], hours: Sequence[ActualEntry], loads: Sequence[TrackedServing], forecast: Forecast
) -> list[MonthQuantities]:
    """The quantities that each row paid for.

    A bill follows the calendar and a sheet has even months, unless the reverse fits better.
    """
    found: dict[int, MonthQuantities] = {}
    for own in by_scope(rows):
        is_bill = all(row.entry.source == "bill" for row in own.values())
        usual, other = (
            {at: _measured(at, row, hours, loads, forecast, by_calendar=way) for at, row in own.items()}
            for way in (is_bill, not is_bill)
        )
        found |= other if _price_scatter(rows, other, forecast) < _price_scatter(rows, usual, forecast) / 2 else usual
    return [found[at] for at in range(len(rows))]


def hours_used(hours: Sequence[ActualEntry], forecast: Forecast) -> list[TrackedLoad]:
    """The chip-hours that were given, against the forecast's."""
    return [
        TrackedLoad(
            first=entry.first,
            end=entry.end,
            what=_chips_in_words(entry, forecast),
            unit=CHIP_HOURS,
            forecast=_planned_hours(entry, forecast)[0],
            low=None,
            high=None,
            actual=entry.value,
        )
        for entry in hours
    ]


def _price_scatter(rows: Sequence[MatchedSpend], measured: dict[int, MonthQuantities], forecast: Forecast) -> float:
    """How far the price that is left moves from month to month. Its level counts for less, since it may be real."""
    shares = []
    for at, one in ((at, one) for at, one in measured.items() if one.quantities):
        parts = parts_of(rows[at], forecast)
        misfit = parts.misfit(rows[at].entry.value - one.volume, 0.0, parts.prepaid)
        shares.append(misfit / max(parts.running + one.volume, 1.0))
    return float(np.abs(np.diff(shares)).sum() + np.mean(shares) / 4) if shares else 0.0


def _measured(
    at: int,
    row: MatchedSpend,
    hours: Sequence[ActualEntry],
    loads: Sequence[TrackedServing],
    forecast: Forecast,
    *,
    by_calendar: bool,
) -> MonthQuantities:
    """By chip-hours where they are given, and by load for what they leave."""
    days, done = (row.entry.first, row.entry.end), np.zeros(len(row.streams), dtype=bool)
    whole = MonthQuantities([], done, done)
    for entry, streams in _hours_for(row, [entry for entry in hours if (entry.first, entry.end) == days], forecast):
        if found := _by_hours(at, row, entry, streams & ~done, forecast, by_calendar=by_calendar):
            whole, done = whole.joined(found), done | streams
    for served in loads:
        # A pilot takes only a share of the requests, which the load does not tell.
        streams = row.streams & ~done & forecast.where("workload", *served.workloads) & ~forecast.where("line", "pilot")
        is_running = (forecast.running * row.weights)[streams].any()
        if (served.load.first, served.load.end) == days and served.load.forecast > 0 and is_running:
            found = _by_load(at, row, served, streams, forecast, by_calendar=by_calendar)
            whole, done = whole.joined(found), done | streams
    return whole


def _by_load(
    at: int, row: MatchedSpend, served: TrackedServing, streams: Bools, forecast: Forecast, *, by_calendar: bool
) -> MonthQuantities:
    ratio, planned = served.load.actual / served.load.forecast, served.costed if by_calendar else served.requests
    cost = float((forecast.running * row.weights)[streams & forecast.where("behaviour", "use")].sum())
    quantity = PaidQuantity(
        variance=at,
        what=served.load.what,
        unit="requests",
        forecast=planned,
        actual=served.requests * ratio,
        unit_cost=cost / planned,
    )
    serving = (forecast.rented | forecast.where("line", "power")) & ~forecast.where("line", "shortfall")
    serving &= forecast.where("workload", *served.workloads) & (forecast.running * row.days).any(axis=1)
    ways = {(stream.line, stream.behaviour) for stream, serves in zip(forecast.streams, serving, strict=True) if serves}
    # Requests do not tell how many hours were rented beyond the chips that are held, or which supply took them.
    is_open = abs(ratio - 1) > _AS_FORECAST and (len(ways) > 1 or (ratio > 1 and ("rent", "contract") in ways))
    return MonthQuantities(
        [quantity], streams & ~(forecast.rented & is_open), streams & forecast.where("sold_by", TOKENS)
    )


def _hours_for(
    row: MatchedSpend, hours: Sequence[ActualEntry], forecast: Forecast
) -> Iterator[tuple[ActualEntry, Bools]]:
    """Those for chips that this spend pays for, with their streams. Hours for the same streams are added up."""
    together: dict[bytes, tuple[ActualEntry, Bools]] = {}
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


def _planned_hours(entry: ActualEntry, forecast: Forecast) -> tuple[float, bool]:
    """Those paid for or, where some of the chips are owned, those at work. With whether any are owned."""
    weights = forecast.weights(entry.first, entry.end) * streams_of(entry, forecast)[:, None]
    if (forecast.running * weights)[forecast.where("line", "power")].any():
        busy = forecast.busy_hours(entry.accelerator, entry.workload)
        return float(busy @ forecast.share_of_months(entry.first, entry.end)), True
    return float((forecast.hours * weights).sum()), False


def _by_hours(
    at: int, row: MatchedSpend, entry: ActualEntry, streams: Bools, forecast: Forecast, *, by_calendar: bool
) -> MonthQuantities | None:
    """Hours fill a contract first, and those beyond it are at the top-up's price where the plan has one."""
    planned, is_owned = _planned_hours(entry, forecast)
    moving = streams & forecast.where("behaviour", "use", *(() if is_owned else ("contract",)))
    costs, hours = ((figures * row.weights).sum(axis=1) * moving for figures in (forecast.running, forecast.hours))
    average = costs.sum() / planned if planned > 0 else None if is_owned else _nearest_rate(entry, moving, forecast)
    if average is None:
        return None
    contract, what = forecast.where("behaviour", "contract"), _chips_in_words(entry, forecast)
    contracted = float(hours[contract].sum())
    top_up = _top_up_rate(entry, moving, costs, hours, forecast) if contracted else None
    covered = contracted * (forecast.calendar_ratio(entry.first, entry.end) if by_calendar and top_up else 1.0)

    def quantities(paid_for: float) -> list[PaidQuantity]:
        tiers = [(what, planned, paid_for, average)]
        if top_up:
            overheads, rate = costs[hours == 0].sum() / planned, costs[contract].sum() / contracted
            tiers = [
                (f"{what} under contract", contracted, min(paid_for, covered), rate + overheads),
                (f"{what} by the hour", planned - contracted, max(paid_for - covered, 0.0), top_up + overheads),
            ]
        return [
            PaidQuantity(variance=at, what=name, unit="chip-hours", forecast=expected, actual=actual, unit_cost=each)
            for name, expected, actual, each in tiers
        ]

    parts = parts_of(row, forecast)
    if_idle, if_not = (
        parts.misfit(row.entry.value - volume_of(quantities(paid_for)), 0.0, parts.prepaid)
        for paid_for in (covered, entry.value)
    )
    is_idle = bool(entry.value < min(contracted, covered) and if_idle < if_not)
    # One figure for owned and rented chips, or for two kinds, does not tell whose the extra hours were.
    kinds = {stream.accelerator for stream, rented in zip(forecast.streams, hours, strict=True) if rented}
    is_open = len(kinds) + is_owned > 1 and abs(entry.value - planned) > _AS_FORECAST * planned
    valued = streams & ~(forecast.rented & is_open)
    return MonthQuantities(quantities(covered if is_idle else entry.value), valued, valued, is_idle)


def _top_up_rate(entry: ActualEntry, streams: Bools, costs: Floats, hours: Floats, forecast: Forecast) -> float | None:
    """Of the chips rented by the hour beside a contract: in this month, or else in the nearest that has any."""
    hourly = streams & forecast.hourly & forecast.where("sold_by", CHIP_HOURS)
    if hours[hourly].any():
        return float(costs[hourly].sum() / hours[hourly].sum())
    return _nearest_rate(entry, hourly & forecast.where("line", "rent"), forecast)


def _nearest_rate(entry: ActualEntry, streams: Bools, forecast: Forecast) -> float | None:
    """What these streams cost for each chip-hour, in the nearest month in which they have any."""
    if not (rented := np.flatnonzero(forecast.hours[streams].sum(axis=0))).size:
        return None
    nearest = min(rented, key=lambda month: abs(forecast.opens[month] - entry.first))
    return float(forecast.running[streams, nearest].sum() / forecast.hours[streams, nearest].sum())


def _chips_in_words(entry: ActualEntry, forecast: Forecast) -> str:
    chip = forecast.inputs.catalogue.accelerators.get(entry.accelerator or "")
    return (formats.chips(None, chip.name) if chip else "All chips") + (
        f" for {entry.workload}" if entry.workload else ""
    )
