"""The prices that a placement pays, and which of them should be confirmed before signing."""

from collections.abc import Iterable, Iterator
from datetime import date

from silicon_playbook import formats
from silicon_playbook.inputs.prices.price import Price, TokenPrice
from silicon_playbook.inputs.prices.providers import provider_name
from silicon_playbook.inputs.resolve import QUOTE_ORIGIN
from silicon_playbook.inputs.terms import OfferClass
from silicon_playbook.result.costs import PriceUsed
from silicon_playbook.result.plans import Placement
from silicon_playbook.scenario.scenario import Scenario
from silicon_playbook.scenario.variables import Variable
from silicon_playbook.supply.offers import Offer, is_old
from silicon_playbook.supply.services import Service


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
    doubt = _doubt(listing.offer_class, listing.as_of, scenario)
    if doubt is None and chips > (offer.on_demand_chips or chips) and listing.offer_class != "quote":
        doubt = f"a list price does not promise {formats.count(chips, 'chip')} in one cluster"
    return _used(offer.price, listing, listing.offer_class, None if offer.in_hand else doubt, scenario)


def service_prices(service: Service, scenario: Scenario) -> tuple[PriceUsed, PriceUsed]:
    listing = service.listing
    offer_class: OfferClass = "quote" if listing.origin == QUOTE_ORIGIN else "list"
    doubt = _doubt(offer_class, listing.as_of, scenario)
    return (
        _used(service.input_price, listing, offer_class, doubt, scenario),
        _used(service.output_price, listing, offer_class, doubt, scenario),
    )


def quotes_to_get(placements: Iterable[Placement]) -> Iterator[str]:
    for placement in placements:
        if doubt := placement.price.needs_quote:
            seller = "" if placement.procurement == "purchase" else f" from {provider_name(placement.provider)}"
            subject = "the per-token service" if placement.chips is None else placement.accelerator_name
            is_self_service = placement.procurement in ("on-demand", "spot", "per-token") and not placement.block_weeks
            asked = "a quote, or today's list price," if is_self_service else "a quote"
            yield f"Get {asked}{seller} for {subject}: {doubt}."
