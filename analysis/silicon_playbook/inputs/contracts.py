"""A contract's terms, and which go with which procurement. Quotes and price sheets share these rules."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from itertools import pairwise
from typing import Any

from dateutil.relativedelta import relativedelta
from pydantic import ConfigDict, Field

from silicon_playbook.errors import Fault
from silicon_playbook.frozen import Frozen
from silicon_playbook.inputs.forms import Chips, Day
from silicon_playbook.inputs.terms import BOOKED, CONTRACTS, USUAL_TERM_MONTHS, Procurement

_RENTALS: tuple[Procurement, ...] = ("on-demand", "spot", *BOOKED, *CONTRACTS)
_A_CONTRACT = "a contract (reserved or hosted)"
_GOES_WITH: dict[str, tuple[tuple[Procurement, ...], str]] = {
    "term_months": (CONTRACTS, _A_CONTRACT),
    "discount": (("purchase", *_RENTALS), "a price for hardware"),
    "prepayment": (CONTRACTS, _A_CONTRACT),
    "credits": (_RENTALS, "rented hardware"),
    "min_chips": (("purchase", *CONTRACTS), f"a purchase or {_A_CONTRACT}"),
    "ramp": (CONTRACTS, _A_CONTRACT),
    "available_from": (("purchase", *_RENTALS), "a price for hardware"),
}
CONTRACT_KEYS = tuple(_GOES_WITH)

NEEDS_TERM = "`reserved` does not give its term; give the months, as in 60, or write reserved-1y or reserved-3y"


class RampStep(Frozen):
    model_config = ConfigDict(populate_by_name=True, serialize_by_alias=True)

    starts: Day = Field(alias="from", description="The day from which these chips are held.")
    chips: Chips
    """All the chips held from then, not only those added."""


def misplaced(key: str, procurement: Procurement) -> str | None:
    """Why that key cannot go with this procurement, or None if it can."""
    allowed, what = _GOES_WITH[key]
    if procurement in allowed:
        return None
    if key in ("discount", "credits"):
        fix = "take it off the price, and remove it"
    else:
        fix = "remove it" if procurement == "per-token" else "remove it, or change the procurement"
    return f"goes only with {what}, not with {procurement}; {fix}"


def contract_faults(procurement: Procurement, spelt_months: int | None, terms: Mapping[str, Any]) -> Iterator[Fault]:
    """Terms that contradict one another. `spelt_months` is the term in the procurement's own spelling."""
    months, least, most = terms.get("term_months"), terms.get("min_chips"), terms.get("max_chips")
    if months and spelt_months and months != spelt_months:
        yield Fault(
            "term_months",
            f"is {months}, but the procurement says {spelt_months} months; "
            "write the procurement as `reserved`, or remove term_months",
        )
    if least and most and least > most:
        yield Fault("min_chips", f"is above max_chips, which is {most:,}; lower it, or raise max_chips")
        least = most = None
    if ramp := terms.get("ramp"):
        term = months or spelt_months or USUAL_TERM_MONTHS.get(procurement)
        problems = (*_ramp_dates(ramp, term, terms.get("available_from")), *_ramp_sizes(ramp, least, most))
        yield from (Fault("ramp", problem) for problem in problems)


def _ramp_dates(ramp: Sequence[RampStep], term_months: int | None, available_from: date | None) -> Iterator[str]:
    first, last = ramp[0].starts, ramp[-1].starts
    for earlier, later in pairwise(step.starts for step in ramp):
        if later <= earlier:
            yield f"the step from {later} is not after that from {earlier}; list the steps in order, one a date"
    if available_from and first < available_from:
        yield f"begins on {first}, before available_from, which is {available_from}; move one of the two"
    if term_months and last >= first + relativedelta(months=term_months):
        yield (
            f"the step from {last} is beyond the {term_months}-month term that begins on {first}; "
            "move the step, or lengthen the term"
        )


def _ramp_sizes(ramp: Sequence[RampStep], least: int | None, most: int | None) -> Iterator[str]:
    for earlier, later in pairwise(ramp):
        if later.chips < earlier.chips:
            yield (
                f"falls from {earlier.chips:,} chips to {later.chips:,} on {later.starts}; "
                "give all the chips held from each date, not only those added"
            )
    largest = max(step.chips for step in ramp)
    if least and largest < least:
        yield f"reaches {largest:,} chips, under min_chips, which is {least:,}; add a step, or lower min_chips"
    if most and largest > most:
        yield f"reaches {largest:,} chips, over max_chips, which is {most:,}; lower the step, or raise max_chips"
