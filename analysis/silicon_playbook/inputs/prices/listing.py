"""Prices listed as JSON records, as a price sheet, and as text."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from typing import Any

from silicon_playbook.inputs.accelerator import Accelerator
from silicon_playbook.inputs.prices.market import Market, PriceGrid, SellerListing, age, dollars, grids
from silicon_playbook.inputs.prices.price import Price, TokenPrice, amount, conditions
from silicon_playbook.inputs.prices.providers import find_provider
from silicon_playbook.inputs.ranges import Range

SHEET_COLUMNS = (
    *("accelerator", "provider", "instance", "chips", "region", "zone", "procurement", "price", "per", "currency"),
    *("usd_per_chip_hour", "includes_host", "offer_class", "as_of", "valid_until", "confidential"),
    *("support_per_year", "lead_time_months", "max_chips"),
    *("term_months", "discount", "prepayment", "credits", "min_chips", "available_from"),
    *("model", "input_usd_per_mtok", "output_usd_per_mtok", "cached_input_usd_per_mtok", "max_input_tokens"),
    *("deprecation_date", "origin", "source", "note"),
)

_WIDEST_COLUMN = 48
_SHORT_UNITS = {"day": "d", "month": "mo", "year": "y"}
_MARKET_KEY = (
    "Each price is the seller's lowest, after any discount, with its age in days (d), months (mo) or years (y).\n"
    "* is second-hand, ~ is an estimate, and (yours) is your own price, which no median counts."
)


def record(price: Price | TokenPrice, accelerators: Mapping[str, Accelerator]) -> dict[str, Any]:
    """The price as a JSON record. Every record has the first six keys, and what does not apply is null."""
    if isinstance(price, TokenPrice):
        return {
            "accelerator": accelerator_of(price),
            "provider": price.provider,
            "instance": price.listed_as,
            "region": "",
            "procurement": "per-token",
            "usd_per_chip_hour": None,
            **price.model_dump(mode="json", exclude={"accelerator", "replaced_until"}),
        }
    bought, median = price.procurement == "purchase", _rounded(price.usd.median)
    billed = price.billed_chip_hours
    return {
        **price.model_dump(include={"accelerator", "provider", "instance", "region", "procurement"}),
        "usd_per_chip_hour": None if bought else median,
        "usd_per_chip": median if bought else None,
        "low": _rounded(price.usd.low),
        "high": _rounded(price.usd.high),
        **price.model_dump(mode="json", exclude={"usd", "replaced_until"}),
        "offer_class": price.offer_class if "offer_class" in price.model_fields_set else None,
        "billed_usd": billed and _rounded(billed * price.usd.median),
        "in_catalogue": price.accelerator in accelerators,
    }


def accelerator_of(price: Price | TokenPrice) -> str | None:
    """For a per-token price, what it is served on, where that is known."""
    return price.accelerator or find_provider(price.provider).serves_on


def market_keys(price: Price | TokenPrice, market: Market) -> dict[str, Any]:
    """What `--json` adds to a record. A per-token price has no market."""
    rate = market.going_rate(price) if isinstance(price, Price) else None
    return {
        "age_days": market.age_days(price),
        "market_median_usd": _rounded(rate.median_usd) if rate else None,
        "market_sellers": rate.sellers if rate else 0,
    }


def sheet_rows(prices: Iterable[Price | TokenPrice]) -> list[list[object]]:
    """The prices as the rows of a sheet with its header, ready to be edited and added again."""
    cells = (_cells(price) for price in prices)
    return [list(SHEET_COLUMNS), *([row.get(column) for column in SHEET_COLUMNS] for row in cells)]


def _cells(price: Price | TokenPrice) -> dict[str, Any]:
    cells = record(price, {}) | {"currency": "USD", "confidential": "yes" if price.confidential else None}
    if isinstance(price, TokenPrice):
        return cells | {"instance": None, "per": "million-tokens", "deprecation_date": price.retired_on}
    bought = price.procurement == "purchase"
    return cells | {
        "price": _written(price.usd, bought),
        "per": "chip" if bought else "chip-hour",
        "includes_host": "yes" if price.includes_host else "no",
        "support_per_year": price.support_per_year and _written(price.support_per_year),
        "lead_time_months": price.lead_time_months and _written(price.lead_time_months),
        "discount": price.discount and f"{price.discount * 100:.12g}%",
        "prepayment": price.prepayment and f"{price.prepayment * 100:.12g}%",
        "credits": price.credits_usd and _written(Range.exactly(price.credits_usd), bought=True),
        "chips": price.chips if "chips" in price.model_fields_set else None,
    }


def _written(span: Range, bought: bool = False) -> str:
    # A purchase price such as 249.125 would be refused as ambiguous when read back.
    low, high = (f"{end:.4f}" if bought and end % 1 else f"{end:.12g}" for end in (span.low, span.high))
    return low if span.certain else f"{low} to {high}"


def _rounded(usd: float) -> float:
    """Without the noise that division leaves in the last digits."""
    return float(f"{usd:.12g}")


def text_tables(prices: Sequence[Price | TokenPrice], market: Market | None = None) -> str:
    market = market or Market((), date.today())
    machines = sorted((price for price in prices if isinstance(price, Price)), key=_order)
    tokens = sorted((price for price in prices if isinstance(price, TokenPrice)), key=lambda price: price.label)
    columns = ("Accelerator", "Procurement", "Provider", "Instance", "Region", "Price", "In its market", "Class")
    tables = {
        (*columns, "Dated", "Age", "From", "Terms" if any(map(conditions, machines)) else ""): [
            _machine_line(price, market) for price in machines
        ],
        ("Model", "Provider", "USD a million tokens, in / out", "Status", "Dated", "Age", "From"): [
            _token_line(price, market) for price in tokens
        ],
    }
    shown = [_aligned([header, *lines]) for header, lines in tables.items() if lines]
    return "\n\n".join([*shown, _footing(market)]) if shown else "No prices."


def _footing(market: Market) -> str:
    return (
        f"Ages are counted to {market.day}. A median is of the public listings for one accelerator, class of seller "
        "and term."
    )


def _order(price: Price) -> tuple[str, str, int, float]:
    return price.accelerator, price.procurement, price.contract_months or 0, price.net_usd.median


def _machine_line(price: Price, market: Market) -> tuple[str, ...]:
    cost = amount(price, in_full=True) + ("" if price.includes_host else ", no host")
    offer_class = price.offer_class if "offer_class" in price.model_fields_set else ""
    place = price.instance, price.zone or price.region
    dated = str(price.as_of or "") + (f" until {price.valid_until}" if price.valid_until else "")
    return (
        price.accelerator,
        price.procurement_label,
        price.provider,
        *place,
        cost,
        market.position(price),
        offer_class,
        dated.strip(),
        age(market.age_days(price)),
        price.origin,
        conditions(price),
    )


def _token_line(price: TokenPrice, market: Market) -> tuple[str, ...]:
    cost = f"{price.input_usd_per_mtok:g} / {price.output_usd_per_mtok:g}"
    cost += f", for prompts up to {price.max_input_tokens:,}" if price.max_input_tokens else ""
    return (
        price.model,
        price.provider,
        cost,
        _retirement(price, market.day),
        str(price.as_of or ""),
        age(market.age_days(price)),
        price.origin,
    )


def _retirement(price: TokenPrice, day: date) -> str:
    if price.retired_on is None:
        return ""
    return f"{'RETIRED' if price.retired_on <= day else 'retires'} {price.retired_on}"


def market_tables(prices: Iterable[Price], market: Market, accelerators: Mapping[str, Accelerator]) -> str:
    """For each accelerator, a row for each seller and a column for each term."""
    shown = [_market_table(grid) for grid in grids(market.by_seller(prices, accelerators))]
    return "\n\n".join([*shown, f"{_MARKET_KEY}\n{_footing(market)}"]) if shown else "No prices."


def _market_table(grid: PriceGrid) -> str:
    lines = [["", *grid.terms]]
    for group in grid.groups:
        lines.append([group.name + (": median" if any(group.medians) else ""), *map(_median_cell, group.medians)])
        lines += ([f"  {seller}", *map(_price_cell, cells)] for seller, cells in group.sellers)
    return f"{grid.name} ({grid.accelerator}), in {grid.unit}\n{_aligned(lines)}"


def _median_cell(listing: SellerListing | None) -> str:
    if listing is None or listing.median_usd is None:
        return ""
    return f"{dollars(listing.median_usd, listing.procurement):<7} of {listing.sellers}"


def _price_cell(listing: SellerListing | None) -> str:
    if listing is None:
        return ""
    marks = "*" * listing.second_hand + "~" * listing.estimate
    number, _, units = age(listing.age_days).partition(" ")
    return f"{dollars(listing.usd, listing.procurement) + marks:<7} {number}{_SHORT_UNITS.get(units.rstrip('s'), '')}"


def _aligned(lines: Sequence[Sequence[str]]) -> str:
    widths = [min(max(map(len, column)), _WIDEST_COLUMN) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
