"""The offers that a proposal may use, for each accelerator."""

import math
from collections.abc import Hashable
from typing import NamedTuple, TypeAlias

from silicon_playbook.decision.gates import price_rejection, site_rejection
from silicon_playbook.inputs.accelerator import Accelerator
from silicon_playbook.inputs.prices.price import Price
from silicon_playbook.planning.readiness import readiness
from silicon_playbook.scenario.limits import Rejection
from silicon_playbook.scenario.scenario import Scenario, remembered
from silicon_playbook.supply.offers import Offer, offers_of, own_terms

Among: TypeAlias = frozenset[str] | None
"""The ids of the only offers to weigh, and the keys of the only options, for a quick re-run. None is all."""


def every_offer_of(accelerator_id: str) -> str:
    """Stands, in `Among`, for all the offers and options on that accelerator."""
    return f"{accelerator_id}:*"


def is_open(accelerator: Accelerator, among: Among) -> bool:
    return among is None or every_offer_of(accelerator.id) in among


class Market(NamedTuple):
    offers: list[Offer]
    refused: list[tuple[Price, Rejection]]


@remembered
def market_for(accelerator: Accelerator, scenario: Scenario) -> Market:
    prices = [price for price in scenario.inputs.prices.prices if price.accelerator == accelerator.id]
    verdicts = [(price, price_rejection(price, scenario)) for price in prices]
    better_known = {p.procurement for p, why in verdicts if p.offer_class != "estimate" and why is None}
    verdicts = [(p, why) for p, why in verdicts if p.offer_class != "estimate" or p.procurement not in better_known]
    market = Market([], [(price, why) for price, why in verdicts if why is not None])
    for offer in offers_of((price for price, why in verdicts if why is None), accelerator, scenario):
        if offer.bought and (no_room := site_rejection(offer, scenario)):
            market.refused.append((offer.listing, no_room))
        else:
            market.offers.append(offer)
    return market


def offers_among(accelerator: Accelerator, among: Among, scenario: Scenario) -> list[Offer]:
    offers = market_for(accelerator, scenario).offers
    return offers if is_open(accelerator, among) else [offer for offer in offers if offer.id in (among or ())]


def _terms(offer: Offer) -> Hashable:
    if offer.bought or offer.listing.credits_usd:
        return offer
    sizes = (offer.unit_chips, offer.standalone, offer.on_demand_chips, offer.committed_chips, offer.least_block_weeks)
    return offer.procurement, offer.term_months, offer.serves, sizes, own_terms(offer.listing)


@remembered
def undercut(accelerator: Accelerator, among: Among, scenario: Scenario) -> frozenset[Offer]:
    """Offers that another beats on the very same terms. They matter only once that seller's supply runs out."""
    signed_with = {commitment.provider for commitment in scenario.profile.commitments}
    offers = sorted(offers_among(accelerator, among, scenario), key=lambda o: (-scenario.mean(o.price), o.id))
    cheapest = set({_terms(offer): offer for offer in offers}.values())
    # A contract with a seller whose chips are in hand joins their cluster, which no other's does.
    return frozenset(o for o in offers if o not in cheapest and not (o.committed and o.provider in signed_with))


def _most(limit: int | None) -> float:
    return limit or math.inf


def is_as_handy(one: Offer, other: Offer) -> bool:
    """In all but its price and its supply."""
    return (
        other.unit_chips % one.unit_chips == 0
        and _most(one.most_joined_chips) >= _most(other.most_joined_chips)
        and one.serves >= other.serves
        and not other.listing.credits_usd
    )


def _serves_as_well(one: Offer, other: Offer) -> bool:
    limits = ((one.on_demand_chips, other.on_demand_chips), (one.committed_chips, other.committed_chips))
    return is_as_handy(one, other) and all(_most(ours) >= _most(theirs) for ours, theirs in limits)


@remembered
def overflow_offers(accelerator: Accelerator, month: int, among: Among, scenario: Scenario) -> list[Offer]:
    """On demand by that month, cheapest first, without those that a cheaper one serves as well as."""
    ready = (o for o in offers_among(accelerator, among, scenario) if readiness(o, scenario).month <= month)
    kept: list[Offer] = []
    for offer in sorted(
        (o for o in ready if o.procurement == "on-demand"), key=lambda o: (scenario.mean(o.price), o.id)
    ):
        if not any(_serves_as_well(cheaper, offer) for cheaper in kept):
            kept.append(offer)
    return kept


@remembered
def shorter_contracts(offer: Offer, among: Among, scenario: Scenario) -> list[Offer]:
    """Those on which a plan may finish, so that it need not renew a long term for its last months."""
    dearer = undercut(offer.accelerator, among, scenario)
    return [
        other
        for other in offers_among(offer.accelerator, among, scenario)
        if (other.term_months or 0) < (offer.term_months or 0)
        and other.term_months
        and not (other in dearer or other.ramp or other.listing.min_chips)
        and readiness(other, scenario).month <= readiness(offer, scenario).month + (offer.term_months or 0)
    ]
