"""The lines of a FOCUS bill: the machine, terms, hours and cost of each, and their totals net of corrections."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from silicon_playbook.inputs.names import normalise
from silicon_playbook.inputs.prices.formats.gcp_skus import GoogleMachines, MachinePart
from silicon_playbook.inputs.prices.price import HOURS_A_YEAR
from silicon_playbook.inputs.prices.providers import Instance
from silicon_playbook.inputs.tables import Columns, SheetRow
from silicon_playbook.inputs.terms import Procurement

_TERM_COLUMNS = (
    "ChargeDescription",
    "x_UsageType",
    "CommitmentDiscountName",
    "CommitmentDiscountType",
    "SkuPriceDetails",
)
COLUMNS = Columns(
    ("BilledCost", "ChargeDescription", "PricingQuantity", "PricingUnit"),
    (
        *("BillingCurrency", "ChargeCategory", "ChargeClass", "PricingCategory", "RegionId", "EffectiveCost"),
        *("BillingPeriodStart", "ChargePeriodStart", "ChargePeriodEnd", "ConsumedQuantity", "ConsumedUnit"),
        *("ServiceName", "ProviderName", "PublisherName", "CapacityReservationStatus"),
        *("CommitmentDiscountId", "CommitmentDiscountStatus", *_TERM_COLUMNS[1:]),
        *("x_PricingBlockSize", "x_PricingUnitDescription", "x_SkuTerm", "x_SkuMeterCategory"),
        *("x_PublisherCategory", "x_Credits"),
    ),
)

_UNIT = re.compile(r"([0-9][0-9,]{0,6})? ?(?:units ?/ ?|/ ?|(?:instance|vm|gi?b|gibibyte|giby)[-. ])?([a-z]+?)s?", re.I)
_HOURS_IN = {"hour": 1, "hr": 1, "h": 1, "minute": 1 / 60, "second": 1 / 3600, "day": 24}
_NOT_PLAIN = re.compile(r"Windows|SUSE|RHEL|Red Hat|Ubuntu Pro|\bSQL\b|Dedicated|Unused|Mbps|Low Priority|\bml\.", re.I)
_FEE = re.compile(
    r"\b(EKS|ECS|EMR|EBS|DBUs?|VAT|tax(es)?)\b|MapReduce|Marketplace|Databricks|SageMaker|AI Enterprise|licen[cs]"
    r"|software|support|manage(d|ment)|monitoring|surcharge|\bpremium\b|(service|platform) fee",
    re.I,
)
_MACHINE_SERVICE = re.compile(r"compute|ec2|virtual ?machine|\bvms?\b|savings ?plan|reserv", re.I)
_CLOUDS = re.compile(r"amazon|\baws\b|microsoft|azure|google", re.I)
_DISCOUNT = re.compile(r"discount|\b(EDP|PPA)\b|private (rate|pricing)", re.I)
_COMMITTED = re.compile(r"reserved instance|savings ?plan|committed use|^Commitment\b", re.I)
_BLOCK = re.compile(r"capacity ?block|\bcalendar\b", re.I)
_FLEX_START = re.compile(r"defined duration|flex[- ]?start", re.I)
_SPOT = re.compile(r"\bspot\b|SpotUsage|preemptible", re.I)
_TERM = re.compile(r"(?<![a-z0-9.])P?([0-9]{1,2}|one|three|five)[-_ ]?(y|yrs?|years?|mo|months?)(?-i:(?![a-z]))", re.I)
_NUMBERS = {"one": 1, "three": 3, "five": 5}

_LONGEST_NAME_WORDS = 5

_NOTHING = 1e-9


def cell(row: SheetRow, column: str) -> str:
    """The cell's text, which is empty where the bill writes NULL."""
    return "" if row.is_blank(column) else row.text(column)


