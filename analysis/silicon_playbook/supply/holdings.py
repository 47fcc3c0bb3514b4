"""Chips held over dates, and those that the organization holds already."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import NamedTuple

import numpy as np

from silicon_playbook.arrays import Floats
from silicon_playbook.formulas.units import MONTHS_PER_YEAR
from silicon_playbook.inputs.accelerator import Accelerator
from silicon_playbook.inputs.prices.price import Price, per_chip
from silicon_playbook.inputs.prices.providers import provider_name
from silicon_playbook.inputs.profile import Commitment, Owned
from silicon_playbook.inputs.ranges import Range
from silicon_playbook.scenario.calendar import Span
from silicon_playbook.scenario.scenario import Scenario, remembered
from silicon_playbook.supply.offers import Offer, price_variable, standard_chips
from silicon_playbook.supply.site import sites_for

OWNED = "owned"
"""The provider of hardware that the organization already has."""
_NEAR_MONTHS = 0.1


@dataclass(frozen=True, eq=False)
class OwnedChips(Offer):
    """Its `price` is what a chip was worth, used or else new, `years_since_priced` before the start."""

    for_sale: bool = False
    years_since_priced: float = 0.0


@dataclass(frozen=True, eq=False)
class SignedChips(Offer):
    """A commitment. It is paid by the day, but work counts on its chips only in whole months."""

    paid_months: tuple[float, float] = (0.0, 0.0)


class Holding(NamedTuple):
    offer: Offer
    chips: int
    span: Span
    """A contract's may end past the horizon. Hardware that can be sold is sold at the end of its own."""


class InHand(NamedTuple):
    """All that is owned or signed for, of one accelerator."""

    accelerator: Accelerator
    holdings: tuple[Holding, ...]

    @property
    def name(self) -> str:
        """Unlike any workload's, since no name in a profile holds a line break."""
        return f"\nin hand: {self.accelerator.id}"


def is_for_sale(holding: Holding) -> bool:
    return isinstance(holding.offer, OwnedChips) and holding.offer.for_sale


def chips_by_month(holdings: Iterable[Holding], horizon_months: int) -> Floats:
    """The chips that the holdings come to in each month of the horizon."""
    chips = np.zeros(horizon_months)
    for _, count, (first, end) in holdings:
        chips[max(first, 0) : max(end, 0)] += count
    return chips


@remembered
def in_hand(scenario: Scenario) -> list[InHand]:
    found: dict[Accelerator, list[Holding]] = defaultdict(list)
    for holding in (*_owned(scenario), *_signed(scenario)):
        found[holding.offer.accelerator].append(holding)
    return [InHand(accelerator, tuple(found[accelerator])) for accelerator in sorted(found, key=lambda a: a.id)]


def _owned(scenario: Scenario) -> Iterator[Holding]:
    life_months = scenario.assumption_median("hardware_life_years") * MONTHS_PER_YEAR
    for at, lot in enumerate(scenario.profile.owned):
        earlier = sum(other.accelerator == lot.accelerator for other in scenario.profile.owned[:at])
        # Hardware that is in use, however old, is taken to have a year in it.
        worn_out = max(round(scenario.month_of(lot.bought) + life_months), MONTHS_PER_YEAR) if lot.bought else math.inf
        end = int(min(worn_out, scenario.horizon_months))
        # Only what an approved plan has ordered can be yet to come.
        delivered = min(max(round(scenario.month_of(lot.bought)), 0), end) if lot.bought else 0
        offer = _owned_chips(lot, f":{earlier + 1}" if earlier else "", scenario)
        yield Holding(offer, lot.chips, Span(delivered, end))


def _owned_chips(lot: Owned, suffix: str, scenario: Scenario) -> OwnedChips:
    accelerator = scenario.inputs.catalogue.accelerators[lot.accelerator]
    listing, label, age_years = _valuation(lot, accelerator, scenario)
    offer_id = f"{accelerator.id}:{OWNED}:{'purchase' if lot.resale_value is None else 'resale'}{suffix}"
    return OwnedChips(
        id=offer_id,
        accelerator=accelerator,
        listing=listing.model_copy(update={"provider": OWNED, "support_per_year": lot.support_per_year}),
        price=replace(price_variable(offer_id, listing, accelerator, scenario), label=label),
        site=lot.site if lot.site and accelerator.market != "edge" else sites_for(accelerator, scenario)[0],
        in_hand=True,
        for_sale=lot.resale_value is not None,
        years_since_priced=age_years,
    )


