"""Real spend and load against the approved forecast: a record's `tracking.json`.

Spend is cash paid out, before resale and tax relief, in the approved version's currency.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal, NamedTuple, TypeAlias

from silicon_playbook.frozen import Frozen
from silicon_playbook.result.performance import Interval

TRACKING_FILE = "tracking.json"


class Variance(Frozen):
    """One month's spend on one `scope`. Price, volume, timing and unsplit add up to `actual` less `forecast`."""

    id: int
    first: date
    end: date
    """The day after its last."""
    scope: str
    """What the spend is for, in words."""
    forecast: float
    low: float
    high: float
    actual: float
    price: float
    volume: float
    timing: float
    """Payments and runs that came early and credits that are late, less payments that are due and were not seen."""
    unsplit: float
    """What no quantity explains."""
    priced: bool
    """Whether quantities cover it, so that what volume and timing leave is price."""


class PaidQuantity(Frozen):
    """What one `Variance` paid for. Its volume effect is (`actual` - `forecast`) times `unit_cost`."""

    variance: int
    what: str
    unit: Literal["chip-hours", "requests"]
    forecast: float
    """The hours of a run that came early are moved to the month in which it did."""
    actual: float
    unit_cost: float
    """In the forecast."""


class TrackedLoad(Frozen):
    """One month's load, or its chip-hours."""

    first: date
    end: date
    what: str
    unit: str
    forecast: float
    low: float | None
    high: float | None
    actual: float


class Trend(Frozen):
    """What the recent months of one `scope` say of its running costs to come, as multiples of their forecast."""

    scope: str
    months: int
    """How many it rests on."""
    price: float
    volume: float
    """With no quantities, this carries the whole difference."""


class MonthAhead(Frozen):
    """The running costs of one `scope` in what is left of one of the plan's months."""

    end: date
    scope: str
    forecast: float
    contracted: float
    """The part that is owed whatever the use."""
    load_change: float
    """What the recent load adds to the part that is paid by use."""
    estimate: float


class ToDate(Frozen):
    """The whole approved forecast, from the start up to a day."""

    end: date
    forecast: float
    low: float
    high: float


class Comparison(Frozen):
    """What the figures of one `scope` are held against."""

    scope: str
    source: Literal["bill", "sheet"]
    lines: tuple[str, ...]
    """The forecast's lines."""


class Tracking(Frozen):
    proposal: str
    approved_version: int
    approved_on: date
    plan_label: str
    currency: str
    start: date
    end: date
    """The first day after the approved horizon."""
    until: date
    """The day after the last that is tracked."""
    confidential: bool

    actual: float
    forecast: float
    """For the same months and lines as `actual`."""
    forecast_interval: Interval
    difference: float
    price_effect: float
    volume_effect: float
    timing_effect: float
    unsplit: float

    approved_spend: float
    approved_interval: Interval
    ranges_from: Literal["draws", "total"]
    """`total` for a record that kept no range by month, so that the range of its TCO is scaled."""
    budget: float | None
    still_due: float
    """One-off payments and training runs that are late, less those that came early and credits still to come."""
    trend_effect: float
    estimate: float
    """The spend to the end: `actual`, the rest of the forecast, `still_due` and `trend_effect`."""
    approved_tco: float
    estimated_tco: float
    """With resale and tax relief as approved."""
    load_ratios: dict[str, float]
    """By workload: recent load over the forecast's."""

    months: tuple[Variance, ...]
    quantities: tuple[PaidQuantity, ...]
    loads: tuple[TrackedLoad, ...]
    trends: tuple[Trend, ...]
    ahead: tuple[MonthAhead, ...]
    to_date: tuple[ToDate, ...]
    comparisons: tuple[Comparison, ...]
    notes: tuple[str, ...]


Guess: TypeAlias = Literal[
    "prepayment basis",
    "credits to come",
    "credits ran out",
    "early payment",
    "early run",
    "steady excess is an overrun",
    "sets no trend",
]
"""What an estimate assumes where the figures can be read in two ways."""

PrepaymentBasis: TypeAlias = Literal["cash", "accrual", "full rate"]
"""How figures hold a prepayment: once and then off the rent, in the rent alone, or once and not yet off the rent."""


class ScopePrepayment(NamedTuple):
    """How the figures of one `scope` are taken to hold a prepayment, and the `other` basis that comes nearest."""

    scope: str
    taken: PrepaymentBasis
    other: PrepaymentBasis
    paid_twice: float
    has_hours: bool


@dataclass(frozen=True)
class EstimateCaveats:
    """The figures behind `Tracking.notes`. No record holds them. Amounts are in the approved currency."""

    currency: str
    approved_spend: float
    estimate: float
    estimate_if_wrong: Mapping[Guess, float]
    """For each guess that was made."""
    unforecast_scopes: Sequence[str]
    other_sellers: Sequence[str]
    """Those that sent a bill, and with which the plan was not priced."""
    months_without_spend: Sequence[date]
    months_with_idle_contract: Sequence[date]
    prepayments: Sequence[ScopePrepayment]
    paid_early: float
    """Of purchases and prepayments. Negative for those that are late."""
    early_runs: float
    late_runs: float
    credits_to_come: float
    """Negative for those that were used early."""
    credits_gone: float
    scopes_too_small: Sequence[str]
    """Far from a forecast that is too small to set a trend."""
    trends_far_off: Sequence[Trend]
