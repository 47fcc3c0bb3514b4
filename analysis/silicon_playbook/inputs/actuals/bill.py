"""A cloud bill in the FOCUS layout: each month's cost and hours of the approved plan's accelerators."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import date, timedelta
from functools import lru_cache
from typing import NamedTuple

from silicon_playbook import formats
from silicon_playbook.inputs.actuals.entries import MAX_FIGURE, ActualEntry, Actuals, Baseline, Measure, Period
from silicon_playbook.inputs.dates import YEARS_OF_DATES
from silicon_playbook.inputs.names import normalise
from silicon_playbook.inputs.prices.formats import focus_lines as line
from silicon_playbook.inputs.prices.formats.focus_lines import BillItems, NetCharges
from silicon_playbook.inputs.prices.providers import Instance, known_providers
from silicon_playbook.inputs.tables import SheetRow, TableFile

_TOKENS = re.compile(r"tokens?\b", re.I)
_CHIP_HOURS = re.compile(r"(gpu|tpu|chip|accelerator)[- /]?(hours?|hrs?)", re.I)
_OTHER_SERVICES = "storage, networks and other services, which cannot be told from the rest of the account"
_SELLS = {"aws": ("bedrock",), "gcp": ("vertex", "gemini")}
"""The names under which price lists have a cloud's per-token services."""
_DAY = timedelta(days=1)


class _Chips(NamedTuple):
    accelerator: str
    each: int | None
    """In the unit that is billed: none for a host's cores or memory, and None where that is not known."""
    provider: str | None = None


class _Charge(NamedTuple):
    period: Period
    currency: str
    provider: str | None
    accelerator: str | None
    """None for per-token fees."""


def is_a_bill(file: TableFile) -> bool:
    return file.has(line.COLUMNS)


def read_bill(file: TableFile, baseline: Baseline) -> Actuals:
    """Each month's cost and hours of the plan's accelerators. Costs are amortized, and before credits and tax."""
    bill = _BilledSpend(baseline)
    for row in file.stream(line.COLUMNS):
        if any(row.cells):
            bill.enter(row)
    entries = tuple(bill.entries())
    return Actuals(entries, tuple(bill.notes()))


