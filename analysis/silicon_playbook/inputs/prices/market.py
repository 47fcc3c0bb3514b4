"""What the public listings say of each accelerator: its prices by seller and term, their medians and discounts."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from datetime import date
from statistics import median
from typing import NamedTuple

from silicon_playbook import formats
from silicon_playbook.inputs.accelerator import Accelerator
from silicon_playbook.inputs.prices.price import Price, Row
from silicon_playbook.inputs.prices.providers import provider_name, usual_class
from silicon_playbook.inputs.ranges import Range
from silicon_playbook.inputs.terms import OfferClass, Procurement, standard_term

_SECOND_HAND = ("second-hand", "secondary source")

SELLER_CLASSES: dict[OfferClass, str] = {
    "gpu-cloud": "specialist clouds",
    "hyperscaler": "large clouds",
    "marketplace": "marketplaces",
    "list": "hardware sellers",
    "estimate": "unconfirmed reports",
    "cross-check": "market surveys",
}
"""In the order in which they are shown."""

_TERMS: dict[Procurement, str] = {
    "on-demand": "On demand",
    "spot": "Spot",
    "flex-start": "Flex-start",
    "block": "Booked block",
    "reserved-1y": "1 year",
    "reserved-3y": "3 years",
    "reserved": "Reserved",
    "hosted": "Hosted",
    "purchase": "To buy",
}
_DAYS_A_MONTH = 365.25 / 12
_SAME_PRICE = 0.005


class GoingRate(NamedTuple):
    """One accelerator, in one class of seller, on one term."""

    usd_by_seller: Mapping[str, float]
    """Each seller's lowest listing for one chip."""

    @property
    def median_usd(self) -> float:
        """The median over sellers, taken in logarithms, of one chip's price."""
        return math.exp(median(map(math.log, self.usd_by_seller.values())))

    @property
    def sellers(self) -> int:
        return len(self.usd_by_seller)


def is_public(price: Price) -> bool:
    return price.listed and not price.confidential and price.offer_class != "quote"


def is_second_hand(price: Price) -> bool:
    """Whether it was read from somebody's copy of the seller's page, as its source or its note says."""
    return any(words in f"{price.source} {price.note}" for words in _SECOND_HAND)


def public_listings(prices: Iterable[Price]) -> tuple[Price, ...]:
    """The evidence for markets: each public offer that can be had now, in its cheapest region."""
    cheapest: dict[Hashable, Price] = {}
    for price in sorted(filter(is_public, prices), key=lambda price: (price.usd.median, price.region)):
        if (price.includes_host or price.procurement == "purchase") and not price.available_from:
            cheapest.setdefault((market_key(price), price.provider, price.instance), price)
    return tuple(cheapest.values())


def seller_class(price: Price) -> OfferClass:
    """The class of the market that the price is in. A quote or an estimate takes its seller's; purchases share one."""
    if price.procurement == "purchase":
        return "list"
    return (
        usual_class(price.provider, price.procurement)
        if price.offer_class in ("quote", "estimate")
        else price.offer_class
    )


def market_key(price: Price) -> Hashable:
    """A key that is the same for the prices of one accelerator, class of seller and term."""
    return price.accelerator, seller_class(price), price.term, price.includes_host


def going_rates(listings: Iterable[Price]) -> dict[Hashable, GoingRate]:
    """The sellers' prices in each market, by `market_key`. A seller counts once, however many instances it lists."""
    sellers: dict[Hashable, dict[str, float]] = defaultdict(dict)
    for price in sorted(listings, key=lambda price: price.usd.median):
        sellers[market_key(price)].setdefault(price.provider, price.usd.median)
    return {key: GoingRate(usd) for key, usd in sellers.items()}


