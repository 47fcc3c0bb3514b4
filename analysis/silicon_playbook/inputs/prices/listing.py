"""Prices listed as JSON records, as a price sheet, and as text."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from silicon_playbook.inputs.accelerator import Accelerator
from silicon_playbook.inputs.prices.price import Price, TokenPrice
from silicon_playbook.inputs.prices.providers import find_provider
from silicon_playbook.inputs.prices.wording import amount, conditions
from silicon_playbook.inputs.ranges import Range

SHEET_COLUMNS = (
    *("accelerator", "provider", "instance", "chips", "region", "zone", "procurement", "price", "per"),
    *(
        "currency",
        "usd_per_chip_hour",
        "includes_host",
        "offer_class",
        "as_of",
        "valid_until",
        "confidential",
    ),
    *(
        "support_per_year",
        "lead_time_months",
        "max_chips",
        *("term_months", "discount", "prepayment", "credits", "min_chips", "available_from"),
        "model",
        "input_usd_per_mtok",
        "output_usd_per_mtok",
    ),
    *("cached_input_usd_per_mtok", "max_input_tokens", "deprecation_date", "origin", "source", "note"),
)

_WIDEST_COLUMN = 48


def record(price: Price | TokenPrice, accelerators: Mapping[str, Accelerator]) -> dict[str, Any]:
    """Every record has the first six keys. What does not apply to it is null."""
    if isinstance(price, TokenPrice):
        return {
            "accelerator": price.accelerator or find_provider(price.provider).serves_on,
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


def sheet_rows(prices: Iterable[Price | TokenPrice]) -> list[list[object]]:
    """With its header, ready to be edited and added again."""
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


def text_tables(prices: Sequence[Price | TokenPrice]) -> str:
    machines = sorted((price for price in prices if isinstance(price, Price)), key=_order)
    tokens = sorted((price for price in prices if isinstance(price, TokenPrice)), key=lambda price: price.label)
    columns = ("Accelerator", "Procurement", "Provider", "Instance", "Region", "Price", "Class", "Dated", "From")
    tables = {
        (*columns, "Terms" if any(map(conditions, machines)) else ""): [_machine_line(price) for price in machines],
        ("Model", "Provider", "USD a million tokens, in / out", "Retired", "Dated", "From"): [
            _token_line(price) for price in tokens
        ],
    }
    return "\n\n".join(_aligned([header, *lines]) for header, lines in tables.items() if lines) or "No prices."


def _order(price: Price) -> tuple[str, str, int, float]:
    return price.accelerator, price.procurement, price.contract_months or 0, price.net_usd.median


def _machine_line(price: Price) -> tuple[str, ...]:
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
        offer_class,
        dated.strip(),
        price.origin,
        conditions(price),
    )


def _token_line(price: TokenPrice) -> tuple[str, ...]:
    cost = f"{price.input_usd_per_mtok:g} / {price.output_usd_per_mtok:g}"
    return (
        price.model,
        price.provider,
        cost,
        str(price.retired_on or ""),
        str(price.as_of or ""),
        price.origin,
    )


def _aligned(lines: Sequence[Sequence[str]]) -> str:
    widths = [min(max(map(len, column)), _WIDEST_COLUMN) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
