"""The contract terms in a row of a sheet."""

from collections.abc import Callable
from datetime import date
from typing import Any

from silicon_playbook.inputs.contract_rules import CONTRACT_KEYS, NEEDS_TERM, contract_faults, misplaced
from silicon_playbook.inputs.dates import YEARS_OF_DATES
from silicon_playbook.inputs.forms import CHIPS, DISCOUNT, MONTHS, SHARE, TERM_MONTHS
from silicon_playbook.inputs.names import months_in
from silicon_playbook.inputs.prices.formats.amounts import usd_beside_price
from silicon_playbook.inputs.quantities import parse_quantity
from silicon_playbook.inputs.tables import SheetRow
from silicon_playbook.inputs.terms import Procurement


def contract_terms(row: SheetRow, procurement: Procurement, shown_in: str | None) -> dict[str, Any]:
    """By the fields of `Price`. What the row leaves empty is None."""
    refuse_misplaced(row, procurement)
    if _is_filled(row, "ramp"):
        raise row.error("a price sheet takes no ramp; give this offer under `quotes` in the profile", "ramp")
    readers: dict[str, Callable[[], Any]] = {
        "term_months": lambda: row.parse("term_months", _months),
        "discount": lambda: _share(row, "discount", DISCOUNT.maximum),
        "prepayment": lambda: _share(row, "prepayment", SHARE.maximum),
        "credits": lambda: usd_beside_price(row, "credits", shown_in),
        "min_chips": lambda: chip_count(row, "min_chips"),
        "available_from": lambda: _first_day(row),
    }
    terms = {column: read() if _is_filled(row, column) else None for column, read in readers.items()}
    terms |= {"credits_usd": terms.pop("credits"), "max_chips": chip_count(row, "max_chips")}
    spelt_months = months_in(row.text("procurement"))
    if procurement == "reserved" and not terms["term_months"]:
        if not spelt_months:
            raise row.error(NEEDS_TERM, "term_months")
        terms["term_months"] = spelt_months
    if fault := next(contract_faults(procurement, spelt_months, terms), None):
        raise row.error(fault.message, fault.key)
    return terms


def refuse_misplaced(row: SheetRow, procurement: Procurement) -> None:
    for column in CONTRACT_KEYS:
        if _is_filled(row, column) and (reason := misplaced(column, procurement)):
            raise row.error(reason, column)


def chip_count(row: SheetRow, column: str) -> int | None:
    chips = row.count(column)
    if chips and chips > CHIPS.maximum:
        raise row.error(f"is above the limit of {CHIPS.maximum:,} chips", column)
    return chips


def _is_filled(row: SheetRow, column: str) -> bool:
    """A spreadsheet often has 0 in the rows to which a column does not apply."""
    if row.is_blank(column):
        return False
    try:
        return parse_quantity(row.text(column)).value != 0
    except ValueError:
        return True


def _months(text: str) -> int:
    months = parse_quantity(text, units=MONTHS)
    is_plain = not (months.percent or months.currency or months.other_reading)
    if not (is_plain and months.value.is_integer() and 1 <= months.value <= TERM_MONTHS.maximum):
        raise ValueError(f"expected whole months, from 1 to {TERM_MONTHS.maximum}, not {text!r}")
    return int(months.value)


def _share(row: SheetRow, column: str, most: float) -> float:
    share = row.need(column, row.quantity)
    header = row.layout.header
    if "%" in str(header.names[header.positions[column]]) and isinstance(row.cell(column), str) and not share.percent:
        raise row.error(f"{row.text(column)!r} may be a fraction or a percentage; write % in the cell too", column)
    if share.currency or not 0 <= share.value <= most:
        raise row.error(f"expected a share up to {most:.0%}, written as 8% or 0.08, not {row.text(column)!r}", column)
    return share.value


def _first_day(row: SheetRow) -> date:
    day = row.need("available_from", row.day)
    if day.year not in YEARS_OF_DATES:
        raise row.error(
            f"expected a date from {YEARS_OF_DATES[0]} to {YEARS_OF_DATES[-1]}, not {day}", "available_from"
        )
    return day
