"""The public listings as tables, for Evidence and for the site's market page."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import date

from silicon_playbook import formats
from silicon_playbook.inputs.prices.market import (
    Market,
    PriceGrid,
    SellerListing,
    age,
    dollars,
    grids,
    is_public,
    term_title,
    unit,
)
from silicon_playbook.inputs.resolved import Inputs
from silicon_playbook.present import blocks
from silicon_playbook.present.blocks import Html, Row


def public_market(inputs: Inputs) -> list[SellerListing]:
    """It holds no source and no file's name, so nothing that is drawn from it can show one."""
    listings = list(filter(is_public, inputs.prices.listings))
    return Market(listings, inputs.as_of).by_seller(listings, inputs.catalogue.accelerators)


def anchor(accelerator: str) -> str:
    return blocks.anchor("market", accelerator)


def by_accelerator(listings: Iterable[SellerListing]) -> dict[str, list[SellerListing]]:
    """The accelerator with the most listings comes first, since its market says the most."""
    found: dict[str, list[SellerListing]] = defaultdict(list)
    for listing in listings:
        found[listing.accelerator].append(listing)
    return dict(sorted(found.items(), key=lambda item: (-len(item[1]), item[1][0].accelerator_name)))


def by_seller_and_term(listings: Sequence[SellerListing], used: Collection[SellerListing] = ()) -> Html:
    """One accelerator's rents and purchase prices. `used` are the listings that the plan rests on."""
    return blocks.tag("div", *(_table(grid, used) for grid in grids(listings)), id=anchor(listings[0].accelerator))


def _table(grid: PriceGrid, used: Collection[SellerListing]) -> Html:
    rows: list[Row] = []
    for group in grid.groups:
        if len(grid.groups) > 1 or any(group.medians):
            rows.append(Row([group.name, *map(_median, group.medians)], highlight=True))
        rows += (Row([seller, *(_price(cell, cell in used) for cell in cells)]) for seller, cells in group.sellers)
    header, terms = ["Seller", *grid.terms], range(1, len(grid.terms) + 1)
    return blocks.table(f"{grid.name}, in {grid.unit}", header, rows, terms, css="pb-market pb-terms")


def _median(listing: SellerListing | None) -> str:
    if listing is None or listing.median_usd is None:
        return ""
    return blocks.detail(
        blocks.strong(dollars(listing.median_usd, listing.procurement)), f"median of {listing.sellers}"
    )


def _price(listing: SellerListing | None, used: bool) -> str:
    if listing is None:
        return ""
    mark = blocks.badge("in the plan", "accent") if used else None
    return blocks.join(blocks.detail(_figure(listing), _age(listing)), mark)


def _age(listing: SellerListing) -> str:
    """Beside a term, a bare `4 months` would read as another."""
    return age(listing.age_days) + ("" if listing.age_days is None else " old")


def _figure(listing: SellerListing) -> Html:
    marks = {"*": "second-hand" * listing.second_hand, "~": "an estimate" * listing.estimate}
    said = formats.capitalised(formats.listing(filter(None, marks.values())))
    signs = "".join(sign for sign, meaning in marks.items() if meaning)
    return blocks.join(dollars(listing.usd, listing.procurement), signs and blocks.tag("abbr", signs, title=said))


def footing(day: date) -> Html:
    return blocks.note(
        f"Each price is the seller’s lowest public listing, with its age on {formats.day(day)}.",
        "A price marked * is second-hand, which means that it was read from somebody’s copy of the seller’s page.",
        "One marked ~ is an estimate. A median counts each seller of the class once.",
    )


def overview(listings: Sequence[SellerListing]) -> Html:
    """A row for each accelerator to rent, and one for each to buy. Each leads to the accelerator's own tables."""
    rents, purchases = [], []
    for accelerator, own in by_accelerator(listings).items():
        name = blocks.link(own[0].accelerator_name, f"#{anchor(accelerator)}")
        # A survey is no offer, so it cannot be the lowest.
        offers = sorted((one for one in own if one.seller_class != "cross-check"), key=lambda one: one.usd)
        if any(cells := _rents(offers)):
            rents.append([name, *cells])
        if any(cells := [_lowest(offers, term_title("purchase", includes_host=host)) for host in (True, False)]):
            purchases.append([name, *cells])
    to_rent = ["Specialist clouds", "Large clouds", "Lowest", "Lowest for 1 year"]
    hourly = f"To rent, in {unit('on-demand')}, on demand unless a term is named"
    to_buy = ["Lowest with its host", "Lowest with no host"]
    return blocks.join(
        blocks.table(hourly, ["Accelerator", *to_rent], rents, range(1, 5), css="pb-market"),
        blocks.table(f"To buy, in {unit('purchase')}", ["Accelerator", *to_buy], purchases, (1, 2), css="pb-market"),
    )


def _rents(offers: Sequence[SellerListing]) -> list[str]:
    hourly = term_title("on-demand")
    classes = (
        [one for one in offers if (one.seller_class, one.term) == (name, hourly)]
        for name in ("gpu-cloud", "hyperscaler")
    )
    return [
        *(_median(own[0]) if len(own) > 1 else _lowest(own, hourly) for own in classes),
        _lowest(offers, hourly),
        _lowest(offers, term_title("reserved-1y")),
    ]


def _lowest(cheapest_first: Sequence[SellerListing], term: str) -> str:
    first = next((one for one in cheapest_first if one.term == term), None)
    return blocks.detail(_figure(first), f"{first.seller}, {_age(first)}") if first else ""
