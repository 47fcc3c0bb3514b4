"""The prices that a placement pays, and which of them should be confirmed before signing."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date

from silicon_playbook import formats
from silicon_playbook.inputs.prices.market import is_public
from silicon_playbook.inputs.prices.price import Price, TokenPrice
from silicon_playbook.inputs.prices.providers import provider_name
from silicon_playbook.inputs.resolve import QUOTE_ORIGIN
from silicon_playbook.inputs.terms import OfferClass
from silicon_playbook.result.capacity import HoldingByMonth
from silicon_playbook.result.costs import PriceUsed
from silicon_playbook.result.plans import Placement
from silicon_playbook.scenario.scenario import Scenario
from silicon_playbook.scenario.variables import Variable
from silicon_playbook.supply.expected_prices import going_rate, implied_usd, is_old
from silicon_playbook.supply.offers import Offer
from silicon_playbook.supply.services import Service

_NOTABLY_MORE = 1.05


def _doubt(offer_class: OfferClass, as_of: date | None, scenario: Scenario) -> str | None:
    if offer_class == "quote":
        return None
    if offer_class == "estimate":
        return "its price is an estimate"
    if as_of is None:
        return "its price has no date"
    return f"its price dates from {formats.source_date(as_of.isoformat()[:7])}" if is_old(as_of, scenario) else None


def _used(
    price: Variable,
    listing: Price | TokenPrice,
    offer_class: OfferClass,
    doubt: str | None,
    scenario: Scenario,
) -> PriceUsed:
    stated = scenario.range_of(price)
    return PriceUsed(
        key=price.key,
        provider=listing.provider,
        instance=listing.instance if isinstance(listing, Price) else "",
        region=listing.region if isinstance(listing, Price) else "",
        amount=stated.median,
        low=stated.low,
        high=stated.high,
        unit=price.unit,
        offer_class=offer_class,
        as_of=listing.as_of,
        source=listing.source,
        confidential=listing.confidential,
        needs_quote=doubt,
    )


def offer_price(offer: Offer, chips: int, scenario: Scenario) -> PriceUsed:
    listing = offer.listing
    offer_class: OfferClass = "estimate" if listing.estimated_from else listing.offer_class
    if offer.in_hand:
        return _used(offer.price, listing, offer_class, None, scenario)
    doubt = _doubt(offer_class, listing.as_of, scenario)
    if listing.estimated_from:
        doubt = "its price is an estimate, since the seller lists no such commitment"
    if doubt is None and chips > (offer.on_demand_chips or chips) and offer_class != "quote":
        what = "a list price" if is_public(listing) else "a price that is no quote"
        doubt = f"{what} does not promise {formats.count(chips, 'chip')} in one cluster"
    used = _used(offer.price, listing, offer_class, doubt, scenario)
    used = used.model_copy(update=_in_its_market(offer, offer_class, scenario))
    if used.listed and used.amount > used.listed * _NOTABLY_MORE:
        listed, expected = (formats.money(one, scenario.profile.finance.currency) for one in (used.listed, used.amount))
        more = f"it is listed at {listed}, but expect to pay about {expected} {used.unit}"
        return used.model_copy(update={"needs_quote": f"{more}; {doubt}" if doubt else more})
    return used


def _in_its_market(offer: Offer, offer_class: OfferClass, scenario: Scenario) -> dict[str, object]:
    listing, usd_per_unit = offer.listing, scenario.profile.finance.usd_per_unit
    rate, nodes = going_rate(listing, scenario), scenario.inputs.catalogue.offer_rules[listing.offer_class].listed_nodes
    implied = implied_usd(listing, scenario)
    is_listed = is_public(listing) and offer_class != "estimate" and not scenario.is_stated(offer.price.key)
    return {
        "listed": listing.net_usd.median / usd_per_unit if is_listed else None,
        "doubts": () if scenario.is_stated(offer.price.key) else offer.doubts,
        "covers_chips": nodes * offer.accelerator.chips_per_node if nodes and "large-fleet" in offer.doubts else None,
        "market_median": rate and rate.median_usd / usd_per_unit,
        "market_implied": implied and implied / usd_per_unit,
        "market_sellers": rate.sellers if rate else 0,
    }


def service_prices(service: Service, scenario: Scenario) -> tuple[PriceUsed, PriceUsed]:
    listing = service.listing
    offer_class: OfferClass = "quote" if listing.origin == QUOTE_ORIGIN else "list"
    doubt = _doubt(offer_class, listing.as_of, scenario)
    return (
        _used(service.input_price, listing, offer_class, doubt, scenario),
        _used(service.output_price, listing, offer_class, doubt, scenario),
    )


def quotes_to_get(placements: Sequence[Placement], holdings: Iterable[HoldingByMonth]) -> Iterator[str]:
    for placement in placements:
        if doubt := placement.price.needs_quote:
            seller = "" if placement.procurement == "purchase" else f" from {provider_name(placement.provider)}"
            subject = "the per-token service" if placement.chips is None else placement.accelerator_name
            is_hourly = placement.procurement in ("on-demand", "spot", "flex-start", "per-token")
            is_self_service = placement.procurement == "block" or (is_hourly and not placement.block_weeks)
            asked = "a quote, or today's list price," if is_self_service else "a quote"
            yield f"Get {asked}{seller} for {subject}: {doubt}."
    # What is signed only for a wait, or to finish on, binds the buyer as much.
    main = {placement.price.key for placement in placements}
    for held in (held for held in holdings if held.kind in ("contract", "block")):
        if held.price and held.price.needs_quote and held.price.key not in main:
            term = f" on a {formats.term(held.term_months)} term" if held.term_months else " in blocks"
            subject = f"{provider_name(held.provider)} for {held.accelerator_name}{term}"
            yield f"Get a quote from {subject}: {held.price.needs_quote}."
