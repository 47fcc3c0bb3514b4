"""An approved plan's spend as streams of monthly costs, which can be summed over any lines and any days."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from silicon_playbook.arrays import Bools, Floats
from silicon_playbook.costs.flows import RECEIPTS
from silicon_playbook.inputs.actuals.entries import Baseline
from silicon_playbook.inputs.resolved import Inputs
from silicon_playbook.result import Result
from silicon_playbook.result.confidence import PRICE_CHANGE
from silicon_playbook.result.costs import CostItem
from silicon_playbook.result.performance import Interval
from silicon_playbook.result.plans import Plan
from silicon_playbook.scenario.calendar import HOURS_PER_DAY, HOURS_PER_MONTH, months_after
from silicon_playbook.scenario.variables import PRICE

Behaviour: TypeAlias = Literal["once", "credit", "contract", "use", "steady"]
"""`use` is paid by the hour, the token or the kWh. `steady` costs, such as space, do not follow the load."""

CHIP_HOURS, TOKENS = "chip-hours", "million tokens"


class CostStream(NamedTuple):
    line: str
    behaviour: Behaviour
    sold_by: str | None
    """`CHIP_HOURS` or `TOKENS`, for what a cloud's bill would hold."""
    accelerator: str | None
    provider: str | None
    workload: str | None


class _Prepayment(NamedTuple):
    stream: CostStream
    paid_on: date
    term_months: int
    monthly: float