class _BilledSpend:
    def __init__(self, baseline: Baseline) -> None:
        self._baseline, self._items = baseline, BillItems(baseline.instances)
        self._chips_in = lru_cache(maxsize=10_000)(self._chips_named)
        self._accounts: dict[_Charge, NetCharges] = defaultdict(NetCharges)
        self._days: dict[Period, set[date]] = defaultdict(set)
        """Those for which the bill has use of any kind."""
        self._left_out: dict[tuple[str, str], list[float]] = defaultdict(lambda: [0, 0.0])
        self._used: dict[str, dict[_Charge | None, float]] = defaultdict(lambda: defaultdict(float))
        """By commitment. None stands for use that is not the plan's."""
        self._unused: dict[tuple[str, Period, str], float] = defaultdict(float)
        self._corrections: dict[_Charge, float] = defaultdict(float)
        self._outside: set[date] = set()
        self._said: dict[str, None] = {}
        self._dates: dict[object, date | None] = {}

    def enter(self, row: SheetRow) -> None:
        description, category = row.text("ChargeDescription")[:500], line.cell(row, "ChargeCategory").lower()
        currency, chips = line.cell(row, "BillingCurrency").upper()[:10] or "USD", self._chips_in(description)
        commitment = line.cell(row, "CommitmentDiscountId")
        cost = line.usd_paid(row, line.procurement_of(row) if chips or commitment else "on-demand")
        if abs(cost) > MAX_FIGURE:
            raise row.error("its cost is too large to be real")
        billed_from, charged = self._day(row, "BillingPeriodStart"), self._charge_period(row)
        period = Period.month_from(billed_from or charged.first.replace(day=1))
        # A correction belongs to the invoice that carries it, which need not hold the rest of the month corrected.
        corrects = line.cell(row, "ChargeClass").lower() == "correction"
        provider = _provider(line.cell(row, "ProviderName")) or (chips.provider if chips else None)
        reason = self._why_not(row, category, chips, provider)
        if category in ("usage", "") and not corrects and (charged.days <= 1 or not reason):
            first, end = max(charged.first, period.first), min(charged.end, period.end)
            self._days[period].update(first + _DAY * at for at in range((end - first).days))
        charge = _Charge(period, currency, provider, chips.accelerator if chips else None)
        if not corrects and not (period.within(self._baseline) and self._is_within(row, charged, period)):
            self._outside.add(period.first)
            self._leave_out("days outside the approved horizon", currency, cost)
        elif commitment and not chips and line.is_unused_commitment(row):
            self._unused[commitment, period, currency] += cost
        elif reason:
            self._leave_out(reason, currency, cost if category != "purchase" else row.number("BilledCost") or 0)
            if commitment and category == "usage":
                self._used[commitment][None] += cost
        else:
            self._charge(row, charge, chips, cost, is_undated_correction=corrects and not billed_from)
            if commitment:
                self._used[commitment][charge] += cost

    def _day(self, row: SheetRow, column: str) -> date | None:
        if (cell := row.cell(column)) not in self._dates:
            if len(self._dates) > 100_000:
                self._dates.clear()
            day = self._dates[cell] = row.day(column)
            if day and day.year not in YEARS_OF_DATES:
                raise row.error(f"expected a date such as 2027-03-31, not {row.text(column)[:80]!r}", column)
        return self._dates[cell]

    def _charge_period(self, row: SheetRow) -> Period:
        first = self._day(row, "ChargePeriodStart") or self._day(row, "BillingPeriodStart")
        if first is None:
            raise row.error("has no date; export the bill with ChargePeriodStart", "ChargePeriodStart")
        return Period(first, max(self._day(row, "ChargePeriodEnd") or first, first + _DAY))

    def _is_within(self, row: SheetRow, charged: Period, period: Period) -> bool:
        """A line with no end, on the first day of its month, may be for all of the month."""
        return bool(charged.within(self._baseline)) or (
            row.is_blank("ChargePeriodEnd") and charged.first == period.first
        )

    def _chips_named(self, description: str) -> _Chips | None:
        item, instances = self._items.named_in(description), self._baseline.instances.values()
        if isinstance(item, Instance):
            return _Chips(item.accelerator, item.chips, item.provider)
        if item and item.kind == "gpu":
            return _Chips(self._items.machines.alone(item.name).accelerator, 1, "gcp")
        if item:
            held = sorted({one.accelerator for one in instances if normalise(one.series) == item.name})
            return _Chips(next((name for name in held if name in self._baseline.accelerators), held[0]), 0, "gcp")
        words = set(re.findall("[a-z0-9]+", description.lower()))
        own = (
            name
            for name in self._baseline.accelerators
            if name.removeprefix("tpu-").split("-")[0] in words & _numbered(words)
        )
        return next((_Chips(name, None) for name in own), None)

    def _why_not(self, row: SheetRow, category: str, chips: _Chips | None, provider: str | None) -> str | None:
        if category == "tax":
            return "tax"
        if category == "credit" and not line.is_discount(row):
            return "credits"
        if category == "purchase" and not (chips and _is_rent(row)):
            return "purchases, of which a prepayment counts as it is used"
        if chips is None:
            if line.is_discount(row):
                return "discounts that name no machine"
            if not _TOKENS.search(f"{row.text('ChargeDescription')} {row.text('PricingUnit')}"):
                return _OTHER_SERVICES
            sellers = self._baseline.token_providers
            is_planned = any(
                not provider or seller.startswith((provider, *_SELLS.get(provider, ()))) for seller in sellers
            )
            return None if is_planned else "per-token fees, which the plan does not pay to this seller"
        if chips.accelerator not in self._baseline.accelerators:
            known = self._baseline.catalogue.get(chips.accelerator)
            return f"{known.name if known else chips.accelerator.upper()}, which is not the plan's hardware"
        is_by_the_chip = chips.each is None and _CHIP_HOURS.fullmatch(row.text("PricingUnit"))
        return "fees and licences on top of the machines" if line.is_fee(row) and not is_by_the_chip else None

    def _charge(
        self, row: SheetRow, charge: _Charge, chips: _Chips | None, cost: float, *, is_undated_correction: bool
    ) -> None:
        try:
            self._baseline.rate(charge.currency)
        except ValueError as error:
            raise row.error(str(error), "BillingCurrency") from None
        if is_undated_correction:
            self._corrections[charge] += cost
            return
        hours = _chip_hours(row, chips) if chips else 0.0
        if abs(hours) > MAX_FIGURE:
            raise row.error("its hours are too many to be real")
        if hours and not cost and line.procurement_of(row) in ("reserved", "block"):
            self._said["some prepaid hours have no EffectiveCost, so their cost is missing; export that column"] = None
        if chips and chips.each is None and not hours:
            self._said["some lines name the plan's chips but not how many, so their hours are not counted"] = None
        self._accounts[charge].enter(hours, cost, charge.period.first)

    def _leave_out(self, reason: str, currency: str, cost: float, lines: int = 1) -> None:
        tally = self._left_out[reason, currency]
        tally[0] += lines
        tally[1] += cost

    def _settle(self) -> None:
        """What could not be placed until the whole bill was read."""
        for (commitment, period, currency), cost in self._unused.items():
            users = self._used[commitment]
            in_all = sum(users.values())
            for charge, used in users.items() if in_all > 0 else [(None, 0.0)]:
                part = cost * used / in_all if in_all > 0 else cost
                if charge:
                    self._accounts[charge._replace(period=period)].enter(0.0, part, period.first)
                else:
                    self._leave_out("unused commitments that are not for the plan's hardware", currency, part)
        for charge, cost in self._corrections.items():
            if billed := charge.period if charge.period in self._days else max(self._days, default=None):
                self._accounts[charge._replace(period=billed)].enter(0.0, cost, billed.first)
            else:
                self._leave_out("corrections to an invoice that is not in this file", charge.currency, cost)

    def entries(self) -> Iterator[ActualEntry]:
        self._settle()
        # A month that the bill covers with no charge for the chips of its other months cost nothing.
        things = {charge[1:] for charge in self._accounts}
        periods = {charge.period for charge in self._accounts} | {p for p in self._days if self._is_daily(p)}
        for charge in sorted((_Charge(period, *thing) for period in periods for thing in things), key=str):
            total = self._accounts[charge].net()[0]
            if not (period := self._covered(charge.period).within(self._baseline)):
                if total.usd:
                    self._leave_out("days outside the approved horizon", charge.currency, total.usd)
                continue
            figures: dict[Measure, float] = {"spend": total.usd}
            if charge.accelerator and (total.hours > 0 or not total.usd):
                figures["chip_hours"] = max(total.hours, 0.0)
            for measure, value in figures.items():
                yield ActualEntry(
                    first=period.first,
                    end=period.end,
                    measure=measure,
                    value=round(value, 6),
                    source="bill",
                    currency=charge.currency if measure == "spend" else None,
                    line="rent" if charge.accelerator else "per_token",
                    accelerator=charge.accelerator,
                    provider=charge.provider,
                )

    def _is_daily(self, period: Period) -> bool:
        days = self._days.get(period, ())
        return len(days) > 1 and (max(days) - min(days)).days + 1 == len(days)

    def _covered(self, period: Period) -> Period:
        """Only the bill's first and last month can be parts, and only where it has charges for every day."""
        if not self._is_daily(period):
            return period
        days = self._days[period]
        covered = Period(
            min(days) if period == min(self._days) else period.first,
            max(days) + _DAY if period == max(self._days) else period.end,
        )
        if covered.within(self._baseline) != period.within(self._baseline):
            span = formats.between(formats.day(covered.first), formats.day(covered.end - _DAY))
            self._said[f"it covers only {span} of that month, and is held against the forecast for those days"] = None
        return covered

    def notes(self) -> Iterator[str]:
        yield from self._said
        for (reason, currency), (lines, cost) in sorted(self._left_out.items(), key=lambda pair: -abs(pair[1][1])):
            when = f" ({formats.month_spans(self._outside)})" if reason.startswith("days") and self._outside else ""
            yield f"left out: {formats.money(cost, currency)} in {formats.count(lines, 'line')} of {reason}{when}"


