"""The offers that a proposal may use for each accelerator, and how many chips it would have to find."""

import math
from collections.abc import Hashable
from typing import NamedTuple, TypeAlias

import numpy as np

from silicon_playbook.arrays import Floats
from silicon_playbook.decision.gates import accelerator_rejection, price_rejection, site_rejection
from silicon_playbook.demand.load import active_span
from silicon_playbook.demand.replicas import fast_enough
from silicon_playbook.demand.runs import timely_runs
from silicon_playbook.demand.serving import mean_busy_chips
from silicon_playbook.inputs.accelerator import Accelerator
from silicon_playbook.inputs.prices.market import is_public
from silicon_playbook.inputs.prices.price import Price
from silicon_playbook.inputs.ranges import Range
from silicon_playbook.inputs.terms import OfferClass, Procurement
from silicon_playbook.inputs.workloads import BatchWorkload, RunWorkload, ServingWorkload, Workload
from silicon_playbook.planning.readiness import readiness
from silicon_playbook.scenario.limits import Rejection
from silicon_playbook.scenario.scenario import Scenario, remembered
from silicon_playbook.supply.expected_prices import estimated_commitments, fleet_reach
from silicon_playbook.supply.holdings import chips_by_month, in_hand, is_for_sale
from silicon_playbook.supply.offers import Offer, offers_of, own_terms

Among: TypeAlias = frozenset[str] | None
"""The ids of the only offers to weigh, and the keys of the only options, for a quick re-run. None is all."""
Reaches: TypeAlias = tuple[tuple[OfferClass, float], ...]

ANY_SELLER = "any seller"
_UNKNOWN = Range.exactly(0.0)
_PRICED_WITHOUT_A_TERM = ("purchase", "on-demand", "reserved-1y", "reserved-3y")


def every_offer_of(accelerator_id: str) -> str:
    """Returns the entry that stands, in `Among`, for all the offers and options on that accelerator."""
    return f"{accelerator_id}:*"


def is_open(accelerator: Accelerator, among: Among) -> bool:
    """Returns whether every offer on the accelerator is to be weighed."""
    return among is None or every_offer_of(accelerator.id) in among


class AvailableOffers(NamedTuple):
    offers: list[Offer]
    refused: list[tuple[Price, Rejection]]


@remembered
def _judged(accelerator: Accelerator, scenario: Scenario) -> tuple[list[Price], list[tuple[Price, Rejection]]]:
    """The prices that the profile allows, with the commitments that are estimated; and those that it does not."""
    prices = [price for price in scenario.inputs.prices.prices if price.accelerator == accelerator.id]
    verdicts = [(price, price_rejection(price, scenario)) for price in prices]
    better_known = {p.procurement for p, why in verdicts if not p.is_stopgap and why is None}
    verdicts = [(p, why) for p, why in verdicts if not p.is_stopgap or p.procurement not in better_known]
    estimated = estimated_commitments((price for price, _ in verdicts), accelerator.id, scenario)
    allowed = [p for p, why in verdicts if why is None] + [p for p in estimated if not price_rejection(p, scenario)]
    return allowed, [(price, why) for price, why in verdicts if why is not None]


def large_fleet(accelerator: Accelerator, scenario: Scenario) -> Reaches:
    """For each class of seller that lists it, how far the work outgrows what a listing covers."""
    rules = scenario.inputs.catalogue.offer_rules
    listed = (p.offer_class for p in _judged(accelerator, scenario)[0] if is_public(p))
    classes = sorted({offer_class for offer_class in listed if rules[offer_class].listed_nodes})
    nodes = chips_to_find(accelerator, scenario) / accelerator.chips_per_node if classes else 0.0
    return tuple((offer_class, fleet_reach(nodes, offer_class, scenario)) for offer_class in classes)


@remembered
def market_for(accelerator: Accelerator, scenario: Scenario) -> AvailableOffers:
    """Returns the offers that a plan may use, and the prices that were refused, each with its reason."""
    market = _market(accelerator, large_fleet(accelerator, scenario), scenario)
    supposed = [offer for offer in unpriced_offers(accelerator, scenario) if scenario.range_of(offer.price).high]
    return market._replace(offers=[*market.offers, *supposed]) if supposed else market