def _valuation(lot: Owned, accelerator: Accelerator, scenario: Scenario) -> tuple[Price, str, float]:
    """The best evidence of a chip's worth, its label, and the years of value lost between that and the start."""

    def years_since(day: date) -> float:
        return max(-scenario.month_of(day), 0) / MONTHS_PER_YEAR

    if lot.resale_value is not None:
        usd = lot.resale_value.scaled(scenario.profile.finance.usd_per_unit)
        return _worth(accelerator, usd, offer_class="quote"), f"Resale value of your {accelerator.name}", 0.0
    if used := scenario.inputs.catalogue.used_values.get(accelerator.id):
        listing = _worth(accelerator, used.usd, as_of=used.as_of, source=used.source, note=used.note)
        return listing, f"Used value of the {accelerator.name}", years_since(used.as_of)
    age_years = years_since(lot.bought) if lot.bought else scenario.assumption_median("owned_age_years")
    return _price_when_new(accelerator, scenario), f"{accelerator.name} price when new", age_years


def _worth(accelerator: Accelerator, usd: Range, **about: object) -> Price:
    known = {"accelerator": accelerator.id, "provider": OWNED, "procurement": "purchase", "offer_class": "estimate"}
    return Price.model_validate({**known, "usd": usd, **about})


def sets_used_value(price: Price) -> bool:
    """Whether used chips are valued by this price.

    A quote never is, or one that no plan takes would change them all.
    """
    return (
        price.procurement == "purchase" and price.offer_class not in ("quote", "cross-check") and not price.is_stopgap
    )


def _price_when_new(accelerator: Accelerator, scenario: Scenario) -> Price:
    book = scenario.inputs.prices
    listed = [p for p in book.prices if p.accelerator == accelerator.id and sets_used_value(p)]
    # From the public listings, because a quote displaces the estimates in force.
    estimated = [
        p
        for p in book.listings
        if (p.accelerator, p.procurement, p.offer_class) == (accelerator.id, "purchase", "estimate")
    ]
    if known := listed or estimated:
        return min(known, key=lambda price: (not price.includes_host, price.net_usd.median))
    worth = scenario.range_of(scenario.variables.assumed("unpriced_chip_usd"))
    note = "Assumed from its dense peak; used for support and shortfalls only"
    return _worth(accelerator, worth.scaled(standard_chips(accelerator, scenario)), note=note)


def _paid_months(commitment: Commitment, scenario: Scenario) -> tuple[float, float]:
    """From the start of the horizon. A date within a few days of a month's edge is taken to mean that edge."""
    days = (commitment.starts or scenario.start, commitment.ends + timedelta(days=1))
    first, end = (max(scenario.month_of(day), 0.0) for day in days)
    near = [round(month) if abs(month - round(month)) < _NEAR_MONTHS else month for month in (first, end)]
    return (near[0], near[1]) if near[0] < near[1] else (first, end)


def _signed(scenario: Scenario) -> Iterator[Holding]:
    for at, commitment in enumerate(scenario.profile.commitments):
        first, end = _paid_months(commitment, scenario)
        if end <= first:
            continue
        accelerator = scenario.inputs.catalogue.accelerators[commitment.accelerator]
        hourly = per_chip(commitment.price, commitment.per, accelerator.chips_per_node, "reserved", accelerator)
        listing = Price(
            accelerator=accelerator.id,
            provider=commitment.provider,
            procurement="reserved",
            term_months=math.ceil(end - first),
            usd=hourly.scaled(scenario.profile.finance.usd_per_unit),
            offer_class="quote",
            confidential=commitment.confidential,
        )
        offer_id = f"{accelerator.id}:{commitment.provider}:commitment:{at}".replace(" ", "-").replace("=", "-")
        label = f"{accelerator.name} price signed with {provider_name(commitment.provider)}"
        price = replace(price_variable(offer_id, listing, accelerator, scenario), label=label)
        offer = SignedChips(offer_id, accelerator, listing, price, "cloud", in_hand=True, paid_months=(first, end))
        yield Holding(offer, commitment.chips, Span(math.ceil(first), max(math.floor(end), math.ceil(first))))