def _numbered(words: set[str]) -> set[str]:
    """A model's name has a digit, which keeps everyday words from being taken for one."""
    return {word for word in words if not word.isalpha()}


@lru_cache(maxsize=100)
def _provider(name: str) -> str | None:
    """Only a name that the catalogue knows is kept."""
    known = known_providers().get(normalise(re.sub(r",? (inc|llc|ltd)\.?$", "", name, flags=re.I)))
    return known.id if known else None


def _is_rent(row: SheetRow) -> bool:
    """Whether a purchase is a cost of its own month, and not one that the hours of later months will carry."""
    if not row.is_blank("EffectiveCost"):
        return bool(row.number("EffectiveCost"))
    return line.procurement_of(row) == "block" or line.term_months(row) is None


def _chip_hours(row: SheetRow, chips: _Chips) -> float:
    is_offset = "COMMITTED_USAGE_DISCOUNT" in row.text("x_Credits") and line.procurement_of(row) != "reserved"
    if is_offset or line.is_discount(row) or line.cell(row, "ChargeCategory").lower() == "purchase":
        return 0.0
    if _CHIP_HOURS.fullmatch(row.text("PricingUnit")):
        return row.number("PricingQuantity") or 0.0
    return (line.hours_of(row) or 0.0) * (chips.each or 0)
