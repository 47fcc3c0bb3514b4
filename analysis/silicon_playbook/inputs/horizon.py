"""The period that is costed, and the dates of a profile that must fit it.

The reader applies these rules where the profile gives its start. Otherwise the start is the date of the newest
price, and `resolve` applies them. So they take an item's values by key, of which some may be missing.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from typing import Any, TypeAlias

from dateutil.relativedelta import relativedelta

from silicon_playbook.errors import Fault
from silicon_playbook.formats import compact, count, percent
from silicon_playbook.inputs.forms import REQUESTS_PER_MONTH, REQUESTS_PER_SECOND

Values: TypeAlias = Mapping[str, Any]

_LOADS = {"average_requests_per_second": REQUESTS_PER_SECOND, "requests_per_month": REQUESTS_PER_MONTH}


@dataclass(frozen=True)
class Horizon:
    start: date
    years: float
    start_is_given: bool = True

    @property
    def end(self) -> date:
        """The first day after it."""
        return self.start + relativedelta(months=_whole_months(self.years))

    @property
    def start_in_words(self) -> str:
        if self.start_is_given:
            return f"proposal.start, {self.start}"
        return f"the start, {self.start} (the date of the newest price, since proposal.start is left out)"

    def span_of(self, workload: Values) -> tuple[date, date]:
        """The workload's first day within the horizon, and the first day after its last."""
        return max(workload.get("starts") or self.start, self.start), min(workload.get("ends") or self.end, self.end)

    def years_of(self, workload: Values) -> float:
        """The years for which the workload runs within the horizon."""
        first, end = self.span_of(workload)
        length = relativedelta(end, first)
        return float(length.years + length.months / 12 + length.days / 365)


def workload_faults(workload: Values, horizon: Horizon | None, horizon_years: float) -> list[Fault]:
    """What is wrong with a workload's dates or growth. With no `horizon`, only what does not depend on the start."""
    if faults := list(_span_faults(workload, horizon)):
        return faults
    if horizon:
        return [*_run_faults(workload, horizon), *_growth_faults(workload, horizon.years_of(workload))]
    is_dated = workload.get("starts") or workload.get("ends")
    return [] if is_dated else list(_growth_faults(workload, _whole_months(horizon_years) / 12))


def owned_faults(owned: Values, horizon: Horizon) -> Iterator[Fault]:
    """A fault if the hardware was bought after the start."""
    if (bought := owned.get("bought")) and bought > horizon.start:
        yield Fault(
            "bought",
            f"is after {horizon.start_in_words}, so these chips are not in hand; move the start, "
            "or list them under commitments if they are signed for, or as a quote if they are on offer",
        )


def commitment_warnings(commitment: Values, horizon: Horizon) -> Iterator[Fault]:
    """A warning if the commitment ended before the start."""
    if (ends := commitment.get("ends")) and ends < horizon.start:
        yield Fault("ends", f"is before {horizon.start_in_words}, so the commitment is left out of every plan")


def _whole_months(years: float) -> int:
    return max(1, round(years * 12))


def _span_faults(workload: Values, horizon: Horizon | None) -> Iterator[Fault]:
    starts, ends = workload.get("starts"), workload.get("ends")
    if starts and ends and ends <= starts:
        yield Fault("ends", f"is not after starts, which is {starts}; give a later date")
    elif horizon and ends and ends <= horizon.start:
        yield Fault("ends", f"is not after {horizon.start_in_words}; give a later date, or remove the workload")
    elif horizon and starts and starts >= horizon.end:
        yield Fault(
            "starts",
            f"is not before {horizon.end}, when the horizon that runs from {horizon.start_in_words}, ends; "
            "give an earlier date, or lengthen finance.horizon_years",
        )


def _run_faults(workload: Values, horizon: Horizon) -> Iterator[Fault]:
    if not (days := workload.get("run_dates")):
        return
    first, end = horizon.span_of(workload)
    if min(days) < first:
        limit = horizon.start_in_words if first == horizon.start else f"starts, {first}"
        yield Fault("run_dates", f"{min(days)} is before {limit}; move or remove that run")
    if max(days) >= end:
        limit, key = ("the horizon", "finance.horizon_years") if end == horizon.end else ("the workload", "ends")
        yield Fault("run_dates", f"{max(days)} is not before {end}, when {limit} ends; move that run, or change {key}")


def _growth_faults(workload: Values, years: float) -> Iterator[Fault]:
    growth = workload.get("growth_per_year")
    for key, form in _LOADS.items():
        load = workload.get(key)
        if growth and load and load.median * (1 + growth.median) ** years > form.maximum:
            yield Fault(
                "growth_per_year",
                f"at {percent(growth.median, 3)} a year for {count(round(years, 1), 'year')}, {key} would pass "
                f"its limit of {compact(form.maximum)}; lower the growth, or shorten finance.horizon_years",
            )