class Forecast:
    """Arrays are by stream and by the plan's month. The month after the horizon holds what is settled at its end."""

    def __init__(self, inputs: Inputs, result: Result, plan: Plan, earlier: "Forecast | None" = None) -> None:
        """`earlier` is that of the approval before, whose contracts this plan has in hand."""
        self.inputs, self.result, self.plan = inputs, result, plan
        self.months = result.horizon_months + 1
        self.opens = [months_after(result.start, month) for month in range(self.months + 1)]
        self.start, self.end = result.start, self.opens[result.horizon_months]
        figures: dict[CostStream, Floats] = defaultdict(lambda: np.zeros((3, self.months)))
        for item in (item for item in plan.items if item.line not in RECEIPTS):
            for stream, amounts in self._parts(item):
                for workload, share in self._shares(item).items():
                    figures[stream._replace(workload=workload)] += amounts * share
        self.streams = list(figures)
        every = np.array(list(figures.values())).reshape(-1, 3, self.months)
        self.cash: Floats = every[:, 0]
        self.running: Floats = every[:, 1]
        """Without one-off payments and credits, and with any prepayment spread over its term."""
        self.hours: Floats = every[:, 2]
        self._prepayments = [self._prepayment(item) for item in plan.items if _is_prepayment(item)]
        for prepayment in earlier._prepayments if earlier else ():
            if prepayment.paid_on < self.start:
                self._spread(prepayment)

    @cached_property
    def baseline(self) -> Baseline:
        catalogue, plan, profile = self.inputs.catalogue.accelerators, self.plan, self.inputs.profile
        used = {placed.accelerator for placed in plan.placements if placed.chips is not None}
        used |= {holding.accelerator for holding in plan.holdings} | {s.accelerator or "" for s in self.streams}
        return Baseline(
            start=self.start,
            end=self.end,
            currency=self.result.currency,
            usd_per_unit=profile.finance.usd_per_unit,
            workloads=tuple(workload.name for workload in profile.workloads),
            loaded=tuple(workload.name for workload in profile.workloads if workload.kind in ("serving", "batch")),
            accelerators={name: chip for name, chip in catalogue.items() if name in used},
            catalogue=catalogue,
            token_providers=frozenset(s.provider for s in self.streams if s.sold_by == TOKENS and s.provider),
        )

    def where(self, field: str, *values: str | None) -> Bools:
        """The streams whose field has one of these values."""
        return np.array([getattr(stream, field) in values for stream in self.streams], dtype=bool)

    @cached_property
    def prepayments(self) -> Bools:
        """The streams of rent that is paid ahead."""
        return self._is_one_off & self.where("line", "rent")

    @cached_property
    def rented(self) -> Bools:
        """The streams that pay for chip-hours or tokens."""
        return self.where("sold_by", CHIP_HOURS, TOKENS)

    @cached_property
    def hourly(self) -> Bools:
        """The streams that more work would add to at a quoted price, by the hour or the token."""
        return self.rented & self.where("behaviour", "use") & ~self.where("line", "pilot", "shortfall")

    @cached_property
    def runs(self) -> Bools:
        """The streams that training runs pay by use, other than the power of owned chips."""
        training = self.where("workload", *(set(self.baseline.workloads) - set(self.baseline.loaded)))
        return training & self.where("behaviour", "use") & ~self.where("line", "power", "cooling")

    @cached_property
    def credits(self) -> Floats:
        """By stream and month, as positive amounts."""
        return np.asarray(-self.cash * self.where("behaviour", "credit")[:, None])

    def share_of_months(self, first: date, end: date) -> Floats:
        """How much of each of the plan's months lies in these days."""
        spans = itertools.pairwise(self.opens)
        return np.array([max((min(end, b) - max(first, a)).days, 0) / (b - a).days for a, b in spans])

    def calendar_ratio(self, first: date, end: date) -> float:
        """The hours in these days, over those that the forecast's even months give them."""
        return float((end - first).days * HOURS_PER_DAY / (self.share_of_months(first, end).sum() * HOURS_PER_MONTH))

    def weights(self, first: date, end: date) -> Floats:
        """By stream and month. Running costs are spread over a month's days, and one-offs fall on its first."""
        opening = np.array([first <= day < end for day in self.opens[:-1]], dtype=float)
        return np.where(self._is_one_off[:, None], opening, self.share_of_months(first, end))

    def busy_hours(self, accelerator: str | None, workload: str | None) -> Floats:
        """By month, on chips of any kind. Zero in a record that kept no capacity."""
        needed = (
            chips
            for capacity in self.plan.capacity
            for name, chips in capacity.needed.items()
            if accelerator in (None, capacity.accelerator) and workload in (None, name)
        )
        return np.append(sum(map(np.array, needed), np.zeros(self.months - 1)) * HOURS_PER_MONTH, 0.0)

    @cached_property
    def monthly_range(self) -> Floats:
        """The low and the high end of each month's spend before credits, as multiples of the central case."""
        kept, credits = self.plan.spend_ranges, self.credits.sum(axis=0)
        ends = (tuple(kept.low + credits), tuple(kept.high + credits)) if kept else None
        return self._multiples(ends, self.cash.sum(axis=0) + credits)

    @cached_property
    def range_to_date(self) -> Floats:
        """The same for the spend, after credits, up to the end of each month."""
        kept = self.plan.spend_ranges
        return self._multiples((kept.low_to_date, kept.high_to_date) if kept else None, self.cash.sum(axis=0).cumsum())

    @property
    def interval(self) -> Interval:
        low, high = self.range_to_date[:, -1] * self.plan.spend
        return Interval(low=low, high=high)

    def _multiples(self, ends: tuple[tuple[float, ...], ...] | None, central: Floats) -> Floats:
        plan = self.plan
        if ends:
            return np.asarray(np.divide(ends, central, out=np.ones((2, self.months)), where=central > 0.01))
        margins = np.array([[plan.tco_interval.low], [plan.tco_interval.high]]) - plan.tco
        return np.asarray(np.maximum(1 + margins / (plan.spend or math.inf), 0.0) * np.ones(self.months))

    @cached_property
    def _is_one_off(self) -> Bools:
        return self.where("behaviour", "once")

    def _parts(self, item: CostItem) -> Iterator[tuple[CostStream, Floats]]:
        """Its cash, running cost and chip-hours. A prepayment is cash once, and a cost throughout its term."""
        stream, months = self._stream(item), np.arange(item.first_month, item.first_month + item.months)
        amounts = np.zeros((3, self.months))
        amounts[0, months] = item.monthly_amounts(self.result.variable(PRICE_CHANGE).value)
        if stream.behaviour not in ("once", "credit"):
            amounts[1], amounts[2, months] = amounts[0], item.quantity if item.unit == CHIP_HOURS else 0.0
        yield stream, amounts
        if _is_prepayment(item):
            spread, term = np.zeros((3, self.months)), self._term_months(item)
            spread[1:, item.first_month : item.first_month + term] = [[item.total / term], [item.quantity / term]]
            yield stream._replace(behaviour="contract"), spread

    def _prepayment(self, item: CostItem) -> _Prepayment:
        term = self._term_months(item)
        return _Prepayment(self._stream(item), self.opens[item.first_month], term, item.total / term)

    def _spread(self, made: _Prepayment) -> None:
        """A contract in hand is priced at what is left to pay, but a bill's cost still holds its prepayment."""
        own = self.where("behaviour", "contract") & self.where("accelerator", made.stream.accelerator)
        hours = self.hours * (own & self.where("provider", made.stream.provider))[:, None]
        shares = np.divide(hours, hours.sum(axis=0), out=np.zeros(hours.shape), where=hours > 0)
        months = self.share_of_months(made.paid_on, months_after(made.paid_on, made.term_months))
        self.running += shares * months * made.monthly
        self._prepayments.append(made)

    def _stream(self, item: CostItem) -> CostStream:
        offer = _offer(item)
        if item.unit == TOKENS:
            return CostStream(item.line, "use", TOKENS, None, offer[0] if offer else None, None)
        is_rented, accelerator = item.unit == CHIP_HOURS, self._accelerators.get(_pool(item))
        if is_rented and offer:
            return CostStream(item.line, _behaviour(item), CHIP_HOURS, offer[0], offer[1], None)
        if (behaviour := _behaviour(item)) == "credit":
            named = (chip for chip in self.inputs.catalogue.accelerators.values() if item.what.endswith(chip.name))
            accelerator = next((chip.id for chip in named), None)
        return CostStream(item.line, behaviour, None, accelerator, None, None)

    @cached_property
    def _accelerators(self) -> dict[object, str]:
        """Of each pool that has one, told by the prices that it pays."""
        found: dict[object, set[str]] = defaultdict(set)
        for item in self.plan.items:
            if (offer := _offer(item)) and item.unit != TOKENS and offer[0] in self.inputs.catalogue.accelerators:
                found[_pool(item)].add(offer[0])
        # Chips that are owned, and cost nothing to support, pay no price.
        owned = {holding.accelerator for holding in self.plan.holdings if holding.kind == "owned"}
        found = {_pool(item): owned for item in self.plan.items if item.line == "space"} | found
        return {pool: min(names) for pool, names in found.items() if len(names) == 1}

    def _shares(self, item: CostItem) -> dict[str | None, float]:
        if item.pool is not None:
            return dict(self.plan.cost_shares[item.pool].items()) or {None: 1.0}
        # An older record names a pool's workloads in words, and gives each its whole cost.
        costs = {placed.workload: max(placed.tco, 1e-9) for placed in self.plan.placements}
        named = [item.workload] if item.workload in costs else (item.workload or "").replace(" and ", ", ").split(", ")
        own = {name: cost for name, cost in costs.items() if name in named}
        return {name: cost / sum(own.values()) for name, cost in own.items()} or {None: 1.0}

    def _term_months(self, prepayment: CostItem) -> int:
        key, plan = prepayment.factors[0].key, self.plan
        terms = [holding.term_months for holding in plan.holdings if holding.price and holding.price.key == key]
        terms += [12 * years for years in (1, 3) if f":reserved-{years}y" in key]
        return next(filter(None, terms), max(self.result.horizon_months - prepayment.first_month, 1))


def _pool(item: CostItem) -> object:
    return item.workload if item.pool is None else item.pool


def _offer(item: CostItem) -> list[str]:
    """The parts of its price's key: an accelerator and a provider, or a provider and a model."""
    return next((f.key.removeprefix(PRICE).split(":") for f in item.factors if f.key.startswith(PRICE)), [])


def _is_prepayment(item: CostItem) -> bool:
    return item.line == "rent" and item.what.startswith("Prepaying ")


def _behaviour(item: CostItem) -> Behaviour:
    if item.line in ("hardware", "network") or _is_prepayment(item) or item.what == "Fitting liquid cooling":
        return "once"
    if item.line == "rent" and not item.factors:
        return "credit"
    if item.unit == CHIP_HOURS:
        return "use" if item.price_month == "current" else "contract"
    return "use" if item.line in ("storage", "power", "cooling") or item.unit == "thousand H100s" else "steady"
