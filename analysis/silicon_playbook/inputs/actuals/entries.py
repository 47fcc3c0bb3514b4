"""The monthly figures that are kept of a bill or a sheet, the days that each covers, and the approved plan."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Literal, NamedTuple, Self, TypeAlias

from dateutil.relativedelta import relativedelta

from silicon_playbook.frozen import Frozen
from silicon_playbook.inputs.accelerator import Accelerator
from silicon_playbook.inputs.dates import MONTHS, YEARS_OF_DATES, parse_date
from silicon_playbook.inputs.prices.providers import Instance
from silicon_playbook.inputs.tables import SheetRow, parse_rows

Measure: TypeAlias = Literal["spend", "chip_hours", "requests", "requests_per_second", "tokens"]
Source: TypeAlias = Literal["bill", "sheet"]

LOADS: tuple[Measure, ...] = ("requests_per_second", "requests", "tokens")
"""Where a month has several of these for one workload, the first counts."""
MAX_FIGURE = 1e18
UNPLANNED = "other"
"""The line of spend that no forecast has."""

_MONTH_FIRST = re.compile(r"([0-9]{1,2})[-/. ]([0-9]{4})")
_YEAR_FIRST = re.compile(r"([0-9]{4})[- ]?M?([0-9]{2})", re.I)
_SHORT_YEAR = re.compile(r"([a-z]{3,9})\.?[-/ '’]{0,2}([0-9]{2})", re.I)
_YEAR_LAST = re.compile(r"([0-9]{1,2})[-/]([0-9]{1,2})[-/][0-9]{2,4}\b.*")


class ActualEntry(Frozen):
    """One figure for one month, or part of one. Without a line, an accelerator or a workload, it is for all."""

    first: date
    end: date
    """The day after its last."""
    measure: Measure
    value: float
    source: Source
    currency: str | None = None
    line: str | None = None
    accelerator: str | None = None
    workload: str | None = None
    provider: str | None = None
    confidential: bool = False

    @property
    def scope(self) -> tuple[str | None, ...]:
        return self.line, self.accelerator, self.workload, self.provider

    def overlaps(self, other: "ActualEntry") -> bool:
        """Whether the two may count some of the same thing."""
        same_measure = self.measure == other.measure or {self.measure, other.measure} <= set(LOADS)
        same_things = all(None in pair or pair[0] == pair[1] for pair in zip(self.scope, other.scope, strict=True))
        return same_measure and same_things and self.first < other.end and other.first < self.end


@dataclass(frozen=True)
class Baseline:
    """What the figures are to be held against."""

    start: date
    end: date
    """The first day after the horizon."""
    currency: str
    usd_per_unit: float
    workloads: tuple[str, ...]
    loaded: tuple[str, ...]
    """The workloads that have a load of requests."""
    accelerators: Mapping[str, Accelerator]
    """The plan's own."""
    catalogue: Mapping[str, Accelerator]
    token_providers: frozenset[str] = frozenset()
    instances: Mapping[str, Instance] = field(default_factory=dict)

    def rate(self, currency: str | None) -> float:
        """What one unit of it is worth in the proposal's currency. Raises `ValueError` where there is no rate."""
        if currency in (None, self.currency):
            return 1.0
        if currency == "USD":
            return 1 / self.usd_per_unit
        raise ValueError(
            f"is in {currency}, and the approved proposal has no rate for that; "
            f"convert the amounts, and give them as a sheet of months in {self.currency}"
        )


@dataclass(frozen=True)
class Actuals:
    """What one file gave."""

    entries: tuple[ActualEntry, ...]
    notes: tuple[str, ...]
    """What was left out, and what was assumed."""


class Period(NamedTuple):
    first: date
    end: date
    """The day after its last."""

    @classmethod
    def month_from(cls, first: date) -> Self:
        return cls(first, first + relativedelta(months=1))

    @property
    def days(self) -> int:
        return (self.end - self.first).days

    def within(self, baseline: Baseline) -> "Period | None":
        """Its part in the approved horizon."""
        inside = Period(max(self.first, baseline.start), min(self.end, baseline.end))
        return inside if inside.days > 0 else None


def read_days(rows: Sequence[SheetRow]) -> list[date]:
    """The day that each row's `month` gives. A month alone is its first day."""
    # In a column of months, the part of 01/02/2027 that never changes is the day.
    pairs = [match.groups() for row in rows if (match := _YEAR_LAST.fullmatch(row.text("month")))]
    firsts, seconds = ({int(pair[side]) for pair in pairs} for side in (0, 1))
    if (len(firsts) == 1) != (len(seconds) == 1) and {1} in (firsts, seconds):
        for row in rows:
            row.layout.day_first = firsts == {1} if row.layout.day_first is None else row.layout.day_first
    return parse_rows(rows, _day)


def periods_of(days: Collection[date], start: date) -> dict[date, Period]:
    """Calendar months, unless every day is one on which a month of the plan opens, as in its own cash flows."""
    is_month_end = all((day + timedelta(days=1)).day == 1 for day in days)
    months = {day: (day.year - start.year) * len(MONTHS) + day.month - start.month for day in days}
    own = {day: Period(*(start + relativedelta(months=at + k) for k in (0, 1))) for day, at in months.items()}
    if all(period.first == day for day, period in own.items()) and not is_month_end:
        return own
    return {day: Period.month_from(day.replace(day=1)) for day in days}


def _day(row: SheetRow) -> date:
    text, day = row.need("month", row.text), None
    is_month_alone = re.fullmatch(r"[0-9]{1,2}|[^\W\d]+\.?", text)
    if is_month_alone and not row.is_blank("year"):
        text = f"{text} {row.text('year')}"
    elif is_month_alone or re.fullmatch("[0-9]{4}|[0-9]{4}[.,]1", text):
        raise row.error(
            f"{text[:80]!r} does not give both a month and a year; write it as 2027-01 or Jan 2027", "month"
        )
    with suppress(ValueError):
        if match := _MONTH_FIRST.fullmatch(text):
            day = date(int(match[2]), int(match[1]), 1)
        elif match := _YEAR_FIRST.fullmatch(text):
            day = date(int(match[1]), int(match[2]), 1)
        else:
            match = _SHORT_YEAR.fullmatch(text)
            day = parse_date(f"{match[1]} 20{match[2]}" if match else text, day_first=row.layout.day_first)
    day = day or row.need("month", row.day)
    if day.year not in YEARS_OF_DATES:
        raise row.error(f"expected a month such as 2027-01, not {text[:80]!r}", "month")
    return day