def is_fee(row: SheetRow) -> bool:
    """Whether it is another service's charge that only names the instance, as those of EKS and Marketplace do."""
    description, service, publisher = (
        cell(row, name) for name in ("ChargeDescription", "ServiceName", "PublisherName")
    )
    is_own = _CLOUDS.search(publisher) or normalise(publisher) in ("", normalise(cell(row, "ProviderName")))
    if not is_own or cell(row, "x_PublisherCategory").lower() in ("marketplace", "vendor") or _FEE.search(description):
        return True
    if meter := cell(row, "x_SkuMeterCategory"):
        return meter.lower() != "virtual machines"
    if re.search("licen[cs]|marketplace", service, re.I):
        return True
    # Azure files a machine under the service that started it, and keeps the machine's own description.
    return bool(service) and not _MACHINE_SERVICE.search(service) and not description.startswith("Virtual Machines")


def is_plain(row: SheetRow) -> bool:
    """Whether the line is for a shared machine in use, with no licence or other extra in its price."""
    idle = cell(row, "CapacityReservationStatus").lower() == "unused"
    return not (idle or _NOT_PLAIN.search(row.text("ChargeDescription")))


def is_discount(row: SheetRow) -> bool:
    """Whether the line is a negotiated discount, as opposed to a credit that is given once."""
    return bool(_DISCOUNT.search(row.text("ChargeDescription"))) and (row.number("BilledCost") or 0) < 0


def is_unused_commitment(row: SheetRow) -> bool:
    if status := cell(row, "CommitmentDiscountStatus"):
        return status.lower() == "unused"
    return procurement_of(row) == "reserved" and "unused" in row.text("ChargeDescription").lower()


def procurement_of(row: SheetRow) -> Procurement:
    """How the line's hours were bought: `reserved` for any commitment, whose term another line may give."""
    words, category = f"{row.text('ChargeDescription')} {row.text('x_UsageType')}", cell(row, "PricingCategory").lower()
    if _BLOCK.search(words):
        return "block"
    if _FLEX_START.search(words):
        return "flex-start"
    marks = (cell(row, column) for column in ("CommitmentDiscountId", "CommitmentDiscountStatus"))
    if category.startswith("commit") or any(marks) or _COMMITTED.search(words):
        return "reserved"
    return "spot" if category == "dynamic" or _SPOT.search(words) else "on-demand"


def term_months(row: SheetRow) -> int | None:
    """The length of the line's commitment, if the line tells."""
    if (stated := cell(row, "x_SkuTerm")).isdecimal() and 12 <= int(stated[:4]) <= 120:
        return int(stated)
    for match in _TERM.finditer(" | ".join(row.text(column) for column in ("x_SkuTerm", *_TERM_COLUMNS))):
        months = (_NUMBERS.get(match[1].lower()) or int(match[1])) * (12 if match[2].lower()[0] == "y" else 1)
        if 12 <= months <= 120:
            return months
    if cell(row, "ChargeCategory").lower() == "purchase":
        start, end = row.day("ChargePeriodStart"), row.day("ChargePeriodEnd")
        years = (end - start).days * 24 / HOURS_A_YEAR if start and end else 0
        if 1 <= round(years) <= 10 and abs(years - round(years)) < 0.02:
            return round(years) * 12
    return None


def usd_paid(row: SheetRow, procurement: Procurement) -> float:
    """The line's `EffectiveCost`, which counts discounts and its share of a prepayment, or else its `BilledCost`."""
    billed, effective = row.number("BilledCost") or 0, row.number("EffectiveCost")
    if effective is None or (effective == 0 and procurement != "reserved" and not is_discount(row)):
        return billed
    # Some exports round it to whole dollars.
    return billed if billed and effective.is_integer() and abs(effective - billed) <= 0.5 else effective


def hours_of(row: SheetRow) -> float | None:
    """The line's hours, with their sign, or None where its unit is not one of time. A unit may be 10 hours."""
    quantity, unit = row.number("PricingQuantity"), _unit(row, "PricingUnit")
    used, used_unit = row.number("ConsumedQuantity"), _unit(row, "ConsumedUnit")
    consumed = used * used_unit[0] * used_unit[1] if used and used_unit else None
    if not quantity:
        return consumed or (0 if unit or row.is_blank("PricingUnit") else None)
    if unit is None:
        return None
    described = _unit(row, "x_PricingUnitDescription")
    block = max(row.number("x_PricingBlockSize") or 1, described[0] if described else 1, unit[0])
    hours = quantity * block * unit[1]
    if block == 1 and consumed and (ratio := consumed / hours) > 1.5 and abs(ratio - round(ratio)) < 1e-3:
        return consumed
    return hours