def usual_discounts(listings: Iterable[Price]) -> dict[tuple[OfferClass, Procurement], Range]:
    """For each class and term, a commitment's price as a share of the on-demand price.

    Each seller that lists both gives the median of its accelerators, and the range runs from the least to the most.
    """
    lowest = {
        (seller_class(price), price.provider, price.accelerator, price.term[0]): price.usd.median
        for price in sorted(listings, key=lambda price: -price.usd.median)
    }
    shares: dict[tuple[OfferClass, Procurement], dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for (offer_class, provider, accelerator, way), usd in lowest.items():
        hourly = lowest.get((offer_class, provider, accelerator, "on-demand"))
        if hourly and way in ("reserved-1y", "reserved-3y") and offer_class != "cross-check":
            shares[offer_class, way][provider].append(usd / hourly)
    medians = {key: [median(own) for own in by_seller.values()] for key, by_seller in shares.items()}
    return {key: Range(low=min(each), high=max(each)) for key, each in medians.items() if len(each) > 1}


class SellerListing(NamedTuple):
    """One seller's lowest price for one accelerator on one term."""

    accelerator: str
    accelerator_name: str
    seller_class: OfferClass
    provider: str
    seller: str
    procurement: Procurement
    term: str
    """The title of its column."""
    usd: float
    """After any discount, for one chip: to buy it, or else for an hour."""
    age_days: int | None
    second_hand: bool
    estimate: bool
    own: bool
    """The user's own figure, which no median counts."""
    median_usd: float | None
    sellers: int
    """How many make that median."""


class Market:
    """The public listings, as seen on one day."""

    def __init__(self, listings: Iterable[Price], day: date) -> None:
        self.day = day
        self._rates = going_rates(listings)

    def age_days(self, row: Row) -> int | None:
        return max((self.day - row.as_of).days, 0) if row.as_of else None

    def going_rate(self, price: Price) -> GoingRate | None:
        return self._rates.get(market_key(_classed(price)))

    def position(self, price: Price) -> str:
        """Where the price lies after its discount. Empty where its market has no listing."""
        rate = self.going_rate(price)
        return position(price.net_usd.median, rate.median_usd, rate.sellers) if rate else ""

    def by_seller(self, prices: Iterable[Price], accelerators: Mapping[str, Accelerator]) -> list[SellerListing]:
        """Each seller's lowest price in each market, cheapest first. A user's own figure stands beside the listing."""
        lowest: dict[Hashable, Price] = {}
        for price in sorted(map(_classed, prices), key=lambda price: price.net_usd.median):
            lowest.setdefault((market_key(price), price.provider, is_public(price)), price)
        return [self._listing(price, accelerators.get(price.accelerator)) for price in lowest.values()]

    def _listing(self, price: Price, accelerator: Accelerator | None) -> SellerListing:
        rate = self.going_rate(price)
        return SellerListing(
            accelerator=price.accelerator,
            accelerator_name=accelerator.name if accelerator else price.accelerator,
            seller_class=seller_class(price),
            provider=price.provider,
            seller=seller_name(price.provider),
            procurement=price.term[0],
            term=term_title(price.procurement, price.term_months, price.includes_host),
            usd=price.net_usd.median,
            age_days=self.age_days(price),
            second_hand=is_second_hand(price),
            estimate=price.offer_class == "estimate",
            own=not is_public(price),
            median_usd=rate.median_usd if rate else None,
            sellers=rate.sellers if rate else 0,
        )


def _classed(price: Price) -> Price:
    """A file's row has no class until it is in force."""
    if "offer_class" in price.model_fields_set:
        return price
    return price.model_copy(update={"offer_class": usual_class(price.provider, price.procurement)})


class SellerGroup(NamedTuple):
    """One class of seller. Each line has a cell for each of the grid's terms."""

    name: str
    medians: list[SellerListing | None]
    """A listing that carries the term's median, where two sellers or more make one."""
    sellers: list[tuple[str, list[SellerListing | None]]]


class PriceGrid(NamedTuple):
    """One accelerator's rents, or else its purchase prices, with a row for each seller and a column for each term."""

    accelerator: str
    name: str
    terms: list[str]
    groups: list[SellerGroup]
    unit: str


def grids(listings: Iterable[SellerListing]) -> list[PriceGrid]:
    """One table for each accelerator's rents and one for its purchase prices, in order of name."""
    alike: dict[tuple[str, str, bool], list[SellerListing]] = defaultdict(list)
    for one in listings:
        alike[one.accelerator_name.casefold(), one.accelerator, one.procurement == "purchase"].append(one)
    return [_grid(alike[key]) for key in sorted(alike)]


def _grid(listings: Sequence[SellerListing]) -> PriceGrid:
    # In this order, the first sight of each seller is its price on the first term that it lists.
    ordered = sorted(listings, key=lambda one: (list(_TERMS).index(one.procurement), one.term, one.usd))
    terms = list(dict.fromkeys(listing.term for listing in ordered))
    groups = []
    for offer_class, name in SELLER_CLASSES.items():
        members = [listing for listing in ordered if listing.seller_class == offer_class]
        sellers: dict[str, dict[str, SellerListing]] = defaultdict(dict)
        for listing in members:
            sellers[listing.seller + (" (yours)" if listing.own else "")][listing.term] = listing
        medians = {listing.term: listing for listing in members if listing.sellers > 1}
        if members:
            lines = [(seller, list(map(cells.get, terms))) for seller, cells in sellers.items()]
            groups.append(SellerGroup(formats.capitalised(name), list(map(medians.get, terms)), lines))
    first = ordered[0]
    return PriceGrid(first.accelerator, first.accelerator_name, terms, groups, unit(first.procurement))


def unit(procurement: Procurement) -> str:
    return f"US dollars {'a chip' if procurement == 'purchase' else 'a chip-hour'}"


def seller_name(provider: str) -> str:
    """As it begins a line. `a reseller` takes a capital, but a user's spelling stays."""
    name = provider_name(provider)
    return name if name == provider else formats.capitalised(name)


def term_title(procurement: Procurement, term_months: int | None = None, includes_host: bool = True) -> str:
    procurement, months = standard_term(procurement, term_months)
    title = _TERMS[procurement]
    if months:
        title = formats.months(months) if procurement == "reserved" else f"{title}, {formats.months(months)}"
    return title if includes_host else f"{title}, no host"


def position(usd: float, median_usd: float, sellers: int) -> str:
    """`43% under the median of 9`."""
    gap = usd / median_usd - 1
    yardstick = f"the median of {sellers}" if sellers > 1 else "the only listing"
    if abs(gap) < _SAME_PRICE:
        return f"at {yardstick}" if sellers > 1 else yardstick
    return f"{abs(gap):.0%} {'under' if gap < 0 else 'over'} {yardstick}"


def age(days: int | None) -> str:
    """32 days, 4 months, 2 years."""
    if days is None:
        return "undated"
    months = round(days / _DAYS_A_MONTH)
    if days < 2 * _DAYS_A_MONTH:
        return formats.count(days, "day")
    return formats.count(months, "month") if months < 24 else formats.count(round(months / 12), "year")


def dollars(usd: float, procurement: Procurement) -> str:
    """Rents keep their cents, so that a column of them lines up."""
    return formats.money(usd, "USD") if procurement == "purchase" else f"${usd:,.2f}"
