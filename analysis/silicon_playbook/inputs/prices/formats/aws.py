"""What the AWS Price List's CSV and JSON forms share."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date

from silicon_playbook.inputs.names import normalise
from silicon_playbook.inputs.prices.price import HOURS_A_YEAR, TERM_YEARS, Price
from silicon_playbook.inputs.prices.providers import Instance
from silicon_playbook.inputs.prices.reading import NO_ACCELERATOR, PriceCollector, today_and_later
from silicon_playbook.inputs.terms import Procurement

NAME = "AWS Price List"

PLAIN = {
    "operatingsystem": "Linux",
    "tenancy": "Shared",
    "preinstalledsw": "NA",
    "capacitystatus": "Used",
}
"""The attributes of the products, among the dozens for each instance, that are the plain machine."""
MARKET, CAPACITY_BLOCK = "marketoption", "CapacityBlock"

_OWN_CHIPS = re.compile(r"(trn|inf|dl)[0-9]")
"""Families with accelerators that the list does not count as GPUs."""
_TERMS: dict[str, Procurement] = {"": "on-demand", "1yr": "reserved-1y", "3yr": "reserved-3y"}
_PAYMENTS = ("", "noupfront", "partialupfront", "allupfront")


@dataclass(frozen=True)
class ReservedTerm:
    instance: Instance
    region: str
    length: str = ""
    payment: str = ""
    offering: str = ""
    as_of: date | None = None
    starts: date | None = None
    is_block: bool = False


def plain_instance(
    attribute: Callable[[str], str],
    instances: Mapping[str, Instance],
    findings: PriceCollector,
    usd_an_hour: Callable[[], float | None] = lambda: None,
) -> Instance | None:
    """The product's instance, if it has an accelerator and is the plain machine."""
    name = attribute("instancetype")
    instance = instances.get(name)
    if instance is None:
        if _OWN_CHIPS.match(name) or (name and attribute("gpu").isdecimal() and attribute("gpu") != "0"):
            findings.skip_unknown(name)
        else:
            findings.skip(NO_ACCELERATOR, name or "a charge that is not for an instance")
        return None
    differences = [found for key, plain in PLAIN.items() if (found := attribute(key)) not in (plain, "")]
    differences += [market] if (market := attribute(MARKET)) not in ("OnDemand", CAPACITY_BLOCK, "") else []
    if not differences:
        return instance

    def example() -> str:
        usd = usd_an_hour()
        return f"{name} ({', '.join(differences)})" + (f" at ${usd / instance.chips:.6g} a chip-hour" if usd else "")

    findings.skip("not plain Linux on shared tenancy, or an unused reservation", example)
    return None


@dataclass
class Charges:
    """A reservation is two charges: its hours, and a fee paid at the start."""

    findings: PriceCollector
    today: date
    _terms: dict[ReservedTerm, dict[str, float]] = field(default_factory=lambda: defaultdict(dict))

    def add(self, term: ReservedTerm, unit: str, amount: float, currency: str) -> None:
        if amount < 0:
            raise ValueError(f"the price of {term.instance.name} cannot be negative")
        if currency != "USD":
            self.findings.skip_foreign(currency, term.instance.name)
        elif normalise(term.length) not in _TERMS or unit.lower() not in ("hrs", "hours", "quantity"):
            self.findings.skip("a term or unit that is not modelled", f"{term.instance.name} {term.length} {unit}")
        elif term.is_block and not amount:
            self.findings.skip("a Capacity Block, whose price is set when it is booked", term.instance.name)
        else:
            self._terms[term]["fee" if unit.lower() == "quantity" else "hourly"] = amount

    def finish(self) -> None:
        """Of the ways to pay for one term, the one nearest to paying by the month is put in force."""
        ways: dict[ReservedTerm, dict[date, Price | None]] = defaultdict(dict)
        for term in sorted(self._terms, key=_preference):
            ways[replace(term, as_of=None, starts=None)][term.starts or date.min] = self._price(term)
        taken = set()
        for term, by_start in ways.items():
            for price in today_and_later(by_start, self.today):
                offer = term.instance, term.region, price.procurement, price.available_from
                self.findings.add(price, alternative=offer in taken)
                taken.add(offer)

    def _price(self, term: ReservedTerm) -> Price | None:
        charges, procurement = self._terms[term], _TERMS[normalise(term.length)]
        needed = {"partialupfront": {"hourly", "fee"}, "allupfront": {"fee"}}.get(normalise(term.payment))
        if not (needed or {"hourly"}) <= set(charges):
            self.findings.skip("a reservation with one of its two charges missing", term.instance.name, warn=True)
            return None
        hours = HOURS_A_YEAR * TERM_YEARS.get(procurement, 1)
        return self.findings.rental(
            term.instance,
            "block" if term.is_block else procurement,
            charges.get("hourly", 0) + charges.get("fee", 0) / hours,
            region=term.region,
            as_of=term.as_of,
            note=", ".join(filter(None, (term.offering, term.payment))),
        )


def _preference(term: ReservedTerm) -> tuple[object, ...]:
    payment = normalise(term.payment)
    order = _PAYMENTS.index(payment) if payment in _PAYMENTS else len(_PAYMENTS)
    return term.instance.name, term.region, term.length, term.offering.lower() == "convertible", order