def month_of(row: SheetRow, column: str) -> date:
    return (row.day(column) or date.min).replace(day=1)


def _unit(row: SheetRow, column: str) -> tuple[int, float] | None:
    """The size of its block, and the hours in one of its units."""
    match = _UNIT.fullmatch(row.text(column))
    if not match or match[2].lower() not in _HOURS_IN:
        return None
    return max(1, int((match[1] or "1").replace(",", ""))), _HOURS_IN[match[2].lower()]


class BillItems:
    """Finds the machine, or the part of one, that a line's description names."""

    def __init__(self, instances: Mapping[str, Instance]) -> None:
        self._names = {normalise(name.removeprefix("standard_")): known for name, known in instances.items()}
        self.machines = GoogleMachines(instances.values())
        self.named_in = lru_cache(maxsize=10_000)(self._named_in)

    def _named_in(self, description: str) -> Instance | MachinePart | None:
        """Bills write `Standard_NC24ads_A100_v4` as `NC24ads A100 v4`, so runs of whole words are tried."""
        words = re.findall(r"[a-z0-9]+", description.lower())
        runs = (words[at : at + size] for size in range(_LONGEST_NAME_WORDS, 0, -1) for at in range(len(words)))
        instance = next(filter(None, (self._names.get("".join(run)) for run in runs)), None)
        return instance or self.machines.part_in(description)


@dataclass
class BilledTotal:
    hours: float = 0
    usd: float = 0
    last_day: date | None = None

    def add(self, other: "BilledTotal") -> None:
        self.hours += other.hours
        self.usd += other.usd
        self.last_day = max(filter(None, (self.last_day, other.last_day)), default=None)

    @property
    def rate(self) -> float | None:
        """US dollars an hour, or None if nothing was paid or used."""
        return self.usd / self.hours if min(self.hours, self.usd) > _NOTHING else None


class _Kind(NamedTuple):
    """Lines of one kind are added as they come, so that a bill of any size fits in memory."""

    month: date
    rate: float
    """Without its sign."""
    takes_back: bool
    corrected_in: date | None


@dataclass
class NetCharges:
    """The charges for one thing on one bill, net of what reverses or corrects them."""

    _lines: dict[_Kind, BilledTotal] = field(default_factory=lambda: defaultdict(BilledTotal))

    def enter(self, hours: float, usd: float, day: date | None, corrected_in: date | None = None) -> None:
        """Adds a line. `corrected_in` is the billing period of one that corrects an earlier invoice."""
        rate = float(f"{abs(usd / hours):.4g}") if hours else 0
        kind = _Kind((day or date.min).replace(day=1), rate, usd < 0, corrected_in)
        self._lines[kind].add(BilledTotal(hours, usd, day if usd > 0 else None))

    def net(self) -> tuple[BilledTotal, bool]:
        """What was paid, and whether a correction was left out because what it corrects is not on this bill."""
        charged = {(kind.month, kind.rate) for kind in self._lines if not (kind.takes_back or kind.corrected_in)}
        months = {month for month, _ in charged}
        first_charged = {rate: month for month, rate in sorted(charged, reverse=True) if rate}
        reversals = {
            kind for kind in self._lines if kind.takes_back and first_charged.get(kind.rate, date.max) <= kind.month
        }
        reversed_months = {kind.month for kind in reversals if kind.corrected_in}
        total, is_partial = BilledTotal(), False
        for kind, lines in self._lines.items():
            is_of_this_bill = kind.month in months and kind.month < (kind.corrected_in or date.min)
            if kind.corrected_in and not (is_of_this_bill or kind.month in reversed_months):
                is_partial = True
            elif kind.takes_back and lines.hours > 0:
                # Not every bill signs its hours. Money back at the rate charged undoes them; less is a rebate.
                total.add(BilledTotal(-lines.hours if kind in reversals else 0, lines.usd))
            else:
                total.add(lines)
        return total, is_partial