@remembered
def unpriced_offers(accelerator: Accelerator, scenario: Scenario) -> list[Offer]:
    """Quotes that nobody has given, for an accelerator that is left with no offer, or is proposed on unpriced terms.

    Each joins the market only once its price is pinned, which is how its price to win is found.
    """
    consider, book = scenario.profile.consider, scenario.inputs.prices.prices
    entries = [entry for entry in scenario.profile.proposal.plan if entry.accelerator == accelerator.id]
    is_asked_about = bool(entries) or accelerator.id in (consider.accelerators or ())
    known, rules = scenario.inputs.catalogue.accelerators, scenario.inputs.catalogue.offer_rules
    priced = {p.procurement for p in book if p.accelerator == accelerator.id and rules[p.offer_class].is_offer}
    # An older chip that has some price, and no other, is no longer offered in those other ways.
    may_be_quoted = (not priced or accelerator.available_from) and not consider.quotes_only and not consider.providers
    if not (is_asked_about or may_be_quoted):
        return []
    sold_on = {known[p.accelerator].platform for p in book if p.procurement == "purchase" and p.accelerator in known}
    ways: list[Procurement] = [] if offers_at_any_price(accelerator, scenario) else ["on-demand"]
    ways += ["purchase"] if ways and accelerator.platform in sold_on else []
    ways += (entry.procurement for entry in entries if entry.procurement in _PRICED_WITHOUT_A_TERM)
    quotes = (
        Price(accelerator=accelerator.id, provider=ANY_SELLER, procurement=way, usd=_UNKNOWN, offer_class="quote")
        for way in dict.fromkeys(ways)
        if way not in priced
    )
    offers = offers_of((q for q in quotes if not price_rejection(q, scenario)), accelerator, {}, scenario)
    return [offer for offer in offers if not (offer.bought and site_rejection(offer, scenario))]


@remembered
def _market(accelerator: Accelerator, reaches: Reaches, scenario: Scenario) -> AvailableOffers:
    """Kept by the reaches, so that a re-run with another load has the very same offers unless their prices move."""
    allowed, refused = _judged(accelerator, scenario)
    market = AvailableOffers([], list(refused))
    for offer in offers_of(allowed, accelerator, dict(reaches), scenario):
        if offer.bought and (no_room := site_rejection(offer, scenario)):
            market.refused.append((offer.listing, no_room))
        else:
            market.offers.append(offer)
    return market


def offers_at_any_price(accelerator: Accelerator, scenario: Scenario) -> list[Offer]:
    """Returns the offers without the price of a large fleet, for callers that need only their terms."""
    return _market(accelerator, (), scenario).offers


def offers_among(accelerator: Accelerator, among: Among, scenario: Scenario) -> list[Offer]:
    offers = market_for(accelerator, scenario).offers
    return offers if is_open(accelerator, among) else [offer for offer in offers if offer.id in (among or ())]


def _terms(offer: Offer) -> Hashable:
    if offer.bought or offer.listing.credits_usd:
        return offer
    sizes = (offer.unit_chips, offer.standalone, offer.on_demand_chips, offer.committed_chips, offer.least_block_weeks)
    return (
        offer.procurement,
        offer.term_months,
        offer.serves,
        sizes,
        offer.booking,
        offer.available_month,
        own_terms(offer.listing),
    )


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
    """Returns whether `one` is at least as useful as `other`, leaving aside price and supply."""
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
    """Returns the on-demand offers that are ready by that month, cheapest first, less any that a cheaper one equals."""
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
    """Returns the shorter terms on which a plan may finish, in place of renewing a long one for its last months."""
    dearer = undercut(offer.accelerator, among, scenario)
    return [
        other
        for other in offers_among(offer.accelerator, among, scenario)
        if (other.term_months or 0) < (offer.term_months or 0)
        and other.term_months
        and not (other in dearer or other.ramp or other.listing.min_chips)
        and readiness(other, scenario).month <= readiness(offer, scenario).month + (offer.term_months or 0)
    ]


def chips_to_find(accelerator: Accelerator, scenario: Scenario) -> float:
    """In its busiest month, if it took all the work that it can, less what stays in hand.

    It is the whole proposal's, so that dividing a load does not make it a small buyer's.
    """
    chips = np.zeros(scenario.horizon_months)
    for workload in scenario.workloads:
        if not accelerator_rejection(accelerator, workload, scenario):
            chips += _least_chips(workload, accelerator, scenario)
    kept = (h for held in in_hand(scenario) if held.accelerator is accelerator for h in held.holdings)
    return float((chips - chips_by_month((h for h in kept if not is_for_sale(h)), scenario.horizon_months)).max())


@remembered
def _least_chips(workload: Workload, accelerator: Accelerator, scenario: Scenario) -> Floats:
    """By month: the smallest cluster that meets a run's deadline, or the chips that requests keep busy."""
    if isinstance(workload, RunWorkload):
        if not isinstance(timely := timely_runs(workload, accelerator, False, None, scenario), Rejection):
            return np.asarray(active_span(workload, scenario).mask(scenario.horizon_months) * float(timely.chips[0]))
    elif isinstance(workload, ServingWorkload | BatchWorkload) and not isinstance(
        replicas := fast_enough(workload, accelerator, None, scenario), Rejection
    ):
        return np.asarray(np.min([mean_busy_chips(replica, scenario) for replica in replicas], axis=0))
    return np.zeros(scenario.horizon_months)
